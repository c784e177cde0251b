//! Real drivers under real loaders.

use picocl_tests::{Machine, fault, json, real};

#[test]
#[ignore = "needs PoCL, Oclgrind, ocl-icd and CUDA's loader"]
fn pocl_and_oclgrind_pass_under_each_loader() {
    for (driver, icd) in [(real::pocl(), 1), (real::pocl7(), 2), (real::oclgrind(), 1)] {
        for loader in [real::ocl_icd(), real::nvidia_loader()] {
            let mut machine = Machine::sandboxed();
            machine.register("vendor", &driver);
            let outcome = machine.use_loader(&loader).check();
            assert_eq!(outcome.expect(0, &[]).statuses(""), ["pass"]);
            assert_eq!(outcome.list("drivers")[0]["platforms"][0]["icd"], icd);
            assert!(outcome.list("devices")[0]["kernel_ns"].as_u64() > Some(0));
        }
    }
}

#[test]
#[ignore = "needs Rusticl and ocl-icd"]
fn rusticl_passes_with_unreliable_profiling() {
    let mut machine = Machine::sandboxed();
    machine.register("rusticl", real::rusticl());
    let outcome = machine.set("RUSTICL_ENABLE", "llvmpipe").check();
    assert_eq!(
        outcome.expect(0, &["warning env-override", "warning profiling-unreliable"]).statuses(""),
        ["pass"]
    );
    outcome.names("env-override", "RUSTICL_ENABLE", &["service"]);
}

#[test]
#[ignore = "needs Debian's PoCL, Mesa and Intel packages"]
fn a_stock_debian_gets_no_warning() {
    let machine = Machine::sandboxed();
    for name in ["pocl", "mesa", "rusticl", "intel"] {
        machine.write(
            format!("vendors/{name}.icd"),
            std::fs::read(format!("/etc/OpenCL/vendors/{name}.icd")).unwrap(),
        );
    }
    let outcome = machine.check();
    assert_eq!(
        (outcome.expect(0, &[]).statuses(""), outcome.list("drivers").len()),
        (vec!["pass"], 4)
    );
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_is_verified_beside_a_driver_that_crashes_every_program() {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    machine.fake("bad", fault("dlopen", "abort"));
    let outcome = machine.check();
    outcome.expect(1, &["error driver-crash"]).names("driver-crash", "libbad.so", &["dlopen"]);
    assert_eq!(outcome.statuses("pocl"), ["pass"]);
}

#[test]
#[ignore = "needs PoCL"]
fn pocl_is_verified_on_a_machine_with_no_libopencl() {
    let mut machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    let outcome = machine.without(&["libOpenCL"]).check();
    outcome.expect(1, &["error no-loader"]).names(
        "no-loader",
        "libOpenCL.so.1",
        &["ocl-icd-libopencl1"],
    );
    assert_eq!((outcome.statuses(""), &outcome.json["loader"]), (vec!["pass"], &json!(null)));
}

#[test]
#[ignore = "needs ocl-icd"]
fn nothing_registered_and_nothing_served_are_errors() {
    let mut machine = Machine::sandboxed();
    machine.without(&["libpocl"]).check().expect(1, &["error no-driver"]).names(
        "no-driver",
        "/etc/OpenCL/vendors",
        &["pocl-opencl-icd"],
    );
    machine.fake("idle", json!({ "devices": 0 }));
    machine.check().expect(1, &["error no-devices"]).names("no-devices", "libidle.so", &[]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn a_stale_entry_for_a_registered_driver_is_deleted() {
    let mut machine = Machine::sandboxed();
    machine.register("pocl", real::pocl().canonicalize().unwrap());
    machine.register("old", "/opt/old/libpocl.so.2");
    machine.diagnoses_and_cures(1, "error library-missing", "/opt/old/libpocl.so.2", &["pocl.icd"]);
    assert!(!machine.path("vendors/old.icd").exists());
}
