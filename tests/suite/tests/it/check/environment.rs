//! Variables, caches and tools that drivers depend on.

use opencl_sys::CL_PROGRAM_BUILD_LOG;
use picocl_tests::{Machine, answers, fault, json, real};

fn on_pocl(driver: std::path::PathBuf) -> Machine {
    let machine = Machine::sandboxed();
    machine.register("pocl", driver);
    machine
}

#[test]
#[ignore = "needs ocl-icd and CUDA's loader"]
fn variables_that_hide_drivers_or_are_ignored() {
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    for (name, value, said) in [
        ("OCL_ICD_VENDORS", "/opt/staged/home", "hides drivers"),
        ("OPENCL_VENDOR_PATH", "/opt/staged/home", "hides drivers"),
        ("OCL_ICD_VENDORS", "/etc/OpenCL/vendors:/opt", "not a list"),
        ("OCL_ICD_DEFAULT_PLATFORM", "7", "index"),
    ] {
        machine.set(name, value).diagnoses_and_cures(1, "error env-override", name, &[said]);
    }
    let extra = machine.install_fake("lib/libextra.so", json!({}));
    machine.set("OCL_ICD_FILENAMES", extra).diagnoses_and_cures(
        1,
        "error env-override",
        "OCL_ICD_FILENAMES",
        &["ocl-icd ignores"],
    );
    assert_eq!(machine.check().statuses(""), ["pass", "pass"]);

    machine.use_loader(&real::nvidia_loader()).set("OCL_ICD_VENDORS", "/etc/OpenCL/vendors");
    machine.diagnoses_and_cures(1, "error env-override", "OCL_ICD_VENDORS", &["end in `/`"]);
}

