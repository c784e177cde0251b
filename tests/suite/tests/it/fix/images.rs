//! With `--root`, printed commands change the image and never the machine that it is mounted on.

use super::{paste_all, tree};
use picocl_tests::{Machine, library};

/// Stages a sound image, whose entry `vendor.icd` is in the directory `vendors`.
pub fn stage(machine: &Machine, vendors: &str) {
    let loader = r#"const char *a = "OPENCL_VENDOR_PATH", *b = "/etc/OpenCL/vendors";"#;
    machine.compile("image/usr/lib/libOpenCL.so.1", loader, &["-nostdlib"]);
    let driver = "void *clGetExtensionFunctionAddress(void) { return 0; }";
    machine.compile("image/usr/lib/libvendor.so", driver, &["-nostdlib"]);
    machine.write("image/bin/sh", std::fs::read(library("picocl_test_loader")).unwrap());
    machine.write(format!("image/{vendors}/vendor.icd"), "/usr/lib/libvendor.so\n");
}

/// Pastes the fixes, and asserts that `/opt/staged/shared` of this machine is as it was.
#[track_caller]
fn cures_the_image_alone(machine: &Machine, finding: &str) {
    let check = || machine.json(&["--root", "../image"]);
    let original = tree(&machine.path("shared"));
    paste_all(machine, check().expect(1, &[finding]));
    assert_eq!(tree(&machine.path("shared")), original);
    check().expect(0, &[]);
}

#[test]
fn a_linked_directory_leads_no_command_out() {
    for target in ["/opt/staged/shared", "../../../../../../../../../opt/staged/shared"] {
        let machine = Machine::new();
        stage(&machine, "opt/staged/shared");
        machine.link("image/etc/OpenCL/vendors", target);
        for name in ["stale.icd", "vendor.icd", "folder.icd"] {
            machine.write(format!("shared/{name}"), "the host's own");
        }
        let inside = machine.path("image/opt/staged/shared");
        machine.write(inside.join("stale.icd"), "/usr/lib/libgone.so\n");
        cures_the_image_alone(&machine, "error library-missing");
        machine.write(inside.join("vendor.icd"), "/usr/lib/libvendor.so\r\n");
        cures_the_image_alone(&machine, "error icd-malformed");
        std::fs::create_dir(inside.join("folder.icd")).unwrap();
        cures_the_image_alone(&machine, "error icd-unreadable");
    }
}

#[test]
fn a_linked_file_leads_no_command_out() {
    let machine = Machine::new();
    stage(&machine, "opt/staged/shared");
    machine.write("shared/vendor.icd", "the host's own");
    machine.write("image/opt/staged/shared/vendor.icd", "/usr/lib/libvendor.so\r\n");
    machine.link("image/etc/OpenCL/vendors/vendor.icd", "/opt/staged/shared/vendor.icd");
    cures_the_image_alone(&machine, "error icd-malformed");
}

#[test]
fn a_directory_that_is_yet_to_be_made_is_made_inside() {
    let machine = Machine::new();
    stage(&machine, "unused");
    let libraries = machine.path("image/usr/lib");
    std::fs::rename(libraries.join("libvendor.so"), libraries.join("libnvidia-opencl.so.1"))
        .unwrap();
    machine.write("shared/other", "the host's own");
    machine.link("image/etc/OpenCL", "/opt/staged/shared");
    cures_the_image_alone(&machine, "error unregistered-driver");
}
