//! Causes that no table lists, which `diag` finds by watching and by experiment.

use picocl_tests::{Machine, Outcome, Value, artifact, check_denying, fault, json, real};
use std::os::unix::net::UnixListener;

fn with_pocl() -> Machine {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    machine
}

/// A machine with a silent driver whose builds fail unless the C expression `works` is true.
fn with_unknown_driver(works: &str) -> Machine {
    let machine = Machine::new();
    let inner = machine.install_fake("acme/libacme-core.so", json!({}));
    let source = format!(
        "#define INNER {inner:?}\n#define WORKS {works}\n{}",
        include_str!("unlisted_driver.c")
    );
    machine.register("acme", machine.compile("acme/libacme.so", &source, &["-ldl"]));
    machine
}

/// Runs the check in a shell, after these commands.
fn check_after(machine: &Machine, commands: &str) -> Outcome {
    let script = format!("set -e\nsudo() {{ \"$@\"; }}\n{commands}\nexec \"$0\" --format json");
    Outcome::new(machine.command("bash").args(["-c", &script]).arg(artifact("diag")))
}

fn commands(finding: &Value) -> String {
    let lines = finding["commands"].as_array().unwrap().iter();
    lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

/// Asserts that the only error has one of `codes` and states `truths` in its subject or message,
/// and that no fix takes the driver away.
#[track_caller]
fn blames(outcome: &Outcome, codes: &[&str], truths: &[&str]) -> Value {
    let findings = outcome.list("findings");
    let errors: Vec<_> = findings.iter().filter(|it| it["severity"] == "error").collect();
    assert_eq!((outcome.status, errors.len()), (1, 1), "{}", outcome.text);
    let error = errors[0];
    assert!(codes.iter().any(|code| error["code"] == *code), "not {codes:?}: {error:#}");
    let headline = format!("{} {}", error["subject"], error["message"]);
    for truth in truths {
        assert!(headline.contains(truth), "{truth:?} is not in the headline of {error:#}");
    }
    for finding in findings {
        assert!(!commands(finding).contains(".icd"), "a sound driver is switched off: {finding:#}");
    }
    error.clone()
}

/// Asserts that the printed fix was rehearsed, and that pasting it cures the machine.
#[track_caller]
fn is_cured(machine: &mut Machine, finding: &Value) {
    assert_eq!(finding["certainty"], "proven", "{finding:#}");
    let outcome = machine.follow(finding).check();
    assert_eq!((outcome.status, outcome.statuses("")), (0, vec!["pass"]), "{}", outcome.text);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_with_too_little_address_space() {
    let machine = with_pocl();
    for limit in ["ulimit -v 450000", "ulimit -S -v 450000"] {
        let finding = blames(&check_after(&machine, limit), &["resource-limit"], &["ulimit -v"]);
        // Only a privileged shell can lift a hard limit.
        if limit.contains("-S") {
            assert_eq!(finding["certainty"], "proven");
            check_after(&machine, &format!("{limit}\n{}", commands(&finding))).expect(0, &[]);
        }
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_in_a_container_that_denies_clone3() {
    let outcome = check_denying(&mut with_pocl(), &["clone3"]);
    blames(&outcome, &["sandbox-denied"], &["clone3"]);
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_without_its_kernel_library() {
    let mut machine = with_pocl();
    let headers = "/usr/share/pocl/include";
    machine.sandbox(["--tmpfs", "/usr/share/pocl", "--ro-bind", headers, headers]);
    let finding = blames(&machine.check(), &["file-unreachable"], &["kernel-", ".bc"]);
    assert!(finding["fix"].as_str().unwrap().contains("libpocl2"), "{finding:#}");
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_without_libgcc() {
    let outcome = with_pocl().sandbox(["--tmpfs", "/usr/lib/gcc"]).check();
    let finding = blames(&outcome, &["linker-missing", "file-unreachable"], &["libgcc"]);
    assert!(commands(&finding).contains("libgcc"), "{finding:#}");
    assert!(!commands(&finding).contains("libc6-dev"), "{finding:#}");
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn pocl_without_sys() {
    let outcome = with_pocl().sandbox(["--tmpfs", "/sys"]).check();
    blames(&outcome, &["file-unreachable"], &["/sys"]);
}

const LOADS_COMPILER: &str = r#"loads("/opt/staged/acme/libacme-jit.so.4")"#;

#[test]
fn a_late_library_that_is_absent_or_empty() {
    let machine = with_unknown_driver(LOADS_COMPILER);
    blames(&machine.check(), &["companion-missing", "library-missing"], &["libacme-jit.so.4"]);
    machine.write("acme/libacme-jit.so.4", "");
    blames(&machine.check(), &["library-damaged"], &["libacme-jit.so.4", "empty"]);
    machine.compile("acme/libacme-jit.so.4", "", &[]);
    machine.check().expect(0, &[]);
}

#[test]
fn a_late_library_off_the_search_path() {
    let mut machine = with_unknown_driver(r#"loads("libacme-jit.so.4")"#);
    machine.compile("acme/libacme-jit.so.4", "", &[]);
    let finding = blames(&machine.check(), &["companion-missing"], &["libacme-jit.so.4"]);
    is_cured(&mut machine, &finding);
}

#[test]
fn a_late_library_that_lacks_its_own_dependency() {
    let mut machine = with_unknown_driver(LOADS_COMPILER);
    machine.compile("libtinfo.so.5", "", &["-Wl,-soname,libtinfo.so.5"]);
    machine.compile("acme/libacme-jit.so.4", "", &["libtinfo.so.5"]);
    std::fs::remove_file(machine.path("libtinfo.so.5")).unwrap();
    blames(
        &machine.without(&["libtinfo.so.5"]).check(),
        &["dependency-missing"],
        &["libtinfo.so.5"],
    );
}

#[test]
fn a_data_file_that_is_absent_or_empty() {
    let machine = with_unknown_driver(r#"reads("/opt/staged/acme/tables.dat")"#);
    blames(&machine.check(), &["file-unreachable"], &["tables.dat"]);
    machine.write("acme/tables.dat", "");
    blames(&machine.check(), &["file-unreachable"], &["tables.dat", "empty"]);
    machine.write("acme/tables.dat", "tables");
    machine.check().expect(0, &[]);
}

#[test]
fn a_helper_program_that_is_absent() {
    let mut machine = with_unknown_driver(r#"runs("acme-as")"#);
    blames(&machine.check(), &["file-unreachable"], &["acme-as"]);
    machine.sandbox(["--ro-bind", "/bin/true", "/usr/local/bin/acme-as"]).check().expect(0, &[]);
}

#[test]
fn a_node_that_is_absent() {
    let mut machine = with_unknown_driver(r#"reads("/dev/acme0")"#);
    blames(&machine.check(), &["node-missing", "file-unreachable"], &["/dev/acme0"]);
    machine.sandbox(["--dev-bind", "/dev/zero", "/dev/acme0"]).check().expect(0, &[]);
}

#[test]
fn a_late_library_that_needs_a_symbol_which_none_has() {
    let machine = with_unknown_driver(LOADS_COMPILER);
    machine.compile("acme/libacme-jit.so.4", "int newer(); int jit() { return newer(); }", &[]);
    blames(&machine.check(), &["dependency-incompatible"], &["libacme-jit.so.4", "newer"]);
}

#[test]
fn a_mapped_file_that_is_cut_short() {
    let machine = with_unknown_driver(r#"maps_a_megabyte("/opt/staged/acme/firmware.bin")"#);
    machine.write("acme/firmware.bin", "short");
    blames(&machine.check(), &["file-unreachable"], &["firmware.bin", "5 bytes"]);
}

#[test]
fn a_service_that_is_absent_or_has_stopped() {
    let machine = with_unknown_driver(r#"connects("/opt/staged/acme/service")"#);
    blames(&machine.check(), &["file-unreachable"], &["acme/service", "missing"]);
    let listener = UnixListener::bind(machine.path("acme/service")).unwrap();
    machine.check().expect(0, &[]);
    drop(listener);
    blames(&machine.check(), &["file-unreachable"], &["acme/service", "no service answers"]);
}

#[test]
fn a_lock_that_another_program_holds() {
    for (flags, code) in [("LOCK_EX | LOCK_NB", "file-unreachable"), ("LOCK_EX", "driver-hang")] {
        let works = format!(r#"!flock(open("/opt/staged/acme/owner", O_RDONLY), {flags})"#);
        let machine = with_unknown_driver(&works);
        let holder = std::fs::File::open(machine.write("acme/owner", "1")).unwrap();
        holder.lock().unwrap();
        blames(&machine.json(&["--timeout", "2"]), &[code], &["acme/owner"]);
    }
}

#[test]
fn a_variable_that_the_driver_says_it_needs() {
    let machine = with_unknown_driver(r#"getenv("ACME_ROOT") || aborts("ACME_ROOT is not set")"#);
    blames(&machine.check(), &["env-breaks-driver"], &["ACME_ROOT"]);
}

#[test]
fn what_a_crashing_driver_did_without_is_not_blamed() {
    for works in [
        r#"reads("/opt/staged/tuning.db") || aborts("tuning.db not found, using defaults")"#,
        r#"loads("libacme-profiler.so") || aborts("")"#,
    ] {
        with_unknown_driver(works).check().only(1, "error driver-crash", "libacme.so", &[]);
    }
}

#[test]
#[ignore = "needs root"]
fn no_fix_opens_a_secret_to_everyone_as_root() {
    for works in ["|| aborts(\"\")", ""] {
        let mut machine =
            with_unknown_driver(&format!(r#"reads("/opt/staged/admin.key") {works}"#));
        machine.write("admin.key", "secret");
        machine.chmod("admin.key", 0o600);
        let outcome = machine.unprivileged(true).check();
        assert_eq!(outcome.status, 1, "{}", outcome.text);
        assert!(!outcome.text.contains("chmod"), "{}", outcome.text);
    }
}

#[test]
fn unknown_variables_that_break_a_driver() {
    let cases: [(_, &[_]); 3] = [
        (r#"!getenv("ACME_MODE")"#, &["ACME_MODE"]),
        (r#"!getenv("ACME_MODE") && !getenv("ZETA_LEVEL")"#, &["ACME_MODE", "ZETA_LEVEL"]),
        // Here it takes both to break it, so unsetting either one is a cure.
        (r#"!getenv("ACME_MODE") || !getenv("ACME_MODE_TOO")"#, &["ACME_MODE"]),
    ];
    for (works, culprits) in cases {
        let mut machine = with_unknown_driver(works);
        for number in 0..20 {
            machine.set(&format!("INNOCENT_{number}"), "1");
        }
        machine.set("ACME_MODE", "1").set("ACME_MODE_TOO", "1").set("ZETA_LEVEL", "1");
        let finding = blames(&machine.check(), &["env-breaks-driver"], culprits);
        assert!(!commands(&finding).contains("INNOCENT"), "{finding:#}");
        is_cured(&mut machine, &finding);
    }
}

#[test]
fn a_silent_crash_over_a_file_of_settings() {
    for (file, path) in
        [("acme/acme.conf", "/opt/staged/acme/acme.conf"), ("ann/.acmerc", "/home/ann/.acmerc")]
    {
        let mut machine = with_unknown_driver(&format!(r#"!reads("{path}") || aborts("")"#));
        machine.write(file, "level = 11\n");
        machine.write("ann/notes", "");
        machine.mount("ann", "/home/ann").set("HOME", "/home/ann");
        let finding = blames(&machine.check(), &["env-breaks-driver"], &[path]);
        is_cured(&mut machine, &finding);
    }
}

#[test]
fn two_bad_files_among_many_settings() {
    let file = |number| format!(r#"reads("/opt/staged/acme/conf.d/{number}.conf")"#);
    let others: Vec<_> = (2..12).map(file).collect();
    let in_home = r#"reads(strcat(strcpy((char[256]){0}, getenv("HOME")), "/.config/acme.ini"))"#;
    let works = format!("({}, !{} && !{in_home})", others.join(", "), file(1));
    let mut machine = with_unknown_driver(&works);
    for number in 1..12 {
        machine.write(format!("acme/conf.d/{number}.conf"), "level = 11\n");
    }
    machine.write("ann/.config/acme.ini", "level = 11\n");
    machine.mount("ann", "/home/ann").set("HOME", "/home/ann");
    let truths = ["conf.d/1.conf", "/home/ann/.config/acme.ini"];
    let finding = blames(&machine.check(), &["env-breaks-driver"], &truths);
    is_cured(&mut machine, &finding);
    assert_eq!(machine.path("acme/conf.d").read_dir().unwrap().count(), 10);
}

#[test]
fn a_crash_over_settings_that_the_driver_cannot_do_without() {
    let machine = with_unknown_driver(r#"reads("/opt/staged/acme/acme.conf") && aborts("")"#);
    machine.write("acme/acme.conf", "level = 11\n");
    blames(&machine.check(), &["driver-crash"], &["acme.conf"]);
}

#[test]
fn a_switch_that_the_driver_needs_is_set_and_one_that_hides_a_bug_is_not() {
    let mut machine = with_unknown_driver(r#"atoi(getenv("ACME_ENABLE_OLD") ?: "0")"#);
    let finding = blames(&machine.check(), &["env-breaks-driver"], &["ACME_ENABLE_OLD"]);
    is_cured(&mut machine, &finding);

    let machine = with_unknown_driver(r#"getenv("ACME_SKIP_CHECK") || aborts("")"#);
    machine.check().only(1, "error driver-crash", "libacme.so", &["clBuildProgram"]);
}

#[test]
fn a_crash_after_sound_settings_is_the_drivers_own() {
    let machine = with_unknown_driver(r#"reads("/opt/staged/acme/acme.conf") + aborts("")"#);
    machine.write("acme/acme.conf", "level = 1\n");
    machine.check().only(1, "error driver-crash", "libacme.so", &["clBuildProgram"]);
}

#[test]
fn a_silent_crash_for_want_of_a_variable() {
    let works = r#"!!getenv("ACME_QUEUE_DEPTH") + strlen(getenv("ACME_SDK"))"#;
    let finding =
        blames(&with_unknown_driver(works).check(), &["env-breaks-driver"], &["ACME_SDK"]);
    assert!(!finding["message"].as_str().unwrap().contains("ACME_QUEUE_DEPTH"), "{finding:#}");

    // Here only the true value will do, and no experiment can guess it.
    let works = r#"!strcmp(getenv("ACME_SDK"), "/opt/acme")"#;
    let finding = blames(&with_unknown_driver(works).check(), &["driver-crash"], &[]);
    assert!(finding["fix"].as_str().unwrap().contains("ACME_SDK"), "{finding:#}");
}

#[test]
fn a_driver_that_fails_only_now_and_then() {
    let machine = with_unknown_driver(r#"was_tried("/opt/staged/work/tried")"#);
    // One run only, because a second would find the driver working.
    let outcome = machine.diag(&["--format", "json"]);
    outcome.expect(1, &["error driver-intermittent"]);
}

#[test]
fn a_build_failure_does_not_hide_behind_a_leftover_entry() {
    let machine = with_unknown_driver("0");
    machine.register("acme", machine.path("acme/libacme.so"));
    let outcome = machine.check();
    assert_eq!(outcome.finding("build-failed")["severity"], "error");
    assert_eq!(outcome.status, 1);
}

#[test]
fn a_real_crash_is_not_blamed_on_harmless_limits() {
    let machine = Machine::new();
    machine.fake("bad", fault("clBuildProgram", "abort"));
    for kind in ["-S", ""] {
        let limits = format!("ulimit {kind} -v 16000000 -n 256 -f 1000000 -t 600 -s 4096");
        check_after(&machine, &limits).only(
            1,
            "error driver-crash",
            "libbad.so",
            &["clBuildProgram"],
        );
    }
}

#[test]
fn a_healthy_machine_runs_no_experiment_and_is_not_traced() {
    let is_not_traced = r#"!system("grep -q '^TracerPid:.0$' /proc/self/status")"#;
    let machine = with_unknown_driver(is_not_traced);
    let outcome = machine.diag(&["--format", "json", "--save", "evidence.json"]);
    outcome.expect(0, &[]);
    let saved = std::fs::read(machine.path("work/evidence.json")).unwrap();
    let evidence: Value = serde_json::from_slice(&saved).unwrap();
    assert_eq!(evidence["trials"], json!([]));
    assert!(evidence["drivers"][0]["run"].is_object(), "{evidence:#}");
    assert!(evidence["drivers"][0]["run"]["trace"].is_null(), "{evidence:#}");
}

#[test]
#[ignore = "needs root"]
fn no_fix_opens_a_private_program_in_a_home_as_root() {
    let mut machine = with_unknown_driver(r#"runs("/home/ann/tool")"#);
    machine.write("homes/ann/tool", "#!/bin/sh\n");
    machine.chmod("homes/ann/tool", 0o700);
    let outcome = machine.mount("homes", "/home").unprivileged(true).check();
    let finding = blames(&outcome, &["file-unreachable"], &["/home/ann/tool"]);
    assert_eq!(commands(&finding), "");
}
