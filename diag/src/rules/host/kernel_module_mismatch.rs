use crate::evidence::Evidence;
use crate::finding::Finding;
use crate::known::vendors;
use crate::rules::{Findings, Rule};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "kernel-module-mismatch",
    explanation: "\
NVIDIA's OpenCL library and the loaded kernel module are from different releases, so the driver \
offers no platform. It happens after an update with no reboot, and in images with driver files \
baked in.

Reboot. If they still differ, align the packages, or remove the driver files from the image. This \
check has run only on staged files, never on real hardware with the fault.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let Some(module) = &evidence.facts.hardware.nvidia_module else { return };
    let nvidia =
        evidence.drivers.iter().filter(|driver| driver.library.vendor() == Some(&vendors::NVIDIA));
    let mut files = nvidia
        .filter(|driver| !driver.passed())
        .filter_map(|driver| driver.library.real.as_ref().map(shown));
    let release = |file: &str| {
        file.rsplit_once(".so.")
            .map(|(_, release)| release.to_owned())
            .filter(|release| release.contains('.'))
    };
    let Some((library, file)) =
        files.find_map(|file| Some((release(&file).filter(|library| library != module)?, file)))
    else {
        return;
    };
    super::report_gpus(evidence, findings, |gpu, usual| {
        // Nobody chooses this, so another vendor's GPU does not excuse it.
        let is_lost =
            !super::is_withheld(evidence, gpu) && super::runtimes(evidence, gpu).next().is_some();
        let severity = usual.unless(is_lost);
        let finding = Finding::new(
            severity,
            &file,
            format!("the library is release {library}, and the kernel module is {module}"),
        );
        let advice = "Reboot. If they still differ, install one release of both; in a container, let the runtime mount the driver.";
        (*gpu.vendor == vendors::NVIDIA).then(|| finding.fix(advice, []))
    });
}
