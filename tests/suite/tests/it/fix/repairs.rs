//! Each repair is made, and is undone exactly.

use super::{acl, broken, fix, repairs_and_undoes, vendors};
use picocl_tests::{Machine, json, real};

#[test]
#[ignore = "needs ocl-icd"]
fn each_repairable_fault_is_repaired_and_restored() {
    type Plant = fn(&Machine);
    let faults: [(&str, Plant); 7] = [
        ("icd-malformed", |machine| {
            _ = machine.write("vendors/good.icd", "/opt/staged/lib/libgood.so \r\n")
        }),
        ("icd-malformed", |machine| _ = machine.write("vendors/empty.icd", "")),
        ("library-missing", |machine| {
            _ = machine.register("it's \n stale", "/opt/gone/libgone.so")
        }),
        ("leftover-test-entry", |machine| {
            _ = machine.register("test", "/opt/staged/lib/libgood.so")
        }),
        ("duplicate-driver", |machine| {
            _ = machine.register("good-copy", "/opt/staged/lib/libgood.so")
        }),
        ("icd-names-loader", |machine| _ = machine.register("loader", "libOpenCL.so.1")),
        ("icd-unreadable", |machine| machine.link("vendors/link.icd", "/opt/gone.icd")),
    ];
    for (code, plant) in faults {
        let machine = Machine::sandboxed();
        machine.fake("good", json!({}));
        machine.write("vendors/empty.icd.disabled", "an earlier one");
        plant(&machine);
        repairs_and_undoes(&machine, code);
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn registers_a_driver_that_passed() {
    real::pocl();
    repairs_and_undoes(&Machine::sandboxed(), "unregistered-driver");
}

#[test]
#[ignore = "needs root and ocl-icd"]
fn keeps_the_owner_and_changes_nothing_without_the_rights_as_root() {
    let mut machine = broken();
    std::os::unix::fs::chown(machine.path("vendors/crlf.icd"), Some(12), Some(34)).unwrap();
    let original = vendors(&machine);
    let refused = fix(machine.unprivileged(true), "--apply");
    assert!(
        refused.log.contains("sudo ") && refused.log.contains(" fix --apply"),
        "{}",
        refused.log
    );
    assert_eq!((refused.status, vendors(&machine)), (2, original));
    repairs_and_undoes(machine.unprivileged(false), "icd-malformed");
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_rewritten_file_keeps_its_acl_and_attributes_and_gains_none() {
    for has_its_own in [true, false] {
        let machine = broken();
        let file = machine.path("vendors/crlf.icd");
        xattr::set(&file, "user.origin", b"by hand").unwrap();
        if has_its_own {
            xattr::set(&file, "system.posix_acl_access", &acl(4, 0)).unwrap();
        }
        xattr::set(machine.path("vendors"), "system.posix_acl_default", &acl(0, 4)).unwrap();
        let attributes = || {
            ["user.origin", "system.posix_acl_access"].map(|name| xattr::get(&file, name).unwrap())
        };
        let (original, before) = (vendors(&machine), attributes());
        assert_eq!(fix(&machine, "--apply").list("changes").len(), 2);
        assert_eq!(attributes(), before);
        assert_eq!((fix(&machine, "--undo").status, vendors(&machine)), (0, original));
    }
}

#[test]
fn a_printed_command_replaces_no_entry_that_was_switched_off_earlier() {
    let mut machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("bad", picocl_tests::fault("dlopen", "crash"));
    let earlier = machine.write("vendors/bad.icd.disabled", "an earlier one");
    machine.diagnoses_and_cures(1, "error driver-crash", "libbad.so", &[]);
    assert_eq!(std::fs::read_to_string(earlier).unwrap(), "an earlier one");
}
