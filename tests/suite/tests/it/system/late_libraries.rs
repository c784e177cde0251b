//! A library that the driver opens late, and that is an empty file.

use super::install_unknown_driver;
use picocl_tests::Value;
use picocl_tests::system::{CHECK, Folder, System, commands};

const NVVM: &str = "libnvidia-nvvm.so.4";

fn with_driver_that_opens(library: &str) -> Folder {
    let debian = Folder::debian_13();
    install_unknown_driver(&debian, &format!("loads({library:?})"));
    debian
}

fn compile_nvvm(debian: &Folder, path: &str) {
    debian.compile(path, "", &[&format!("-Wl,-soname,{NVVM}")]);
}

#[track_caller]
fn blames_the_empty_file(debian: &Folder, name: &str) -> Value {
    debian.check().only(1, "error library-damaged", "", &[name, "empty"])
}

#[test]
#[ignore = "needs Debian 13 in a folder"]
fn its_package_is_reinstalled() {
    let debian = with_driver_that_opens("libz3.so.4");
    debian.run(": >/usr/lib/x86_64-linux-gnu/libz3.so.4");
    debian.paste(&blames_the_empty_file(&debian, "libz3.so.4"));
    debian.check().expect(0, &[]);
}

/// An image that was saved from a container keeps an empty file where each library was mounted.
#[test]
#[ignore = "needs Debian 13 in a folder"]
fn its_name_is_linked_to_the_sound_file_beside_it() {
    let debian = with_driver_that_opens(NVVM);
    compile_nvvm(&debian, "/usr/lib/x86_64-linux-gnu/libnvidia-nvvm.so.550.54");
    for staging in [
        format!(": >{NVVM}"),
        format!(": >libnvidia-nvvm.so.535.86; ln -sf libnvidia-nvvm.so.535.86 {NVVM}"),
    ] {
        debian.run(&format!("cd /usr/lib/x86_64-linux-gnu\n{staging}"));
        debian.paste(&blames_the_empty_file(&debian, NVVM));
        debian.check().expect(0, &[]);
    }
}

#[test]
#[ignore = "needs Debian 13 in a folder"]
fn a_sound_copy_elsewhere_is_put_first() {
    let debian = with_driver_that_opens(NVVM);
    debian.write(&format!("/usr/lib/x86_64-linux-gnu/{NVVM}"), "");
    compile_nvvm(&debian, &format!("/opt/nvidia/lib/{NVVM}"));
    let finding = blames_the_empty_file(&debian, NVVM);
    assert_eq!(finding["certainty"], "proven");
    debian.shell(&format!("{}\n{CHECK}", commands(&finding))).expect(0, &[]);
}

#[test]
#[ignore = "needs Debian 13 in a folder"]
fn nothing_is_offered_without_just_one_sound_file() {
    let debian = with_driver_that_opens(NVVM);
    debian.write(&format!("/usr/lib/x86_64-linux-gnu/{NVVM}"), "");
    let is_only_advised = || {
        let finding = blames_the_empty_file(&debian, NVVM);
        assert_eq!(finding["commands"], picocl_tests::json!([]));
        assert!(finding["fix"].as_str().unwrap().contains("installer"), "{finding:#}");
    };
    is_only_advised();
    compile_nvvm(&debian, "/usr/lib/x86_64-linux-gnu/libnvidia-nvvm.so.535.86");
    compile_nvvm(&debian, "/usr/lib/x86_64-linux-gnu/libnvidia-nvvm.so.550.54");
    is_only_advised();
}
