//! Saving evidence, replaying it, and making it anonymous.

use opencl_sys::CL_DEVICE_NAME;
use picocl_tests::{Machine, Outcome, Value, answers, artifact, fault, json, repository};
use std::process::Command;

/// A machine with a working driver, and an entry whose library is gone.
fn with_stale_entry() -> Machine {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    machine.register("old", "/opt/acme/lib/libgone.so");
    machine
}

fn saved_text(machine: &Machine, options: &[&str]) -> String {
    machine.diag(&[options, &["--save", "saved.json"]].concat());
    std::fs::read_to_string(machine.path("work/saved.json")).unwrap()
}

/// Replays these bytes from stdin, outside any staged machine.
fn replay(bytes: impl AsRef<[u8]>, options: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut diag = Command::new(artifact("diag"));
    Outcome::new(diag.args(["--replay", "-"]).args(options).stdin(file.reopen().unwrap()))
}

#[track_caller]
fn assert_refused(outcome: &Outcome, reason: &str) {
    assert_eq!((outcome.status, &*outcome.text), (2, ""), "{}", outcome.log);
    assert!(outcome.log.contains(reason), "{reason:?} is not in {}", outcome.log);
}

fn stored() -> String {
    std::fs::read_to_string(repository().join("tests/suite/stored/evidence-1.json")).unwrap()
}

#[test]
fn a_replay_elsewhere_gives_the_same_report_in_every_format() {
    let machine = with_stale_entry();
    for format in ["text", "json", "junit", "prometheus", "markdown"] {
        let live = machine.diag(&["--format", format, "--save", "saved.json"]);
        let saved = std::fs::read(machine.path("work/saved.json")).unwrap();
        let replayed = replay(saved, &["--format", format]);
        assert_eq!((replayed.status, &replayed.text), (1, &live.text), "{}", replayed.log);
    }
}

