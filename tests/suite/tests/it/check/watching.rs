//! The observer of system calls, judged by the traces in saved evidence and not by any finding.

use picocl_tests::{DENY_IN_C, Machine, Outcome, Value, artifact, json};
use std::process::Stdio;
use std::time::{Duration, Instant};

/// What the drivers here may use.
const PRELUDE: &str = "
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
static void *compute(void *unused) { for (;;); }
static void *look(void *path) { return opendir(path); }
static void *spin(void *unused) { for (;;) getppid(); }
";

/// Registers a driver that runs these statements as it is loaded, and then aborts.
fn install(machine: &Machine, statements: &str) {
    let source = format!(
        "{PRELUDE}{DENY_IN_C}
        __attribute__((constructor)) static void start(void) {{
            pthread_t other;
            {statements};
            abort();
        }}"
    );
    machine
        .register("acme", machine.compile("acme/lib/libacme.so", &source, &["-ldl", "-pthread"]));
}

/// The watched run in saved evidence, which must have ended as the first run did.
#[track_caller]
fn watched_in(outcome: &Outcome) -> Value {
    let is_watched = |trial: &&Value| trial["experiment"]["changes"] == json!(["Watch"]);
    let trial = outcome.list("trials").iter().find(is_watched);
    let run = &trial.unwrap_or_else(|| panic!("nothing was watched: {}", outcome.log))["run"];
    assert_eq!(run["breakdown"], outcome.json["drivers"][0]["run"]["breakdown"]);
    run.clone()
}

#[track_caller]
fn trace_of(machine: &Machine, statements: &str) -> Value {
    install(machine, statements);
    let trace = watched_in(&machine.diag(&["--save", "-"]))["trace"].clone();
    assert_eq!(trace["refusal"], Value::Null);
    trace
}

/// The troubles whose paths hold `part`.
fn troubles<'t>(trace: &'t Value, part: &str) -> Vec<&'t Value> {
    let files = trace["files"].as_array().unwrap().iter();
    files.filter(|file| file["path"].as_str().unwrap().contains(part)).collect()
}

#[track_caller]
fn only<'t>(trace: &'t Value, part: &str) -> &'t Value {
    let found = troubles(trace, part);
    assert_eq!(found.len(), 1, "{part} in {:#}", trace["files"]);
    found[0]
}

#[track_caller]
fn call<'t>(trace: &'t Value, lack: &str) -> &'t Value {
    let mut calls = trace["calls"].as_array().unwrap().iter();
    calls.rfind(|call| call["lack"] == lack).unwrap_or_else(|| panic!("no {lack} in {trace:#}"))
}

#[test]
fn threads_and_helpers_are_followed_and_paths_are_the_subjects() {
    let mut machine = Machine::new();
    machine.write("home/.acme/other", "");
    machine.set("ACME_SETTING", "1").set("UNREAD_SETTING", "1");
    let trace = trace_of(
        &machine,
        r#"getenv("ACME_SETTING") && open("scratch", O_RDONLY);
        pthread_create(&other, NULL, look, "/opt/staged/plugins"), pthread_join(other, NULL);
        openat(open("/opt/staged", O_RDONLY), "acme/firmware", O_RDONLY);
        system("cat $HOME/.acme/licence; cd /opt/staged && cat table")"#,
    );
    assert_eq!(trace["steps"], json!([["dlopen", 0]]));
    assert_eq!(only(&trace, "/opt/staged/acme/firmware")["helper"], Value::Null);
    assert_eq!(only(&trace, "/opt/staged/plugins")["helper"], Value::Null);
    assert_eq!(only(&trace, "/opt/staged/table")["helper"], "/usr/bin/cat");
    assert_eq!(only(&trace, "licence")["path"], "/opt/staged/home/.acme/licence");
    assert!(troubles(&trace, "scratch").is_empty() && troubles(&trace, "/cat").is_empty());
    let mentioned = trace["mentioned_variables"].as_array().unwrap();
    assert!(mentioned.contains(&json!("ACME_SETTING")), "{mentioned:?}");
    assert!(!mentioned.contains(&json!("UNREAD_SETTING")), "{mentioned:?}");
}

