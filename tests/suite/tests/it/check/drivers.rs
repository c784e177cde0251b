//! Drivers that misbehave, each beside a healthy one.

use opencl_sys::*;
use picocl_tests::{Machine, Outcome, Value, answers, fault, json, library};

fn beside_a_healthy_driver(script: Value) -> (Machine, Outcome) {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("bad", script);
    let outcome = machine.json(&["--timeout", "2"]);
    assert_eq!(outcome.statuses("libgood.so"), ["pass"], "{}", outcome.text);
    (machine, outcome)
}

#[test]
fn a_crash_is_pinned_to_its_library_and_call() {
    for step in [
        "dlopen",
        "clIcdGetPlatformIDsKHR",
        "clGetDeviceIDs",
        "clBuildProgram",
        "clReleaseContext",
        "exit",
    ] {
        for (act, said) in [
            (json!("crash"), "SIGSEGV"),
            (json!("abort"), "SIGABRT"),
            (json!({ "exit": 3 }), "exit status 3"),
        ] {
            let (mut machine, outcome) = beside_a_healthy_driver(fault(step, act));
            let finding = outcome.expect(1, &["error driver-crash"]).names(
                "driver-crash",
                "libbad.so",
                &[&format!("{said} in {step}")],
            );
            machine.follow(finding).check().expect(0, &[]);
        }
    }
}

#[test]
fn exiting_with_status_0_before_the_end_is_a_crash() {
    let (_, outcome) = beside_a_healthy_driver(fault("clWaitForEvents", json!({ "exit": 0 })));
    outcome.expect(1, &["error driver-crash"]).names(
        "driver-crash",
        "libbad.so",
        &["exit status 0 in clWaitForEvents"],
    );
    assert_eq!(outcome.statuses("libbad.so"), ["fail"]);
}

#[test]
fn a_hang_is_pinned_to_its_library_and_call() {
    for step in ["dlopen", "clWaitForEvents"] {
        let (_, outcome) = beside_a_healthy_driver(fault(step, "hang"));
        outcome.expect(1, &["error driver-hang"]).names("driver-hang", "libbad.so", &[step]);
    }
}

#[test]
fn the_deadline_is_for_each_call_and_not_for_the_run() {
    beside_a_healthy_driver(fault("clSetKernelArg", json!({ "sleep": 800 }))).1.expect(0, &[]);
}

#[test]
fn each_failing_stage_has_its_own_finding() {
    for (call, code) in [
        ("clGetDeviceIDs", "no-devices"),
        ("clCreateContext", "context-failed"),
        ("clCreateCommandQueue", "context-failed"),
        ("clBuildProgram", "build-failed"),
        ("clEnqueueNDRangeKernel", "run-failed"),
        ("clReleaseKernel", "run-failed"),
    ] {
        let (_, outcome) = beside_a_healthy_driver(fault(call, json!({ "fail": -9999 })));
        outcome.expect(1, &[&format!("error {code}")]).names(code, "libbad.so", &[call, "-9999"]);
    }
}

#[test]
fn a_failed_build_comes_with_its_whole_log() {
    let log = format!("{}\nerror: cannot open gfx1030-amdgcn-mesa-mesa3d.bc", "x".repeat(100_000));
    let mut script = answers(&[(CL_PROGRAM_BUILD_LOG, json!({ "text": log }))]);
    script["faults"] = fault("clBuildProgram", json!({ "fail": -11 }))["faults"].take();
    let (_, outcome) = beside_a_healthy_driver(script);
    outcome.expect(1, &["error build-failed"]).names(
        "build-failed",
        "libbad.so",
        &["gfx1030", "libclc"],
    );
}

#[test]
fn one_wrong_or_lost_launch_among_many_is_caught() {
    for (nth, act, said) in [
        (32, json!({ "miscompute": 7 }), "1 of 4099 results were miscomputed"),
        (17, json!({ "zero_behind": 4 }), "4099 of 4099 results were never written"),
    ] {
        let mut script = picocl_tests::fault("clEnqueueNDRangeKernel", act);
        script["faults"][0]["nth"] = json!(nth);
        let (_, outcome) = beside_a_healthy_driver(script);
        outcome.expect(1, &["error wrong-result"]).names(
            "wrong-result",
            "libbad.so",
            &["1 of 32 launches", said],
        );
    }
}

