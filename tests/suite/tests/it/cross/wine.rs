//! A Windows machine: a Wine prefix with an empty OpenCL registry, for one test at a time.

use picocl_tests::{Machine, Outcome, Value, real, repository, run};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard};

pub const VENDORS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";

/// Rust's library imports this function, which Wine 8 lacks.
const RANDOM_BYTES: &str = "#include <windows.h>\n#include <ntsecapi.h>\n\
    __declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return RtlGenRandom(p, n); }";

static BUILT: LazyLock<PathBuf> =
    LazyLock::new(|| super::build("x86_64-pc-windows-gnu", &["picocl-diag", "picocl-fake-driver"]));

pub struct Wine {
    /// The host beneath, whose PoCL Wine's own `opencl.dll` passes through.
    pub host: Machine,
    drive: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

impl Wine {
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let prefix = repository().join("target/cross/wine");
        LazyLock::force(&BUILT);
        let mut host = Machine::new();
        host.unset("PICOCL_LIBRARY").unset("TMPDIR").register("pocl", real::pocl());
        host.set("WINEPREFIX", &prefix).set("WINEDEBUG", "-all").set("LANG", "C.UTF-8");
        host.set("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=");
        let wine = Self { host, drive: prefix.join("drive_c"), _turn };
        let shim = "windows/system32/bcryptprimitives.dll";
        if !wine.drive.join(shim).exists() {
            run(wine.command().args(["wineboot", "-i"]));
            wine.compile(shim, RANDOM_BYTES, &["-ladvapi32"]);
        }
        let _ = std::fs::remove_dir_all(wine.drive.join("vendor"));
        std::fs::create_dir(wine.drive.join("vendor")).unwrap();
        std::fs::copy(BUILT.join("diag.exe"), wine.file("diag.exe")).unwrap();
        wine.batch(&["64", "32"].map(|view| format!("reg delete {VENDORS} /f /reg:{view}")));
        wine
    }

    /// Wine itself, on this machine.
    pub fn command(&self) -> Command {
        self.host.command("wine")
    }

    /// Runs lines in `cmd.exe`, and returns what they printed.
    pub fn batch(&self, lines: &[String]) -> String {
        let script = format!("@echo off\r\n{}\r\nexit 0\r\n", lines.join("\r\n"));
        std::fs::write(self.drive.join("run.bat"), script).unwrap();
        run(self.command().args(["cmd", "/c", r"C:\run.bat"]))
    }

    /// A file in `C:\vendor`, as the host sees it.
    pub fn file(&self, name: &str) -> PathBuf {
        self.drive.join("vendor").join(name)
    }

    /// Compiles C into a DLL at a path on drive C.
    pub fn compile(&self, file: &str, source: &str, options: &[&str]) {
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        compiler.current_dir(&self.drive).args(["-shared", "-o", file]);
        run(compiler.arg(self.host.write("dll.c", source)).args(options));
    }

    /// Copies the fake driver into `C:\vendor`.
    pub fn install_fake(&self, name: &str, script: Value) {
        std::fs::copy(BUILT.join("picocl_fake_driver.dll"), self.file(name)).unwrap();
        std::fs::write(self.file(&format!("{name}.json")), script.to_string()).unwrap();
    }

    /// Adds a value for a DLL in `C:\vendor`.
    pub fn register(&self, name: &str, view: u8, kind: &str, data: &str) {
        self.batch(&[format!(
            r"reg add {VENDORS} /v C:\vendor\{name} /t {kind} /d {data} /f /reg:{view}"
        )]);
    }

    pub fn json(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.command();
        command.arg(r"C:\vendor\diag.exe").args(arguments).args(["--format", "json"]);
        if !arguments.is_empty() {
            return Outcome::new(&mut command);
        }
        // Every plain check must also give the same report when it is replayed on Linux.
        let outcome = Outcome::new(command.args(["--save", r"C:\evidence.json"]));
        super::assert_replays(&self.drive.join("evidence.json"), &outcome);
        outcome
    }

    /// Pastes a finding's commands into `cmd.exe`.
    pub fn follow(&self, finding: &Value) -> &Self {
        self.batch(&serde_json::from_value::<Vec<_>>(finding["commands"].clone()).unwrap());
        self
    }
}
