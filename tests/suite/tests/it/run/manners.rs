//! `diag run` leaves a program's streams, signals and files alone.

use super::with_app_on_fake;
use picocl_tests::{Machine, Outcome, artifact, fault, json};

/// Runs a script in which `$0` is `diag`.
fn shell(machine: &Machine, script: &str) -> Outcome {
    Outcome::new(machine.command("bash").args(["-c", script]).arg(artifact("diag")))
}

#[test]
fn its_streams_and_arguments_are_its_own_and_nothing_is_left() {
    let machine = Machine::new();
    let script = r#"echo in | "$0" run sh -c 'cat; echo "$@"; echo aside >&2; ls /proc/self/fd' - -v --help"#;
    let outcome = shell(&machine, script);
    let descriptors = shell(&machine, "ls /proc/self/fd").text;
    assert_eq!((outcome.status, outcome.text), (0, format!("in\n-v --help\n{descriptors}")));
    assert!(outcome.log.starts_with("aside\nProgram sh succeeded"), "{}", outcome.log);
    assert_eq!(machine.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn it_starts_with_the_signals_and_limits_that_diag_got() {
    let state = "grep -hE '^(Sig[BI]|Max)' /proc/self/status /proc/self/limits";
    for before in ["", "trap '' HUP PIPE XFSZ INT; ulimit -S -n 100"] {
        let plain = shell(&Machine::new(), &format!("{before}\n{state}"));
        let observed = shell(&Machine::new(), &format!("{before}\n\"$0\" run {state}"));
        assert_eq!(observed.text, plain.text);
    }
}

#[test]
fn a_signal_for_diag_reaches_the_program() {
    let script = r#""$0" run -- sh -c 'trap "echo got it; exit 7" TERM; : >ready; while sleep 0.1; do :; done' &
        until [ -e ready ]; do sleep 0.05; done; kill $!; wait $!"#;
    let outcome = shell(&Machine::new(), script);
    assert_eq!((outcome.status, &*outcome.text), (1, "got it\n"));
    assert!(outcome.log.contains("interrupted by SIGTERM, and exited with status 7"));
}

#[test]
fn mistakes_are_refused_before_the_program_runs() {
    let machine = Machine::new();
    machine.write("work/data", "precious");
    for words in [
        &["run", "no-such-program"][..],
        &["run", "-o", "data", "touch", "ran", "data"],
        &["run", "--save", "absent/evidence.json", "touch", "ran"],
    ] {
        assert_eq!(machine.diag(words).status, 2, "{words:?}");
    }
    assert!(!machine.path("work/ran").exists());
}

#[test]
#[ignore = "needs ocl-icd"]
fn each_format_tells_of_the_program_and_replays() {
    let machine = with_app_on_fake(fault("clRetainKernel", "crash"));
    for (word, status) in [("retain", 1), ("", 0)] {
        for format in ["text", "json", "junit", "prometheus", "markdown"] {
            let live = machine.diag(&["run", "--format", format, "--save", "saved", "./app", word]);
            let replayed = machine.diag(&["--format", format, "--replay", "saved"]);
            assert_eq!((live.status, replayed.status), (status, status));
            assert_eq!(live.log, replayed.text);
            assert!(live.log.to_lowercase().contains("program"), "{}", live.log);
        }
    }
    let healthy = machine.observe(&["./app"]);
    assert_eq!(healthy.json["program"]["exit_status"], json!(0));
}

#[test]
fn a_closed_stream_stays_closed() {
    assert_eq!(shell(&Machine::new(), r#""$0" run cat <&-"#).status, 1);
}

#[test]
fn a_program_that_stops_itself_gives_the_shell_its_terminal_back() {
    let machine = Machine::new();
    let job = r#"set -m; "$1" run sh -c 'kill -TSTP $$; echo resumed'; echo "stopped $?"; fg"#;
    machine.write("work/job", job);
    let outcome = shell(&machine, r#"timeout 60 script -qec "bash job $0" /dev/null"#);
    let (stopped, resumed) = outcome.text.split_once("stopped 148").expect(&outcome.text);
    assert!(resumed.contains("PASS") && !stopped.contains("PASS"), "{}", outcome.text);
}
