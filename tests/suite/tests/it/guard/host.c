/* A host with a thread, signal handlers, a child and descriptors, which checks that a start leaves
 * them all alone. Its argument is `threads`, `alone`, `ignore` (SIGCHLD) or `delete` (itself). */
#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <picocl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signals, forks;
static picocl_started started;

static void on_signal(int number) { signals += number; }
static void on_fork(void) { forks++; }

static void note(const char *event) {
    FILE *events = fopen("events", "a");
    fputs(event, events);
    fclose(events);
}

static void on_exit_note(void) { note("exit "); }

static void *allocate_for_ever(void *unused) {
    for (;;) {
        free(malloc(100000));
        usleep(100);
    }
    return unused;
}

static int open_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

int main(int count, char **arguments) {
    note("main ");
    assert(count == 2);
    atexit(on_exit_note);
    int ends[2], status, ignores = !strcmp(arguments[1], "ignore");
    assert(pipe(ends) == 0 && dup2(ends[0], 77) == 77);
    pid_t own = fork();
    if (own == 0) {
        close(ends[1]);
        _exit(read(77, &status, 1) + 42);
    }
    signal(SIGCHLD, ignores ? SIG_IGN : on_signal);
    signal(SIGSEGV, on_signal);
    pthread_atfork(on_fork, on_fork, on_fork);
    pthread_t thread;
    if (strcmp(arguments[1], "alone")) pthread_create(&thread, NULL, allocate_for_ever, NULL);
    if (!strcmp(arguments[1], "delete")) assert(unlink(arguments[0]) == 0);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    int descriptors = open_descriptors();

    picocl_guard guard = {0};
    picocl_start(&guard, &started, NULL);
    printf("%s\n", started.name);
    for (size_t i = 0; i < started.passed_over_count; i++) puts(started.passed_over[i].text);
    picocl_stop(&started);

    assert(signals == 0 && forks == 0 && descriptors == open_descriptors());
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
    assert(signal(SIGSEGV, SIG_DFL) == on_signal);
    close(ends[1]);
    if (!ignores) assert(waitpid(-1, &status, __WALL) == own && WEXITSTATUS(status) == 42);
    assert(waitpid(-1, &status, __WALL) == -1 && errno == ECHILD);
    return 0;
}
