//! Faulty registrations: each is named, and its printed fix cures it.

use picocl_tests::{Machine, json, real, run};
use std::process::Command;

fn with_a_healthy_driver() -> Machine {
    let machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    machine
}

#[test]
#[ignore = "needs ocl-icd"]
fn an_icd_file_as_editors_save_it() {
    for (before, after, said) in [
        ("", "\r\n", "carriage return"),
        ("\u{feff}", "\n", "byte-order mark"),
        ("", " \n", "white space"),
        ("\"", "\"", "quotation"),
        ("# vendor\n", "", "comment"),
    ] {
        let mut machine = with_a_healthy_driver();
        let library = machine.fake("驱动", json!({}));
        machine.write("vendors/驱动.icd", format!("{before}{}{after}", library.display()));
        assert_eq!(machine.check().statuses("驱动"), ["pass"]);
        machine.diagnoses_and_cures(
            1,
            "error icd-malformed",
            "驱动.icd",
            &[said, "skips it", "proven"],
        );
        assert!(machine.check().list("devices").iter().all(|device| device["visible"] == true));
    }
    let mut machine = with_a_healthy_driver();
    let text = format!("\u{feff}{}\r\n", machine.fake("wide", json!({})).display());
    machine.write(
        "vendors/wide.icd",
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    machine.diagnoses_and_cures(1, "error icd-malformed", "wide.icd", &["UTF-16", "proven"]);
}

#[test]
#[ignore = "needs ocl-icd and CUDA's loader"]
fn a_flaw_is_as_severe_as_the_loader_in_use_makes_it() {
    for (loader, status, severity) in
        [(real::ocl_icd(), 0, "warning"), (real::nvidia_loader(), 1, "error")]
    {
        let mut machine = with_a_healthy_driver();
        machine.use_loader(&loader).write("vendors/empty.icd", "");
        machine.diagnoses_and_cures(
            status,
            &format!("{severity} icd-malformed"),
            "empty.icd",
            &["is empty"],
        );
        machine
            .write("vendors/two.icd", format!("{}\n\n", machine.fake("two", json!({})).display()));
        machine.diagnoses_and_cures(
            status,
            &format!("{severity} icd-malformed"),
            "two.icd",
            &["more than one line"],
        );
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn entries_that_are_not_files_or_are_huge() {
    let mut machine = with_a_healthy_driver();
    run(Command::new("mkfifo").arg(machine.path("vendors/fifo.icd")));
    machine.diagnoses_and_cures(1, "error icd-unreadable", "fifo.icd", &["FIFO", "hangs"]);
    machine.link("vendors/link.icd", "/gone");
    machine.diagnoses_and_cures(1, "error icd-unreadable", "link.icd", &["dangling link to /gone"]);
    machine.write("vendors/directory.icd/file", "");
    machine.diagnoses_and_cures(1, "error icd-unreadable", "directory.icd", &["a directory"]);
    std::fs::File::create(machine.path("vendors/huge.icd")).unwrap().set_len(1 << 40).unwrap();
    machine.diagnoses_and_cures(1, "error icd-malformed", "huge.icd", &["crashes"]);
    machine.register("self", real::ocl_icd());
    machine.diagnoses_and_cures(1, "error icd-names-loader", "self.icd", &["libOpenCL"]);
}

#[test]
#[ignore = "needs root and ocl-icd"]
fn files_closed_to_the_user_as_root() {
    for (closed, mode, subject) in [
        ("vendors/good.icd", 0o600, "good.icd"),
        ("vendors", 0o700, "vendors"),
        ("lib/libgood.so", 0o700, "libgood.so"),
        ("lib", 0o700, "libgood.so"),
    ] {
        let mut machine = with_a_healthy_driver();
        machine.unprivileged(true).chmod(closed, mode);
        machine.diagnoses_and_cures(
            1,
            "error icd-unreadable",
            subject,
            &[&format!("mode {mode:04o}"), "sudo chmod"],
        );
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_name_that_no_loader_reads() {
    for name in ["vendor.ICD", "vendor.icd.txt", "vendor.icd.bak", "sub/vendor.icd"] {
        let mut machine = Machine::sandboxed();
        let library = machine.install_fake("lib/libvendor.so", json!({}));
        machine.write(format!("vendors/{name}"), library.to_str().unwrap());
        machine.diagnoses_and_cures(1, "error icd-ignored", name, &["proven"]);
        // Once the driver is registered, a stray copy of its entry is of no interest.
        machine.write(format!("vendors/{name}"), library.to_str().unwrap());
        assert!(!machine.check().text.contains("icd-ignored"));
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn one_driver_registered_twice() {
    let mut machine = with_a_healthy_driver();
    machine.link("lib/libalias.so", "libgood.so");
    machine.register("good_2", machine.installed("lib/libalias.so"));
    machine.diagnoses_and_cures(0, "warning duplicate-driver", "good_2.icd", &["2 times"]);
    let script =
        serde_json::from_slice(&std::fs::read(machine.path("lib/libgood.so.json")).unwrap())
            .unwrap();
    machine.register("good_copy", machine.install_fake("copy/libgood.so", script));
    machine.diagnoses_and_cures(
        0,
        "warning duplicate-driver",
        "good_copy.icd",
        &["copy/libgood.so"],
    );
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn an_installed_driver_that_nothing_registers() {
    Machine::sandboxed().diagnoses_and_cures(
        1,
        "error unregistered-driver",
        "libpocl.so.2",
        &["proven", "libpocl.so.2 | ", "/etc/OpenCL/vendors/pocl.icd"],
    );
}

#[test]
fn no_fix_wakes_a_driver_that_would_stop_the_working_one() {
    for (name, ending, status, expected) in
        [("b.icd", "\r\n", 1, "error icd-malformed"), ("b.icd.txt", "\n", 0, "warning icd-ignored")]
    {
        let machine = Machine::new();
        let crash = json!({ "at": "clGetDeviceIDs", "beside": "libb.so", "do": "crash" });
        machine.fake("a", json!({ "faults": [crash] }));
        let library = machine.install_fake("lib/libb.so", json!({}));
        machine.write(format!("vendors/{name}"), format!("{}{ending}", library.display()));
        let finding = machine.check().only(status, expected, name, &["liba.so works now"]);
        assert_eq!(finding["commands"], json!([]));
    }
}