#[test]
fn stored_evidence_opens_as_users_save_it_and_passes_through_the_gates() {
    let text = format!("\u{feff}{}", stored().replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [stored().into_bytes(), text.into_bytes(), utf16] {
        let outcome = replay(bytes, &["--format", "json"]);
        let finding = outcome.only(1, "error library-missing", "libgone.so", &["old.icd"]);
        assert_eq!(finding["certainty"], "observed");
    }
    replay(stored(), &["--format", "json", "--allow", "library-missing"]).expect(0, &[]);
    replay(stored(), &["--format", "json", "--allow", "library-missing", "--require", "count=9"])
        .expect(1, &["error requirement-unmet"]);
}

#[test]
fn what_is_not_sound_evidence_is_refused_with_its_cause() {
    let changed = |pointer: &str, value: Value| {
        let mut evidence: Value = serde_json::from_str(&stored()).unwrap();
        *evidence.pointer_mut(pointer).unwrap() = value;
        evidence.to_string()
    };
    let cases = [
        (String::new(), "it is empty"),
        (stored()[..500].into(), "it is damaged"),
        ("[".repeat(100_000), "it is damaged"),
        (" ".repeat(17 << 20), "larger than the limit of 16 MiB"),
        (replay(stored(), &["--format", "json"]).text, "it is a report, not evidence"),
        (json!({ "evidence": 2 }).to_string(), "version 2, and needs a newer diag"),
        (changed("/facts/entries/0/driver", 99.into()), "its parts do not fit together"),
    ];
    for (text, reason) in cases {
        assert_refused(&replay(text, &[]), reason);
    }
}

#[test]
fn a_file_never_drives_a_repair_and_is_never_written_over() {
    let machine = with_stale_entry();
    let saved = saved_text(&machine, &[]);
    let cases: [(&[&str], &str); 6] = [
        (&["--replay", "saved.json", "fix", "--apply"], "the options of `check`"),
        (&["fix", "--apply", "--replay", "saved.json"], "unexpected argument"),
        (&["--replay", "saved.json", "--thorough"], "cannot be used with"),
        (&["--replay", "saved.json", "--output", "saved.json"], "would destroy"),
        (&["--replay", "saved.json", "--save", "./saved.json"], "would destroy"),
        (&["--save", "/etc/OpenCL/vendors/old.icd"], "would destroy"),
    ];
    for (arguments, reason) in cases {
        assert_refused(&machine.diag(arguments), reason);
    }
    assert_eq!(std::fs::read_to_string(machine.path("work/saved.json")).unwrap(), saved);
    assert!(machine.path("vendors/old.icd").exists());
}

#[test]
fn only_the_values_of_variables_that_bear_on_opencl_are_saved() {
    let mut machine = with_stale_entry();
    machine.set("ACME_TOKEN", "hunter2").set("CUDA_VISIBLE_DEVICES", "3,4");
    let saved = saved_text(&machine, &[]);
    assert!(saved.contains("ACME_TOKEN") && saved.contains("3,4") && !saved.contains("hunter2"));
    let anonymous = saved_text(&machine, &["--anonymous"]);
    assert!(anonymous.contains("3,4") && !anonymous.contains("ACME_TOKEN"));
}

#[test]
#[ignore = "needs strace"]
fn a_replay_starts_no_process_and_looks_at_none_of_the_files_that_it_names() {
    let machine = with_stale_entry();
    saved_text(&machine, &[]);
    let mut strace = machine.command("strace");
    strace.args(["-f", "-e", "trace=%process,%file"]).arg(artifact("diag"));
    let outcome = Outcome::new(strace.args(["--replay", "saved.json", "--anonymous"]));
    outcome.prints(&["library-missing"]);
    assert_eq!(outcome.log.matches("execve(").count(), 1, "{}", outcome.log);
    for sign in ["clone", "fork", "OpenCL", "libgood", "libgone", "passwd", "/sys/", "getcwd"] {
        assert!(!outcome.log.contains(sign), "{sign} is in {}", outcome.log);
    }
}

#[test]
fn hostile_strings_in_a_file_stay_text() {
    let hostile = r"\u001b[2J\u009b\u202e\n<x>$(id)";
    let mut evidence = stored();
    for harmless in ["libgone", "old.icd", "Fake", "host1", "user1"] {
        assert!(evidence.contains(harmless), "{harmless}");
        evidence = evidence.replace(harmless, &format!("{hostile}{harmless}"));
    }
    let formats = ["text", "json", "junit", "prometheus", "markdown"];
    for options in formats.map(|format| ["--format", format]).into_iter().chain([["--save", "-"]]) {
        let outcome = replay(&evidence, &[&options[..], &["-v"]].concat());
        assert_eq!(outcome.status, 1, "{}", outcome.log);
        let printed = outcome.text + &outcome.log;
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{printed:?}");
        assert!(!printed.contains("\n<x>"), "{printed}");
    }
    assert!(!replay(&evidence, &["--format", "junit"]).text.contains("<x>"));
    let outcome = replay(&evidence, &["--format", "json"]);
    let command = outcome.finding("library-missing")["commands"][0].as_str().unwrap();
    assert!(command.contains("rm ") && !command.contains("$(id)"), "{command}");
}

/// A finding's code, and how to bring it about.
type Fault = (&'static str, fn(&mut Machine));

/// Ways of spoiling a machine. Every private name holds `acme`.
const FAULTS: [Fault; 12] = [
    ("library-missing", |machine| _ = machine.register("b", "/srv/Acme, Inc (new)/libb.so")),
    ("library-missing", |machine| _ = machine.register("b", "/srv/acme:acme.c/libb.so")),
    ("icd-malformed", |machine| {
        let library = machine.install_fake("acme/libb.so", json!({}));
        machine.write("vendors/b.icd", format!("\"{}\"\r\n", library.display()));
    }),
    ("library-damaged", |machine| {
        machine.write("acme/libb.so", "not a library");
        machine.register("b", machine.installed("acme/libb.so"));
    }),
    ("leftover-test-entry", |machine| {
        machine.register("b", "/srv/acme/build-acme/libb.so");
    }),
    ("leftover-test-entry", |machine| _ = machine.register("b", machine.path("tmp/acme/libb.so"))),
    ("duplicate-driver", |machine| _ = machine.register("b", machine.installed("lib/libgood.so"))),
    ("driver-crash", |machine| {
        let mut script = fault("clBuildProgram", "crash");
        let said = json!({ "print": "cannot write /home/acme/.cache/x for user acmeuser\n" });
        let faults = script["faults"].as_array_mut().unwrap();
        faults.push(json!({ "at": "clCreateContext", "do": said }));
        machine.fake("b", script);
    }),
    ("env-override", |machine| _ = machine.set("OCL_ICD_VENDORS", "/srv/acme/vendors")),
    ("env-override", |machine| {
        machine.write("work/acmedir/readme", "");
        machine.set("OCL_ICD_VENDORS", "acmedir");
    }),
    ("env-override", |machine| _ = machine.set("OPENCL_LAYERS", "/acme/liba.so:/acme2/libb.so")),
    ("kernel-driver-unbound", |machine| machine.gpu("", 0x10DE, 0x2330, None)),
];

/// Runs the machine's programs as `acmeuser`, on the host of this name.
fn give_names(machine: &mut Machine, host: &str) {
    machine.write("passwd", "acmeuser:x:4321:4321::/home/acmeuser:/bin/sh\n");
    machine.mount("passwd", "/etc/passwd").set("acmeuser_key", "1");
    machine.sandbox(["--unshare-user", "--uid", "4321", "--unshare-uts", "--hostname", host]);
}

fn outline(outcome: &Outcome) -> Vec<[Value; 3]> {
    let fields =
        |finding: &Value| ["code", "severity", "certainty"].map(|key| finding[key].clone());
    outcome.list("findings").iter().map(fields).collect()
}

#[test]
fn anonymous_evidence_has_no_private_name_and_gives_the_same_findings() {
    // The later hosts are named like a variant, a field and a product.
    let hosts = ["acmebox.acme.org", "Read", "name", "nvidia"].into_iter().cycle();
    for ((code, spoil), host) in FAULTS.into_iter().zip(hosts) {
        let mut machine = Machine::new();
        machine.fake("good", json!({}));
        give_names(&mut machine, host);
        spoil(&mut machine);
        let plain = machine.diag(&["--save", "full.json", "--format", "json"]);
        plain.finding(code);

        let saved = saved_text(&machine, &["--replay", "full.json", "--anonymous"]);
        let anonymous = replay(&saved, &["--format", "json"]);
        assert_eq!(outline(&anonymous), outline(&plain), "{}", anonymous.text);
        assert_eq!(anonymous.json["host"]["name"], "host1");
        for private in ["acme", "staged", "picocl-"] {
            assert!(!saved.to_lowercase().contains(private), "{private} is in {saved}");
        }
    }
}

#[test]
fn info_build_and_bench_can_be_anonymous_too() {
    let mut machine = Machine::new();
    machine.fake("good", answers(&[(CL_DEVICE_NAME, json!({ "text": "Widget" }))]));
    give_names(&mut machine, "acmebox");
    machine.write("work/k.cl", picocl::reference::SOURCE);
    let commands: [&[&str]; 3] = [&["info"], &["build", "k.cl"], &["bench", "-t", "build"]];
    for command in commands {
        machine.diag(&[command, &["--format", "json"]].concat()).prints(&["staged"]);
        let outcome = machine.diag(&[command, &["--format", "json", "--anonymous"]].concat());
        outcome.prints(&["Widget", "/lib/libgood.so"]);
        assert!(!outcome.text.contains("staged") && !outcome.text.contains("acme"), "{command:?}");
    }
    assert_refused(&machine.diag(&["fix", "--anonymous"]), "--anonymous is for");
}

#[test]
fn the_log_names_each_suppressed_finding_and_what_explains_it() {
    let machine = Machine::new();
    machine.register("old", "/srv/acme/build/libgone.so");
    let log = machine.diag(&["-v"]).log;
    let line = "suppressed, because leftover-test-entry explains it: library-missing";
    assert!(log.contains(line), "{log}");
    assert_eq!(machine.diag(&[]).log, "");
}

#[test]
fn a_value_that_a_driver_prints_is_not_saved() {
    let mut machine = with_stale_entry();
    machine.fake("loud", fault("clBuildProgram", json!({ "print": "token=sk-hunter2\n" })));
    let saved = saved_text(machine.set("ACME_TOKEN", "sk-hunter2"), &[]);
    assert!(saved.contains("token=$ACME_TOKEN") && !saved.contains("hunter2"), "{saved}");
}

#[test]
fn a_directory_in_a_variable_is_replaced_whatever_it_looks_like() {
    let mut machine = with_stale_entry();
    machine.set("LD_LIBRARY_PATH", "falcon:/opt/falcon.so").set("POCL_CACHE_DIR", "falcon2");
    let saved = saved_text(machine.set("PATH", "/usr/bin:/opt/bin/falcon3"), &["--anonymous"]);
    assert!(!saved.contains("falcon"), "{saved}");
}
