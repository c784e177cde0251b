//! A staged OpenCL install to run `diag` on.

use crate::{Outcome, Value, artifact, fake, json, library, repository};
use opencl_sys::CL_PLATFORM_NAME;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where the sandbox shows the machine's directory once more.
const INSTALLED: &str = "/opt/staged";

/// What tells of the hardware, drivers and container of the machine that runs the tests.
const HIDDEN: [&str; 5] = ["/.dockerenv", "/.flatpak-info", "/dev", "/opt", "/run"];

/// A temporary directory, and a sandbox in which its `vendors` is `/etc/OpenCL/vendors`. The sandbox
/// is not a container and has only the GPUs, nodes and registrations that a test stages.
pub struct Machine {
    directory: tempfile::TempDir,
    variables: BTreeMap<String, OsString>,
    /// The arguments for bubblewrap.
    mounts: Vec<OsString>,
    unprivileged: bool,
}

impl Machine {
    /// A machine whose loader is the test loader, so that it needs no OpenCL installed.
    pub fn new() -> Self {
        let mut machine = Self::sandboxed();
        machine.set("PICOCL_LIBRARY", library("picocl_test_loader"));
        machine
    }

    /// A machine whose loader is the system's.
    pub fn sandboxed() -> Self {
        let directory = tempfile::Builder::new()
            .prefix("picocl-")
            .permissions(PermissionsExt::from_mode(0o755))
            .tempdir()
            .unwrap();
        let mut machine =
            Self { directory, variables: BTreeMap::new(), mounts: Vec::new(), unprivileged: false };
        for (name, mode) in [("vendors", 0o755), ("home", 0o777), ("tmp", 0o777), ("work", 0o777)] {
            std::fs::create_dir(machine.path(name)).unwrap();
            machine.chmod(name, mode);
        }
        machine.set("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
        machine.set("HOME", machine.installed("home"));
        machine.set("TMPDIR", machine.path("tmp"));
        machine.show_system();
        machine.sandbox(["--dev", "/dev", "--dir", "/run", "--dir", "/opt"]);
        for private in
            ["/usr/local", "/proc/driver"].into_iter().filter(|it| Path::new(it).exists())
        {
            machine.sandbox(["--tmpfs", private]);
        }
        for staged in ["sys/bus", "sys/module", "sys/firmware"] {
            std::fs::create_dir_all(machine.path(staged)).unwrap();
            machine.mount(staged, format!("/{staged}"));
        }
        // The checkout may lie in one of the hidden places.
        machine.sandbox(["--bind".as_ref(), repository(), repository()]);
        machine.mount("vendors", "/etc/OpenCL/vendors");
        // Away from the temporary directory, where a registered library counts as a leftover.
        machine.mount("", INSTALLED).sandbox(["--chdir", &format!("{INSTALLED}/work")]);
        machine
    }

    /// Shows the real machine's files in the sandbox, but for the hidden ones.
    fn show_system(&mut self) {
        for entry in Path::new("/").read_dir().unwrap() {
            let path = entry.unwrap().path();
            if HIDDEN.iter().any(|name| path == Path::new(name)) {
                continue;
            }
            match path.read_link() {
                Ok(target) => self.sandbox(["--symlink".as_ref(), target.as_path(), &path]),
                // A pasted fix must not reach the real libraries. `ldconfig` deletes their links.
                Err(_) if path == Path::new("/usr") => {
                    self.sandbox(["--ro-bind".as_ref(), path.as_path(), &path])
                }
                Err(_) => self.sandbox(["--dev-bind".as_ref(), path.as_path(), &path]),
            };
        }
        self.sandbox(["--tmpfs", "/etc/OpenCL"]);
    }

    /// Makes the machine a Docker container.
    pub fn in_container(&mut self) -> &mut Self {
        self.sandbox(["--dir", "/.dockerenv"])
    }

    /// A path inside the machine's directory.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    /// Removes a variable.
    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.variables.remove(name);
        self
    }

    /// Puts a loader first on the library search path.
    pub fn use_loader(&mut self, loader: &Path) -> &mut Self {
        self.write("loader/libOpenCL.so.1", std::fs::read(loader).unwrap());
        self.set("LD_LIBRARY_PATH", self.installed("loader")).unset("PICOCL_LIBRARY")
    }

