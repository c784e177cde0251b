//! Faults in a driver's file and in what it needs, live and in an image.

use picocl_tests::{Machine, json, library, real, run};
use std::process::Command;

fn fake_bytes() -> Vec<u8> {
    std::fs::read(library("picocl_fake_driver")).unwrap()
}

/// A driver that is the fake one behind a library with dependencies of its own.
fn register_shim(machine: &Machine, source: &str, options: &[&str]) {
    let fake = machine.install_fake("lib/libinner.so", json!({}));
    let rpath = format!("-Wl,-rpath,{}", fake.parent().unwrap().display());
    let options = [&["-Llib", "-linner", &rpath], options].concat();
    machine.register("shim", machine.compile("lib/libshim.so", source, &options));
}

#[test]
fn a_file_for_another_processor_or_not_whole() {
    let patched = |at: usize, bytes: &[u8]| {
        let mut file = fake_bytes();
        file[at..at + bytes.len()].copy_from_slice(bytes);
        file
    };
    for (content, code, said) in [
        (patched(18, &[22, 0]), "library-wrong-arch", "s390x"),
        (fake_bytes()[..20_000].to_vec(), "library-damaged", "truncated"),
        (fake_bytes()[..30].to_vec(), "library-damaged", "cut short"),
        (Vec::new(), "library-damaged", "empty"),
        (b"version https://git-lfs".to_vec(), "library-damaged", "not an ELF file"),
    ] {
        let mut machine = Machine::new();
        machine.fake("good", json!({}));
        machine.write("lib/libbad.so", content);
        machine.register("bad", machine.installed("lib/libbad.so"));
        machine.diagnoses_and_cures(1, &format!("error {code}"), "libbad.so", &[said]);
    }
}

