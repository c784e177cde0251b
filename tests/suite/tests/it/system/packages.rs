//! Faults that installing a package cures.

use super::install_unknown_driver;
use picocl_tests::system::{CHECK, FAKE_DRIVER, Folder, System, commands};

fn with_pocl() -> Folder {
    let debian = Folder::debian_13();
    debian.run("rm /etc/OpenCL/vendors/mesa.icd /etc/OpenCL/vendors/rusticl.icd");
    debian
}

#[test]
#[ignore = "needs Debian 13 in a folder"]
fn pocl_without_its_kernel_library() {
    let debian = with_pocl();
    debian.run("rm /usr/share/pocl/kernel-*.bc");
    debian.paste(&debian.check().only(1, "error file-unreachable", ".bc", &["kernel-"]));
    debian.check().expect(0, &[]);
}

/// Images are built without apt's lists. Then a reinstall does nothing, and reports success.
#[test]
#[ignore = "needs Debian 13 in a folder"]
fn pocl_without_libgcc_in_a_container_that_has_no_package_lists() {
    let debian = with_pocl();
    debian.run("touch /.dockerenv; rm -r /usr/lib/gcc/* /var/lib/apt/lists/*");
    debian.paste(&debian.check().only(1, "error linker-missing", "", &["libgcc-14-dev"]));
    debian.check().expect(0, &[]);
}

#[test]
#[ignore = "needs Debian 13 in a folder"]
fn rusticl_whose_libclc_lacks_a_function() {
    let debian = Folder::debian_13();
    debian.register_only("libRusticlOpenCL.so.1");
    debian.run("sed -i --follow-symlinks s/_Z5hypot/_Z5hypoX/g /usr/lib/clc/spirv64-mesa3d-.spv");
    let check = || debian.shell(&format!("RUSTICL_ENABLE=llvmpipe {CHECK} --thorough"));
    debian.paste(&check().only(1, "error build-failed", "", &["hypot", "libclc"]));
    // The warning is about the variable that gives Rusticl its device.
    check().expect(0, &["warning env-override"]);
}

/// Debian's build of the runtime links to comgr, which needs Z3 through LLVM. It is unpacked,
/// because it declares that it breaks the other drivers.
#[test]
#[ignore = "needs Debian 13 in a folder"]
fn rocm_whose_compiler_lacks_a_library() {
    let debian = Folder::debian_13();
    debian.run("rm /etc/OpenCL/vendors/*; dpkg -x /srv/packages/rocm-opencl-icd_*.deb /");
    // With no AMD GPU the runtime lists no device, so the fake driver stands beside it.
    debian.write("/etc/OpenCL/vendors/fake.icd", format!("{FAKE_DRIVER}\n"));
    for staging in
        ["rm /usr/lib/x86_64-linux-gnu/libz3.so.4", "dpkg --purge --force-depends libz3-4"]
    {
        debian.run(staging);
        debian.paste(debian.check().names("dependency-missing", "libamdocl64.so", &["libz3.so.4"]));
        let outcome = debian.check();
        outcome.expect(0, &[]).names("no-devices", "libamdocl64.so", &[]);
        assert!(!outcome.text.contains("dependency-missing"), "{}", outcome.text);
    }
}

/// Registers a driver whose compiler, which it opens late, links to this library.
fn install_driver_whose_compiler_needs(debian: &Folder, library: &str) {
    install_unknown_driver(debian, r#"loads("/opt/acme/libamd_comgr.so.2")"#);
    // The linker takes the name from a library that has it.
    let stub = tempfile::NamedTempFile::new().unwrap();
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-xc", "/dev/null", &format!("-Wl,-soname,{library}"), "-o"]);
    picocl_tests::run(compiler.arg(stub.path()));
    debian.compile("/opt/acme/libamd_comgr.so.2", "", &[stub.path().to_str().unwrap()]);
}

#[test]
#[ignore = "needs Debian 12 in a folder"]
fn a_compiler_that_needs_libtinfo_5() {
    let debian = Folder::debian_12();
    install_driver_whose_compiler_needs(&debian, "libtinfo.so.5");
    debian.paste(&debian.check().only(1, "error dependency-missing", "libtinfo.so.5", &[]));
    debian.check().expect(0, &[]);
}

#[test]
#[ignore = "needs Debian 13 in a folder"]
fn no_install_is_offered_where_the_release_has_dropped_libtinfo_5() {
    let debian = Folder::debian_13();
    install_driver_whose_compiler_needs(&debian, "libtinfo.so.5");
    let finding = debian.check().only(1, "error dependency-missing", "libtinfo.so.5", &["older"]);
    assert!(!commands(&finding).contains("install"), "{finding:#}");
}
