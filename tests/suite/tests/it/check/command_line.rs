//! Flags, formats and exit statuses.

use opencl_sys::{CL_DEVICE_NAME, CL_PROFILING_COMMAND_END};
use picocl_tests::{Machine, answers, fault, json};

#[test]
fn the_text_report_shows_loader_drivers_findings_and_verdict_in_order() {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("bad", fault("clBuildProgram", "crash"));
    let outcome = machine.diag(&[]);
    let parts = [
        "Subject account ",
        "\nLoader ",
        "\n  ok   ",
        "Fake device (gpu)  Fake good, driver ",
        "\nDriver ",
        "\n  FAIL ",
        "error[driver-crash]",
        "fix:",
        "\nFAIL: ",
    ];
    let places: Vec<_> = parts.iter().map(|part| outcome.prints(&[part]).text.find(part)).collect();
    assert!(places.is_sorted(), "{}", outcome.text);
    assert!(
        !outcome.text.contains('\x1b') && outcome.log.is_empty(),
        "no colour or progress in a pipe"
    );
}

#[test]
fn flags_work_with_and_without_the_word_check() {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    for arguments in [
        &["--format", "json"][..],
        &["check", "--format", "json"],
        &["--format=json", "-vv", "check"],
    ] {
        let outcome = machine.diag(arguments);
        assert_eq!(outcome.expect(0, &[]).json["schema"], 1);
        assert_eq!(outcome.log.contains("clBuildProgram"), arguments.contains(&"-vv"));
    }
}

#[test]
fn bad_usage_exits_2() {
    for arguments in [
        &["--nonsense"][..],
        &["--timeout", "0"],
        &["--timeout", "NaN"],
        &["--format", "yaml"],
        &["frobnicate"],
    ] {
        assert_eq!(Machine::new().diag(arguments).status, 2, "{arguments:?}");
    }
}

#[test]
fn deny_warnings_turns_a_warning_into_status_1() {
    let machine = Machine::new();
    machine.fake("clock", answers(&[(CL_PROFILING_COMMAND_END, json!({ "u64": 0 }))]));
    machine.check().expect(0, &["warning profiling-unreliable"]);
    assert_eq!(machine.diag(&["--deny", "warnings"]).status, 1);
}

#[test]
fn a_drivers_text_cannot_steer_the_terminal_or_forge_a_result() {
    let machine = Machine::new();
    let mut script =
        answers(&[(CL_DEVICE_NAME, json!({ "text": "GPU\u{1b}[2J\nPASS: all well" }))]);
    script["faults"] = json!([{ "at": "clBuildProgram", "do": { "print": "\u{1b}]0;x\u{7}\n\"Finished\"\n{\"Ended\":{\"Exited\":0}}" } }, { "at": "clBuildProgram", "do": "abort" }]);
    machine.fake("rude", script);
    let text = machine.diag(&[]).text;
    assert!(!text.contains(['\x1b', '\x07']) && !text.contains("\nPASS"), "{text}");
    machine.check().expect(1, &["error driver-crash", "warning query-invalid"]);
}
