//! Each fault at each call, in a GPU driver beside a healthy CPU.

use super::{CPU, GPU, GUARDED, guarded_c, start, take_calls, with_gpu};
use picocl_tests::{Machine, Value, fault, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;

/// How often each process of a start makes each call, in the order in which they began.
fn counts(machine: &Machine, program: &Path) -> Vec<BTreeMap<String, usize>> {
    assert_eq!(start(machine, program).text, GPU);
    let mut processes: Vec<(String, BTreeMap<String, usize>)> = Vec::new();
    for (process, call) in take_calls(machine) {
        if processes.last().is_none_or(|(last, _)| *last != process) {
            processes.push((process, BTreeMap::new()));
        }
        *processes.last_mut().unwrap().1.entry(call).or_default() += 1;
    }
    processes.into_iter().map(|(_, counts)| counts).collect()
}

fn cases() -> Vec<(String, Value)> {
    let calls = counts(&with_gpu(json!({})), &GUARDED);
    let calls: BTreeSet<_> = calls.into_iter().flat_map(BTreeMap::into_keys).collect();
    assert!(calls.len() > 20, "{calls:?}");
    let acts = [json!("crash"), json!("hang"), json!({ "exit": 0 }), json!({ "fail": -5 })];
    let mut cases: Vec<_> =
        calls.iter().flat_map(|call| acts.iter().map(|act| (call.clone(), act.clone()))).collect();
    cases.push(("clEnqueueNDRangeKernel".into(), json!({ "miscompute": 1 })));
    cases.push(("clCreateContext".into(), json!({ "quit": 0 })));
    cases
}

/// Runs each case's program twice, so that both a probing and a recalling start meet the fault.
fn sweep<'a>(cases: Vec<(String, Value)>, program_for: impl Fn(&Value) -> &'a Path + Sync) {
    let cases = Mutex::new(cases);
    let next = || cases.lock().unwrap().pop();
    let work = || {
        while let Some((call, act)) = next() {
            let machine = with_gpu(fault(&call, act.clone()));
            for _ in 0..2 {
                let outcome = start(&machine, program_for(&act));
                // An application can do without some calls.
                let is_right =
                    outcome.text == CPU || act.get("fail").is_some() && outcome.text == GPU;
                assert!(outcome.status == 0 && is_right, "{act} at {call}: {}", outcome.log);
            }
        }
    };
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(work)));
}

#[test]
#[ignore = "needs a C compiler and the OpenCL headers"]
fn every_fault_leaves_the_healthy_device() {
    let homes = [Machine::new(), Machine::new()];
    let (hasty, usual) = (guarded_c(&homes[0], 3000), guarded_c(&homes[1], 10_000));
    sweep(cases(), |act| if act == "hang" { &hasty } else { &usual });
}

#[test]
fn a_sample_of_faults_leaves_the_rust_example_the_healthy_device() {
    let mut cases = cases();
    fastrand::Rng::with_seed(1).shuffle(&mut cases);
    cases.truncate(16);
    sweep(cases, |_| &GUARDED);
}

/// A fault at the nth call therefore meets a probe first.
#[test]
#[ignore = "needs a C compiler and the OpenCL headers"]
fn a_probe_makes_each_call_at_least_as_often_as_the_examples() {
    let home = Machine::new();
    for program in [GUARDED.clone(), guarded_c(&home, 10_000)] {
        let machine = with_gpu(json!({}));
        let [probe, cold] = &counts(&machine, &program)[..] else { panic!("not two processes") };
        let [warm] = &counts(&machine, &program)[..] else { panic!("not one process") };
        for (call, count) in cold.iter().chain(warm) {
            assert!(probe.get(call) >= Some(count), "{call}: {count}, but {probe:?}");
        }
    }
}