    /// Gives conda's `prefix` a private vendors directory, `conda-vendors`, and adds a stand-in for
    /// `conda` that needs no network. It installs only `ocl-icd-system`, from a real install of it.
    pub fn stage_conda(&mut self, prefix: &Path) -> &mut Self {
        let vendors = prefix.join("etc/OpenCL/vendors");
        let package = crate::real::tool("pyopencl-conda-system/etc/OpenCL/vendors");
        let [prefix, from, to] = [prefix, &package, &vendors].map(Path::display);
        let script = format!(
            "#!/bin/sh\n[ \"$*\" = 'install -c conda-forge -p {prefix} ocl-icd-system' ] &&\n\
             cp -P '{from}/ocl-icd-system' '{to}'\n"
        );
        self.write("conda-bin/conda", script);
        self.chmod("conda-bin/conda", 0o755);
        std::fs::create_dir(self.path("conda-vendors")).unwrap();
        self.mount("conda-bin", "/usr/local/bin").mount("conda-vendors", &vendors)
    }

    /// Shows one of our files or directories at `target` in the sandbox.
    pub fn mount(&mut self, name: impl AsRef<Path>, target: impl AsRef<OsStr>) -> &mut Self {
        self.sandbox(["--dev-bind".as_ref(), self.path(name).as_os_str(), target.as_ref()])
    }

    /// Adds arguments for bubblewrap.
    pub fn sandbox(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.mounts.extend(arguments.into_iter().map(|word| word.as_ref().into()));
        self
    }

    /// Runs programs as `nobody`, or as ourselves again. That needs root, so such tests' names end
    /// in `_as_root`.
    pub fn unprivileged(&mut self, unprivileged: bool) -> &mut Self {
        // The build directory may be closed to other users.
        std::fs::copy(artifact("diag"), self.path("diag")).unwrap();
        self.unprivileged = unprivileged;
        self
    }

    /// Writes a file, and the directories above it.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Sets a file's mode.
    pub fn chmod(&self, name: impl AsRef<Path>, mode: u32) {
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }

    /// Writes `<name>.icd` for a library.
    pub fn register(&self, name: &str, library: impl AsRef<OsStr>) -> PathBuf {
        self.write(
            format!("vendors/{name}.icd"),
            [library.as_ref().as_encoded_bytes(), b"\n"].concat(),
        )
    }

    /// Copies the fake driver to `file`, with a script, and does not register it.
    pub fn install_fake(&self, file: impl AsRef<Path>, script: Value) -> PathBuf {
        fake::install(&self.path(&file), &script);
        self.installed(file)
    }

    /// Where programs on the machine should be told that one of our files is.
    pub fn installed(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new(INSTALLED).join(name)
    }

