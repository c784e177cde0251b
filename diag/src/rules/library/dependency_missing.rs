use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::{Absence, Defect};
use crate::finding::Finding;
use crate::known::packages;
use crate::rules::host::soften;
use crate::rules::{Findings, Rule, registered_in};
use crate::text::{quoted, shown};

pub const RULE: Rule = Rule {
    code: "dependency-missing",
    explanation: "\
The driver needs a library that the dynamic linker cannot find, so loaders skip it in silence. \
`diag` walks the whole dependency tree in the real search order and names every gap.

Install the package that has exactly that file name. If the file exists off the search path, add \
its directory to `ld.so.conf.d` and run `ldconfig`.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for (driver, defect) in super::defective(evidence, findings) {
        let Defect::Needs(missing) = defect else { continue };
        let lines = missing.iter().map(|(asker, absence)| {
            let found = absence
                .elsewhere
                .as_ref()
                .map(|path| format!("; it is at {}, off the search path", shown(path)));
            format!("{} needs {}{}", shown(asker), shown(&absence.name), found.unwrap_or_default())
        });
        let finding =
            Finding::error(driver.label(), format!("the driver cannot be loaded: {defect}"))
                .evidence(lines)
                .evidence(registered_in(evidence, driver));
        let absences: Vec<_> = missing.iter().map(|(_, absence)| absence).collect();
        findings.blame(driver, soften(evidence, driver, with_fix(evidence, finding, &absences)));
    }
}

fn with_fix(evidence: &Evidence, finding: Finding, absences: &[&Absence]) -> Finding {
    if absences.iter().any(|absence| absence.elsewhere.is_none()) {
        let search = packages::search_command(&evidence.facts.host);
        let searches = absences.iter().filter_map(|absence| {
            Some(Action::AsUser(format!("{} {}", search?, quoted(&absence.name))))
        });
        return finding.fix(
            "Install the package that holds each missing file, under exactly that name.",
            searches,
        );
    }
    let unlisted = absences.iter().filter(|absence| !absence.stale_cache);
    let directories: std::collections::BTreeSet<_> =
        unlisted.filter_map(|absence| absence.elsewhere.as_ref()?.parent()).collect();
    let listing = directories.into_iter().map(|directory| Action::Append {
        file: "/etc/ld.so.conf.d/opencl.conf".into(),
        line: directory.into(),
    });
    finding.fix(
        "Put the files on the search path.",
        listing.chain([Action::AsRoot("ldconfig".into())]),
    )
}
