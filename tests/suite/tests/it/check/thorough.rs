//! `diag check --thorough`.

use picocl_tests::{Machine, Outcome, Value, fault, json, real};
use std::path::PathBuf;

fn with_status<'o>(outcome: &'o Outcome, status: &str) -> Vec<&'o str> {
    let tests = outcome.list("devices")[0]["tests"].as_array().unwrap();
    tests
        .iter()
        .filter(|test| test["status"] == status)
        .map(|test| test["name"].as_str().unwrap())
        .collect()
}

#[test]
#[ignore = "needs PoCL, Rusticl, Oclgrind and ocl-icd"]
fn real_drivers_pass_and_skip_only_what_they_lack() {
    for (driver, skipped) in [
        (real::pocl(), &["fp16"][..]),
        (real::pocl7(), &["fp16"]),
        (real::oclgrind(), &["fp16"]),
        (real::rusticl(), &["fp64", "fp16"]),
    ] {
        let mut machine = Machine::sandboxed();
        machine.register("vendor", &driver);
        let outcome = machine.set("RUSTICL_ENABLE", "llvmpipe").json(&["--thorough"]);
        assert_eq!((outcome.status, outcome.statuses("")), (0, vec!["pass"]), "{}", outcome.text);
        assert_eq!(
            (with_status(&outcome, "skipped"), with_status(&outcome, "pass").len()),
            (skipped.into(), 16 - skipped.len())
        );
    }
}

/// Asserts that with this corruption in front of a real driver, just this test fails.
fn only_fails(test: &str, code: &str, driver: PathBuf, mut script: Value) {
    let machine = Machine::new();
    script["forward"] = json!(driver);
    machine.fake("corrupt", script);
    let outcome = machine.json(&["--thorough"]);
    assert_eq!(
        (with_status(&outcome, "fail"), outcome.statuses("")),
        (vec![test], vec!["fail"]),
        "{}",
        outcome.text
    );
    let said = if code == "wrong-result" { "element " } else { "returned" };
    outcome.only(1, &format!("error {code}"), "libcorrupt.so", &[&format!("test `{test}`"), said]);
}

#[test]
#[ignore = "needs Oclgrind"]
fn each_test_catches_a_compiler_that_corrupts_just_its_feature() {
    for (test, from, to) in [
        ("vectors", "add_sat(as_", "max(as_"),
        ("range-2d", "get_global_size(1)", "get_global_size(0)"),
        ("local-memory", "  barrier(CLK_LOCAL_MEM_FENCE);", ""),
        ("atomics", "atomic_max(out", "atomic_min(out"),
        ("fp64", "in[ID] / 3.0", "(float)(in[ID] / 3.0)"),
        ("math", "] = exp(x)", "] = exp(x) * 1.000001f"),
        ("images", "read_imageui(in, nearest, at)", "read_imageui(in, nearest, at + 1)"),
    ] {
        only_fails(test, "wrong-result", real::oclgrind(), json!({ "rewrite": [from, to] }));
    }
    only_fails(
        "atomics",
        "run-failed",
        real::oclgrind(),
        json!({ "rewrite": ["atomic_max(out", "atomic_absent((out"] }),
    );
}

/// None of the drivers that pass the other tests has halves, so floats stand in for them. Every
/// value in this test is exact in both.
#[test]
#[ignore = "needs Oclgrind"]
fn the_fp16_test_tells_right_from_wrong() {
    for (body, status) in [("float x = in[ID];", "pass"), ("float x = in[ID] + 1;", "fail")] {
        let (machine, mut script) = (
            Machine::new(),
            picocl_tests::answers(&[(
                opencl_sys::CL_DEVICE_EXTENSIONS,
                json!({ "text": "cl_khr_fp16" }),
            )]),
        );
        (script["forward"], script["rewrite"]) =
            (json!(real::oclgrind()), json!(["half x = (half)in[ID];", body]));
        machine.fake("halves", script);
        assert!(with_status(&machine.json(&["--thorough"]), status).contains(&"fp16"));
    }
}

