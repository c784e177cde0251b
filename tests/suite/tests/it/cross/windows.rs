//! `diag.exe` on a real registry and real DLLs.

use super::wine::{VENDORS, Wine};
use picocl_tests::{Value, fault, json};
use std::path::PathBuf;

#[test]
#[ignore = "needs Wine"]
fn runs_the_kernel_through_wines_loader_and_on_a_registered_dll() {
    let wine = Wine::new();
    wine.install_fake("good.dll", json!({}));
    wine.register("good.dll", 64, "REG_DWORD", "0");
    let outcome = wine.json(&[]);
    assert_eq!(outcome.expect(0, &[]).statuses("good.dll"), ["pass"]);
    assert_eq!(outcome.statuses("OpenCL.dll"), ["pass"], "{}", outcome.text);
    outcome.prints(&["Portable Computing Language", "Wine"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_leftover_stub_in_either_view_goes_with_the_printed_command() {
    let wine = Wine::new();
    for view in [64, 32] {
        wine.register("OpenCLDriverStub.dll", view, "REG_DWORD", "0");
        let finding = wine.json(&[]).only(0, "warning leftover-test-entry", "", &[]);
        let expected =
            format!(r#"reg delete "{VENDORS}" /v "C:\vendor\OpenCLDriverStub.dll" /f /reg:{view}"#);
        assert_eq!(finding["commands"], json!([expected]));
        wine.follow(&finding).json(&[]).expect(0, &[]);
    }
}

#[test]
#[ignore = "needs Wine"]
fn survives_a_crash_and_a_hang() {
    let wine = Wine::new();
    wine.register("bad.dll", 64, "REG_DWORD", "0");
    wine.install_fake("bad.dll", fault("clBuildProgram", "crash"));
    wine.json(&[]).only(
        1,
        "error driver-crash",
        "bad.dll",
        &["clBuildProgram", "ACCESS_VIOLATION"],
    );
    wine.install_fake("bad.dll", fault("clCreateContext", "hang"));
    wine.json(&["--timeout", "10"]).only(1, "error driver-hang", "bad.dll", &["clCreateContext"]);
}

#[test]
#[ignore = "needs Wine"]
fn names_a_missing_foreign_or_incomplete_dll() {
    let wine = Wine::new();
    wine.register("icd.dll", 64, "REG_DWORD", "0");
    wine.json(&[]).names("library-missing", "", &["icd.dll"]);

    wine.compile("vendor/helper.dll", "int help(void) { return 1; }", &[]);
    let source = "int help(void); int use(void) { return help(); }";
    wine.compile("vendor/icd.dll", source, &["vendor/helper.dll"]);
    std::fs::remove_file(wine.file("helper.dll")).unwrap();
    wine.json(&[]).names("dependency-missing", "", &["helper.dll"]);

    let mut bytes = std::fs::read(wine.file("icd.dll")).unwrap();
    let machine = usize::from(bytes[0x3c]) + 4;
    bytes[machine..machine + 2].copy_from_slice(&0x14c_u16.to_le_bytes());
    std::fs::write(wine.file("icd.dll"), bytes).unwrap();
    wine.json(&[]).names("library-wrong-arch", "", &["32-bit x86"]);
}

#[test]
#[ignore = "needs Wine"]
fn names_disabled_mistyped_and_hidden_values() {
    let wine = Wine::new();
    wine.install_fake("a.dll", json!({}));
    wine.register("a.dll", 64, "REG_DWORD", "1");
    wine.json(&[]).names("icd-ignored", "", &["a.dll"]);

    wine.install_fake("b.dll", picocl_tests::answers(&[(0x902, json!({ "text": "B" }))]));
    wine.register("a.dll", 64, "REG_SZ", "enabled");
    wine.register("b.dll", 64, "REG_DWORD", "0");
    let finding = wine.json(&[]).names("icd-malformed", "", &["REG_SZ", "b.dll"]).clone();
    assert_eq!(wine.follow(&finding).json(&[]).expect(0, &[]).statuses("vendor"), ["pass", "pass"]);
}

#[test]
#[ignore = "needs Wine"]
fn names_one_driver_in_two_versions() {
    let wine = Wine::new();
    for name in ["old.dll", "new.dll"] {
        wine.install_fake(name, json!({}));
        wine.register(name, 64, "REG_DWORD", "0");
    }
    wine.json(&[]).expect(0, &["warning duplicate-driver"]);
}

#[test]
#[ignore = "needs Wine"]
fn names_an_old_loader_that_shadows_the_systems() {
    let wine = Wine::new();
    wine.compile("vendor/OpenCL.dll", EMPTY_LOADER, &[]);
    wine.json(&[]).names("loader-shadowed", r"vendor\OpenCL.dll", &[]);
}

#[test]
#[ignore = "needs Wine"]
fn repairs_the_registry_and_restores_it() {
    let wine = Wine::new();
    for view in [64, 32] {
        wine.register("OpenCLDriverStub.dll", view, "REG_DWORD", "0");
    }
    wine.register("gone.dll", 64, "REG_SZ", "enabled");
    let values =
        || wine.batch(&["64", "32"].map(|view| format!("reg query {VENDORS} /reg:{view}")));
    let (original, fix) =
        (values(), |flag| wine.json(&["fix", flag, "--state-dir", r"C:\vendor\state"]));
    assert_eq!(fix("--apply").list("changes").len(), 3);
    wine.json(&[]).expect(0, &[]);
    assert_eq!((fix("--undo").status, values()), (0, original));
}

/// A Khronos loader that finds nothing, and holds the names of no places but the `Vendors` key.
const EMPTY_LOADER: &str = r#"const char *key = "SOFTWARE\\Khronos\\OpenCL\\Vendors";
    int clGetPlatformIDs(int room, void *list, int *count) { *count = 0; return -1001; }"#;

/// Wine runs its own `opencl.dll` in place of any other, unless it is told not to.
fn with_native_loaders() -> Wine {
    let mut wine = Wine::new();
    wine.host.set("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=;opencl=n");
    wine
}

/// A file of the shared prefix that is moved away, and comes back when this is dropped.
struct SetAside(PathBuf);

impl SetAside {
    fn new(path: PathBuf) -> Self {
        std::fs::rename(&path, path.with_extension("aside")).unwrap();
        Self(path)
    }
}

impl Drop for SetAside {
    fn drop(&mut self) {
        std::fs::rename(self.0.with_extension("aside"), &self.0).unwrap();
    }
}

#[test]
#[ignore = "needs Wine"]
fn never_advises_removing_the_loader_in_system32() {
    let wine = with_native_loaders();
    std::fs::create_dir(wine.file("sdk")).unwrap();
    wine.compile("vendor/sdk/OpenCL.dll", EMPTY_LOADER, &[]);
    let _original = SetAside::new(wine.file("../windows/system32/opencl.dll"));
    wine.compile("windows/system32/opencl.dll", EMPTY_LOADER, &[]);
    let shadowing = || {
        let lines = [r"set PATH=C:\vendor\sdk", r"C:\vendor\diag.exe --format json"];
        let report: Value = wine.batch(&lines.map(String::from)).parse().unwrap();
        assert_eq!(report["loader"]["shadows"], json!([r"C:\vendor\sdk\OpenCL.dll"]), "{report:#}");
        let findings = report["findings"].as_array().unwrap();
        findings.iter().find(|finding| finding["code"] == "loader-shadowed").cloned()
    };
    assert_eq!(shadowing(), None);

    wine.install_fake("good.dll", json!({}));
    wine.register("good.dll", 64, "REG_DWORD", "0");
    let fix = shadowing().unwrap()["fix"].to_string();
    assert!(fix.contains("GPU driver update") && !fix.contains("Remove"), "{fix}");
}

#[test]
#[ignore = "needs Wine"]
fn tells_windows_11_from_10() {
    let wine = Wine::new();
    for (product, build, expected) in [
        ("Windows 10 Pro", 22631, "Windows 11 Pro"),
        ("Windows Server 2025", 26100, "Windows Server 2025"),
        ("Windows 10 Pro", 19045, "Windows 10 Pro"),
    ] {
        let add = r#"reg add "HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion" /f /v"#;
        let printed = wine.batch(&[
            format!(r#"{add} ProductName /d "{product}" > nul"#),
            format!("{add} CurrentBuildNumber /d {build} > nul"),
            r"C:\vendor\diag.exe --format json".into(),
        ]);
        assert_eq!(printed.parse::<Value>().unwrap()["host"]["system"], expected);
    }
}

#[test]
#[ignore = "needs Wine"]
fn knows_which_places_an_old_loader_does_not_look_in() {
    const LAYERS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Layers";
    let wine = with_native_loaders();
    wine.compile("vendor/bcryptprimitives.dll", include_str!("app_package.c"), &["-ladvapi32"]);
    std::fs::create_dir_all(wine.file("package/x64")).unwrap();
    wine.install_fake("package/x64/OpenCLOn12.dll", json!({}));
    let check_with = |loader: &str| {
        wine.compile("vendor/OpenCL.dll", loader, &[]);
        wine.batch(&[format!(r"reg add {LAYERS} /v C:\vendor\gone.dll /t REG_DWORD /d 0 /f")]);
        let outcome = wine.json(&[]);
        wine.batch(&[format!("reg delete {LAYERS} /f")]);
        outcome
    };

    let old = check_with(EMPTY_LOADER);
    assert_eq!(old.list("registrations")[0]["effective"], false, "{}", old.text);
    old.only(1, "error loader-shadowed", "OpenCL.dll", &["too old to find OpenCLOn12"]);

    let new = check_with(&format!(
        r#"{EMPTY_LOADER} const void *family = L"Microsoft.D3DMappingLayers_8wekyb3d8bbwe";
        const char *layers = "SOFTWARE\\Khronos\\OpenCL\\Layers";"#
    ));
    assert_eq!(new.list("registrations")[0]["effective"], true, "{}", new.text);
    new.names("layer-broken", "gone.dll", &[]);
}

#[test]
#[ignore = "needs Wine"]
fn writes_a_new_file_a_linked_one_and_the_null_device() {
    let wine = Wine::new();
    std::fs::write(wine.file("first"), "old ".repeat(10_000)).unwrap();
    std::fs::hard_link(wine.file("first"), wine.file("second")).unwrap();
    for output in [r"C:\vendor\new", r"C:\vendor\first", "NUL"] {
        let outcome = wine.json(&["-o", output]);
        assert_eq!(outcome.status, 0, "{output}: {}", outcome.log);
    }
    for name in ["new", "second"] {
        let report: Value = std::fs::read_to_string(wine.file(name)).unwrap().parse().unwrap();
        assert_eq!(report["verdict"], "pass");
    }
}

#[test]
#[ignore = "needs Wine"]
fn runs_a_program_and_checks_with_the_loader_that_it_would_get() {
    let wine = Wine::new();
    let run = |words: &[&str]| {
        let options =
            [r"C:\vendor\diag.exe", "run", "--format", "json", "-o", r"C:\vendor\out", "--"];
        let mut outcome = picocl_tests::Outcome::new(wine.command().args(options).args(words));
        outcome.text = std::fs::read_to_string(wine.file("out")).unwrap();
        outcome.json = serde_json::from_str(&outcome.text).unwrap();
        outcome
    };
    let outcome = run(&["cmd", "/c", "exit 5"]);
    outcome.only(1, "error program-failed", "cmd", &["status 5", "not observed"]);
    assert!(outcome.json["program"]["not_observed"].is_string());

    std::fs::create_dir(wine.file("app")).unwrap();
    std::fs::copy(wine.file("diag.exe"), wine.file("app/app.exe")).unwrap();
    std::fs::write(wine.file("app/OpenCL.dll"), "not a library").unwrap();
    let outcome = run(&[r"C:\vendor\app\app.exe", "--version"]);
    outcome.names("no-loader", r"app\OpenCL.dll", &[]);
}
