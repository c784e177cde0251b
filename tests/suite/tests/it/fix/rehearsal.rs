//! Losses that no file shows: the rehearsal finds them, or else the check afterwards.

use super::{fix, refuses, vendors};
use picocl_tests::{Machine, json};

/// A working driver, and a malformed entry for one that aborts under a loader if `condition` holds.
fn with_clash(condition: &str) -> Machine {
    let machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    machine.fake("crlf", json!({}));
    let source = format!(
        "#include <dlfcn.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
         __attribute__((constructor)) static void start(void) {{\n\
             if (dlopen(\"libOpenCL.so.1\", RTLD_LAZY | RTLD_NOLOAD) && ({condition})) abort();\n\
         }}"
    );
    // It passes for the driver that it links to, until a loader opens it.
    let wrapper =
        machine.compile("lib/libwrapper.so", &source, &["-Llib", "-lcrlf", "-Wl,-rpath,$ORIGIN"]);
    machine.write("vendors/crlf.icd", format!("{}\r\n", wrapper.display()));
    machine
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn a_repair_that_loses_a_device_is_left_out_and_the_rest_are_made() {
    let machine = with_clash("1");
    machine.register("stale", "/opt/gone/libgone.so");
    for outcome in [machine.json(&["fix"]), fix(&machine, "--apply")] {
        let (changes, refusals) = (outcome.list("changes"), outcome.list("refusals"));
        assert_eq!((changes.len(), refusals.len()), (1, 1), "{}", outcome.text);
        assert!(changes[0].to_string().contains("stale.icd"));
        assert!(refusals[0].to_string().contains("in a rehearsal, this account lost"));
    }
    assert_eq!(machine.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs root, a C compiler and ocl-icd"]
fn a_repair_that_costs_only_other_accounts_a_device_is_left_out_as_root() {
    let machine = with_clash("getuid() != 0");
    // The copy has to be where that account can read it.
    machine.chmod("tmp", 0o700);
    refuses(&machine, "in a rehearsal, an ordinary account lost");
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn a_loss_that_shows_only_afterwards_is_rolled_back() {
    let machine = with_clash("!getenv(\"OCL_ICD_VENDORS\")");
    let original = vendors(&machine);
    let outcome = fix(&machine, "--apply");
    assert_eq!((outcome.status, vendors(&machine)), (1, original));
    assert!(outcome.list("changes").is_empty());
    let reason = outcome.json["rolled_back"]["reason"].to_string();
    assert!(reason.contains("this account lost") && reason.contains("Fake good"), "{reason}");
    assert!(fix(&machine, "--undo").list("changes").is_empty());
    machine.diag(&["fix", "--apply", "--state-dir", "/opt/staged/state"]).prints(&["taken back"]);
}
