//! Crashes and hangs.

use crate::{Bed, LINKED};
use libc::{SIGABRT, SIGSEGV};
use picocl_diag_model::observation::{Code, Process, State};
use picocl_tests::fault;
use std::io::Read;
use std::process::Command;
use std::time::Duration;

/// Whose code crashed, in which file, and in which call.
fn place(process: &Process) -> (Code, &str, Option<&str>) {
    let crash = process.crash.as_ref().expect("a crash was seen");
    (crash.code, crash.module.as_ref().map_or("", |it| it.file_name()), crash.function.as_deref())
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_drivers_crash_is_the_drivers() {
    for (act, signal) in [("crash", SIGSEGV), ("abort", SIGABRT)] {
        let bed = Bed::fake(fault("clCreateContext", act));
        let process = bed.dies(bed.program("start()", LINKED), signal);
        assert_eq!(place(&process), (Code::Driver, "libfake.so", Some("clCreateContext")));
        assert_eq!(
            (process.state, &*process.unfinished[0].function),
            (State::Gone, "clCreateContext")
        );
    }
}

#[test]
#[ignore = "needs PoCL"]
fn a_programs_crash_is_the_programs_under_a_compilers_handlers_too() {
    for (bed, first) in [(Bed::healthy(), ""), (Bed::pocl(), r#"kernel_of("kernel void k() {}")"#)]
    {
        for (act, signal) in [
            ("*(volatile int *)0 = 0", SIGSEGV),
            ("void (*volatile none)(void) = 0; none()", SIGSEGV),
            ("char *volatile none = 0; puts(none)", SIGSEGV),
            ("assert(!device)", SIGABRT),
        ] {
            let process =
                bed.dies(bed.program(&format!("start(); {first}; {act}"), LINKED), signal);
            assert_eq!(place(&process), (Code::Program, "program", None), "{first} {act}");
        }
    }
}

#[test]
#[ignore = "needs PoCL"]
fn a_kernels_crash_is_the_kernels() {
    let bed = Bed::pocl();
    let body = r#"start();
        cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[1] = 1; }");
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
        clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL);
        clEnqueueTask(queue, kernel, 0, NULL, NULL);
        clFinish(queue)"#;
    assert_eq!(place(&bed.dies(bed.program(body, LINKED), SIGSEGV)), (Code::Kernel, "k.so", None));
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_call_with_a_stray_handle_crashes_in_the_loader() {
    let bed = Bed::healthy();
    let process = bed.dies(bed.program("start(); clFinish((void *)8)", LINKED), SIGSEGV);
    assert_eq!((place(&process).0, place(&process).2), (Code::Loader, Some("clFinish")));
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_signal_from_another_process_is_no_crash() {
    let bed = Bed::healthy();
    let body = "start(); if (!fork()) _exit(kill(getppid(), SIGSEGV)); pause()";
    assert!(bed.dies(bed.program(body, LINKED), SIGSEGV).crash.is_none());
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_call_that_hangs_is_known_after_a_kill() {
    let bed = Bed::fake(fault("clCreateContext", "hang"));
    let tell = r#"void *tell(void *_) { while (!device) usleep(1000); sleep(1); write(1, "!", 1); return NULL; }"#;
    let body = "pthread_t thread; pthread_create(&thread, NULL, tell, NULL); start()";
    let (mut recording, mut child) =
        bed.start(&mut Command::new(bed.program_with(tell, body, LINKED)));
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    recording.look();
    std::thread::sleep(Duration::from_millis(200));
    recording.note_interruption();
    child.kill().unwrap();
    child.wait().unwrap();
    let (process, _) = &recording.finish(child.id()).processes[0];
    let [call] = &process.unfinished[..] else { panic!("{process:?}") };
    assert_eq!((&*call.function, process.state), ("clCreateContext", State::Gone));
    assert!(call.lasted >= Duration::from_millis(200));
}

#[test]
#[ignore = "needs PoCL"]
fn a_callback_of_the_programs_that_exits_is_not_the_driver() {
    let bed = Bed::pocl();
    let leave = "void leave(cl_program program, void *data) { exit(0); }";
    let body = r#"start(); clBuildProgram(program_of("kernel void k() {}"), 0, NULL, "", leave, NULL); abort()"#;
    let (process, _) = bed.succeeds(bed.program_with(leave, body, LINKED));
    assert_eq!((process.exited_in, process.state), (None, State::Exited));
}
