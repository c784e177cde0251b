//! Checking a machine under a seccomp filter.

use picocl_tests::{Machine, Outcome, artifact, run};
use std::process::Command;

/// Checks the machine as a container whose filter denies one system call.
pub fn check_denying(machine: &mut Machine, call: &str) -> Outcome {
    let source = "#include <errno.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int count, char **words) {
            struct sock_filter rules[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
            };
            struct sock_fprog filter = { 4, rules };
            alarm(120);
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(words[1], words + 1);
        }";
    let mut compiler = Command::new("cc");
    compiler.arg(machine.write("deny.c", source)).arg(format!("-DCALL=SYS_{call}"));
    run(compiler.arg("-o").arg(machine.path("deny")));
    machine.in_container();
    let mut command = machine.command(machine.installed("deny"));
    Outcome::new(command.arg(artifact("diag")).args(["--format", "json"]))
}
