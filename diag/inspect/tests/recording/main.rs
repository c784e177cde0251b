//! Small C programs, observed through a `Recording` on real loaders.

#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![allow(clippy::disallowed_methods)]

mod calls;
mod children;
mod endings;
mod harmless;
mod loading;
mod processes;

use picocl_diag_inspect::program::{Recorded, Recording};
use picocl_diag_model::Subject;
use picocl_diag_model::observation::Process;
use picocl_tests::{Machine, Value, json, real, run};
use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

const LINKED: &[&str] = &["-lOpenCL"];

/// A directory with one registered driver, and the variables that lead there.
struct Bed {
    machine: Machine,
    subject: Subject,
}

struct Observed {
    recorded: Recorded,
    status: ExitStatus,
}

impl Bed {
    fn fake(script: Value) -> Self {
        let bed = Self::empty();
        bed.machine.install_fake("libfake.so", script);
        bed.machine.register("fake", bed.path("libfake.so"));
        bed
    }

    fn healthy() -> Self {
        Self::fake(json!({}))
    }

    fn pocl() -> Self {
        let bed = Self::empty();
        bed.machine.register("pocl", real::pocl());
        bed
    }

    fn empty() -> Self {
        let subject =
            Subject { environment: Default::default(), ..picocl_diag_inspect::this_process() };
        let mut bed = Self { machine: Machine::sandboxed(), subject };
        bed.set("PATH", "/usr/bin:/bin");
        for (name, path) in [("OCL_ICD_VENDORS", "vendors/"), ("HOME", "home"), ("TMPDIR", "tmp")] {
            bed.set(name, bed.path(path));
        }
        bed
    }

    fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.subject.environment.0.insert(name.into(), Some(value.as_ref().to_os_string().into()));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.machine.path("").canonicalize().unwrap().join(name)
    }

    /// Compiles a program from the body of its `main`.
    fn program(&self, body: &str, options: &[&str]) -> PathBuf {
        self.program_with("", body, options)
    }

    fn program_with(&self, definitions: &str, body: &str, options: &[&str]) -> PathBuf {
        let prelude = include_str!("prelude.h");
        let source = format!("{prelude}\n{definitions}\nint main(void) {{ {body}; return 0; }}");
        let source = self.machine.write("program.c", source);
        let mut compiler = Command::new("cc");
        run(compiler.current_dir(self.path("")).args(["-o", "program"]).arg(source).args(options));
        self.path("program")
    }

    fn start(&self, command: &mut Command) -> (Recording, Child) {
        let recording = Recording::new(&self.subject).unwrap();
        command.env_clear().current_dir(self.path("work"));
        for (name, value) in &self.subject.environment.0 {
            command.env(name.to_os_string(), value.as_ref().unwrap().to_os_string());
        }
        command.envs(recording.variables()).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(std::fs::File::create(self.path("stderr")).unwrap());
        (recording, command.spawn().unwrap())
    }

    fn observe(&self, command: &mut Command) -> Observed {
        let (mut recording, mut child) = self.start(command);
        let status = loop {
            match child.try_wait().unwrap() {
                Some(status) => break status,
                None => recording.look(),
            }
            std::thread::sleep(Duration::from_millis(20));
        };
        assert!(!self.stderr().contains("ld.so"), "{}", self.stderr());
        Observed { recorded: recording.finish(child.id()), status }
    }

    /// Observes a program that must succeed, and in which one process turns to OpenCL.
    #[track_caller]
    fn succeeds(&self, program: PathBuf) -> (Process, Subject) {
        let observed = self.observe(&mut Command::new(program));
        assert!(observed.status.success(), "{}: {}", observed.status, self.stderr());
        observed.only()
    }

    /// The same, for a program that must die of this signal.
    #[track_caller]
    fn dies(&self, program: PathBuf, signal: i32) -> Process {
        let observed = self.observe(&mut Command::new(program));
        assert_eq!(
            observed.status.signal(),
            Some(signal),
            "{}: {}",
            observed.status,
            self.stderr()
        );
        observed.only().0
    }

    fn stderr(&self) -> String {
        std::fs::read_to_string(self.path("stderr")).unwrap()
    }
}

impl Observed {
    #[track_caller]
    fn only(mut self) -> (Process, Subject) {
        assert!(self.recorded.saw_first);
        assert_eq!(self.recorded.processes.len(), 1, "{:#?}", self.recorded);
        self.recorded.processes.remove(0)
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-ec", script]);
    command
}
