//! A conda environment or a virtual environment that is active, and has a loader of its own.

use picocl_tests::{Machine, Outcome, Value, fault, json, real};

fn in_conda() -> Machine {
    let (mut machine, prefix) = (Machine::sandboxed(), real::tool("pyopencl-conda"));
    machine.stage_conda(&prefix).set("CONDA_PREFIX", &prefix);
    machine
}

fn give_conda(machine: &Machine, script: Value) {
    let library = machine.install_fake("lib/libprivate.so", script);
    machine.write("conda-vendors/private.icd", library.to_str().unwrap());
}

/// The names of the platforms on which the only environment has a usable device.
fn usable(outcome: &Outcome) -> Vec<&str> {
    let [environment] = outcome.list("environments") else { panic!("{}", outcome.text) };
    let devices = environment["devices"].as_array().unwrap().iter();
    let usable = devices.filter(|device| device["status"] == "pass" && device["visible"] == true);
    usable.map(|device| device["platform"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs conda's loader"]
fn condas_programs_miss_the_systems_driver() {
    let mut machine = in_conda();
    machine.fake("good", json!({}));
    let outcome = machine.check();
    let loader = "pyopencl-conda/lib/libOpenCL.so.1";
    let finding = outcome.only(1, "error loader-shadowed", loader, &["ocl-icd-system", "proven"]);
    assert_eq!(finding["environment"], outcome.json["environments"][0]["prefix"]);
    assert_eq!((outcome.statuses("libgood"), usable(&outcome)), (vec!["pass"], vec![]));

    machine.diag(&[]).prints(&[
        "In the system",
        "In the conda environment",
        "hidden from programs",
    ]);
    machine.diag(&["--format", "markdown"]).prints(&["In the conda environment"]);
    machine.diag(&["--format", "junit"]).prints(&["opencl.environment.finding"]);
    let metrics = ["picocl_check_ok 0", "picocl_environment_devices{kind=\"conda\""];
    machine.diag(&["--format", "prometheus"]).prints(&metrics);

    assert_eq!(machine.diag(&["fix"]).status, 0);
    assert_eq!(machine.path("conda-vendors").read_dir().unwrap().count(), 0);
    assert_eq!(usable(machine.follow(&finding).check().expect(0, &[])), ["Fake good"]);
}

#[test]
#[ignore = "needs conda's loader"]
fn it_survives_saving_and_loses_its_names() {
    let mut machine = in_conda();
    machine.fake("good", json!({}));
    machine.link("jdoe-thesis", real::tool("pyopencl-conda"));
    machine.set("CONDA_PREFIX", machine.installed("jdoe-thesis")).set("JDOE_TOKEN", "1");
    let live = machine.diag(&["--save", "plain.json"]);
    live.prints(&["jdoe-thesis"]);
    assert_eq!(machine.diag(&["--replay", "plain.json"]).text, live.text);

    let anonymous = machine.diag(&["--replay", "plain.json", "--anonymous", "--save", "-"]);
    assert!(!anonymous.text.to_lowercase().contains("jdoe"), "{}", anonymous.text);
    machine.write("work/anonymous.json", &anonymous.text);
    let replayed = machine.diag(&["--replay", "anonymous.json", "--format", "json"]);
    replayed.only(1, "error loader-shadowed", "libOpenCL.so.1", &["ocl-icd-system"]);
}

#[test]
#[ignore = "needs conda's loader"]
fn a_driver_that_both_reach_is_checked_and_blamed_once() {
    let mut machine = Machine::sandboxed();
    machine.set("CONDA_PREFIX", real::tool("pyopencl-conda-system"));
    machine.fake("one", json!({}));
    machine.fake("two", json!({}));
    let evidence = machine.diag(&["--save", "-"]).json;
    let inner = &evidence["environments"][0]["evidence"];
    assert_eq!((&inner["borrowed"], &inner["trials"]), (&json!([0, 1]), &json!([])));

    machine.register("gone", "/opt/staged/libgone.so");
    let finding = machine.check().only(1, "error library-missing", "libgone.so", &["rm /etc/"]);
    assert!(finding["environment"].is_null());
}

#[test]
#[ignore = "needs conda's loader"]
fn an_environment_with_a_driver_of_its_own() {
    let mut machine = in_conda();
    let outcome = machine.without(&["libpocl"]).check();
    outcome.expect(1, &["error no-driver", "error no-driver"]).prints(&["pocl-cpu"]);

    give_conda(&machine, json!({}));
    let outcome = machine.json(&["--require", "gpu"]);
    outcome.expect(0, &[]).names("no-driver", "/etc/OpenCL/vendors", &["outside the environment"]);
    std::fs::remove_file(machine.path("system/libOpenCL.so.1")).unwrap();
    std::fs::remove_file(machine.path("system/libOpenCL.so")).unwrap();
    machine.check().expect(0, &[]).finding("no-loader");

    give_conda(&machine, fault("clBuildProgram", "crash"));
    assert_eq!(machine.check().status, 1);
}

#[test]
#[ignore = "needs pyopencl's wheels"]
fn a_wheel_brings_a_loader_and_may_bring_a_driver() {
    let mut machine = Machine::sandboxed();
    machine.without(&["libpocl"]).set("VIRTUAL_ENV", real::tool("pyopencl-wheel"));
    machine.check().expect(1, &["error no-driver"]);

    machine.set("VIRTUAL_ENV", real::tool("pyopencl-wheel-pocl"));
    let outcome = machine.check();
    assert_eq!(outcome.json["environments"][0]["devices"][0]["visible"], true);
    // That PoCL cannot compile for processors that are newer than its LLVM.
    let build = "import pyopencl as cl\n\
        cl.Program(cl.create_some_context(False), 'kernel void k() {}').build()";
    let mut python = machine.command(real::tool("pyopencl-wheel-pocl/bin/python"));
    if Outcome::new(python.args(["-c", build])).status == 0 {
        assert_eq!(usable(outcome.expect(0, &[])), ["Portable Computing Language"]);
    } else {
        outcome.expect(1, &["error no-driver", "error build-failed"]).prints(&["newer LLVM"]);
    }

    machine.fake("good", json!({}));
    machine.set("VIRTUAL_ENV", real::tool("pyopencl-wheel"));
    assert_eq!(usable(machine.check().expect(0, &[])), ["Fake good"]);

    machine.set("VIRTUAL_ENV", real::tool("opencv"));
    assert!(machine.check().expect(0, &[]).json["environments"].is_null());
}
