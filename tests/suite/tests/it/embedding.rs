//! The core in other programs: the examples, C and C++, and firmware.

use opencl_sys::{CL_DEVICE_NAME, CL_DEVICE_VENDOR};
use picocl_tests::{Machine, Outcome, answers, cargo, json, real, repository, run};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn on_pocl() -> Machine {
    let mut machine = Machine::new();
    machine.unset("PICOCL_LIBRARY").register("pocl", real::pocl());
    machine
}

/// Builds the examples, with every feature, and returns the path of one.
pub fn example(name: &str) -> PathBuf {
    let directory = repository().join("target/examples");
    run(cargo(".")
        .args(["build", "--locked", "-p", "picocl", "--all-features", "--examples", "--target-dir"])
        .arg(&directory));
    directory.join("debug/examples").join(name)
}

fn release_build(directory: &str, file: &str) -> PathBuf {
    run(cargo(directory).args(["build", "--locked", "--release"]));
    repository().join(directory).join("target/release").join(file)
}

const EXAMPLES: [(&str, &[&str], &str); 5] = [
    ("first", &[], "2 x 3 = 6 in"),
    ("linked", &[], "2 x 3 = 6 in"),
    ("streaming", &["3", "1"], "GB/s"),
    ("stored_binary", &["--save", "kernel.bin"], "[6.0, 20.0]"),
    ("stored_binary", &["kernel.bin"], "[6.0, 20.0]"),
];

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn the_examples_run_on_pocl() {
    let machine = on_pocl();
    for (name, arguments, expected) in EXAMPLES {
        assert!(run(machine.command(example(name)).args(arguments)).contains(expected), "{name}");
    }
    let stored = std::fs::read(machine.path("work/kernel.bin")).unwrap();
    machine.write("work/kernel.bin", &stored[..stored.len() / 2]);
    let refused = Outcome::new(machine.command(example("stored_binary")).arg("kernel.bin"));
    assert_eq!((refused.status, refused.log.trim()), (1, "the program binary is truncated"));
}

