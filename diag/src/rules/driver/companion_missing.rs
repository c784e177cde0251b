use crate::evidence::{Driver, Evidence};
use crate::finding::{Finding, Severity};
use crate::known::vendors;
use crate::rules::host::severity;
use crate::rules::{Findings, Rule};

pub const RULE: Rule = Rule {
    code: "companion-missing",
    explanation: "\
The driver loads, and then fails because a part that it opens later is missing: NVIDIA's PTX \
compiler or NVVM, AMD's comgr, Intel's graphics compiler or TBB, or Xilinx's `XILINX_XRT` \
setting. On NVIDIA the sign is a failed build with an empty log. Containers often mount only some \
parts.

Install or mount that part, at the driver's own version.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for driver in findings.open(evidence).into_iter().filter(|driver| driver.loaded()) {
        let vendor = driver.library.vendor();
        let has_hardware = evidence
            .unserved()
            .any(|gpu| Some(gpu.vendor) == vendor && severity(evidence, gpu) == Severity::Error)
            || vendor == Some(&vendors::XILINX);
        let missing = missing(evidence, driver);
        if (driver.is_broken() || (driver.is_idle() && has_hardware)) && !missing.is_empty() {
            let finding = Finding::error(
                driver.label(),
                format!(
                    "the driver fails, probably because it cannot find {}",
                    missing.join(" and ")
                ),
            )
            .evidence(driver.run.iter().flat_map(|run| run.complaints()))
            .fix("Install, mount or set that part, from the same release as the driver.", []);
            findings.blame(driver, finding);
        }
    }
}

fn missing(evidence: &Evidence, driver: &Driver) -> Vec<String> {
    const XRT: &str = "XILINX_XRT";
    // Drivers that say anything pass the dynamic linker's message on.
    let complaints: Vec<_> = driver.run.iter().flat_map(|run| run.complaints()).collect();
    let named = complaints.iter().filter_map(|line| {
        line.split_once(": cannot open shared object file")?.0.rsplit(' ').next()
    });
    let lacks_xrt = driver.library.vendor() == Some(&vendors::XILINX)
        && !evidence.facts.host.variables.contains_key(XRT);
    let all: std::collections::BTreeSet<_> = driver
        .library
        .missing_companions
        .iter()
        .copied()
        .chain(named)
        .chain(lacks_xrt.then_some(XRT))
        .collect();
    all.into_iter().map(String::from).collect()
}
