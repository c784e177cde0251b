//! Several working drivers, each of which is checked once, through the loader.

use picocl_tests::{Machine, Value, json};

fn builds(machine: &Machine, name: &str) -> usize {
    let calls = std::fs::read_to_string(machine.path(format!("lib/lib{name}.so.calls"))).unwrap();
    calls.matches("clBuildProgram").count()
}

fn beside_a_traced_driver(faults: Value) -> Machine {
    let machine = Machine::new();
    machine.fake("good", json!({ "trace": true }));
    machine.fake("other", json!({ "trace": true, "faults": faults }));
    machine
}

#[test]
#[ignore = "needs ocl-icd"]
fn each_device_compiles_once() {
    let mut machine = beside_a_traced_driver(json!([]));
    machine.unset("PICOCL_LIBRARY");
    machine.fake("wide", json!({ "trace": true, "devices": 2, "second_platform": 1 }));
    assert_eq!(machine.check().expect(0, &[]).statuses("libwide.so"), ["pass"; 3]);
    assert_eq!(["good", "other", "wide"].map(|name| builds(&machine, name)), [1, 1, 3]);
}

#[test]
fn only_the_driver_that_failed_compiles_again() {
    let machine =
        beside_a_traced_driver(json!([{ "at": "clBuildProgram", "do": { "fail": -11 } }]));
    machine.check().only(1, "error build-failed", "libother.so", &[]);
    assert_eq!(builds(&machine, "good"), 1);
}

#[test]
fn a_failure_through_the_loader_counts_although_the_driver_then_passes_alone() {
    for act in [json!("crash"), json!({ "fail": -5 }), json!({ "miscompute": 7 })] {
        let fault = json!({ "at": "clEnqueueNDRangeKernel", "processes": [1], "do": act });
        let machine = beside_a_traced_driver(json!([fault]));
        machine.check().only(1, "error driver-intermittent", "libother.so", &[]);
    }
}

#[test]
fn a_hang_is_reported_with_the_whole_timeout() {
    let machine = beside_a_traced_driver(json!([{ "at": "clBuildProgram", "do": "hang" }]));
    machine.json(&["--timeout", "4"]).only(1, "error driver-hang", "libother.so", &["4 s"]);
}
