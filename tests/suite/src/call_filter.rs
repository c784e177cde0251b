//! Checking a machine under a seccomp filter.

use crate::{Machine, Outcome, artifact, run};
use std::process::Command;

/// C source for `deny(call, action)`, which installs a filter on one system call.
pub const DENY_IN_C: &str = "
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
static void deny(int call, unsigned action) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        _exit(125);
}
";

/// Checks the machine as a container whose filter denies these system calls.
pub fn check_denying(machine: &mut Machine, calls: &[&str]) -> Outcome {
    let denials = calls.iter().map(|call| format!("deny(SYS_{call}, SECCOMP_RET_ERRNO | EPERM);"));
    let source = format!(
        "{DENY_IN_C}
        int main(int count, char **words) {{
            alarm(120);
            {}
            return execv(words[1], words + 1);
        }}",
        denials.collect::<String>()
    );
    let mut compiler = Command::new("cc");
    run(compiler.arg(machine.write("deny.c", source)).arg("-o").arg(machine.path("deny")));
    machine.in_container();
    let mut command = machine.command(machine.installed("deny"));
    Outcome::new(command.arg(artifact("diag")).args(["--format", "json"]))
}