#[test]
#[ignore = "needs PoCL and Oclgrind"]
fn each_test_catches_a_runtime_that_corrupts_just_its_feature() {
    for (test, call, act) in [
        ("map", "clEnqueueMapBuffer", json!({ "zero": [4] })),
        ("copy", "clEnqueueCopyBuffer", json!({ "zero": [3] })),
        ("sub-buffers", "clCreateSubBuffer", json!({ "zero_behind": 3 })),
    ] {
        only_fails(test, "wrong-result", real::oclgrind(), fault(call, act));
    }
    only_fails(
        "binary",
        "run-failed",
        real::oclgrind(),
        fault("clCreateProgramWithBinary", json!({ "fail": -42 })),
    );
    only_fails(
        "events",
        "wrong-result",
        real::pocl(),
        fault("clEnqueueReadBuffer", json!({ "zero": [6, 7] })),
    );
    only_fails(
        "memory",
        "wrong-result",
        real::pocl(),
        fault("clEnqueueReadBuffer", json!({ "wrap": [3, 1 << 22] })),
    );
}

#[test]
#[ignore = "needs Oclgrind"]
fn built_ins_that_are_missing_or_wrong_are_named_and_the_driver_stays_on() {
    for (from, to, code, said) in [
        (" hypot(", " absent(", "build-failed", "function `hypot` does not build"),
        ("hadd(", "absent(", "build-failed", "functions `hadd`, `rhadd` do not build"),
        (" cbrt(", " 1.001f * cbrt(", "wrong-result", "function `cbrt` gives a wrong value"),
        (
            "half4_rtz(",
            "half4_rtp(",
            "wrong-result",
            "`vstore_half4_rtz`, `vstorea_half4_rtz` give",
        ),
    ] {
        let machine = Machine::new();
        machine.fake("corrupt", json!({ "forward": real::oclgrind(), "rewrite": [from, to] }));
        let outcome = machine.json(&["--thorough"]);
        let finding = outcome.only(1, &format!("error {code}"), "libcorrupt.so", &[]);
        assert!(finding["message"].as_str().unwrap().contains(said), "{finding}");
        assert!(!finding["fix"].as_str().unwrap().contains(".disabled"), "{finding}");
    }
}

/// This compiler crashes instead of reporting.
#[test]
#[ignore = "needs Rusticl and bubblewrap"]
fn a_function_that_libclc_lacks_is_named() {
    const LIBCLC: &str = "/usr/lib/clc/spirv64-mesa3d-.spv";
    const SYMBOL: &[u8] = b"_Z5hypot";
    let mut library = std::fs::read(LIBCLC).unwrap();
    for start in 0..library.len() {
        if library[start..].starts_with(SYMBOL) {
            library[start + SYMBOL.len() - 1] = b'X';
        }
    }
    let mut machine = Machine::sandboxed();
    machine.register("rusticl", real::rusticl());
    machine.write("libclc.spv", library);
    let outcome =
        machine.mount("libclc.spv", LIBCLC).set("RUSTICL_ENABLE", "llvmpipe").json(&["--thorough"]);
    let finding = outcome.finding("build-failed");
    assert_eq!(finding["message"], "the built-in function `hypot` does not build");
    let fix = finding["fix"].as_str().unwrap();
    assert!(outcome.status == 1 && fix.contains("libclc") && !fix.contains(".disabled"), "{fix}");
}

#[test]
fn no_experiment_is_taken_for_the_cure_of_a_deeper_test() {
    let mut machine = Machine::new();
    machine.fake("bad", fault("clEnqueueCopyBuffer", json!({ "fail": -5 })));
    let outcome = machine.set("LD_LIBRARY_PATH", "/opt/staged/lib").json(&["--thorough"]);
    assert_eq!(outcome.status, 1, "{}", outcome.text);
    assert!(!outcome.text.contains("proven"), "{}", outcome.text);
}
