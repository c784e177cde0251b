//! Programs that are started with other variables, or out of the observer's reach.

use crate::{Bed, LINKED, shell};
use std::process::Command;

#[test]
#[ignore = "needs ocl-icd"]
fn each_way_of_starting_a_program_is_followed() {
    let bed = Bed::healthy();
    let definitions = r#"#include <errno.h>
        #include <fcntl.h>
        #include <spawn.h>
        #define CHILD(call) if (!vfork()) { call; _exit(9); } reap();
        void reap(void) { int status; assert(wait(&status) > 0 && !status); }"#;
    let body = r#"if (!getenv("HOME")) { cl_uint count; clGetPlatformIDs(0, NULL, &count); return 0; }
        char *path = "../program", *words[] = {path, NULL}, *list[2000] = {"OCL_ICD_VENDORS=../vendors/"};
        pid_t id;
        CHILD(execve(path, words, list))
        CHILD(execvpe(path, words, list))
        CHILD(execveat(AT_FDCWD, path, words, list, 0))
        CHILD(fexecve(open(path, O_RDONLY), words, list))
        assert(!posix_spawn(&id, path, NULL, NULL, words, list)); reap();
        assert(execve("/nowhere", words, NULL) == -1 && errno == ENOENT && !list[1]);
        assert(posix_spawnp(&id, "nowhere", NULL, NULL, words, NULL) == ENOENT);
        for (int at = 1; at < 1999; at++) list[at] = "A=b";
        environ = list;
        CHILD(execv(path, words))
        list[1] = "PATH=..";
        CHILD(execvp("program", words))
        assert(!posix_spawnp(&id, "program", NULL, NULL, words, list)); reap();
        assert(!getenv("LD_AUDIT"))"#;
    let observed = bed.observe(&mut Command::new(bed.program_with(definitions, body, LINKED)));
    assert!(observed.status.success(), "{}", bed.stderr());
    let callers = observed.recorded.processes.iter().filter(|(process, _)| process.calls == 1);
    let names_auditor = callers.map(|(_, subject)| subject.environment.has("LD_AUDIT"));
    assert_eq!((Vec::from_iter(names_auditor), observed.recorded.unfollowed), (vec![false; 8], 0));
}

#[test]
#[ignore = "needs ocl-icd"]
fn only_the_observer_is_added_and_only_once() {
    let bed = Bed::healthy();
    assert!(bed.observe(&mut shell("env -i A=b env env >&2")).status.success());
    let text = bed.stderr();
    assert!(text.starts_with("A=b\nLD_AUDIT=/") && text.lines().count() == 2, "{text}");
    assert_eq!(text.matches("observer.so").count(), 1);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_sandbox_that_hides_the_observer_is_counted_and_hears_no_complaint() {
    let bed = Bed::healthy();
    let script = r#"bwrap --dev-bind / / --tmpfs "$TMPDIR" env >&2"#;
    let observed = bed.observe(&mut shell(script));
    assert!(observed.status.success() && !bed.stderr().contains("LD_AUDIT"), "{}", bed.stderr());
    assert_eq!(observed.recorded.unfollowed, 1);
}
