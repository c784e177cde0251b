//! The start-up guard, through both examples and hosts of its own.

mod choice;
mod hosts;
mod state;
mod sweep;

use crate::embedding::{c_program, example};
use opencl_sys::{CL_DEVICE_NAME, CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU};
use picocl_tests::{Machine, Outcome, Value, answers, json, repository};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static GUARDED: LazyLock<PathBuf> = LazyLock::new(|| example("guarded"));

/// What the examples print for the fake driver's usual device, which is a GPU, and for the CPU.
const GPU: &str = "Fake device\n";
const CPU: &str = "Healthy\n";

/// `guarded.c` with another deadline. It lasts as long as `machine`.
fn guarded_c(machine: &Machine, deadline: u32) -> PathBuf {
    let source =
        std::fs::read_to_string(repository().join("core/capi/examples/guarded.c")).unwrap();
    assert!(source.contains("= 10000;"));
    let source = source.replace("= 10000;", &format!("= {deadline};"));
    c_program(machine, &machine.write("guarded.c", source))
}

/// A machine with a healthy CPU, and a GPU that follows `script` and traces its calls.
fn with_gpu(mut script: Value) -> Machine {
    let machine = Machine::new();
    let cpu = [
        (CL_DEVICE_NAME, json!({ "text": CPU.trim() })),
        (CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_CPU })),
    ];
    machine.fake("cpu", answers(&cpu));
    script["trace"] = true.into();
    machine.fake("gpu", script);
    machine
}

/// Changes how the GPU behaves, in a way that no verdict can see.
fn rescript(machine: &Machine, mut script: Value) {
    script["trace"] = true.into();
    script["answers"][opencl_sys::CL_PLATFORM_NAME.to_string()] = json!({ "text": "Fake gpu" });
    machine.write("lib/libgpu.so.json", script.to_string());
}

fn start(machine: &Machine, program: &Path) -> Outcome {
    Outcome::new(machine.command(program).arg("state"))
}

/// The GPU's calls since the last look, each with the process that made it.
fn take_calls(machine: &Machine) -> Vec<(String, String)> {
    let path = machine.path("lib/libgpu.so.calls");
    let trace = std::fs::read_to_string(&path).unwrap_or_default();
    std::fs::write(path, "").unwrap();
    let calls = trace.lines().filter_map(|line| line.split_once(' '));
    calls.map(|(process, call)| (process.into(), call.into())).collect()
}

/// How many processes have loaded the GPU's driver since the last look.
fn loads(machine: &Machine) -> usize {
    take_calls(machine).into_iter().map(|(process, _)| process).collect::<BTreeSet<_>>().len()
}

/// Starts the example, which must end on the GPU, and says whether it probed.
#[track_caller]
fn probes(machine: &Machine) -> bool {
    take_calls(machine);
    let outcome = start(machine, &GUARDED);
    assert_eq!((outcome.status, outcome.text.as_str()), (0, GPU), "{}", outcome.log);
    loads(machine) > 1
}
