//! Whole Debian systems that a test may break and repair. `tests/setup system` builds them.
//!
//! A [`Folder`] runs at full speed and has real packages. The [`Guest`] is emulated, and also has a
//! kernel, systemd and Podman of its own.

mod folder;
mod guest;

pub use folder::Folder;
pub use guest::Guest;

use crate::{Outcome, Value, artifact, library, run};
use std::path::Path;
use std::process::Command;

/// Where every system has `diag` and the fake driver, read-only.
pub const PROGRAMS: &str = "/opt/picocl";

/// The fake driver's place in every system. A copy of it follows the script that lies beside it.
pub const FAKE_DRIVER: &str = "/opt/picocl/libfake.so";

/// All the variables that a script starts with.
const VARIABLES: [&str; 2] = ["HOME=/root", "PATH=/opt/picocl:/usr/sbin:/usr/bin"];

/// A system with a root shell.
pub trait System {
    /// Runs a script as root, up to its first failing command. It has no input and no network.
    fn shell(&self, script: &str) -> Outcome;

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    fn run(&self, script: &str) -> String {
        let outcome = self.shell(script);
        assert_eq!(outcome.status, 0, "{script}\n{}{}", outcome.text, outcome.log);
        outcome.text
    }

    /// Writes a small file, and the directories above it.
    #[track_caller]
    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let octal: String = content.as_ref().iter().map(|byte| format!("\\{byte:03o}")).collect();
        self.run(&format!("mkdir -p \"$(dirname '{path}')\"\nprintf '{octal}' >'{path}'"));
    }

    /// Compiles C, outside the system, into a shared library inside it.
    #[track_caller]
    fn compile(&self, path: &str, source: &str, options: &[&str]) {
        let directory = tempfile::tempdir().unwrap();
        let (input, output) = (directory.path().join("in.c"), directory.path().join("out.so"));
        std::fs::write(&input, source).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-o"]).args([&output, &input]);
        run(compiler.args(options));
        self.write(path, std::fs::read(output).unwrap());
    }

    /// Makes this library the only registered driver.
    #[track_caller]
    fn register_only(&self, library: &str) {
        self.run("rm -f /etc/OpenCL/vendors/*");
        self.write("/etc/OpenCL/vendors/only.icd", format!("{library}\n"));
    }

    /// Runs the default check in the root shell.
    fn check(&self) -> Outcome {
        self.shell(CHECK)
    }

    /// Pastes a finding's commands into the root shell, where they must succeed.
    #[track_caller]
    fn paste(&self, finding: &Value) {
        self.run(&commands(finding));
    }
}

/// The command line of the default check, with time enough for a busy or emulated processor.
pub const CHECK: &str = "/opt/picocl/diag --format json --timeout 180";

/// A finding's commands as a script.
#[track_caller]
pub fn commands(finding: &Value) -> String {
    let lines = finding["commands"].as_array().unwrap().iter();
    let lines: Vec<_> = lines.map(|line| line.as_str().unwrap()).collect();
    assert!(!lines.is_empty(), "there is nothing to paste in {finding:#}");
    lines.join("\n")
}

/// Makes the directory that a system shows at [`PROGRAMS`].
fn gather_programs(directory: &Path) {
    std::fs::create_dir(directory).unwrap();
    for (file, name) in [(artifact("diag"), "diag"), (library("picocl_fake_driver"), "libfake.so")]
    {
        run(Command::new("strip").arg("-o").args([directory.join(name), file]));
    }
}
