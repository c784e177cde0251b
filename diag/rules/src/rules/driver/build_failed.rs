//! A driver that cannot build the reference kernel.

use super::{built_ins, device_fails, for_devices};
use crate::knowledge::signatures::{self, Meaning};
use crate::rules::prelude::*;
use picocl_diag_model::run::{BuiltInStage, Outcome, Phase};

pub const RULE: Rule = Rule {
    code: "build-failed",
    explanation: "\
The driver cannot build the reference kernel, which is plain OpenCL C 1.0. The finding holds the \
compiler's log. Usual causes: the compiler's bitcode or headers are missing (libclc, clang's \
`opencl-c-base.h`), or its LLVM is older than the processor. With `--thorough`, the finding \
may instead name built-in functions that do not build or run, which the driver's library lacks.

Install what the log names, or move to a newer driver.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    for_devices(case, |driver, device| {
        let Outcome::Failed { error, build_log } = &device.outcome else {
            return built_ins::candidate(
                case,
                driver,
                device,
                &[BuiltInStage::Build, BuiltInStage::Run],
            );
        };
        if error.phase() != Phase::Building {
            return None;
        }
        let mut lines = build_log.iter().chain(driver.run.iter().flat_map(|run| &run.output));
        let advice = lines.find_map(|line| match signatures::meaning(line)? {
            Meaning::CompilerIncomplete(advice) => Some(advice),
            _ => None,
        });
        Some(
            device_fails(driver, format!("the reference kernel does not build: {}", error.message))
                .evidence(build_log.iter().map(|line| format!("log: {line}")))
                .evidence(build_log.is_empty().then_some("the build log is empty"))
                .fix(
                    advice.unwrap_or("Reinstall the driver together with its compiler packages."),
                    [],
                ),
        )
    })
}