#[test]
#[ignore = "needs a C compiler for 32-bit x86"]
fn the_other_word_size_is_a_note_beside_a_working_driver() {
    let machine = Machine::new();
    machine.register("small", machine.compile("lib/lib32.so", "int x;", &["-m32", "-nostdlib"]));
    machine.check().only(1, "error library-wrong-arch", "lib32.so", &["32-bit x86"]);
    machine.fake("good", json!({}));
    assert_eq!(machine.check().expect(0, &[]).finding("library-wrong-arch")["severity"], "note");
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn a_dependency_of_a_dependency_is_missing() {
    let mut machine = Machine::sandboxed();
    machine.compile("gone/libdeep.so.5", "int deep;", &["-Wl,-soname,libdeep.so.5"]);
    machine.compile("lib/libmiddle.so", "int middle;", &["gone/libdeep.so.5"]);
    register_shim(&machine, "", &["-lmiddle"]);
    machine.check().only(
        1,
        "error dependency-missing",
        "libshim.so",
        &["libmiddle.so needs libdeep.so.5", "apt-get install libdeep5"],
    );

    // Off the search path, in a place where vendors install. `ldconfig` writes to a copy of /etc.
    run(Command::new("cp")
        .args([
            "-rL",
            "/etc/ld.so.conf",
            "/etc/ld.so.conf.d",
            "/etc/ld.so.cache",
            "/etc/os-release",
        ])
        .arg(machine.path("home")));
    machine.link("home/OpenCL/vendors", machine.installed("vendors"));
    machine
        .mount("gone", "/opt/vendor/lib")
        .mount("home", "/etc")
        .sandbox(["--tmpfs", "/var/cache"]);
    machine.diagnoses_and_cures(
        1,
        "error dependency-missing",
        "libshim.so",
        &["/opt/vendor/lib/libdeep.so.5", "ldconfig"],
    );

    machine.install_fake("gone/libfresh.so.1", json!({ "devices": 2 }));
    machine.register("fresh", "libfresh.so.1");
    machine.diagnoses_and_cures(
        1,
        "error library-missing",
        "libfresh.so.1",
        &["cache does not list it"],
    );
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_bare_name_that_is_off_the_search_path() {
    let mut machine = Machine::sandboxed();
    machine.install_fake("rocm/libvendor64.so", json!({}));
    machine.mount("rocm", "/opt/rocm-6.1/lib").register("vendor", "libvendor64.so");
    machine.diagnoses_and_cures(
        1,
        "error library-missing",
        "libvendor64.so",
        &["/opt/rocm-6.1/lib/libvendor64.so"],
    );
}

#[test]
#[ignore = "needs a C compiler, ocl-icd and CUDA's loader"]
fn a_shadowing_copy_of_a_dependency() {
    let user = "int part(void); __attribute__((constructor)) static void start(void) { if (part() != 2) __builtin_trap(); }";
    for (old_source, old_version, said) in [
        ("int part(void) { return 2; }", "V1", "lacks version V2"),
        ("int other;", "V2", "undefined symbol"),
        ("int part(void) { return 1; }", "V2", "SIGILL"),
    ] {
        let mut machine = Machine::sandboxed();
        for (directory, source, version) in
            [("lib", "int part(void) { return 2; }", "V2"), ("conda", old_source, old_version)]
        {
            machine.write("versions", format!("{version} {{ global: *; }};"));
            machine.compile(
                &format!("{directory}/libpart.so"),
                source,
                &["-Wl,--version-script=versions"],
            );
        }
        register_shim(&machine, user, &["-lpart", "-Wl,-z,now"]);
        machine.set("LD_LIBRARY_PATH", machine.installed("conda"));
        machine.diagnoses_and_cures(
            1,
            "error dependency-incompatible",
            "libshim.so",
            &[said, "proven"],
        );
    }

    // ocl-icd binds lazily, so only Khronos loaders mind a function that is never called.
    let mut machine = Machine::sandboxed();
    register_shim(&machine, "void absent(void); void never(void) { absent(); }", &[]);
    machine.check().expect(0, &[]);
    machine.use_loader(&real::nvidia_loader()).check().only(
        1,
        "error dependency-incompatible",
        "libshim.so",
        &["undefined symbol: absent"],
    );
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn a_programs_rpath_decides_what_a_driver_gets() {
    let mut machine = Machine::sandboxed();
    for (directory, version) in [("env/lib", "PART_1"), ("usr", "PART_2")] {
        machine.write("versions", format!("{version} {{ part; }};"));
        let options = ["-Wl,--version-script=versions", "-Wl,-soname,libpart.so"];
        machine.compile(&format!("{directory}/libpart.so"), "void part(void) {}", &options);
    }
    machine.write("env/lib/libOpenCL.so.1", std::fs::read(real::ocl_icd()).unwrap());
    machine.compile("env/bin/python", "", &["-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib"]);
    machine.set("CONDA_PREFIX", machine.installed("env"));
    machine.set("LD_LIBRARY_PATH", machine.installed("usr"));
    // With a `RUNPATH`, the driver would inherit no `RPATH`.
    let options = ["-Lusr", "-lpart", "-Wl,--disable-new-dtags"];
    register_shim(&machine, "void part(void); void use(void) { part(); }", &options);

    let outcome = machine.check();
    let texts = ["newer libpart.so than the program brings", "env/lib/libpart.so", "proven"];
    let finding = outcome.names("dependency-incompatible", "libshim.so", &texts).clone();
    assert_eq!((outcome.status, outcome.statuses("libshim")), (1, vec!["pass"]));
    assert_eq!(machine.follow(&finding).check().status, 0);
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn an_image_is_read_with_its_own_links_and_never_run() {
    let machine = Machine::new();
    let marker = machine.path("ran");
    let source = format!(
        "int creat(const char *, int); __attribute__((constructor)) static void start(void) {{ creat({marker:?}, 0600); }}"
    );
    machine.compile(
        "image/usr/lib/libpart.so.1",
        "int part;",
        &["-nostdlib", "-Wl,-soname,libpart.so.1"],
    );
    machine.compile(
        "image/opt/v2/libdriver.so",
        &source,
        &["-nostdlib", "image/usr/lib/libpart.so.1"],
    );
    machine.compile(
        "image/usr/lib/libOpenCL.so.1",
        r#"const char *a = "OPENCL_VENDOR_PATH", *b = "/etc/OpenCL/vendors";"#,
        &["-nostdlib"],
    );
    machine.link("image/opt/current", "/../../opt/v2");
    machine.write("image/etc/OpenCL/vendors/driver.icd", "/opt/current/libdriver.so\n");
    let check = || machine.json(&["check", "--root", "../image"]);
    assert_eq!(check().expect(0, &[]).list("devices").len(), 0);
    machine.diag(&["--root", "../image"]).prints(&["nothing run"]);

    std::fs::remove_file(machine.path("image/usr/lib/libpart.so.1")).unwrap();
    check().only(1, "error dependency-missing", "/opt/current/libdriver.so", &["libpart.so.1"]);
    // It exists on this machine, and not in the image.
    machine.write("image/etc/OpenCL/vendors/driver.icd", real::ocl_icd().to_str().unwrap());
    check().only(
        1,
        "error library-missing",
        "libOpenCL.so.1",
        &["image/etc/OpenCL/vendors/driver.icd"],
    );
    assert!(!marker.exists());
    assert_eq!(machine.diag(&["--root", "../absent"]).status, 2);
}