#[test]
#[ignore = "needs Oclgrind and ocl-icd"]
fn the_examples_run_clean_under_oclgrinds_checks() {
    let mut machine = Machine::new();
    machine.unset("PICOCL_LIBRARY").set("OCLGRIND_CHECK_API", "1").set("OCLGRIND_DATA_RACES", "1");
    machine.register("oclgrind", real::oclgrind());
    let bare = (release_build("core/examples/bare", "bare"), &[][..], "pass");
    for (program, arguments, expected) in EXAMPLES
        .map(|(name, arguments, expected)| (example(name), arguments, expected))
        .into_iter()
        .chain([bare])
    {
        let outcome = Outcome::new(machine.command(&program).args(arguments));
        assert_eq!(
            (outcome.prints(&[expected]).status, outcome.log.as_str()),
            (0, ""),
            "{program:?}"
        );
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn the_bare_example_is_small_and_links_no_allocator() {
    let bare = release_build("core/examples/bare", "bare");
    assert!(run(&mut on_pocl().command(&bare)).ends_with(": pass\n"));
    assert!(bare.metadata().unwrap().len() <= 24_000);
    let imports = run(Command::new("nm").args(["--dynamic", "--undefined-only"]).arg(&bare));
    assert!(
        imports.contains("dlopen") && !imports.contains("alloc") && !imports.contains("free"),
        "{imports}"
    );

    let mut empty = Machine::new();
    Outcome::new(&mut empty.unset("PICOCL_LIBRARY").command(&bare)).prints(&["no OpenCL device"]);
}

#[test]
fn the_c_header_is_current() {
    let capi = repository().join("core/capi");
    let config = cbindgen::Config::from_file(capi.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(capi.join("src/lib.rs"))
        .generate()
        .unwrap();
    assert!(
        !bindings.write_to_file(capi.join("include/picocl.h")),
        "the header was stale and has been rewritten: commit it"
    );
}

#[test]
#[ignore = "needs C and C++ compilers, the OpenCL headers, PoCL and ocl-icd"]
fn c_and_cpp_programs_build_against_the_c_api() {
    let (archive, mut machine) = (release_build("core/capi", "libpicocl.a"), on_pocl());
    for (compiler, standard, source, expected) in [
        ("c++", "c++11", "handles.cpp", "64-bit addresses"),
        ("cc", "c99", "check.c", " passed in "),
    ] {
        let mut build = Command::new(compiler);
        build.current_dir(repository().join("core/capi")).args([
            &format!("-std={standard}"),
            "-Wall",
            "-Wextra",
            "-Werror",
            "-Iinclude",
        ]);
        run(build
            .arg(format!("examples/{source}"))
            .arg(&archive)
            .args(["-ldl", "-o"])
            .arg(machine.path("program")));
        assert!(run(&mut machine.command(machine.path("program"))).contains(expected));
    }
    let mut failure = |library: PathBuf| {
        let program = machine.path("program");
        Outcome::new(&mut machine.set("PICOCL_LIBRARY", library).command(program)).log
    };
    assert_eq!(failure("/nonexistent".into()), "no OpenCL library could be opened\n");

    let broken = Machine::new();
    broken.fake("bad", picocl_tests::fault("clBuildProgram", json!({ "fail": -11 })));
    let outcome = Outcome::new(&mut broken.command(machine.path("program")));
    assert_eq!(outcome.log, "clBuildProgram returned CL_BUILD_PROGRAM_FAILURE (-11)\n");
}

#[test]
#[ignore = "needs a C++ compiler, the OpenCL headers, PoCL and ocl-icd"]
fn the_c_api_lists_the_devices_after_one_that_fails() {
    let (archive, built) = (release_build("core/capi", "libpicocl.a"), Machine::new());
    run(Command::new("c++")
        .current_dir(repository().join("core/capi"))
        .args(["-Iinclude", "examples/handles.cpp"])
        .arg(&archive)
        .args(["-ldl", "-o"])
        .arg(built.path("program")));
    let answer = |key, value| answers(&[(key, value)]);
    for (script, log) in [
        (
            answer(CL_DEVICE_NAME, json!({ "text": "n".repeat(256) })),
            "over a limit: a device's name or version is too long\n",
        ),
        (json!({ "devices": 257 }), "over a limit: there are too many platforms or devices\n"),
        (
            answer(CL_DEVICE_VENDOR, json!(null)),
            "left out: clGetDeviceInfo returned CL_INVALID_VALUE (-30)\n",
        ),
    ] {
        // The loader lists the fake's GPU before PoCL's CPU.
        let machine = on_pocl();
        machine.fake("bad", script);
        let outcome = Outcome::new(&mut machine.command(built.path("program")));
        assert_eq!((outcome.prints(&["64-bit addresses"]).status, outcome.log.as_str()), (0, log));
    }
}

/// Compiles a C program against the C API.
pub fn c_program(machine: &Machine, source: &Path) -> PathBuf {
    let program = machine.path("program");
    run(Command::new("cc")
        .current_dir(repository().join("core/capi"))
        .arg("-Iinclude")
        .args([source, &release_build("core/capi", "libpicocl.a")])
        .args(["-ldl", "-pthread", "-o"])
        .arg(&program));
    program
}

#[test]
#[ignore = "needs a C compiler, PoCL and ocl-icd"]
fn threads_that_race_the_first_listing_all_find_the_device_in_c() {
    const RACE: &str = "#include <picocl.h>
        #include <pthread.h>
        static picocl cl;
        static pthread_barrier_t start;
        static void *pick(void *failed) {
            picocl_device device;
            pthread_barrier_wait(&start);
            *(int *)failed = picocl_pick(&cl, &device, 0);
            return 0;
        }
        int main(void) {
            pthread_t threads[8];
            int failed[8], failures = picocl_open(&cl, 0);
            pthread_barrier_init(&start, 0, 8);
            for (int i = 0; i < 8; i++) pthread_create(&threads[i], 0, pick, &failed[i]);
            for (int i = 0; i < 8; i++) failures += pthread_join(threads[i], 0) || failed[i];
            return failures;
        }";
    let mut machine = on_pocl();
    let program = c_program(&machine, &machine.write("race.c", RACE));
    // Otherwise the loader lists the devices itself, to sort the platforms.
    machine.set("OCL_ICD_PLATFORM_SORT", "none");
    for _ in 0..10 {
        run(&mut machine.command(&program));
    }
}

#[test]
#[ignore = "needs a C compiler, ocl-icd and root"]
fn a_setuid_program_ignores_the_library_variable_as_root() {
    const NOBODY: u32 = 65534;
    let machine = Machine::new();
    let planted = "#include <stdio.h>
        __attribute__((constructor)) static void loaded(void) { fputs(\"planted\", stderr); }";
    machine.compile("planted.so", planted, &[]);
    for original in [c_program(&machine, "examples/check.c".as_ref()), example("first")] {
        let program = machine.write("host", std::fs::read(&original).unwrap());
        std::os::unix::fs::chown(&program, Some(NOBODY), Some(NOBODY)).unwrap();
        for (mode, is_loaded) in [(0o755, true), (0o4755, false), (0o2755, false)] {
            machine.chmod("host", mode);
            // Outside the machine's sandbox, in which these modes have no effect.
            let mut host = Command::new(&program);
            host.env_clear().env("PICOCL_LIBRARY", machine.path("planted.so"));
            let log =
                host.env("OCL_ICD_VENDORS", machine.path("vendors/")).output().unwrap().stderr;
            let log = String::from_utf8_lossy(&log);
            assert_eq!(log.contains("planted"), is_loaded, "{original:?} {mode:o}: {log}");
        }
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn the_cache_example_never_runs_a_stale_kernel() {
    let (machine, cache) = (on_pocl(), example("cache"));
    let prints = |step: &str, options: &str| {
        let source = format!("kernel void k(global int *x) {{ x[0] = {step}; }}");
        machine.write("work/k.cl", source);
        run(machine.command(&cache).args(["k.cl", "k.bin", options]))
    };
    assert_eq!(prints("N", "-D N=1"), "built\n1\n");
    assert_eq!(prints("N", "-D N=1"), "loaded\n1\n");
    assert_eq!(prints("N", "-D N=2"), "built\n2\n");
    assert_eq!(prints("N + 1", "-D N=2"), "built\n3\n");
    assert_eq!(prints("N + 1", "-D N=2"), "loaded\n3\n");
}

#[test]
fn the_lifecycle_links_with_no_panic_and_the_check_fits_its_stack() {
    assert!(
        run(&mut Command::new(release_build("tests/firmware", "firmware")))
            .contains("right results: true")
    );
}

#[test]
#[ignore = "needs QEMU and the Rust library's source"]
fn the_lifecycle_runs_on_a_cortex_m() {
    let (firmware, target) = (repository().join("tests/firmware"), "thumbv7em-none-eabihf");
    let mut build = Command::new(repository().join("tests/cargo-cross"));
    build
        .current_dir(&firmware)
        .env_remove("CARGO_TARGET_DIR")
        .env("RUSTFLAGS", "-Clink-arg=-Tlink.x");
    run(build.args([target, "build", "--locked", "--release"]));

    let libraries = ["usr/lib", "lib"]
        .map(|directory| real::tool(&format!("qemu-system/{directory}/x86_64-linux-gnu")));
    let mut qemu =
        Command::new(real::tool("qemu-system/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"));
    qemu.env("LD_LIBRARY_PATH", std::env::join_paths(libraries).unwrap())
        .arg(real::tool("qemu-system/usr/bin/qemu-system-arm"));
    qemu.args([
        "-M",
        "mps2-an386",
        "-nographic",
        "-nic",
        "none",
        "-semihosting-config",
        "enable=on,target=native",
        "-kernel",
    ]);
    let printed = run(qemu.arg(firmware.join("target").join(target).join("release/firmware")));
    assert!(printed.contains("right results: true, live objects: 0"), "{printed}");
    print!("{printed}");
}

#[test]
#[ignore = "needs Oclgrind, PoCL and ocl-icd"]
fn the_oclgrind_command_takes_the_place_of_the_drivers() {
    let machine = on_pocl();
    let mut command = machine.command("oclgrind");
    Outcome::new(command.arg(example("first"))).prints(&["Oclgrind", "2 x 3 = 6 in"]);
}