#[test]
fn late_libraries_and_programs_are_followed_through() {
    let mut machine = Machine::new();
    machine.set("LD_LIBRARY_PATH", "/opt/staged/first:/opt/staged/late");
    machine.compile("acme/lib/extra/libdeep.so", "", &["-Wl,-soname,libdeep.so"]);
    machine.compile("late/libneedy.so", "", &["acme/lib/extra/libdeep.so"]);
    machine.compile("late/libsound.so", "", &[]);
    machine.write("late/libhollow.so", "");
    machine
        .write("late/libcut.so", &std::fs::read(machine.path("late/libsound.so")).unwrap()[..100]);
    for (name, content) in [("late/blank", ""), ("acme/bin/acme-as", "#!/bin/sh")] {
        machine.write(name, content);
        machine.chmod(name, 0o755);
    }
    let trace = trace_of(
        &machine,
        r#"char *names[] = {"libsound.so", "libneedy.so", "libhollow.so", "libcut.so"};
        for (int index = 0; index < 4; index++) dlopen(names[index], RTLD_NOW);
        execlp("acme-as", "", NULL);
        execl("/opt/staged/late/blank", "", NULL)"#,
    );
    let deep = only(&trace, "libdeep");
    assert_eq!((&deep["path"], &deep["kind"]), (&json!("libdeep.so"), &json!("Library")));
    let missing = &deep["problem"]["Missing"];
    assert_eq!(missing["needed_by"], "/opt/staged/late/libneedy.so");
    assert_eq!(missing["elsewhere"], "/opt/staged/acme/lib/extra/libdeep.so");
    assert_eq!(
        only(&trace, "acme-as")["problem"]["Missing"]["elsewhere"],
        "/opt/staged/acme/bin/acme-as"
    );
    for name in ["late/libhollow.so", "late/libcut.so", "late/blank"] {
        assert!(only(&trace, name)["problem"]["Damaged"].is_string(), "{name}");
    }
    for harmless in ["libsound", "libneedy", "hwcaps", "/first"] {
        assert_eq!(troubles(&trace, harmless), Vec::<&Value>::new());
    }
    assert_eq!(trace["late_libraries"][0], "/opt/staged/late/libsound.so");
}

#[test]
fn packages_say_what_should_be_there() {
    let mut machine = Machine::new();
    let sum_of_x = "9dd4e461268c8034f5c8564e155c67a6";
    let sum_of_nothing = "d41d8cd98f00b204e9800998ecf8427e";
    let names =
        ["lost", "excluded", "changed", "whole", "blank", "emptied", "hollow", "hollow/part"];
    let list = names.map(|name| format!("/opt/staged/share/{name}\n")).concat();
    machine.write("dpkg/info/acme-data:all.list", list);
    let mut sums = String::new();
    for (name, content, sum) in [
        ("changed", "y", sum_of_x),
        ("whole", "x", sum_of_x),
        ("blank", "", sum_of_nothing),
        ("emptied", "", sum_of_x),
    ] {
        machine.write(format!("share/{name}"), content);
        sums += &format!("{sum}  opt/staged/share/{name}\n");
    }
    machine.write("dpkg/info/acme-data:all.md5sums", sums);
    machine.write("settings/dpkg.cfg", "path-exclude=/opt/staged/*/excl*\n");
    machine.write("share/unowned", "");
    std::fs::create_dir(machine.path("share/hollow")).unwrap();
    let paths = [json!({"_path": "short", "path_type": "hardlink", "size_in_bytes": 2})];
    let record =
        json!({"name": "acme", "files": ["gone", "short"], "paths_data": {"paths": paths}});
    machine.write("env/conda-meta/acme-1.json", record.to_string());
    machine.write("env/short", "x");
    machine
        .sandbox(["--tmpfs", "/var/lib"])
        .mount("dpkg", "/var/lib/dpkg")
        .mount("settings", "/etc/dpkg");
    let trace = trace_of(
        &machine,
        r#"char *names[] = {"../lost", "lost", "excluded", "changed", "whole", "blank", "emptied",
            "unowned", "hollow", "../env/gone", "../env/short"};
        chdir("/opt/staged/share");
        for (int index = 0; index < 11; index++) open(names[index], O_RDONLY)"#,
    );
    for (name, problem, owner) in [
        ("share/lost", "Missing", json!("acme-data")),
        ("share/hollow/part", "Missing", json!("acme-data")),
        ("share/excluded", "Missing", Value::Null),
        ("share/changed", "Damaged", json!("acme-data")),
        ("share/emptied", "Damaged", json!("acme-data")),
        ("env/gone", "Missing", json!("acme")),
        ("env/short", "Damaged", json!("acme")),
    ] {
        let trouble = only(&trace, name);
        assert!(trouble["problem"].get(problem).is_some(), "{trouble:#}");
        assert_eq!(trouble["owner"]["name"], owner, "{trouble:#}");
    }
    assert_eq!(only(&trace, "env/gone")["owner"]["environment"], "/opt/staged/env");
    assert_eq!(only(&trace, "unowned")["problem"], "Empty");
    assert!(troubles(&trace, "whole").is_empty() && troubles(&trace, "blank").is_empty());
}

