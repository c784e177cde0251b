//! The guard on Windows: in `guarded.exe`, and in a DLL that a C program loads.

use super::wine::Wine;
use picocl_tests::{Outcome, answers, fault, json, repository, run};
use std::process::Command;

const TARGET: &str = "x86_64-pc-windows-gnu";
const DEVICE_NAME: u32 = 0x102B;

/// A machine with `guarded.exe`.
fn with_example() -> Wine {
    let wine = Wine::new();
    let example = ["-p", "picocl", "--features", "guard", "--example", "guarded"];
    run(super::cargo(TARGET, "build").args(example));
    let built = repository().join("target/cross").join(TARGET).join("debug/examples/guarded.exe");
    std::fs::copy(built, wine.file("guarded.exe")).unwrap();
    wine
}

fn add(wine: &Wine, name: &str, script: picocl_tests::Value) {
    wine.install_fake(name, script);
    wine.register(name, 64, "REG_DWORD", "0");
}

fn add_healthy(wine: &Wine) {
    add(wine, "healthy.dll", answers(&[(DEVICE_NAME, json!({ "text": "Healthy" }))]));
}

#[track_caller]
fn assert_start(wine: &Wine, status: i32, words: &[&str]) {
    let outcome = Outcome::new(wine.command().args([r"C:\vendor\guarded.exe", r"C:\vendor\state"]));
    let printed = format!("{}{}", outcome.text, outcome.log);
    assert_eq!(outcome.status, status, "{printed}");
    assert!(words.iter().all(|word| printed.contains(word)), "{printed}");
}

#[test]
#[ignore = "needs Wine"]
fn finishes_beside_a_crash_and_a_hang_and_then_remembers() {
    let wine = with_example();
    let mark = json!({ "at": "clGetDeviceIDs", "do": { "litter": r"C:\vendor\mark" } });
    let crash = json!({ "at": "clGetDeviceIDs", "do": "crash" });
    add(&wine, "crashing.dll", json!({ "faults": [mark, crash] }));
    add(&wine, "hanging.dll", fault("clBuildProgram", "hang"));
    add_healthy(&wine);
    // Wine's boot lasts only as long as its server, which one batch keeps running.
    let start = r"C:\vendor\guarded.exe C:\vendor\state";
    let look = r"if exist C:\vendor\mark (echo probed& del C:\vendor\mark)";
    let replace = r"copy /y C:\vendor\hanging.dll C:\vendor\new.dll > nul";
    let install = r"move /y C:\vendor\new.dll C:\vendor\hanging.dll > nul";
    let lines = [start, look, start, look, replace, install, start, look];
    let printed = wine.batch(&lines.map(String::from));
    let words: Vec<_> = printed.split_whitespace().collect();
    assert_eq!(words, ["Healthy", "probed", "Healthy", "Healthy", "probed"]);
}

#[test]
#[ignore = "needs Wine"]
fn says_why_no_driver_works() {
    let wine = with_example();
    add(&wine, "crashing.dll", fault("clBuildProgram", "crash"));
    add(&wine, "hanging.dll", fault("clCreateContext", "hang"));
    wine.register("missing.dll", 64, "REG_DWORD", "0");
    wine.install_fake("off.dll", json!({}));
    wine.register("off.dll", 64, "REG_DWORD", "1");
    let mut wine = wine;
    wine.host.set("OCL_ICD_VENDORS", "/nonexistent");
    let reasons = ["crashed with 0xC0000005", "did not finish in time", "cannot be loaded"];
    assert_start(&wine, 1, &reasons);
}

#[test]
#[ignore = "needs Wine"]
fn guards_a_dll_without_starting_its_program_again() {
    const PROGRAM: &str = r#"#include <stdio.h>
        int guarded(int, char **);
        int main(int count, char **words) {
            FILE *starts = fopen("C:\\vendor\\starts", "a");
            fputc('x', starts);
            fclose(starts);
            return guarded(count, words);
        }"#;
    let wine = Wine::new();
    let capi = repository().join("core/capi");
    run(super::cargo(TARGET, "build").arg("--manifest-path").arg(capi.join("Cargo.toml")));
    let library = repository().join("target/cross").join(TARGET).join("debug/libpicocl.a");
    let compiler = || {
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        compiler.current_dir(wine.file(""));
        compiler
    };
    std::os::unix::fs::symlink("/usr/include/CL", wine.file("CL")).unwrap();
    let exports = wine.host.write("host.def", "EXPORTS\nguarded\npicocl_guard_probe\n");
    run(compiler().args(["-shared", "-o", "host.dll", "-Dmain=guarded", "-I.", "-I"]).args([
        capi.join("include"),
        capi.join("examples/guarded.c"),
        exports,
        library,
    ]));
    run(compiler().arg(wine.host.write("program.c", PROGRAM)).args(["host.dll", "-oguarded.exe"]));

    add(&wine, "crashing.dll", fault("clBuildProgram", "crash"));
    add_healthy(&wine);
    assert_start(&wine, 0, &["Healthy"]);
    assert_eq!(std::fs::read_to_string(wine.file("starts")).unwrap(), "x");
}