    /// Hides some of the system's libraries, by how their names start.
    pub fn without(&mut self, starts: &[&str]) -> &mut Self {
        let system = crate::real::system("");
        std::fs::create_dir(self.path("system")).unwrap();
        for name in std::fs::read_dir(&system).unwrap().map(|entry| entry.unwrap().file_name()) {
            if !starts.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                let target = std::fs::read_link(system.join(&name))
                    .unwrap_or(Path::new("/opt/system").join(&name));
                std::os::unix::fs::symlink(target, self.path("system").join(name)).unwrap();
            }
        }
        self.sandbox(["--ro-bind".as_ref(), system.as_os_str(), "/opt/system".as_ref()])
            .mount("system", &system)
    }

    /// Installs the fake driver as `lib/lib<name>.so` and registers it.
    pub fn fake(&self, name: &str, mut script: Value) -> PathBuf {
        // Like-named platforms would count as one driver, registered twice.
        let answers = script.as_object_mut().unwrap().entry("answers").or_insert(json!({}));
        answers
            .as_object_mut()
            .unwrap()
            .entry(CL_PLATFORM_NAME.to_string())
            .or_insert(json!({ "text": format!("Fake {name}") }));
        let library = self.install_fake(format!("lib/lib{name}.so"), script);
        self.register(name, &library);
        library
    }

    /// Compiles C into a shared library at `file`.
    pub fn compile(&self, file: &str, source: &str, options: &[&str]) -> PathBuf {
        let source = self.write(format!("{file}.c"), source);
        let mut compiler = Command::new("cc");
        compiler.current_dir(self.path("")).args([
            "-shared",
            "-fPIC",
            "-Wl,--no-as-needed",
            "-o",
            file,
        ]);
        crate::run(compiler.arg(source).args(options));
        self.installed(file)
    }

    /// Makes a link, and the directories above it.
    pub fn link(&self, name: impl AsRef<Path>, target: impl AsRef<Path>) {
        std::fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// Stages a PCI GPU in the `sys` under `root`, bound to a kernel driver or to none.
    pub fn gpu(&self, root: &str, vendor: u32, device: u32, driver: Option<&str>) {
        self.gpu_at(root, "0000:01:00.0", vendor, device, driver);
    }

    /// As [`Machine::gpu`], at this PCI address.
    pub fn gpu_at(
        &self,
        root: &str,
        address: &str,
        vendor: u32,
        device: u32,
        driver: Option<&str>,
    ) {
        let directory = Path::new(root).join("sys/bus/pci/devices").join(address);
        for (name, value) in [("class", 0x03_0000), ("vendor", vendor), ("device", device)] {
            self.write(directory.join(name), format!("{value:#06x}\n"));
        }
        driver.into_iter().for_each(|driver| {
            self.link(directory.join("driver"), format!("../../drivers/{driver}"))
        });
    }

    /// A command that runs `program` on this machine.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(crate::real::bubblewrap());
        command.args(&self.mounts).env_clear().envs(&self.variables);
        if self.unprivileged {
            command.args(["/usr/bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
        }
        command.arg(program);
        command
    }

    /// Runs `diag` with these arguments.
    pub fn diag(&self, arguments: &[&str]) -> Outcome {
        Outcome::new(
            self.command(if self.unprivileged { self.path("diag") } else { artifact("diag") })
                .args(arguments),
        )
    }

    /// Runs `diag --format json` with these arguments too.
    pub fn json(&self, arguments: &[&str]) -> Outcome {
        crate::keep_evidence(arguments, |arguments| self.diag(arguments));
        self.diag(&[arguments, &["--format", "json"]].concat())
    }

    /// Runs `diag run` on a program, and gives its JSON report as the outcome's.
    pub fn observe(&self, words: &[impl AsRef<str>]) -> Outcome {
        let words: Vec<_> = words.iter().map(AsRef::as_ref).collect();
        let observe = |options: &[&str], result: &str| {
            let mut outcome = self.diag(&[&["run"], options, &["--"], &words].concat());
            outcome.text = std::fs::read_to_string(self.path("work").join(result))
                .unwrap_or_else(|_| panic!("no {result}: {}", outcome.log));
            outcome.json = serde_json::from_str(&outcome.text).unwrap();
            outcome
        };
        crate::keep_evidence(&[], |_| {
            observe(&["--anonymous", "--save", "kept.json"], "kept.json")
        });
        observe(&["--format", "json", "--output", "report.json"], "report.json")
    }

    /// Runs the default check.
    pub fn check(&self) -> Outcome {
        self.json(&[])
    }

    /// Asserts that the check gives this status and only this finding, and that its printed fix cures it.
    /// `expected` is `severity code`, `subject` is how the finding's subject ends, and `texts` are in it.
    #[track_caller]
    pub fn diagnoses_and_cures(
        &mut self,
        status: i32,
        expected: &str,
        subject: &str,
        texts: &[&str],
    ) {
        let finding = self.check().only(status, expected, subject, texts);
        self.follow(&finding).check().expect(0, &[]);
    }

    /// Pastes a finding's commands into a shell, and keeps the variables that result.
    #[track_caller]
    pub fn follow(&mut self, finding: &Value) -> &mut Self {
        let commands: Vec<_> = finding["commands"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| line.as_str().unwrap())
            .collect();
        assert!(!commands.is_empty(), "there is nothing to paste in {finding:#}");
        let script =
            format!("set -e; sudo() {{ \"$@\"; }}\n{{\n{}\n}} >&2\nenv -0", commands.join("\n"));
        let unprivileged = std::mem::take(&mut self.unprivileged);
        let printed = crate::run(self.command("sh").args(["-c", &script]));
        let variables = printed.split('\0').filter_map(|pair| pair.split_once('='));
        self.variables = variables.map(|(name, value)| (name.into(), value.into())).collect();
        self.unprivileged = unprivileged;
        self
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self::new()
    }
}