#[test]
fn wrong_results_fail_and_say_which_kind() {
    for (kernel, said) in [
        (json!({ "miscomputes": 4098 }), "1 of 4099 results were miscomputed"),
        (json!({ "stops_after": 4096 }), "3 of 4099 results were never written"),
    ] {
        let (_, outcome) = beside_a_healthy_driver(json!({ "kernel": kernel, "devices": 2 }));
        outcome.expect(1, &["error wrong-result"]).names("wrong-result", "libbad.so", &[said]);
        assert_eq!(outcome.statuses("libbad.so"), ["fail", "fail"]);
    }
}

#[test]
fn unbelievable_time_stamps_are_a_warning() {
    for stamps in
        [[0, 0, 0, 0], [1, 2, 3, 4], [9000, 8000, 7000, 6000], [1000, 2000, 3000, 1u64 << 50]]
    {
        let stamps: Vec<_> = (CL_PROFILING_COMMAND_QUEUED..)
            .zip(stamps.map(|stamp| json!({ "u64": stamp })))
            .collect();
        let (_, outcome) = beside_a_healthy_driver(answers(&stamps));
        assert_eq!(
            outcome.expect(0, &["warning profiling-unreliable"]).statuses("libbad.so"),
            ["pass"]
        );
    }
}

#[test]
fn answers_against_the_specification_are_a_warning() {
    for (key, answer, said) in [
        (CL_DEVICE_NAME, json!({ "bytes": [71, 255, 0] }), r"G\xff"),
        (CL_DEVICE_NAME, json!({ "bytes": [71] }), "does not end in NUL"),
        (CL_DEVICE_VENDOR, Value::Null, "CL_DEVICE_VENDOR"),
        (CL_DEVICE_VERSION, json!({ "text": "one point two" }), "CL_DEVICE_VERSION"),
        (CL_DEVICE_EXTENSIONS, json!({ "text": "x".repeat(2 << 20) }), "claims a size"),
        (CL_DEVICE_GLOBAL_MEM_SIZE, json!({ "u64": u64::MAX }), "CL_DEVICE_GLOBAL_MEM_SIZE"),
    ] {
        let (_, outcome) = beside_a_healthy_driver(answers(&[(key, answer)]));
        outcome.expect(0, &["warning query-invalid"]).names("query-invalid", "libbad.so", &[said]);
    }
}

#[test]
fn a_driver_with_no_hardware_is_only_a_note_beside_a_working_one() {
    let no_compiler = answers(&[(CL_DEVICE_COMPILER_AVAILABLE, json!({ "u32": 0 }))]);
    for script in [
        json!({ "devices": 0 }),
        fault("clIcdGetPlatformIDsKHR", json!({ "fail": -6 })),
        no_compiler,
    ] {
        assert_eq!(
            beside_a_healthy_driver(script).1.expect(0, &[]).finding("no-devices")["severity"],
            "note"
        );
    }
}

#[test]
fn a_missing_library_and_one_that_is_no_driver_are_errors() {
    let (mut machine, _) = beside_a_healthy_driver(json!({ "lacks": ["clIcdGetPlatformIDsKHR"] }));
    machine.register("gone", "/opt/gone/lib's $(gone).so");
    let outcome = machine.check();
    outcome.expect(1, &["error library-missing", "error not-an-icd"]);
    machine.follow(outcome.names("library-missing", "gone).so", &["gone.icd"]));
    machine.follow(outcome.names("not-an-icd", "libbad.so", &["clIcdGetPlatformIDsKHR"]));
    machine.check().expect(0, &[]);
}

#[test]
fn drivers_are_verified_with_no_loader() {
    let mut machine = Machine::new();
    machine.fake("good", json!({}));
    for not_a_loader in ["/nonexistent/libOpenCL.so.1".into(), library("picocl_fake_driver")] {
        let outcome = machine.set("PICOCL_LIBRARY", not_a_loader).check();
        assert_eq!(outcome.expect(1, &["error no-loader"]).statuses("libgood.so"), ["pass"]);
    }
}

#[test]
fn relative_paths_in_variables_survive_the_childs_own_directory() {
    let mut machine = Machine::new();
    machine.fake("good", json!({}));
    let outcome = machine.set("OCL_ICD_VENDORS", "../vendors").check();
    assert_eq!(outcome.expect(0, &[]).list("devices")[0]["visible"], true);
}
