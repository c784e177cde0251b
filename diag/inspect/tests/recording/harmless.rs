//! Programs that an observer could easily break.

use crate::{Bed, LINKED, shell};
use picocl_tests::real;

#[test]
#[ignore = "needs ocl-icd"]
fn a_programs_own_handler_is_left_in_place() {
    let bed = Bed::healthy();
    let leave = "void leave(int signal) { _exit(0); }";
    let body = "signal(SIGSEGV, leave); start(); *(volatile int *)0 = 0";
    assert!(bed.succeeds(bed.program_with(leave, body, LINKED)).0.crash.is_none());
}

#[test]
#[ignore = "needs ocl-icd"]
fn libraries_with_large_thread_variables_still_load() {
    let mut bed = Bed::healthy();
    let source = r#"__attribute__((tls_model("initial-exec"))) __thread char cache[100000];
        char *first(void) { return cache; }"#;
    bed.machine.compile("liballocator.so", source, &[]);
    let options = ["-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", "-lallocator", "-lOpenCL"];
    let program = bed.program("start()", &options);
    let (process, subject) = bed.succeeds(program.clone());
    assert_eq!((process.calls, subject.environment.has("GLIBC_TUNABLES")), (3, false));

    bed.set("GLIBC_TUNABLES", "glibc.malloc.perturb=1:glibc.rtld.optional_static_tls=0x400");
    let (_, subject) = bed.succeeds(program);
    assert_eq!(subject.environment, bed.subject.environment);
}

#[test]
#[ignore = "needs ocl-icd and the sanitizers"]
fn programs_with_sanitizers_run() {
    let mut bed = Bed::healthy();
    bed.set("LSAN_OPTIONS", "detect_leaks=0");
    for sanitizer in ["-fsanitize=address", "-fsanitize=leak"] {
        let (process, _) = bed.succeeds(bed.program("start()", &[sanitizer, "-lOpenCL"]));
        assert_eq!((process.calls, process.drivers.len()), (3, 1), "{sanitizer}");
    }
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn symbols_that_lie_among_code_are_redirected_where_code_may_not_be_written() {
    let bed = Bed::empty();
    let source = "int clGetPlatformIDs(int room, void **list) { *list = 0; return 0; }";
    bed.machine.compile("libold.so", source, &["-Wl,-z,noseparate-code,--hash-style=sysv"]);
    for deny in ["", "assert(!prctl(65 /* PR_SET_MDWE */, 1, 0, 0, 0))"] {
        let body = format!(r#"{deny}; visit("../libold.so")"#);
        let program = bed.program_with("#include <sys/prctl.h>", &body, &[]);
        assert_eq!(bed.succeeds(program).0.calls, 1, "{deny}");
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_limit_on_file_sizes_kills_nothing() {
    let bed = Bed::healthy();
    bed.program("start()", LINKED);
    assert!(bed.observe(&mut shell("ulimit -f 1; ../program")).status.success());
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_programs_own_auditor_stays() {
    let mut bed = Bed::healthy();
    let source = r#"#include <unistd.h>
        unsigned la_version(unsigned version) { write(2, "audited", 7); return version; }"#;
    bed.machine.compile("libown.so", source, &[]);
    bed.set("LD_AUDIT", bed.path("libown.so"));
    let (process, subject) =
        bed.succeeds(bed.program(&format!("visit({:?})", real::ocl_icd()), &[]));
    assert_eq!((process.calls, bed.stderr()), (1, "audited".into()));
    assert_eq!(subject.environment, bed.subject.environment);
}
