//! `diag.exe` leaves nothing behind when it is killed, and outlives an upgrade.

use super::wine::Wine;
use picocl_tests::{Outcome, json};
use std::process::Stdio;
use std::time::{Duration, Instant};

fn eventually(holds: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !holds() && started.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(50));
    }
    holds()
}

/// Starts `diag.exe` with a temporary directory of its own. `then` is C that runs once the driver has
/// written `mark` there, and can use `diag`, the process.
fn interfere(wine: &Wine, then: &str) -> Outcome {
    let source = format!(
        r#"#include <windows.h>
        int main(void) {{
            STARTUPINFOA start = {{ sizeof start }};
            PROCESS_INFORMATION started;
            char line[] = "C:\\vendor\\diag.exe --format json";
            SetEnvironmentVariableA("TMP", "C:\\vendor\\temp");
            if (!CreateProcessA(0, line, 0, 0, TRUE, 0, 0, 0, &start, &started)) return 101;
            HANDLE diag = started.hProcess;
            while (GetFileAttributesA("C:\\vendor\\mark") == INVALID_FILE_ATTRIBUTES)
                if (WaitForSingleObject(diag, 10) != WAIT_TIMEOUT) return 102;
            {then}
            DWORD status;
            WaitForSingleObject(diag, INFINITE);
            GetExitCodeProcess(diag, &status);
            return status;
        }}"#
    );
    let mut compiler = std::process::Command::new("x86_64-w64-mingw32-gcc");
    compiler.arg(wine.host.write("interfere.c", source)).arg("-o").arg(wine.file("interfere.exe"));
    picocl_tests::run(&mut compiler);
    std::fs::create_dir(wine.file("temp")).unwrap();
    Outcome::new(wine.command().arg(r"C:\vendor\interfere.exe").stdin(Stdio::null()))
}

/// A machine whose driver writes `mark` and then does `act`.
fn with_driver(act: picocl_tests::Value) -> Wine {
    let wine = Wine::new();
    let acts = [json!({ "litter": "x" }), json!({ "litter": r"C:\vendor\mark" }), act];
    let faults = acts.map(|act| json!({ "at": "clBuildProgram", "do": act }));
    wine.install_fake("a.dll", json!({ "faults": faults }));
    wine.register("a.dll", 64, "REG_DWORD", "0");
    wine
}

#[test]
#[ignore = "needs Wine"]
fn a_killed_diag_leaves_no_directory() {
    let wine = with_driver(json!("hang"));
    assert_eq!(interfere(&wine, "TerminateProcess(diag, 9);").status, 9);
    assert!(eventually(|| wine.file("temp").read_dir().unwrap().next().is_none()));
}

#[test]
#[ignore = "needs Wine"]
fn an_upgrade_cannot_take_diags_file_away_during_a_check() {
    let wine = with_driver(json!({ "sleep": 2000 }));
    let rename = r#"MoveFileA("C:\\vendor\\diag.exe", "C:\\vendor\\old.exe");"#;
    // The check through Wine's loader starts only after the driver's own has ended.
    assert_eq!(interfere(&wine, rename).expect(0, &[]).statuses("OpenCL.dll"), ["pass"]);
    assert_eq!(wine.file("temp").read_dir().unwrap().count(), 0);
}
