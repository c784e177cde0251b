use crate::evidence::Evidence;
use crate::finding::Finding;
use crate::probe::record::Outcome;
use crate::rules::{Findings, Rule};
use picocl::Call;

pub const RULE: Rule = Rule {
    code: "build-failed",
    explanation: "\
The driver cannot build the reference kernel, which is plain OpenCL C 1.0. The finding holds the \
compiler's log. Usual causes: the compiler's bitcode or headers are missing (libclc, clang's \
`opencl-c-base.h`), or its LLVM is older than the processor.

Install what the log names, or move to a newer driver.",
    check,
};

pub const CALLS: [Call; 3] =
    [Call::clCreateProgramWithSource, Call::clBuildProgram, Call::clCreateKernel];

/// What compilers say of a file that they cannot open.
const ABSENT: [&str; 3] = ["not found", "No such file", "cannot open"];

/// Part of the name of a file that a log may say is absent, and the fix.
const KNOWN_FILES: [(&str, &str); 3] = [
    (
        "mesa3d.bc",
        "Install libclc. If it is installed, Clover does not know this GPU: use Rusticl or ROCm instead.",
    ),
    ("opencl-c", "Install the headers of the clang version that the driver was built with."),
    ("clc/clc.h", "Install libclc's development files."),
];

fn check(evidence: &Evidence, findings: &mut Findings) {
    super::report_devices(evidence, findings, |driver, run, device| {
        let Outcome::Failed { error, build_log } = &device.outcome else { return None };
        let advice = build_log.iter().chain(&run.output).find_map(|line| advice(line));
        error.is_from(&CALLS).then(|| {
            Finding::error(
                driver.label(),
                format!("the reference kernel does not build: {}", error.message),
            )
            .evidence(build_log.iter().map(|line| format!("log: {line}")))
            .evidence(build_log.is_empty().then_some("the build log is empty"))
            .fix(advice.unwrap_or("Reinstall the driver together with its compiler packages."), [])
        })
    });
}

fn advice(line: &str) -> Option<&'static str> {
    if line.contains("unknown target CPU") {
        return Some(
            "The driver's LLVM does not know this processor. Install a build on a newer LLVM.",
        );
    }
    let (_, advice) = KNOWN_FILES.iter().find(|(file, _)| line.contains(file))?;
    ABSENT.iter().any(|phrase| line.contains(phrase)).then_some(advice)
}
