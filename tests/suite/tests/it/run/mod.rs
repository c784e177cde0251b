//! `diag run`.

mod causes;
mod manners;
mod real_programs;

use picocl_tests::{Machine, Value, real, run};
use std::process::Command;

/// A machine with the system's loader, no driver, and `app.c` as `./app`.
fn with_app() -> Machine {
    let machine = Machine::sandboxed();
    let source = machine.write("app.c", include_str!("app.c"));
    run(Command::new("cc").arg(source).arg("-o").arg(machine.path("work/app")).arg("-lOpenCL"));
    machine
}

fn with_app_on_fake(script: Value) -> Machine {
    let machine = with_app();
    machine.fake("acme", script);
    machine
}

fn with_app_on_pocl() -> Machine {
    let machine = with_app();
    machine.register("pocl", real::pocl());
    machine
}