#[test]
#[ignore = "needs ocl-icd and CUDA's loader"]
fn a_driver_that_only_this_shell_gets_is_a_warning() {
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    let extra = machine.install_fake("lib/libextra.so", json!({}));
    machine.use_loader(&real::nvidia_loader()).set("OCL_ICD_FILENAMES", extra);
    machine.diagnoses_and_cures(
        0,
        "warning env-override",
        "OCL_ICD_FILENAMES",
        &["a service", "NVIDIA's loader", "extra.icd"],
    );

    machine.install_fake("loader/libbare.so", json!({ "devices": 2 }));
    machine.register("bare", "libbare.so");
    machine.check().only(0, "warning env-override", "LD_LIBRARY_PATH", &["libbare.so"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn choosing_other_drivers_for_one_run_is_a_warning_only_if_a_service_would_have_none() {
    let mut machine = Machine::sandboxed();
    machine.write(
        "mine/mine.icd",
        machine.install_fake("lib/libmine.so", json!({})).to_str().unwrap(),
    );
    machine.set("OCL_ICD_VENDORS", machine.installed("mine")).check().only(
        0,
        "warning env-override",
        "OCL_ICD_VENDORS",
        &[],
    );
    machine.fake("good", json!({}));
    assert_eq!(machine.check().expect(0, &[]).statuses(""), ["pass"]);
}

#[test]
#[ignore = "needs PoCL, Rusticl and ocl-icd"]
fn variables_that_switch_devices_off() {
    on_pocl(real::pocl()).set("POCL_DEVICES", "bogus").diagnoses_and_cures(
        1,
        "error devices-disabled",
        "POCL_DEVICES",
        &["proven"],
    );

    let mut machine = Machine::sandboxed();
    machine.without(&["libpocl"]).register("rusticl", real::rusticl());
    let finding = machine.check().only(
        1,
        "error devices-disabled",
        "RUSTICL_ENABLE",
        &["llvmpipe", "proven"],
    );
    assert_eq!(machine.follow(&finding).check().statuses(""), ["pass"]);

    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    machine.fake("gpu", json!({ "needs_variable": ["CUDA_VISIBLE_DEVICES", null] }));
    machine.set("CUDA_VISIBLE_DEVICES", "").diagnoses_and_cures(
        1,
        "error devices-disabled",
        "CUDA_VISIBLE_DEVICES",
        &["libgpu.so"],
    );
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn a_cache_directory_that_pocl_cannot_use() {
    for name in ["POCL_CACHE_DIR", "HOME"] {
        let mut machine = on_pocl(real::pocl());
        let beneath_a_file = machine.write("file", "").join("cache");
        machine.mount("tmp", "/var/tmp").set(name, beneath_a_file);
        let subject = if name == "HOME" { "cache/.cache/pocl" } else { "file/cache" };
        machine.diagnoses_and_cures(
            1,
            "error cache-unusable",
            subject,
            &["not a directory", "proven"],
        );
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_with_no_linker_fails_even_with_a_warm_cache() {
    let mut machine = on_pocl(real::pocl());
    picocl_tests::run(&mut machine.command(crate::embedding::example("first")));
    for tool in ["sh", "env"] {
        machine.link(format!("bin/{tool}"), format!("/usr/bin/{tool}"));
    }
    machine.set("PATH", machine.path("bin")).diagnoses_and_cures(
        1,
        "error linker-missing",
        "libpocl.so.2",
        &["no `ld`", "proven"],
    );
}

#[test]
fn a_part_that_the_driver_opens_later_is_missing() {
    let machine = Machine::new();
    let mut script = answers(&[(
        CL_PROGRAM_BUILD_LOG,
        json!({ "text": "libcompiler.so.4: cannot open shared object file" }),
    )]);
    script["faults"] = fault("clBuildProgram", json!({ "fail": -11 }))["faults"].take();
    machine.fake("vendor", script);
    machine.check().only(
        1,
        "error companion-missing",
        "libvendor.so",
        &["libcompiler.so.4", "probably"],
    );
}

#[test]
#[ignore = "needs PoCL, Rusticl and ocl-icd"]
fn rusticl_enabled_for_an_absent_gpu_is_a_note_and_stays_enabled() {
    let mut machine = on_pocl(real::pocl());
    machine.register("rusticl", real::rusticl());
    let outcome = machine.set("RUSTICL_ENABLE", "radeonsi").check();
    outcome.expect(0, &[]).names("devices-disabled", "RUSTICL_ENABLE", &["=radeonsi,llvmpipe"]);
}

#[test]
#[ignore = "needs PoCL, Rusticl and ocl-icd"]
fn a_fault_of_pocls_makes_no_errors_of_bystanders() {
    for (name, value, expected, subject) in [
        ("POCL_DEVICES", "none", "error devices-disabled", "POCL_DEVICES"),
        ("POCL_CACHE_DIR", "/proc/x", "error cache-unusable", "/proc/x"),
        ("POCL_CACHE_DIR", "", "error cache-unusable", "POCL_CACHE_DIR"),
    ] {
        let mut machine = on_pocl(real::pocl());
        machine.register("rusticl", real::rusticl());
        machine.gpu("", 0x8086, 0x46A6, Some("vfio-pci"));
        machine.register("other", machine.installed("lib/lib32.so"));
        machine.write("lib/lib32.so", of_the_other_word_size());
        machine.mount("tmp", "/var/tmp").set(name, value);
        machine.diagnoses_and_cures(1, expected, subject, &["proven"]);
    }
}

/// The header of a 32-bit library for this processor.
fn of_the_other_word_size() -> Vec<u8> {
    let mut header = b"\x7fELF\x01\x01\x01".to_vec();
    header.resize(64, 0);
    (header[16], header[18], header[20]) =
        (3, if cfg!(target_arch = "x86_64") { 3 } else { 40 }, 1);
    header
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn the_fix_for_a_cache_works_on_a_read_only_system() {
    let read_only = |machine: &mut Machine, place: &str| {
        machine
            .sandbox(["--tmpfs", place, "--remount-ro", place])
            .set("POCL_CACHE_DIR", "/var/tmp/x");
    };
    let mut machine = on_pocl(real::pocl());
    read_only(&mut machine, "/var/tmp");
    machine.diagnoses_and_cures(1, "error cache-unusable", "/var/tmp/x", &["Read-only"]);

    read_only(&mut machine, "/dev/shm");
    machine.unset("TMPDIR").sandbox(["--ro-bind", "/tmp", "/tmp"]);
    machine.check().only(1, "error cache-unusable", "/var/tmp/x", &["tmpfs"]);
}

#[test]
fn an_empty_item_of_the_library_path_is_the_working_directory() {
    let mut machine = Machine::new();
    machine.install_fake("work/libq.so", json!({}));
    machine.register("q", "libq.so");
    let outcome = machine.set("LD_LIBRARY_PATH", ":/x").check();
    assert_eq!(outcome.expect(0, &["warning env-override"]).statuses(""), ["pass"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn an_empty_item_of_the_path_is_the_working_directory() {
    let mut machine = crate::embedding::on_pocl();
    machine.link("work/ld", "/usr/bin/ld");
    assert_eq!(machine.set("PATH", "/x:").check().expect(0, &[]).statuses(""), ["pass"]);
}

#[test]
fn an_ignored_sigchld_is_not_inherited() {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    let mut shell = machine.command("bash");
    shell
        .args(["-c", "trap '' CHLD; exec \"$0\" --format json"])
        .arg(picocl_tests::artifact("diag"));
    picocl_tests::Outcome::new(&mut shell).expect(0, &[]);
}

#[test]
fn a_relative_loader_is_found_by_every_command() {
    let mut machine = Machine::new();
    machine.fake("good", json!({}));
    let loader = std::fs::read(picocl_tests::library("picocl_test_loader")).unwrap();
    machine.write("work/near/loader.so", loader);
    for path in ["./near/loader.so", "near/loader.so", "../work/near/loader.so"] {
        machine.set("PICOCL_LIBRARY", path).check().expect(0, &[]);
        assert_eq!(machine.diag(&["info", "--list"]).prints(&["Fake good"]).status, 0, "{path}");
    }
}
