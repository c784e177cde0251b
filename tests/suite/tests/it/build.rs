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
        (Machine::new(), "In file included from <kernel>:3:\n./picocl-include-0.h:4:7: error: no");
    machine.fake(
        "nvidia-like",
        picocl_tests::answers(&[(opencl_sys::CL_PROGRAM_BUILD_LOG, json!({ "text": log }))]),
    );
    machine.write("work/k.cl", "#include \"k.h\"");
    machine.write("work/k.h", "");
    machine.diag(&["build", "k.cl"]).prints(&["included from k.cl:2:", "| k.h:3:7: error"]);
    // A macro with a space puts one more line before the user's first.
    machine.diag(&["build", "k.cl", "-DT=long int"]).prints(&["from k.cl:1:", "| k.h:3:7: error"]);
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

#[test]
fn the_binary_never_replaces_a_source() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    let sources = [
        ("k.cl", "#include \"k.h\"\n"),
        ("k.h", "#include <deep.h>\n"),
        ("inc/deep.h", "// deep\n"),
        ("computed.cl", "#define HEADER \"k.h\"\n#include HEADER\n"),
    ];
    for (name, text) in sources {
        machine.write(format!("work/{name}"), text);
    }
    machine.link("work/soft.bin", "k.cl");
    std::fs::hard_link(machine.path("work/k.h"), machine.path("work/hard.bin")).unwrap();
    let outputs = ["k.cl", "./inc/../k.h", "inc/deep.h", "soft.bin", "hard.bin"];
    for (file, output) in
        outputs.map(|name| ("k.cl", name)).into_iter().chain([("computed.cl", "k.h")])
    {
        let outcome = machine.diag(&["build", file, "-I", "inc", "-o", output]);
        assert!(outcome.status == 2 && outcome.log.contains("another output"), "{output}");
    }
    for (name, text) in sources {
        assert_eq!(std::fs::read(machine.path(format!("work/{name}"))).unwrap(), text.as_bytes());
    }
    for _ in 0..2 {
        machine.diag(&["build", "computed.cl", "-o", "k.bin"]).prints(&["Wrote k.bin"]);
    }
}

/// Builds `source` on three compilers. `CHECK(condition)` in it fails the build unless it holds.
#[track_caller]
fn assert_builds_on_each_driver(source: &[u8], options: &[&str]) {
    let mut machine = on_pocl();
    machine.set("RUSTICL_ENABLE", "llvmpipe").register("rusticl", real::rusticl());
    machine.register("oclgrind", real::oclgrind());
    machine.write("work/my headers/check.h", "#define CHECK(c) typedef char holds[(c) ? 1 : -1]");
    let source = [b"#include <check.h>\n", source, b"\nkernel void k(global int *a) { *a = 1; }"];
    machine.write("work/k.cl", source.concat());
    let outcome = machine.json(&[&["build", "k.cl"], options].concat());
    assert_eq!((outcome.status, outcome.statuses("")), (0, vec!["pass"; 3]), "{}", outcome.text);
}

#[test]
#[ignore = "needs PoCL, Oclgrind, Rusticl and ocl-icd"]
fn macros_and_directories_may_hold_spaces_and_quotes() {
    let source = b"CHECK((T)-1 > 0 && sizeof(U) == 8 && sizeof(V) == 2 && ADD(1, 2) == 3);
        CHECK(sizeof(S) == 5 && sizeof(Q) == 2 && C == 32 && LAST == 2);";
    let quoted = r#"-I "my headers" -D "U=unsigned long" -DV='unsigned short' -DLAST="0 + 1""#;
    let defines =
        ["T=unsigned int", "ADD(a, b)=a + b", r#"S="a  b""#, r#"Q="q""#, "C=' '", "LAST=2"];
    let mut options = vec!["--options", quoted];
    options.extend(defines.iter().flat_map(|define| ["-D", define]));
    assert_builds_on_each_driver(source, &options);
}

#[test]
#[ignore = "needs PoCL, Oclgrind, Rusticl and ocl-icd"]
fn latin_1_bytes_in_literals_keep_their_values() {
    let source = b"// caf\xe9\nCHECK(sizeof(\"\xe91\xff\\\\\xe9\") == 6 && (uchar)'\xe9' == 0xe9);";
    assert_builds_on_each_driver(source, &["-I", "my headers"]);
}

#[test]
fn an_unfinished_option_is_refused() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    machine.write("work/k.cl", "");
    for (option, value, said) in [
        ("--options", "-D", "-D in --options has no value"),
        ("--options", "-I -w", "-I in --options has no value"),
        ("--options", "-DA=\"b", "not closed"),
        ("-D", "", "NAME=VALUE"),
        ("-D", "A B", "NAME=VALUE"),
        ("-D", "A=1\n2", "line break"),
    ] {
        let outcome = machine.diag(&["build", "k.cl", option, value]);
        assert!(outcome.status == 2 && outcome.log.contains(said), "{value}: {}", outcome.log);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_longest_log_of_the_shortest_lines_is_shown_whole_in_bounded_memory() {
    const LINES: usize = (4 << 20) - 1;
    const MEASURE: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=open('printed', 'w'))
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)";
    let machine = Machine::new();
    let log = json!({ "text": "x\n".repeat(LINES) });
    let mut script = picocl_tests::answers(&[(opencl_sys::CL_PROGRAM_BUILD_LOG, log)]);
    script["faults"] = json!([{ "at": "clBuildProgram", "do": { "fail": -11 } }]);
    machine.fake("a", script);
    machine.write("work/k.cl", "");
    for (arguments, least_lines) in [(&["build", "k.cl"][..], LINES), (&["check"], 60)] {
        let mut python = machine.command("/usr/bin/python3");
        python.args(["-c", MEASURE]).arg(picocl_tests::artifact("diag")).args(arguments);
        let mebibytes: u32 = picocl_tests::run(&mut python).trim().parse().unwrap();
        let printed = std::fs::read_to_string(machine.path("work/printed")).unwrap();
        assert!(printed.matches(" x\n").count() >= least_lines, "{printed:.2000}");
        assert!(mebibytes < 160, "{arguments:?} took {mebibytes} MiB");
    }
}
