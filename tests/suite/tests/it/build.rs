//! `diag build`.

use crate::embedding::{example, on_pocl};
use picocl_tests::{Machine, Outcome, fault, json, real};

const MAIN: &str = "// 计算乘积\n#include \"my headers/op.h\"\n#include \"my headers/op.h\"
kernel void multiply(global const float *a, global const float *b, global float *c) {
    local float scratch[SIZE];
    scratch[get_local_id(0) % SIZE] = 0;
    c[get_global_id(0)] = OP(a[get_global_id(0)], b[get_global_id(0)]);
}\n";

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

fn stage(machine: &Machine, encode: impl Fn(&str) -> Vec<u8>) {
    machine.write("work/my kernels/k.cl", encode(MAIN));
    machine.write(
        "work/my kernels/my headers/op.h",
        encode(
            "#pragma once\n#include \"inner.h\" /* 内\n部 */\ntypedef struct { int x; } once;\n",
        ),
    );
    machine
        .write("work/my kernels/my headers/inner.h", encode("#define OP(a, b) \\\n ((a) * (b))"));
}

#[test]
#[ignore = "needs PoCL, Oclgrind, Rusticl and ocl-icd"]
fn a_file_from_visual_studio_builds_like_a_clean_one_on_each_driver() {
    let mut machine = on_pocl();
    machine.set("RUSTICL_ENABLE", "llvmpipe").register("rusticl", real::rusticl());
    machine.register("oclgrind", real::oclgrind());
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        utf16,
    ];
    let results = encodings.map(|encode| {
        stage(&machine, encode);
        let outcome =
            machine.json(&["build", "my kernels/k.cl", "-DSIZE=16", "--options", "-cl-mad-enable"]);
        assert_eq!(
            (outcome.status, outcome.statuses("")),
            (0, vec!["pass"; 3]),
            "{}",
            outcome.text
        );
        outcome.json
    });
    assert!(results.iter().all(|result| *result == results[0]));
    for device in results[0]["devices"].as_array().unwrap() {
        assert_eq!(
            device["kernels"][0]["arguments"],
            json!(["global const float* a", "global const float* b", "global float* c"])
        );
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn errors_name_the_users_file_and_line_and_leave_the_old_binary() {
    let machine = on_pocl();
    stage(&machine, utf16);
    machine.write("work/k.bin", "old");
    let outcome = machine.diag(&["build", "my kernels/k.cl", "-o", "k.bin"]);
    assert_eq!(
        outcome.prints(&["FAIL", "my kernels/k.cl:5:", "SIZE", "was not written"]).status,
        1
    );
    assert_eq!(std::fs::read(machine.path("work/k.bin")).unwrap(), b"old");
    machine.write("work/my kernels/my headers/inner.h", "\n#error broken");
    machine.diag(&["build", "my kernels/k.cl", "-DSIZE=1"]).prints(&["my headers/inner.h:2:"]);
}

#[test]
#[ignore = "needs PoCL, Oclgrind and ocl-icd"]
fn a_written_binary_runs_in_the_example_and_only_on_its_own_driver() {
    let machine = on_pocl();
    stage(&machine, utf16);
    machine
        .diag(&["build", "my kernels/k.cl", "-D", "SIZE=4", "-o", "k.bin"])
        .prints(&["Wrote k.bin for device 0:0", "groups of up to"]);
    let load = || Outcome::new(machine.command(example("stored_binary")).arg("k.bin"));
    load().prints(&["[6.0, 20.0]"]);
    machine.register("pocl", real::oclgrind());
    assert!(load().log.contains("another device or driver"));
}

#[test]
fn a_compiler_that_crashes_or_hangs_is_a_finding() {
    for (act, code) in [("crash", "driver-crash"), ("hang", "driver-hang")] {
        let machine = Machine::new();
        machine.fake("a-bad", fault("clBuildProgram", act));
        machine.fake("b-good", json!({}));
        machine.write("work/k.cl", "");
        let outcome = machine.json(&["build", "k.cl", "--timeout", "1"]);
        outcome.names(code, "liba-bad.so", &["clBuildProgram", "cut the file down"]);
        assert_eq!((outcome.status, outcome.statuses("")), (1, vec!["fail", "pass"]));
    }
}

#[test]
fn files_that_cannot_be_source_are_refused_with_the_cause() {
    let machine = Machine::new();
    machine.write("work/wide.cl", b"k\0e\0");
    for (file, said) in [
        ("absent.cl", "absent.cl"),
        ("wide.cl", "byte-order mark"),
        ("/dev/zero", "limit of 16 MiB"),
    ] {
        let outcome = machine.diag(&["build", file]);
        assert!(outcome.status == 2 && outcome.log.contains(said), "{}", outcome.log);
    }
}

#[test]
fn a_log_that_ignores_line_directives_still_names_the_users_files() {
    let (machine, log) =
        (Machine::new(), "In file included from <kernel>:2:\n./picocl-include-0.h:4:7: error: no");
    machine.fake(
        "nvidia-like",
        picocl_tests::answers(&[(opencl_sys::CL_PROGRAM_BUILD_LOG, json!({ "text": log }))]),
    );
    machine.write("work/k.cl", "#include \"k.h\"");
    machine.write("work/k.h", "");
    machine.diag(&["build", "k.cl"]).prints(&["included from k.cl:1:", "| k.h:3:7: error"]);
}

#[test]
fn a_compiler_that_crashes_only_beside_another_driver_fails_the_build() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    machine.fake(
        "b",
        json!({ "faults": [{ "at": "clBuildProgram", "beside": "liba.so", "do": "crash" }] }),
    );
    machine.write("work/k.cl", "");
    let outcome = machine.json(&["build", "k.cl"]);
    outcome.names("driver-conflict", "OpenCL", &["SIGSEGV", "clBuildProgram"]);
    assert_eq!(outcome.status, 1);
}
