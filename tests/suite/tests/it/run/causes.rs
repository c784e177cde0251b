//! What `diag run` makes of a program's failures.

use super::{with_app, with_app_on_fake, with_app_on_pocl};
use picocl_tests::{Machine, Outcome, artifact, fault, json};

/// Interrupts the program once it has had time to get stuck.
fn interrupted(machine: &Machine, word: &str) -> Outcome {
    // The first run fills the driver's cache, so that the second is soon past its build.
    let script = format!(
        "./app {word} & sleep 4; kill -9 $!
        timeout -s INT 4 \"$0\" run --format json --output /dev/stdout -- ./app {word}; exit 1"
    );
    Outcome::new(machine.command("sh").args(["-c", &script]).arg(artifact("diag")))
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_healthy_program_passes_and_no_driver_is_run_again() {
    let machine = with_app_on_fake(json!({"trace": true}));
    let outcome = machine.observe(&["./app"]);
    let process = &outcome.expect(0, &[]).json["program"]["processes"][0];
    assert!(process["loader"].as_str().unwrap().contains("libOpenCL.so.1"), "{process:#}");
    assert_eq!(process["drivers_loaded"], json!([machine.installed("lib/libacme.so")]));
    assert_eq!(process["devices"][0]["chosen"], true);
    assert_eq!(process["launches"], 1);
    assert_eq!(outcome.json["program"]["diagnosed"], false);
    let calls = std::fs::read_to_string(machine.path("lib/libacme.so.calls")).unwrap();
    assert!(!calls.contains("clGetEventProfilingInfo"), "{calls}");
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_failure_of_its_own_does_not_implicate_opencl() {
    let machine = with_app_on_fake(json!({}));
    let texts = ["status 3", "not implicated"];
    machine.observe(&["./app", "fail"]).only(1, "error program-failed", "app", &texts);
    let texts = ["SIGSEGV", "its own code"];
    machine.observe(&["./app", "crash"]).only(1, "error program-failed", "app", &texts);
    machine.observe(&["sh", "-c", "./app crash; exit 9"]).only(
        1,
        "error program-failed",
        "sh",
        &texts,
    );
    machine.observe(&["false"]).only(1, "error program-failed", "false", &["never"]);
    machine.observe(&["true"]).expect(0, &[]).names("program-fell-back", "true", &["never"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn a_bad_kernel_gives_its_log_and_not_its_source() {
    let machine = with_app_on_pocl();
    let outcome = machine.observe(&["./app", "bad-kernel", "PRIVATE_ARGUMENT"]);
    outcome.only(1, "error program-call-failed", "app", &["clBuildProgram", "missing"]);
    assert!(!outcome.text.contains("TRADE_SECRET") && !outcome.text.contains("PRIVATE_ARGUMENT"));
    let outcome = machine.observe(&["./app", "bad-kernel", "shrug"]);
    outcome.only(0, "warning program-call-failed", "app", &["all the same"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn failures_that_it_survives_are_no_errors() {
    let machine = with_app_on_pocl();
    let outcome = machine.observe(&["./app", "retry"]);
    outcome.expect(0, &[]).names("program-fell-back", "app", &["no GPU", "CPU device"]);
    outcome.names("program-call-failed", "app", &["went on"]);
    machine.observe(&["./app", "retry", "fail"]).expect(1, &["error program-failed"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn what_it_asks_for_in_vain_is_named() {
    let machine = with_app_on_pocl();
    let failed = "error program-call-failed";
    machine.observe(&["./app", "need-gpu"]).only(
        1,
        failed,
        "app",
        &["asks for a GPU", "has no GPU"],
    );
    machine.observe(&["./app", "by-type"]).only(1, failed, "app", &["asks for a GPU"]);
    machine.observe(&["./app", "odd-group"]).only(
        1,
        failed,
        "app",
        &["CL_INVALID_WORK_GROUP_SIZE"],
    );
    machine.observe(&["./app", "stray"]).only(1, failed, "app", &["own kernel", "SIGSEGV"]);
    machine.observe(&["./app", "bad-handle"]).only(1, failed, "app", &["handle", "clRetainKernel"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_fault_of_the_machine_is_the_only_finding() {
    let machine = with_app();
    machine.register("gone", "/opt/gone/libgone.so");
    let outcome = machine.observe(&["./app"]);
    outcome.only(1, "error library-missing", "libgone.so", &[]);
    assert_eq!(
        outcome.json["program"]["processes"][0]["drivers_lost"],
        json!(["/opt/gone/libgone.so"])
    );

    let machine = with_app_on_fake(fault("clBuildProgram", "crash"));
    machine.observe(&["./app"]).only(1, "error driver-crash", "libacme.so", &["clBuildProgram"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn the_diagnosis_has_the_variables_that_the_program_had() {
    let machine = with_app_on_fake(json!({}));
    for words in [&["./app", "redirect"][..], &["sh", "-c", "OCL_ICD_VENDORS=/nowhere/ ./app"]] {
        machine.observe(words).only(1, "error env-override", "OCL_ICD_VENDORS", &["/nowhere/"]);
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_driver_that_crashes_only_under_the_program_is_named_and_stays_on() {
    let outcome = with_app_on_fake(fault("clRetainKernel", "crash")).observe(&["./app", "retain"]);
    let finding = outcome.only(1, "error driver-crash", "libacme.so", &["clRetainKernel"]);
    assert_eq!(finding["commands"], json!([]));
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_library_of_the_programs_that_spoils_the_driver_is_found() {
    let script =
        json!({"faults": [{"at": "clBuildProgram", "beside": "libplugin.so", "do": "abort"}]});
    let mut machine = with_app_on_fake(script);
    let plugin = machine.compile("libplugin.so", "int plugin;", &["-lm"]);
    let outcome = machine.set("APP_PLUGIN", plugin).observe(&["./app"]);
    let finding = outcome.only(1, "error program-conflict", "libplugin.so", &["libacme.so"]);
    assert_eq!(finding["certainty"], "proven");
}

#[test]
#[ignore = "needs ocl-icd"]
fn an_interruption_names_the_call_that_the_driver_was_stuck_in() {
    let machine = with_app_on_fake(fault("clRetainKernel", json!({"sleep": 60_000})));
    let outcome = interrupted(&machine, "retain");
    outcome.only(1, "error driver-hang", "libacme.so", &["clRetainKernel", "SIGINT"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn an_interruption_in_a_kernel_that_never_ends_is_laid_on_the_program() {
    let outcome = interrupted(&with_app_on_pocl(), "spin");
    outcome.only(1, "error program-call-failed", "app", &["clFinish", "of its own"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn the_diagnosis_has_the_limits_that_a_wrapper_set() {
    let outcome = with_app_on_pocl().observe(&["prlimit", "--as=400000000", "./app"]);
    outcome.only(1, "error resource-limit", "ulimit -v", &[]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_try_that_a_later_process_got_past_is_no_error() {
    let machine = with_app_on_fake(json!({}));
    machine.observe(&["sh", "-c", "./app redirect || ./app"]).expect(0, &[]);
    machine
        .observe(&["sh", "-c", "./app redirect; ./app; exit 4"])
        .expect(1, &["error program-failed"]);
    machine.observe(&["sh", "-c", "./app; ./app redirect"]).expect(1, &["error env-override"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn a_gpu_on_a_platform_that_it_never_asks_is_named() {
    let mut machine = with_app_on_pocl();
    machine.fake("second", json!({}));
    machine.set("OCL_ICD_PLATFORM_SORT", "none");
    // Without sorting, the loader takes the directory's order, which differs between file systems.
    if machine.observe(&["./app", "first", "need-gpu"]).status == 0 {
        machine.register("pocl", machine.installed("lib/libsecond.so"));
        machine.register("second", picocl_tests::real::pocl());
    }
    let outcome = machine.observe(&["./app", "first", "need-gpu"]);
    outcome.names("program-call-failed", "app", &["never asked the platform Fake second"]);
    assert!(!outcome.text.contains("program-conflict"), "{}", outcome.text);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_driver_that_ends_the_process_with_success_is_an_error() {
    let machine = with_app_on_fake(fault("clRetainKernel", json!({"quit": 0})));
    let outcome = machine.observe(&["./app", "retain"]);
    let texts = ["the driver ended the process in clRetainKernel"];
    assert_eq!(
        outcome.only(1, "error driver-crash", "libacme.so", &texts)["certainty"],
        "observed"
    );
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_process_that_vanishes_in_its_only_call_is_suspected_to_have_crashed() {
    let machine = with_app_on_fake(fault("clRetainKernel", json!({"exit": 0})));
    let outcome = machine.observe(&["./app", "retain"]);
    let finding = outcome.only(1, "error driver-crash", "libacme.so", &["clRetainKernel"]);
    assert_eq!(finding["certainty"], "suspected");
}

#[test]
#[ignore = "needs ocl-icd and bubblewrap"]
fn a_process_out_of_sight_does_not_clear_opencl() {
    let machine = with_app_on_fake(json!({}));
    let hidden = r#"bwrap --dev-bind / / --tmpfs "${LD_AUDIT%/*}" ./app "$0""#;
    let texts = ["could not be observed"];
    let outcome = machine.observe(&["sh", "-c", hidden, "fail"]);
    outcome.only(1, "error program-failed", "sh", &texts);
    assert_eq!(outcome.json["program"]["diagnosed"], true);
    machine.observe(&["sh", "-c", hidden]).expect(0, &[]).names("program-fell-back", "sh", &texts);
}
