//! Large installs, and input past the limits.

use super::processes;
use opencl_sys::CL_DEVICE_EXTENSIONS;
use picocl_tests::{Machine, Outcome, answers, artifact, fault, json};

#[test]
fn two_hundred_drivers_are_all_checked_by_a_few_children_at_a_time() {
    let machine = Machine::new();
    (0..200).for_each(|n| {
        _ = machine.fake(&format!("d{n}"), fault("clBuildProgram", json!({ "sleep": 20 })))
    });
    let (outcome, most) = std::thread::scope(|scope| {
        let (check, mut most) = (scope.spawn(|| machine.check()), 0);
        while !check.is_finished() {
            most = most.max(processes(&machine).len());
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        (check.join().unwrap(), most)
    });
    assert_eq!(outcome.expect(0, &[]).statuses("libd"), ["pass"; 200]);
    // Sixteen probes and their wardens, and those that end while the processes are counted.
    assert!((2..=50).contains(&most), "{most} processes");
}

#[test]
fn no_command_drops_any_of_256_devices() {
    let machine = Machine::new();
    machine.fake("a", json!({ "devices": 256 }));
    assert_eq!(machine.json(&["--require", "256"]).expect(0, &[]).statuses("liba"), ["pass"; 256]);
    machine.diag(&["info", "--list"]).prints(&["Device #255"]);
    machine.write("work/k.cl", "kernel void multiply() {}");
    assert_eq!(machine.json(&["build", "k.cl"]).list("devices").len(), 256);
}

#[test]
fn input_past_a_limit_is_refused_quickly_in_little_memory() {
    let capped = |machine: &Machine, arguments: &[&str]| {
        let mut command = machine.command("sh");
        command
            .args(["-c", "ulimit -d 400000; ulimit -t 10; exec \"$@\"", "sh"])
            .arg(artifact("diag"));
        Outcome::new(command.args(arguments))
    };
    let huge = |machine: &Machine, name| {
        std::fs::File::create(machine.path(name)).unwrap().set_len(1 << 40).unwrap()
    };
    let machine = Machine::new();
    machine.fake("a", json!({}));
    huge(&machine, "work/huge");
    for command in [
        &["build", "huge"][..],
        &["build", "/dev/zero"],
        &["diff", "huge", "huge"],
        &["summary", "huge"],
    ] {
        let outcome = capped(&machine, command);
        assert!(
            outcome.status != 0 && (outcome.log + &outcome.text).contains("larger than the limit"),
            "{command:?}"
        );
    }
    machine.write("work/deep.json", "[".repeat(1 << 20));
    capped(&machine, &["summary", "deep.json"]).prints(&["deep.json is damaged"]);

    huge(&machine, "vendors/huge.icd");
    capped(&machine, &[]).prints(&["[icd-malformed]", "huge.icd"]);
    machine.fake("b", json!({ "devices": 5000 }));
    machine.fake("c", answers(&[(CL_DEVICE_EXTENSIONS, json!({ "text": "x".repeat(2 << 20) }))]));
    assert_eq!(capped(&machine, &[]).prints(&["libb.so", "CL_DEVICE_EXTENSIONS"]).status, 1);
}
