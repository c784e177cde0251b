//! The wheels, installed by pip.

use super::{ARCHITECTURES, Architecture, VERSION, shell, starts, verifies_pocl};
use crate::embedding::on_pocl;
use picocl_tests::{Machine, Outcome, real};

/// Leaves it to pip to choose among the wheels by their tags.
const INSTALL: &str = "env/bin/pip install --quiet --no-index --find-links $DIST picocl-diag==$V";

#[test]
#[ignore = "needs make dist"]
fn the_wheel_installs_checks_its_environment_and_uninstalls() {
    let machine = on_pocl();
    // Python makes its caches whenever pip runs.
    let files = || shell(&machine, "find env -name __pycache__ -prune -o -print | sort");
    shell(&machine, "/usr/bin/python3 -m venv env");
    let fresh = files();
    shell(&machine, INSTALL);
    let activated = |command: &str| {
        let script = format!(". env/bin/activate; {command}");
        Outcome::new(machine.command("sh").args(["-ec", &script]))
    };
    activated("command -v diag").prints(&["/work/env/bin/diag\n"]);
    assert_eq!(shell(&machine, "head -c4 env/bin/diag"), "\x7fELF");
    activated("pip show --files picocl-diag").prints(&[
        &format!("Version: {VERSION}\n"),
        "licenses/LICENSE-APACHE",
        "licenses/LICENSE-MIT",
    ]);
    verifies_pocl(&machine, machine.path("work/env/bin/diag"));

    // The loader lies where a wheel such as pyopencl's keeps its own.
    let packages = shell(&machine, "printf %s env/lib/python*/site-packages");
    let loader = std::fs::read(real::nvidia_loader()).unwrap();
    let loader = machine.write(format!("work/{packages}/other.libs/libOpenCL-0.so.1"), loader);
    let outcome = activated("diag --format json");
    let environment = &outcome.expect(0, &[]).json["environments"][0];
    assert_eq!(environment["devices"][0]["visible"], true, "{}", outcome.text);
    std::fs::remove_dir_all(loader.parent().unwrap()).unwrap();

    let program =
        "from ctypes import *; CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, byref(c_uint()))";
    activated(&format!("diag run -- python -c \"{program}\" 2>&1")).prints(&["1 call"]);

    shell(&machine, "env/bin/pip uninstall --quiet --yes picocl-diag");
    assert_eq!(files(), fresh);
}

#[test]
#[ignore = "needs make dist"]
fn pip_takes_the_right_wheel_for_each_platform() {
    let machine = Machine::new();
    // Unpacking compares each file with its digest in RECORD, which pip does not.
    shell(
        &machine,
        "/usr/bin/python3 -m venv env
        for wheel in $DIST/picocl_diag-$V-*.whl; do /usr/bin/python3 -m wheel unpack $wheel; done",
    );
    let install = |platform: &str| {
        let options = format!("--only-binary :all: --platform {platform} --target {platform}");
        shell(&machine, &format!("{INSTALL} {options}"));
    };
    for Architecture { python, runner, .. } in ARCHITECTURES {
        let platform = format!("manylinux2014_{python}");
        install(&platform);
        starts(&machine, runner, &format!("{platform}/bin/diag"));
    }
    install("win_amd64");
    shell(
        &machine,
        "unzip -p $DIST/picocl-diag-$V-windows-x86_64.zip '*/diag.exe' | cmp - win_amd64/bin/diag.exe",
    );
}