#[test]
fn refusals_are_told_apart() {
    let mut machine = Machine::new();
    machine.write("plain", "#!/bin/sh");
    machine.sandbox(["--size", "4096", "--tmpfs", "/opt/full"]);
    machine.sandbox(["--tmpfs", "/opt/fixed", "--remount-ro", "/opt/fixed"]);
    let trace = trace_of(
        &machine,
        r#"static char block[8192];
        int file = creat("/opt/full/output", 0600);
        write(file, block, sizeof block), write(file, block, sizeof block);
        mkdir("/opt/fixed/cache", 0700);
        execl("/opt/staged/plain", "", NULL);
        ioctl(open("/dev/zero", O_RDWR), 0x4600, 0);
        mmap(NULL, -1UL << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        deny(SYS_sysinfo, SECCOMP_RET_ERRNO | EPERM), syscall(SYS_sysinfo, block);
        deny(SYS_mprotect, SECCOMP_RET_ERRNO | EACCES), mprotect(block, 1, PROT_EXEC);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, 1}), open("/dev/null", O_RDONLY)"#,
    );
    assert_eq!(only(&trace, "/opt/full/output")["problem"], "NoSpace");
    assert_eq!(only(&trace, "/opt/fixed/cache")["problem"], json!({"NotWritable": "EROFS"}));
    assert_eq!(only(&trace, "plain")["problem"]["Denied"]["path"], "/opt/staged/plain");
    assert_eq!(only(&trace, "/dev/zero")["kind"], "Node");
    assert_eq!(call(&trace, "Memory")["bytes"], usize::MAX << 20);
    assert_eq!(call(&trace, "Permission")["name"], "sysinfo");
    assert_eq!(call(&trace, "Permission")["also_succeeded"], false);
    assert_eq!(call(&trace, "ExecutableMemory")["name"], "mprotect");
    assert_eq!(call(&trace, "Descriptors")["also_succeeded"], true);
}

#[test]
fn a_call_that_a_filter_kills_for_is_named_beside_a_busy_thread() {
    for action in ["SECCOMP_RET_KILL_PROCESS", "SECCOMP_RET_TRAP"] {
        let statements = format!(
            "pthread_create(&other, NULL, spin, NULL); deny(SYS_sysinfo, {action}); syscall(SYS_sysinfo, 1)"
        );
        let trace = trace_of(&Machine::new(), &statements);
        assert_eq!(call(&trace, "PermissionFatally")["name"], "sysinfo", "{action}");
    }
}

#[test]
fn a_crash_is_laid_on_the_library_that_caused_it() {
    for fault in ["*(volatile int *)0 = 1", "__builtin_abort()", "((void (*volatile)())0)()"] {
        let machine = Machine::new();
        let late = machine.compile("liblate.so", &format!("void fail(void) {{ {fault}; }}"), &[]);
        let statements = format!("((void (*)())dlsym(dlopen({late:?}, RTLD_NOW), \"fail\"))()");
        assert_eq!(trace_of(&machine, &statements)["stop"]["module"], json!(late), "{fault}");
    }
}

