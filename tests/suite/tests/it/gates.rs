//! `--require` and `--allow`.

use opencl_sys::*;
use picocl_tests::{Machine, answers, fault, json};

#[test]
fn every_term_must_hold_for_one_working_device() {
    let machine = Machine::new();
    machine.fake(
        "a",
        answers(&[
            (CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_CPU })),
            (CL_DEVICE_NAME, json!({ "text": "Tiny Core" })),
            (CL_DEVICE_VENDOR, json!({ "text": "Advanced Micro Devices, Inc." })),
            (CL_DEVICE_VERSION, json!({ "text": "OpenCL 1.2 x" })),
            (CL_DEVICE_GLOBAL_MEM_SIZE, json!({ "u64": 2u64 << 30 })),
            (CL_DEVICE_EXTENSIONS, json!({ "text": "cl_khr_fp64" })),
        ]),
    );
    for met in
        ["cpu", "1", "cpu,name=tiny,vendor=amd", "version=1.2", "memory>=2GiB", "cl_khr_fp64"]
    {
        machine.json(&["--require", met]).expect(0, &[]);
    }
    for unmet in [
        "gpu",
        "count=2",
        "cpu,name=big",
        "vendor=nvidia",
        "version=2.0",
        "memory=3GB",
        "extension=cl_khr_fp",
    ] {
        machine.json(&["--require", unmet]).only(
            1,
            "error requirement-unmet",
            unmet,
            &["Tiny Core"],
        );
    }
    machine.json(&["--require", "platform=FAKE A,driver=0.9"]).expect(0, &[]);
    let outcome = machine.json(&["--require", "cpu,platform=cuda,driver=1.1,memory=4GiB"]);
    let reasons = "Tiny Core on Fake a: fails platform=cuda (its platform is Fake a), \
                   fails driver=1.1 (its driver is 1.0), fails memory=4GiB (it has 2 GiB)";
    outcome.only(1, "error requirement-unmet", "memory=4GiB", &[reasons]);
    for mistaken in
        ["gpus", "driver=latest", "platform=", "0", "memory=8", "version=new", "name=", ""]
    {
        assert_eq!(machine.diag(&["--require", mistaken]).status, 2, "{mistaken}");
    }
}

#[test]
fn a_device_counts_once_and_only_if_it_works() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    machine.fake("b", json!({}));
    machine.json(&["--require", "2"]).expect(1, &["error requirement-unmet"]);
    machine.fake("b", json!({ "devices": 2 }));
    machine.json(&["--require", "2"]).expect(0, &[]);
}

#[test]
fn an_allowed_finding_is_a_note_but_cannot_make_a_dead_machine_pass() {
    let machine = Machine::new();
    machine.fake("a", fault("clCreateContext", json!({ "fail": -5 })));
    machine.json(&["--allow", "context-failed"]).expect(1, &["error requirement-unmet"]);
    machine.fake("b", json!({}));
    let allowed = machine.json(&["--allow", "context-failed", "--deny", "warnings"]);
    assert_eq!(allowed.expect(0, &[]).finding("context-failed")["severity"], "note");
    assert_eq!(machine.diag(&["--allow", "context-faild"]).status, 2);
}

#[test]
fn a_card_meets_the_size_that_it_is_sold_with_and_no_more() {
    let machine = Machine::new();
    for (reported_mib, met, unmet) in [
        (7_967, "8GiB", "9GiB"),
        (11_178, "11GiB", "12GiB"),
        (14_930, "16GB", "17GiB"),
        (81_008, "80GiB", "81GiB"),
        (7_000, "6GiB", "7GiB"),
    ] {
        let size = json!({ "u64": reported_mib * (1u64 << 20) });
        machine.fake("a", answers(&[(CL_DEVICE_GLOBAL_MEM_SIZE, size)]));
        machine.json(&["--require", &format!("memory={met}")]).expect(0, &[]);
        let outcome = machine.json(&["--require", &format!("memory={unmet}")]);
        outcome.expect(1, &["error requirement-unmet"]);
    }
}
