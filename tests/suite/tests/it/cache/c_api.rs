//! The guard through the C API.

use crate::embedding::{c_program, on_pocl};
use opencl_sys::{CL_DEVICE_EXTENSIONS, CL_DEVICE_NAME, CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU};
use picocl_tests::{Machine, Outcome, answers, fault, json, run};
use std::process::Command;

#[test]
#[ignore = "needs a C compiler"]
fn a_program_without_the_guard_links_none_of_it() {
    let machine = Machine::new();
    let program = c_program(&machine, "examples/check.c".as_ref());
    let symbols = run(Command::new("nm").arg(&program));
    assert!(symbols.contains("picocl_check"));
    for name in ["picocl_start", "picocl_build", "guard", "flock", "waitpid"] {
        assert!(!symbols.contains(name), "{name}");
    }
    // The C runtime has one constructor of its own.
    let sections = run(Command::new("size").arg("-A").arg(&program));
    let constructors = sections.lines().find(|line| line.starts_with(".init_array")).unwrap();
    assert_eq!(constructors.split_whitespace().nth(1), Some("8"));
}

#[test]
#[ignore = "needs a C compiler, the OpenCL headers, PoCL and ocl-icd"]
fn the_example_finishes_beside_a_crashing_driver_or_says_why_not() {
    let machine = on_pocl();
    let program = c_program(&machine, "examples/guarded.c".as_ref());
    let start = || Outcome::new(machine.command(&program).arg("state"));
    // Only the C API makes this call, to share the application's context.
    machine.fake("bad", fault("clRetainContext", "crash"));
    assert_eq!(start().prints(&["pthread-"]).status, 0);
    let library = machine.fake("bad", fault("clBuildProgram", "crash"));
    for outcome in [start(), start()] {
        assert_eq!((outcome.prints(&["pthread-"]).status, outcome.log.as_str()), (0, ""));
    }
    assert_eq!(super::programs(&machine.path("work/state")).len(), 1);

    std::fs::remove_file(machine.path("vendors/pocl.icd")).unwrap();
    let (outcome, library) = (start(), library.display());
    let reason = format!(
        "no suitable OpenCL device works\n  {library} (Fake device) crashed with signal 11\n"
    );
    assert_eq!((outcome.status, outcome.log), (1, reason));

    std::fs::remove_file(machine.path("vendors/bad.icd")).unwrap();
    let outcome = start();
    assert_eq!((outcome.status, outcome.log.as_str()), (1, "no OpenCL driver is installed\n"));
}

#[test]
#[ignore = "needs a C compiler, the OpenCL headers, PoCL and ocl-icd"]
fn a_death_in_the_examples_first_launch_makes_the_next_start_probe() {
    let machine = on_pocl();
    let program = c_program(&machine, "examples/guarded.c".as_ref());
    let start = || Outcome::new(machine.command(&program).arg("state"));
    let aborts_later =
        json!({ "shell": format!("! test -e {}", machine.path("broken").display()) });
    machine.fake("gpu", fault("clEnqueueNDRangeKernel", aborts_later));
    assert_eq!(start().text, "Fake device\n");
    machine.write("broken", "");
    assert_eq!(start().status, 128 + 6);
    assert_eq!(start().prints(&["pthread-"]).status, 0);
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn needs_and_preferences_choose_the_device() {
    const WISHES: &str = r#"#include <picocl.h>
        #include <stdio.h>
        static void choose(picocl_wish needs, picocl_wish prefers) {
            picocl_guard guard = {"state", 0, needs, prefers};
            picocl_started started;
            picocl_device device;
            picocl_code code = picocl_start(&guard, &started, NULL);
            int unsuitable = 0;
            for (size_t i = 0; i < started.passed_over_count; i++)
                unsuitable += started.passed_over[i].reason == PICOCL_REASON_UNSUITABLE;
            picocl_stop(&started);
            picocl_stop(&started);
            if (!code && (picocl_pick(&started.cl, &device, NULL) || device.id != started.device)) puts("lost");
            printf("%s %d\n", code == PICOCL_NO_DEVICE ? "none" : started.name, unsuitable);
        }
        int main(void) {
            picocl_wish any = {0};
            picocl_started started;
            void *program = &started;
            choose(any, any);
            choose(any, (picocl_wish){.kind = 2});
            choose((picocl_wish){.extensions = "cl_khr_fp64"}, any);
            choose((picocl_wish){.memory_size = 1 << 30}, any);
            choose((picocl_wish){.major_version = 1, .minor_version = 3}, any);
            return picocl_start(NULL, &started, NULL) != PICOCL_BAD_ARGUMENT ||
                   picocl_build(&started, NULL, "", NULL, &program, NULL) != PICOCL_BAD_ARGUMENT || program;
        }"#;
    let machine = Machine::sandboxed();
    machine.fake("gpu", answers(&[(CL_DEVICE_NAME, json!({ "text": "GPU" }))]));
    machine.fake(
        "cpu",
        answers(&[
            (CL_DEVICE_NAME, json!({ "text": "CPU" })),
            (CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_CPU })),
            (CL_DEVICE_EXTENSIONS, json!({ "text": "cl_khr_icd cl_khr_fp64" })),
        ]),
    );
    let program = c_program(&machine, &machine.write("wishes.c", WISHES));
    assert_eq!(run(&mut machine.command(program)), "GPU 0\nCPU 0\nCPU 1\nnone 2\nnone 2\n");
}
