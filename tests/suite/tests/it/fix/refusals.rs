//! Repairs that are shown, and not made.

use super::{listed, paste_all, refuses, repairs_and_undoes, vendors};
use opencl_sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU, CL_DRIVER_VERSION};
use picocl_tests::{Machine, answers, fault, json, real};

#[test]
#[ignore = "needs ocl-icd"]
fn leaves_alone_what_is_not_safe() {
    let machine = Machine::sandboxed();
    let line = format!("{}\r\n", machine.install_fake("lib/liba.so", json!({})).display());
    machine.write("elsewhere", &line);
    machine.link("vendors/a.icd", machine.installed("elsewhere"));
    refuses(&machine, "is a link");

    std::fs::remove_file(machine.path("vendors/a.icd")).unwrap();
    machine.write("vendors/a.icd", &line);
    machine.chmod("lib", 0o777);
    refuses(&machine, "another user could replace");

    machine.chmod("lib", 0o755);
    machine.install_fake("lib/liba.so", fault("clCreateContext", "crash"));
    refuses(&machine, "does not work");

    let machine = Machine::sandboxed();
    machine.fake("test", json!({}));
    refuses(&machine, "no other entry gives");

    let version = |text| answers(&[(CL_DRIVER_VERSION, json!({ "text": text }))]);
    let machine = Machine::sandboxed();
    machine.register("v9", machine.install_fake("lib/libv9.so", version("9.0")));
    machine.register("v10", machine.install_fake("lib/libv10.so", version("10.0")));
    machine.check().only(0, "warning duplicate-driver", "v9.icd", &[]);
    refuses(&machine, "same devices and driver version");

    machine.write("vendors/v9.icd", "/opt/staged/lib/libv10.so\n/opt/staged/lib/libv9.so\n");
    refuses(&machine, "several libraries");

    let machine = Machine::sandboxed();
    machine.fake("a", json!({}));
    machine.register("mesa", machine.install_fake("mesa/build/libown.so", version("26.0")));
    refuses(&machine, "no other entry gives");
}

#[test]
#[ignore = "needs PoCL, ocl-icd and clinfo"]
fn a_working_gpu_with_a_tests_name_stays() {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    machine.fake("gpu-testing", answers(&[(CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_GPU }))]));
    let before = listed(&machine, &[]);
    assert_eq!(before.len(), 2);
    refuses(&machine, "no other entry gives");
    paste_all(&machine, machine.check().expect(0, &["warning leftover-test-entry"]));
    assert_eq!(listed(&machine, &[]), before);
    machine.check().expect(0, &[]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn an_entry_that_may_work_for_another_account_stays() {
    for name in ["vendor", "test"] {
        let machine = Machine::sandboxed();
        machine.fake("good", json!({}));
        machine.register(name, "libonlyinanothershell.so");
        refuses(&machine, "LD_LIBRARY_PATH");
    }
    let machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    machine.fake("test", json!({ "needs_variable": ["ENABLE", "1"] }));
    refuses(&machine, "may work for another account");
}

#[test]
#[ignore = "needs ocl-icd"]
fn an_entry_below_a_share_that_is_not_mounted_stays() {
    let mut machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    std::fs::create_dir(machine.path("bare")).unwrap();
    machine.write("declared/README", "Mounted at login.");
    machine.write("fstab", "# Shares\nserver:/apps /opt/staged/declared nfs noauto 0 0\n");
    machine.mount("fstab", "/etc/fstab").link("current", "declared/v2");
    let stays = |machine: &Machine| {
        refuses(machine, "may not be mounted yet");
        let original = vendors(machine);
        paste_all(machine, &machine.check());
        assert_eq!(vendors(machine), original);
    };
    machine.write("homes/ann/README.txt", "This home is locked.");
    machine.link("homes/ann/.Private", "/home/.ecryptfs/ann/.Private");
    machine.write("homes/bob.home", "");
    machine.mount("homes", "/home");
    let shares = ["/opt/staged/bare", "/opt/staged/declared", "/opt/staged/current", "/mnt/apps"];
    for share in shares.into_iter().chain(["/home/ann", "/home/bob"]) {
        let entry = machine.register("shared", format!("{share}/lib/libshared.so"));
        stays(&machine);
        std::fs::remove_file(&entry).unwrap();
        machine.link(&entry, format!("{share}/shared.icd"));
        stays(&machine);
        std::fs::remove_file(&entry).unwrap();
    }
    std::fs::create_dir_all(machine.path("removed/lib")).unwrap();
    machine.register("removed", "/opt/staged/removed/lib/libremoved.so");
    repairs_and_undoes(&machine, "library-missing");
}

#[test]
#[ignore = "needs ocl-icd and clinfo"]
fn no_printed_command_makes_the_loader_open_a_driver_that_crashes() {
    let machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    let library = machine.fake("bad", fault("dlopen", "crash"));
    machine.write("vendors/bad.icd", format!("{}\r\n", library.display()));
    paste_all(&machine, &machine.check());
    assert_eq!(listed(&machine, &[]).len(), 1);
}