#[test]
fn signals_and_stops_are_passed_on() {
    let machine = Machine::new();
    install(
        &machine,
        "int status, child = fork();
        if (!child) raise(SIGSTOP), raise(SIGUSR1), _exit(0);
        if (waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status)) _exit(1);
        usleep(50000);
        if (waitpid(child, &status, WNOHANG)) _exit(2);
        kill(child, SIGCONT), waitpid(child, &status, 0);
        _exit(WTERMSIG(status) == SIGUSR1 ? 42 : 3)",
    );
    let run = watched_in(&machine.diag(&["--save", "-"]));
    assert_eq!(run["breakdown"]["ending"], json!({"Exited": 42}));
}

#[test]
fn a_hang_is_found_where_it_waits_or_spins() {
    let waits = r#"mkfifo("/opt/staged/fifo", 0600); open("/opt/staged/fifo", O_RDONLY)"#;
    let joins = "pthread_create(&other, NULL, compute, NULL); pthread_join(other, NULL)";
    let floods = format!("pthread_create(&other, NULL, spin, NULL); {waits}");
    for (statements, path) in [(floods.as_str(), json!("/opt/staged/fifo")), (joins, Value::Null)] {
        let machine = Machine::new();
        install(&machine, statements);
        let run = watched_in(&machine.diag(&["--timeout", "1", "--save", "-"]));
        let stop = &run["trace"]["stop"];
        assert_eq!(stop["module"], "/opt/staged/acme/lib/libacme.so", "{run:#}");
        assert_eq!((&stop["path"], stop["call"].is_null()), (&path, path.is_null()));
    }
}

#[test]
fn where_tracing_is_denied_the_run_is_made_all_the_same() {
    for (action, reason) in
        [("SECCOMP_RET_ERRNO | EPERM", "denies"), ("SECCOMP_RET_KILL_PROCESS", "kills")]
    {
        let mut machine = Machine::new();
        install(&machine, "");
        let source = format!(
            "{PRELUDE}{DENY_IN_C} __attribute__((constructor)) static void start(void) {{ deny(SYS_ptrace, {action}); }}"
        );
        let filter = machine.compile("libfilter.so", &source, &[]);
        machine.sandbox(["--setenv".as_ref(), "LD_PRELOAD".as_ref(), filter.as_os_str()]);
        let run = watched_in(&machine.diag(&["--save", "-"]));
        assert!(run["trace"]["refusal"].as_str().unwrap().contains(reason), "{run:#}");
    }
}

#[test]
fn nothing_is_left_when_diag_is_killed_while_it_watches() {
    let machine = Machine::new();
    // Only the watched run stays. It starts a daemon that has a thread and is stopped.
    install(
        &machine,
        r#"if (system("grep -q 'TracerPid:.0' /proc/self/status") == 0) abort();
        if (!fork()) {
            setsid(), pthread_create(&other, NULL, spin, NULL);
            dprintf(creat("/opt/staged/daemon", 0600), "%d %d\n", getpid(), getppid());
            raise(SIGSTOP);
        }
        spin(NULL)"#,
    );
    let mut shell = machine.command("sh");
    let script =
        "\"$0\" --timeout 60 & until [ -s ../daemon ]; do sleep 0.05; done; kill -9 $!; read end";
    shell.args(["-c", script]).arg(artifact("diag")).stdin(Stdio::piped());
    let mut shell = shell.spawn().unwrap();
    let is_clean = || {
        let ids = std::fs::read_to_string(machine.path("daemon")).unwrap_or_default();
        let is_gone = |id| !std::path::Path::new("/proc").join(id).exists();
        !ids.is_empty()
            && ids.split_whitespace().all(is_gone)
            && machine.path("tmp").read_dir().unwrap().count() == 0
    };
    let started = Instant::now();
    while !is_clean() && started.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(20));
    }
    let was_clean = is_clean();
    shell.wait().unwrap();
    assert!(was_clean);
}
