//! Hosts of every shape, which a start must leave as it found them.

use super::{CPU, GPU, GUARDED, with_gpu};
use crate::embedding::c_program;
use picocl_tests::{Machine, Outcome, cargo, json, repository, run};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

fn host_source() -> PathBuf {
    repository().join("tests/suite/tests/it/guard/host.c")
}

/// Its GPU prints, aborts if it has the host's descriptor, and otherwise crashes.
fn machine() -> Machine {
    with_gpu(json!({ "faults": [
        { "at": "dlopen", "do": { "print": "noise" } },
        { "at": "clCreateContext", "do": { "shell": "test ! -e /dev/fd/77 -a ! -e /dev/fd/3" } },
        { "at": "clBuildProgram", "do": "crash" },
    ] }))
}

#[track_caller]
fn assert_unharmed(machine: &Machine, command: &mut Command) {
    let events = machine.write("work/events", "");
    let outcome = Outcome::new(command);
    let expected = format!("{CPU}/opt/staged/lib/libgpu.so (Fake device) crashed with signal 11\n");
    assert_eq!((outcome.status, outcome.text, outcome.log.as_str()), (0, expected, ""));
    assert_eq!(std::fs::read_to_string(events).unwrap(), "main exit ");
}

#[test]
#[ignore = "needs a C compiler"]
fn an_executable_is_left_alone() {
    let mut machine = machine();
    let program = c_program(&machine, &host_source());
    for manner in ["alone", "threads", "ignore"] {
        assert_unharmed(&machine, machine.command(&program).arg(manner));
    }
    assert_unharmed(&machine, machine.command("ld.so").arg(&program).arg("threads"));
    let copy = machine.path("copy");
    std::fs::copy(&program, &copy).unwrap();
    assert_unharmed(&machine, machine.command(copy).arg("delete"));
    machine.sandbox(["--tmpfs", "/proc"]);
    assert_unharmed(&machine, machine.command(&program).arg("threads"));
}

#[test]
#[ignore = "needs a C compiler"]
fn the_host_of_a_plugin_is_left_alone() {
    const OPENER: &str = r#"#include <dlfcn.h>
        #include <stdlib.h>
        int main(int count, char **arguments) {
            int (*run)(int, char **) = dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "main");
            return run(count, arguments);
        }"#;
    let mut machine = machine();
    let opener = c_program(&machine, &machine.write("opener.c", OPENER));
    for name in ["plugin.so", "a plugin.so"] {
        let mut compiler = Command::new("cc");
        compiler.current_dir(repository().join("core/capi")).args([
            "-shared",
            "-fPIC",
            "-Iinclude",
        ]);
        run(compiler
            .arg(host_source())
            .args(["target/release/libpicocl.a", "-o"])
            .arg(machine.path(name)));
        machine.set("PLUGIN", machine.path(name));
        assert_unharmed(&machine, machine.command(&opener).arg("threads"));
    }
}

#[test]
fn a_probe_dies_with_its_host() {
    let machine = with_gpu(picocl_tests::fault("clBuildProgram", "hang"));
    let mut command = machine.command("timeout");
    command.args(["--foreground", "--signal=KILL", "3"]).arg(&*GUARDED).arg("state");
    assert_eq!(Outcome::new(&mut command).status, 137);
    let (probe, _) = super::take_calls(&machine).pop().unwrap();
    let began = Instant::now();
    while std::fs::read_link(format!("/proc/{probe}/exe")).is_ok() {
        assert!(began.elapsed() < Duration::from_secs(10), "the probe lives on");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn it_links_with_no_allocator_and_no_panic() {
    for (features, most_bytes) in [("guard", 56_500), ("cache,reasons", 79_500)] {
        let options = ["--features", features, "--target-dir", "target/guard"];
        run(cargo("core/examples/bare").args(["build", "--locked", "--release"]).args(options));
        let bare = repository().join("core/examples/bare/target/guard/release/bare");
        let printed = run(with_gpu(json!({})).command(&bare).arg("state"));
        assert_eq!(printed, GPU.replace('\n', ": pass\n"));
        let size = bare.metadata().unwrap().len();
        assert!(size <= most_bytes, "{size} bytes with {features}");
        let imports = run(Command::new("nm").args(["--dynamic", "--undefined-only"]).arg(&bare));
        assert!(imports.contains("dlopen"), "{imports}");
        assert!(!imports.contains("alloc") && !imports.contains("free"), "{imports}");
    }
}
