/* A driver that diag has never heard of. It is the fake driver at INNER, but its builds fail in
   silence unless the expression WORKS is true. */
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLATFORM_INFO = 1, DEVICE_IDS = 2, BUILD = 30, BUILD_FAILURE = -11 };
typedef int Call(size_t, size_t, size_t, size_t, size_t, size_t);
#define PARAMETERS size_t a, size_t b, size_t c, size_t d, size_t e, size_t f
#define ARGUMENTS a, b, c, d, e, f

extern char **environ;
static void *(*inner_address)(const char *);
static int (*inner_platforms)(unsigned, void *, unsigned *);
static Call *inner_info, *inner_devices, *inner_build;

static int loads(const char *library) { return dlopen(library, RTLD_NOW) != NULL; }

static int reads(const char *path) {
    char byte;
    return read(open(path, O_RDONLY), &byte, 1) == 1;
}

static int runs(char *program) {
    char *arguments[] = {program, NULL};
    pid_t child;
    int status;
    return !posix_spawnp(&child, program, NULL, NULL, arguments, environ) &&
           waitpid(child, &status, 0) == child && status == 0;
}

static int connects(const char *path) {
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, path);
    return !connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address);
}

static int maps_a_megabyte(const char *path) {
    volatile char *bytes = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
    return bytes[(1 << 20) - 1] == 0;
}

static int aborts(const char *last_words) {
    fputs(last_words, stderr);
    abort();
}

/* True but for the first process that asks. */
static int was_tried(const char *marker) { return open(marker, O_CREAT | O_EXCL, 0600) < 0; }

static int build(PARAMETERS) { return (WORKS) ? inner_build(ARGUMENTS) : BUILD_FAILURE; }
static int devices(PARAMETERS) { return inner_devices(ARGUMENTS); }
static int info(PARAMETERS) { return inner_info(ARGUMENTS); }

static Call *replace(Call **slot, Call *ours) {
    uintptr_t page = sysconf(_SC_PAGESIZE);
    mprotect((void *)((uintptr_t)slot / page * page), page, PROT_READ | PROT_WRITE);
    Call *inner = *slot;
    *slot = ours;
    return inner;
}

__attribute__((constructor)) static void start(void) {
    inner_address = dlsym(dlopen(INNER, RTLD_NOW), "clGetExtensionFunctionAddress");
    inner_platforms = inner_address("clIcdGetPlatformIDsKHR");
    Call ***platform;
    inner_platforms(1, &platform, NULL);
    inner_info = replace(*platform + PLATFORM_INFO, info);
    inner_devices = replace(*platform + DEVICE_IDS, devices);
    inner_build = replace(*platform + BUILD, build);
}

int clGetPlatformInfo(PARAMETERS) { return inner_info(ARGUMENTS); }
void *clGetExtensionFunctionAddress(const char *name) { return inner_address(name); }
int clIcdGetPlatformIDsKHR(unsigned room, void *platforms, unsigned *count) {
    return inner_platforms(room, platforms, count);
}
