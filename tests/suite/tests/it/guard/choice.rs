//! Which device is chosen, and what is said when there is none.

use super::{CPU, GPU, GUARDED, guarded_c, loads, start, with_gpu};
use picocl_tests::{Machine, fault, json, real};

#[test]
fn a_broken_driver_never_enters_the_application() {
    let machine = with_gpu(json!({ "kernel": { "miscomputes": 7 } }));
    assert_eq!((start(&machine, &GUARDED).text.as_str(), loads(&machine)), (CPU, 1));
    assert_eq!((start(&machine, &GUARDED).text.as_str(), loads(&machine)), (CPU, 0));
}

#[test]
fn a_second_platform_and_icd_2_are_reached() {
    for script in [json!({ "devices": 0, "second_platform": 2 }), json!({ "icd2": true })] {
        assert_eq!(start(&with_gpu(script), &GUARDED).text, GPU);
    }
}

#[test]
fn a_device_that_fails_gives_way_to_the_next_of_its_driver() {
    let faults = json!([{ "at": "clBuildProgram", "processes": [1], "do": "crash" }]);
    let machine = with_gpu(json!({ "devices": 2, "faults": faults }));
    assert_eq!(start(&machine, &GUARDED).text, GPU);
}

#[test]
fn a_driver_that_fails_only_in_the_application_gives_way() {
    let faults = json!([{ "at": "clGetDeviceIDs", "processes": [2], "do": { "fail": -5 } }]);
    assert_eq!(start(&with_gpu(json!({ "faults": faults })), &GUARDED).text, CPU);
}

#[test]
#[ignore = "needs a C compiler and the OpenCL headers"]
fn a_hanging_gpu_leaves_time_for_one_that_may_be_the_same() {
    let machine = Machine::new();
    let program = guarded_c(&machine, 4000);
    let faults = json!([{ "at": "clCreateContext", "processes": [1], "do": "hang" }]);
    machine.fake("gpu", json!({ "devices": 2, "faults": faults }));
    assert_eq!(start(&machine, &program).text, GPU);
}

#[test]
fn without_a_device_it_says_why() {
    let machine = Machine::new();
    let outcome = start(&machine, &GUARDED);
    assert_eq!((outcome.status, outcome.log.as_str()), (1, "no OpenCL driver is installed\n"));

    machine.fake("a", fault("dlopen", "abort"));
    machine.fake("b", json!({ "devices": 0 }));
    machine.fake("c", fault("clCreateContext", json!({ "fail": -5 })));
    machine.register("d", "/opt/staged/absent.so");
    machine.write("vendors/e.icd", "");
    let outcome = start(&machine, &GUARDED);
    let mut lines: Vec<_> = outcome.log.lines().collect();
    lines.sort_unstable();
    let expected = [
        "  /etc/OpenCL/vendors/e.icd names no library",
        "  /opt/staged/absent.so (cannot open shared object file: No such file or directory) \
         cannot be loaded",
        "  /opt/staged/lib/liba.so crashed with signal 6",
        "  /opt/staged/lib/libb.so has no device",
        "  /opt/staged/lib/libc.so (Fake device) failed clCreateContext with \
         CL_OUT_OF_RESOURCES (-5)",
        "no suitable OpenCL device works",
    ];
    assert_eq!((outcome.status, lines), (1, expected.into()));
}

#[test]
fn a_named_library_that_is_no_loader_is_the_only_candidate() {
    let mut machine = with_gpu(json!({}));
    machine.set("PICOCL_LIBRARY", machine.installed("lib/libcpu.so"));
    assert_eq!((start(&machine, &GUARDED).text.as_str(), loads(&machine)), (CPU, 0));
}

#[test]
#[ignore = "needs Oclgrind and ocl-icd"]
fn a_system_library_that_is_no_loader_is_tried() {
    let mut machine = Machine::new();
    machine.use_loader("/usr/lib/oclgrind/liboclgrind-rt.so".as_ref());
    assert_eq!(start(&machine, &GUARDED).text, "Oclgrind Simulator\n");
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_is_used_beside_a_crashing_driver() {
    for (pocl, name) in [(real::pocl(), "pthread-"), (real::pocl7(), "cpu-")] {
        let mut machine = Machine::new();
        machine.unset("PICOCL_LIBRARY").register("pocl", pocl);
        machine.fake("gpu", fault("clGetDeviceIDs", "crash"));
        for _ in 0..2 {
            assert_eq!(start(&machine, &GUARDED).prints(&[name]).status, 0);
        }
    }
}
