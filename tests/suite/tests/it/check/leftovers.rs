//! Registrations left over from tests.

use opencl_sys::CL_PLATFORM_NAME;
use picocl_tests::{Machine, Value, answers, fault, json, real};

const CODE: &str = "leftover-test-entry";

/// Behaves as the Khronos stub does outside its own test.
fn stub() -> Value {
    let mut script =
        answers(&[(CL_PLATFORM_NAME, json!({ "text": "ICD_LOADER_TEST_OPENCL_STUB" }))]);
    script["faults"] = fault("clGetDeviceIDs", "crash")["faults"].take();
    script["lacks"] = json!(["lookup:clGetPlatformInfo"]);
    script
}

#[test]
fn leftovers_are_known_by_name_or_by_target() {
    for (name, target) in [
        ("test", "lib/libvendor.so"),
        ("my-test_2", "lib/libvendor.so"),
        ("vendor", "lib/libOpenCLDriverStub.so"),
        ("vendor", "lib/libdummycl.so"),
        ("vendor", "src/driver/build/lib/libvendor.so"),
        ("vendor", "src/driver/target/debug/libvendor.so"),
    ] {
        for is_still_there in [true, false] {
            let mut machine = Machine::new();
            // A leftover that gave a device of its own would not be deleted.
            machine.register("good", machine.install_fake("lib/libgood.so", json!({})));
            machine.register(
                name,
                if is_still_there {
                    machine.install_fake(target, json!({}))
                } else {
                    machine.path(target)
                },
            );
            let outcome = machine.check();
            let finding = outcome.expect(0, &["warning leftover-test-entry"]).names(
                CODE,
                &format!("{name}.icd"),
                &[],
            );
            machine.follow(finding).check().expect(0, &[]);
        }
    }
}

#[test]
fn names_that_merely_contain_the_word_are_not_leftovers() {
    let machine = Machine::new();
    ["pocl-latest", "contest", "attestation"]
        .iter()
        .for_each(|name| drop(machine.fake(name, json!({}))));
    machine.check().expect(0, &[]);
}

#[test]
fn a_leftover_that_crashes_is_one_error() {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("test", fault("dlopen", "crash"));
    machine.check().expect(1, &["error leftover-test-entry"]).names(CODE, "test.icd", &["SIGSEGV"]);
}

#[test]
#[ignore = "needs ocl-icd and CUDA's loader"]
fn the_stub_is_a_warning_under_ocl_icd_and_an_error_under_a_khronos_loader() {
    let mut machine = Machine::sandboxed();
    machine.register("good", real::oclgrind());
    machine.fake("vendor", stub());
    machine.check().expect(0, &["warning leftover-test-entry"]).names(
        CODE,
        "vendor.icd",
        &["Khronos"],
    );
    let outcome = machine.use_loader(&real::nvidia_loader()).check();
    outcome.expect(1, &["error leftover-test-entry"]).names(
        CODE,
        "vendor.icd",
        &["clGetDeviceIDs"],
    );
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_system_entry_for_a_temporary_library_is_a_leftover() {
    let machine = Machine::sandboxed();
    let temporary = tempfile::tempdir().unwrap();
    machine
        .register("vendor", machine.install_fake(temporary.path().join("libvendor.so"), json!({})));
    machine.check().expect(0, &["warning leftover-test-entry"]).names(
        CODE,
        "vendor.icd",
        &["temporary"],
    );
}

#[test]
fn a_leftover_that_cannot_list_or_is_cut_short_is_one_error() {
    let mut machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("test", fault("clGetDeviceIDs", json!({ "fail": -5 })));
    machine.diagnoses_and_cures(1, "error leftover-test-entry", "test.icd", &["cannot list"]);

    machine.fake("test", json!({}));
    let library = machine.path("lib/libtest.so");
    std::fs::write(&library, &std::fs::read(&library).unwrap()[..8192]).unwrap();
    machine.diagnoses_and_cures(1, "error leftover-test-entry", "test.icd", &["damaged"]);
}

#[test]
fn a_lone_leftover_that_crashes_is_one_error() {
    let machine = Machine::new();
    machine.fake("test", fault("dlopen", "crash"));
    machine.check().expect(1, &["error leftover-test-entry"]);
}
