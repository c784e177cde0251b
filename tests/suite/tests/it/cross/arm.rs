//! The core and `diag` on Debian's Arm builds of PoCL and ocl-icd.

use super::{assert_replays, build, cargo};
use picocl_tests::{Machine, Outcome, real, run};
use std::process::Command;

struct Board {
    target: &'static str,
    emulator: &'static str,
    /// Debian's names for the architecture and for its library directory.
    tree: &'static str,
    triple: &'static str,
}

const ARM64: Board = Board {
    target: "aarch64-unknown-linux-gnu",
    emulator: "qemu-aarch64",
    tree: "arm64",
    triple: "aarch64-linux-gnu",
};
const ARMV7: Board = Board {
    target: "armv7-unknown-linux-gnueabihf",
    emulator: "qemu-arm",
    tree: "armhf",
    triple: "arm-linux-gnueabihf",
};

fn passes_the_cores_tests(board: &Board) {
    let fake = build(board.target, &["picocl-diag", "picocl-fake-driver"]);
    let runner = format!("CARGO_TARGET_{}_RUNNER", board.target.to_uppercase().replace('-', "_"));
    let mut test = cargo(board.target, "test");
    test.args(["-p", "picocl-tests", "--test", "it", "--", "library::"]);
    // These start their own program again, which the kernel cannot do for a foreign one.
    test.args(["--skip", "a_loader_gives_a_gpu", "--skip", "many_lifecycles"]);
    test.env(runner, format!("{} -L /usr/{}", board.emulator, board.triple));
    let printed = run(test.env("PICOCL_TEST_ARTIFACTS", fake));
    assert!(printed.matches("... ok").count() > 20, "{printed}");
}

fn verifies_pocl(board: &Board) {
    let diag = build(board.target, &["picocl-diag", "picocl-fake-driver"]).join("diag");
    let (root, triple) = (real::tool(board.tree), board.triple);
    let libraries = root.join("usr/lib").join(triple);
    let mut machine = Machine::new();
    // PoCL links each kernel, and asks for the linker by this name.
    let linker = format!("#!/bin/sh\nexec {triple}-ld -L/usr/lib/gcc-cross/{triple}/12 \"$@\"\n");
    let name = format!("bin/{}-ld", board.target);
    machine.write(&name, linker);
    machine.chmod(&name, 0o755);
    machine.set("PATH", format!("{}:/usr/bin", machine.path("bin").display()));
    // QEMU cannot list a directory for a 32-bit loader, so it gets the file's name.
    machine.set("OCL_ICD_VENDORS", machine.register("pocl", libraries.join("libpocl.so.2")));
    machine.set("PICOCL_LIBRARY", libraries.join("libOpenCL.so.1"));
    machine.set("PICOCL_RUNNER", board.emulator).set("QEMU_LD_PREFIX", &root);
    machine.set("QEMU_SET_ENV", format!("LD_LIBRARY_PATH={}", libraries.display()));
    let mut command = machine.command(board.emulator);
    command.arg(&diag).args(["--format", "json", "--timeout", "200"]);
    let evidence = machine.path("evidence.json");
    let outcome = Outcome::new(command.arg("--save").arg(&evidence));
    // The libraries for this processor are found only through LD_LIBRARY_PATH.
    assert_eq!(outcome.expect(0, &["warning env-override"]).statuses("libpocl"), ["pass"]);
    assert_replays(&evidence, &outcome);

    // This PoCL then has no device, which takes an experiment to explain.
    machine.set("POCL_DEVICES", "none");
    let mut command = machine.command(board.emulator);
    command.arg(&diag).args(["--format", "json", "--timeout", "200", "--save"]).arg(&evidence);
    assert_replays(&evidence, Outcome::new(&mut command).expect(1, &["error devices-disabled"]));
}

#[test]
#[ignore = "needs QEMU"]
fn aarch64_passes_the_cores_tests() {
    passes_the_cores_tests(&ARM64);
}

#[test]
#[ignore = "needs QEMU"]
fn armv7_passes_the_cores_tests() {
    passes_the_cores_tests(&ARMV7);
}

#[test]
#[ignore = "needs QEMU"]
fn aarch64_verifies_pocl() {
    verifies_pocl(&ARM64);
}

#[test]
#[ignore = "needs QEMU"]
fn armv7_verifies_pocl() {
    verifies_pocl(&ARMV7);
}

#[test]
#[ignore = "needs Debian's arm64 packages"]
fn finds_a_dependency_missing_from_an_arm64_image() {
    let machine = Machine::new();
    let image = machine.path("image");
    run(Command::new("cp").arg("-a").arg(real::tool("arm64")).arg(&image));
    let check = || machine.json(&["check", "--root", image.to_str().unwrap()]);
    check().expect(0, &[]);
    std::fs::remove_file(image.join("usr/lib/aarch64-linux-gnu/libhwloc.so.15")).unwrap();
    check().only(1, "error dependency-missing", "", &["libhwloc.so.15", "libpocl"]);
}

#[test]
#[ignore = "needs QEMU"]
fn the_guard_passes_over_a_crashing_driver_on_aarch64() {
    let built = build(ARM64.target, &["picocl-fake-driver"]);
    let example = ["-p", "picocl", "--features", "guard", "--example", "guarded"];
    run(cargo(ARM64.target, "build").args(example));
    let mut machine = Machine::sandboxed();
    let driver = std::fs::read(built.join("libpicocl_fake_driver.so")).unwrap();
    let mut crashing = picocl_tests::fault("clBuildProgram", "crash");
    crashing["trace"] = true.into();
    let cpu = (opencl_sys::CL_DEVICE_TYPE, picocl_tests::json!({ "u64": 2 }));
    for (name, script) in [("gpu", crashing), ("cpu", picocl_tests::answers(&[cpu]))] {
        machine.write(format!("{name}.so.json"), script.to_string());
        machine.register(name, machine.write(format!("{name}.so"), &driver));
    }
    machine.set("QEMU_LD_PREFIX", format!("/usr/{}", ARM64.triple));
    for _ in 0..2 {
        let mut command = machine.command(ARM64.emulator);
        assert_eq!(run(command.arg(built.join("examples/guarded")).arg("state")), "Fake device\n");
    }
    let calls = std::fs::read_to_string(machine.path("gpu.so.calls")).unwrap();
    assert_eq!(calls.matches("clBuildProgram").count(), 1);
}
