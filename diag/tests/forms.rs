//! Each form of the report as its reader sees it. Saved evidence is replayed, so no driver runs.

use std::path::Path;
use std::process::Command;

const STOCK: &str = "machines/debian-12-stock";
const PACKAGED: &str = "library-damaged/a-packages-driver-is-empty";
const HIDDEN: &str = "machines/nvidia-unregistered";

fn diag(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_diag"))
        .args(arguments)
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("rules/tests/corpus"))
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    let version = concat!("diag ", env!("CARGO_PKG_VERSION"));
    String::from_utf8(output.stdout).unwrap().replace(version, "diag VERSION")
}

fn replay(case: &str, options: &[&str]) -> String {
    diag(&[&["--replay", &format!("{case}.json")], options].concat())
}

/// A test with a snapshot of its own name for each form.
macro_rules! forms {
    ($($name:ident: $text:expr;)*) => {$(
        #[test]
        fn $name() {
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(stringify!($name), $text)
            });
        }
    )*};
}

forms! {
    healthy: replay(STOCK, &[]);
    healthy_verbose: replay(STOCK, &["-v"]);
    several_drivers: replay("machines/debian-13-rusticl", &[]);
    warning: replay("machines/nvidia-healthy", &[]);
    error_with_a_package: replay(PACKAGED, &[]);
    failing_devices: replay("machines/debian-13-radeon-on-a-shim", &[]);
    allowed: replay("machines/debian-13-radeon-on-a-shim", &["--allow", "wrong-result"]);
    nothing_found: replay("no-devices/nothing-registered-and-nothing-served-are-errors", &[]);
    hidden_device: replay(HIDDEN, &[]);
    busy_device: replay("device-busy/held", &[]);
    unserved_gpu: replay("gpu-without-runtime/integrated-radeon-graphics-with-no-runtime-are-a-note", &[]);
    image: replay("dependency-missing/an-image-is-read-with-its-own-links-and-never-run", &[]);
    unit: replay("unit-setting/address-space", &[]);
    environment: replay("loader-shadowed/active-conda", &[]);
    environment_alone: replay("machines/only-conda-has-opencl", &[]);
    program_that_works: replay("program-fell-back/to-a-cpu", &[]);
    program_that_fails: replay("program-call-failed/bad-kernel", &[]);
    requirement_unmet: replay(STOCK, &["--require", "gpu"]);
    markdown: replay(PACKAGED, &["--format", "markdown"]);
    junit: replay(PACKAGED, &["--format", "junit"]);
    junit_hidden_device: replay(HIDDEN, &["--format", "junit"]);
    prometheus: replay(HIDDEN, &["--format", "prometheus"]);
    status: diag(&["explain", "-1001"]);
    status_as_json: diag(&["explain", "-9999", "or", "-5", "--format", "json"]);
}

#[test]
fn a_healthy_machine_takes_six_lines_at_most_and_json_keeps_the_rest() {
    for case in [STOCK, "machines/debian-13-pocl", "machines/debian-13-rocm-with-no-gpu"] {
        let text = replay(case, &[]);
        assert!(text.lines().count() <= 6 && !text.contains("CL_"), "{text}");
    }
    assert!(replay(STOCK, &["--format", "json"]).contains("CL_OUT_OF_HOST_MEMORY"));
}

#[test]
fn only_a_fault_calls_for_the_package_databases() {
    let faulty_files = |case: &str| {
        let file = format!("{}/rules/tests/corpus/{case}.json", env!("CARGO_MANIFEST_DIR"));
        let evidence = picocl_diag::saved::read(std::fs::File::open(file).unwrap()).unwrap();
        picocl_diag_rules::report::faulty_files(&evidence).len()
    };
    assert_eq!((faulty_files(STOCK), faulty_files(PACKAGED)), (0, 1));
}

#[test]
#[cfg(target_os = "linux")]
fn each_database_in_an_image_gives_the_package_behind_a_link() {
    for (database, content) in [
        ("var/lib/dpkg/info/acme:amd64.list", "/opt/lib/libacme.so.1.0\n"),
        ("var/lib/pacman/local/acme-1.0-1/files", "%FILES%\nopt/lib/libacme.so.1.0\n"),
        ("lib/apk/db/installed", "P:acme\nF:opt/lib\nR:libacme.so.1.0\n"),
        ("opt/conda-meta/acme.json", r#"{"name":"acme","files":["lib/libacme.so.1.0"]}"#),
    ] {
        let image = tempfile::tempdir().unwrap();
        for (file, content) in [
            ("etc/OpenCL/vendors/acme.icd", "/opt/lib/libacme.so.1\n"),
            ("opt/lib/libacme.so.1.0", ""),
            (database, content),
        ] {
            let path = image.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let link = image.path().join("opt/lib/libacme.so.1");
        std::os::unix::fs::symlink("libacme.so.1.0", link).unwrap();
        let text = diag(&["--root", image.path().to_str().unwrap()]);
        let place = if database.contains("conda") { ", in the environment /opt," } else { "" };
        assert!(
            text.contains(&format!("package: acme{place} owns /opt/lib/libacme.so.1")),
            "{text}"
        );
    }
}
