use crate::evidence::Evidence;
use crate::finding::Finding;
use crate::probe::record::{Breakdown, Ending};
use crate::rules::{Findings, Rule};

pub const RULE: Rule = Rule {
    code: "driver-hang",
    explanation: "\
One call into the driver outlasted `--timeout`. A hang while loading or listing freezes every \
OpenCL program. A hang while waiting for the kernel often means a stuck GPU. A driver whose \
calls all return, but so slowly that its check takes many times `--timeout`, is reported too.

On a very slow machine, raise `--timeout`. Otherwise reboot, then update or switch off the driver.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let advice = "If this machine is very slow, raise --timeout. Otherwise reboot, then update the driver or switch it off.";
    for driver in findings.open(evidence) {
        let Some(run) = &driver.run else { continue };
        let Some(breakdown) = &run.breakdown else { continue };
        if matches!(breakdown.ending, Ending::TooSlow(_)) {
            // Its devices may well work, so there is no command to switch it off.
            let finding = Finding::error(driver.label(), format!("the driver {breakdown}"))
                .evidence(["no single call outlasted --timeout"])
                .evidence(run.printed())
                .fix("If this machine is very slow, raise --timeout. Otherwise look for errors in the kernel's log, and reboot.", []);
            findings.blame(driver, finding);
        }
    }
    super::report_breakdowns(evidence, findings, Breakdown::is_hang, advice);
}
