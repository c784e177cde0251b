//! Which of several entries for one driver stays.

use super::{acl, everyones_devices, fix, paste_all, vendors};
use picocl_tests::{Machine, json, real};
use std::time::Duration;

/// Asserts that the repair and the printed fix each leave only this entry, and lose no device.
#[track_caller]
fn keeps(machine: &Machine, kept: &str) {
    let entries = || -> Vec<_> {
        let names = machine.path("vendors").read_dir().unwrap().map(|it| it.unwrap().file_name());
        names.filter(|name| name.as_encoded_bytes().ends_with(b".icd")).collect()
    };
    let (original, devices) = (vendors(machine), everyones_devices(machine));
    assert_eq!(devices.len(), 3, "{devices:?}");
    let applied = fix(machine, "--apply");
    assert_eq!(everyones_devices(machine), devices, "{}", applied.text);
    assert_eq!(entries(), [kept], "{}{}", applied.text, applied.log);
    assert_eq!((fix(machine, "--undo").status, vendors(machine)), (0, original));
    paste_all(machine, &machine.check());
    assert_eq!(everyones_devices(machine), devices);
    assert_eq!(entries(), [kept]);
}

#[test]
#[ignore = "needs root, PoCL, ocl-icd and clinfo"]
fn a_link_goes_and_its_sibling_stays_as_root() {
    let machine = Machine::sandboxed();
    machine.register("pocl-3.1", real::pocl());
    machine.link("vendors/pocl.icd", "pocl-3.1.icd");
    machine.link("alternatives/p", "/etc/OpenCL/vendors/pocl.icd");
    machine.link("vendors/p.icd", machine.installed("alternatives/p"));
    keeps(&machine, "pocl-3.1.icd");
}

#[test]
#[ignore = "needs root, ocl-icd and clinfo"]
fn the_entry_that_every_account_can_use_stays_as_root() {
    type Restrict = fn(&mut Machine);
    let restrictions: [Restrict; 4] = [
        |machine| machine.chmod("vendors/my.icd", 0o600),
        |machine| {
            xattr::set(machine.path("vendors/my.icd"), "system.posix_acl_access", &acl(0, 4))
                .unwrap();
        },
        |machine| {
            machine.link("private/libvendor.so", "../lib/libvendor.so");
            machine.chmod("private", 0o700);
            machine.register("my", machine.installed("private/libvendor.so"));
        },
        |machine| {
            machine.set("LD_LIBRARY_PATH", machine.installed("lib")).register("my", "libvendor.so");
        },
    ];
    for restrict in restrictions {
        let mut machine = Machine::sandboxed();
        machine.register("my", machine.fake("vendor", json!({})));
        restrict(&mut machine);
        keeps(&machine, "vendor.icd");
    }
}

#[test]
fn the_packages_own_entry_stays() {
    let conda = r#"{ "name": "maker-cl", "files": ["vendors/vendor.icd"] }"#;
    let databases = [
        ("var/lib/dpkg/info/maker-cl:amd64.list", "/etc\n/etc/OpenCL/vendors/vendor.icd\n"),
        ("var/lib/pacman/local/maker-cl-1.2-3/files", "%FILES%\netc/OpenCL/vendors/vendor.icd\n"),
        (
            "lib/apk/db/installed",
            "P:other\nF:etc\nR:my.icd\n\nP:maker-cl\nF:etc/OpenCL/vendors\nR:vendor.icd\n",
        ),
        ("etc/OpenCL/conda-meta/maker-cl-1.2-0.json", conda),
    ];
    for (database, text) in databases {
        let machine = Machine::new();
        super::images::stage(&machine, "etc/OpenCL/vendors");
        machine.write("image/etc/OpenCL/vendors/my.icd", "/usr/lib/libvendor.so\n");
        machine.write(format!("image/{database}"), text);
        let outcome = machine.json(&["--root", "../image"]);
        outcome.only(
            0,
            "warning duplicate-driver",
            "my.icd",
            &["vendor.icd, from the package maker-cl"],
        );
    }
}

#[test]
#[ignore = "needs root, PoCL, ocl-icd and clinfo"]
fn the_entry_of_debians_package_stays_as_root() {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    machine.register("my", real::pocl());
    keeps(&machine, "pocl.icd");
}

#[test]
#[ignore = "needs strace"]
fn a_healthy_machine_reads_no_package_database() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    machine.fake("b", json!({}));
    let reads_one = || {
        let mut command = machine.command("strace");
        command.args(["-e", "trace=%file"]).arg(picocl_tests::artifact("diag"));
        String::from_utf8_lossy(&command.output().unwrap().stderr).contains("/var/lib/dpkg")
    };
    assert!(!reads_one());
    machine.register("c", machine.installed("lib/libb.so"));
    assert!(reads_one());
}

#[test]
fn planning_for_thousands_of_duplicates_takes_about_as_long_as_checking_them() {
    let machine = Machine::new();
    let library = machine.fake("a", json!({}));
    for number in 0..2000 {
        machine.register(&format!("copy-{number}"), &library);
    }
    let (checked, planned) = (machine.check(), machine.json(&["fix"]));
    assert_eq!(planned.list("changes").len(), 2000);
    let limit = checked.elapsed * 10 + Duration::from_secs(20);
    assert!(planned.elapsed < limit, "{:?} against {:?}", planned.elapsed, checked.elapsed);
}
