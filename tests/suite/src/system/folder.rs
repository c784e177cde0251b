//! A Debian system in a folder, under an overlay that takes all changes.

use super::{PROGRAMS, System, VARIABLES, gather_programs};
use crate::{Outcome, real};
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Mounts the overlay on the folder that is the first argument, and runs the other arguments.
const MOUNT: &str = r#"mount -t overlay -o "lowerdir=$1,upperdir=changes,workdir=work" overlay root &&
    shift && exec "$@""#;

/// A private view of one of the folders. Its apt installs from the packages in `/srv/packages`.
pub struct Folder {
    original: PathBuf,
    directory: tempfile::TempDir,
}

impl Folder {
    /// Debian 12, with a loader and no driver.
    pub fn debian_12() -> Self {
        Self::new("debian12/root")
    }

    /// Debian 13, with PoCL, Mesa and what ROCm's runtime needs.
    pub fn debian_13() -> Self {
        Self::new("debian13/root")
    }

    /// Copies a program into the system's [`PROGRAMS`].
    pub fn add_program(&self, name: &str, file: &std::path::Path) {
        std::fs::copy(file, self.directory.path().join("programs").join(name)).unwrap();
    }

    fn new(name: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        for name in ["changes", "work", "root"] {
            std::fs::create_dir(directory.path().join(name)).unwrap();
        }
        gather_programs(&directory.path().join("programs"));
        let folder = Self { original: real::tool(name), directory };
        folder.run("apt-get update");
        folder
    }
}

impl System for Folder {
    fn shell(&self, script: &str) -> Outcome {
        std::fs::write(self.directory.path().join("programs/script"), script).unwrap();
        let mut command = Command::new("unshare");
        command.current_dir(&self.directory).stdin(Stdio::null());
        command.args(["--mount", "sh", "-c", MOUNT, "sh"]).arg(&self.original);
        command.arg(real::bubblewrap()).args(["--unshare-net", "--unshare-pid"]);
        command.args(["--bind", "root", "/", "--dev", "/dev", "--proc", "/proc"]);
        command.args(["--ro-bind", "programs", PROGRAMS, "--ro-bind", "/sys", "/sys"]);
        // These would show the GPUs of the machine that runs the tests.
        command.args(["--tmpfs", "/sys/bus", "--tmpfs", "/sys/module"]);
        command.args(["--chdir", "/root", "/usr/bin/env", "-i"]).args(VARIABLES);
        Outcome::new(command.args(["sh", "-e", &format!("{PROGRAMS}/script")]))
    }
}
