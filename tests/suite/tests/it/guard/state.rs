//! What is remembered, what discards it, and what befalls the files.

use super::{CPU, GPU, GUARDED, loads, probes, rescript, start, with_gpu};
use picocl_tests::{Machine, fault, json};
use std::path::PathBuf;
use std::process::Stdio;

fn warm() -> Machine {
    let machine = with_gpu(json!({}));
    assert!(probes(&machine) && !probes(&machine));
    machine
}

fn verdict(machine: &Machine) -> PathBuf {
    let mut files = machine.path("work/state").read_dir().unwrap().map(|it| it.unwrap().path());
    files.find(|path| path.to_string_lossy().contains("picocl-verdict-")).unwrap()
}

#[test]
fn each_change_discards_the_verdict() {
    let mut machine = warm();
    type Change = fn(&mut Machine);
    let changes: [(&str, Change); 5] = [
        ("driver", |it| {
            _ = it.write("lib/libcpu.so", std::fs::read(it.path("lib/libgpu.so")).unwrap())
        }),
        ("registration", |it| _ = it.register("more", "libabsent.so")),
        ("variable", |it| _ = it.set("CUDA_VISIBLE_DEVICES", "1")),
        ("boot", |it| {
            it.write("boot", "another");
            it.mount("boot", "/proc/sys/kernel/random/boot_id");
        }),
        ("device", |it| {
            let version = (opencl_sys::CL_DRIVER_VERSION, json!({ "text": "2.0" }));
            rescript(it, picocl_tests::answers(&[version]));
        }),
    ];
    for (name, change) in changes {
        change(&mut machine);
        assert!(probes(&machine) && !probes(&machine), "{name}");
    }
    assert!(!probes(machine.set("TERM", "dumb")));
}

#[test]
fn a_death_while_starting_makes_the_next_start_probe() {
    let calls = ["dlopen", "clCreateContext", "clBuildProgram", "clEnqueueNDRangeKernel"];
    for call in calls {
        let machine = warm();
        rescript(&machine, fault(call, json!({ "exit": 9 })));
        assert_eq!(start(&machine, &GUARDED).status, 9, "{call}");
        assert_eq!(start(&machine, &GUARDED).text, CPU, "{call}");
    }
}

#[test]
fn a_driver_that_goes_bad_without_dying_is_left_at_the_next_start() {
    for script in
        [fault("clCreateContext", json!({ "fail": -5 })), json!({"kernel": {"miscomputes": 7}})]
    {
        let machine = with_gpu(json!({}));
        for program in [GUARDED.clone(), super::guarded_c(&machine, 10_000)] {
            rescript(&machine, json!({}));
            assert_eq!(start(&machine, &program).text, GPU);
            rescript(&machine, script.clone());
            assert_eq!(start(&machine, &program).status, 1);
            assert_eq!(start(&machine, &program).text, CPU);
        }
    }
}

#[test]
fn having_no_device_is_not_remembered() {
    let machine = with_gpu(fault("clCreateContext", json!({ "fail": -2 })));
    std::fs::remove_file(machine.path("vendors/cpu.icd")).unwrap();
    assert_eq!(start(&machine, &GUARDED).status, 1);
    rescript(&machine, json!({}));
    assert!(probes(&machine));
}

#[test]
fn damaged_foreign_or_unwritable_state_costs_only_time() {
    let mut machine = warm();
    let whole = std::fs::read(verdict(&machine)).unwrap();
    let mut flipped = whole.clone();
    flipped[300] ^= 1;
    for damaged in [&[][..], &whole[..100], &flipped, &whole.repeat(2)] {
        std::fs::write(verdict(&machine), damaged).unwrap();
        assert!(probes(&machine) && !probes(&machine));
    }
    machine.chmod(verdict(&machine), 0o666);
    assert!(probes(&machine) && !probes(&machine));

    let state = machine.path("work/state");
    machine.sandbox(["--ro-bind".as_ref(), state.as_path(), &machine.installed("work/state")]);
    assert!(probes(&machine) && probes(&machine));
}

#[test]
fn fifty_starts_at_once_share_one_probing() {
    let machine = with_gpu(fault("clCreateContext", json!({ "sleep": 200 })));
    let mut command = machine.command(&*GUARDED);
    command.arg("state").stdout(Stdio::piped());
    for probings in [1, 0] {
        let hosts: Vec<_> = (0..50).map(|_| command.spawn().unwrap()).collect();
        for host in hosts {
            assert_eq!(host.wait_with_output().unwrap().stdout, GPU.as_bytes());
        }
        assert_eq!(loads(&machine), 50 + probings);
    }
}

#[test]
fn a_stopped_holder_of_the_lock_does_not_block_a_start() {
    let machine = warm();
    let verdict = verdict(&machine);
    std::fs::remove_file(&verdict).unwrap();
    let mut files = machine.path("work/state").read_dir().unwrap().map(|it| it.unwrap().path());
    let lock = files.find(|path| path.to_string_lossy().contains("picocl-probing-")).unwrap();
    let lock = std::fs::File::open(lock).unwrap();
    lock.lock().unwrap();
    assert!(probes(&machine) && !probes(&machine));
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_each_write_leaves_usable_state() {
    let machine = with_gpu(json!({}));
    // The driver's own trace would be most of the writes.
    machine.write("lib/libgpu.so.json", "{}");
    for call in ["write", "ftruncate", "?renameat,?renameat2", "flock", "mkdirat,?mkdir"] {
        for nth in 1.. {
            _ = std::fs::remove_dir_all(machine.path("work/state"));
            let injection = format!("inject={call}:signal=KILL:when={nth}");
            let mut command = machine.command("strace");
            command.args(["-o", "trace", "-e", &injection]).arg(&*GUARDED).arg("state");
            if command.output().unwrap().status.success() {
                assert!(nth > 1, "there is no {call}");
                break;
            }
            for _ in 0..2 {
                assert_eq!(start(&machine, &GUARDED).text, GPU, "{injection}");
            }
        }
    }
}
