//! A driver that links to a library that cannot be found.

use super::{cannot_start, defective};
use crate::clues::{self, Kind};
use crate::fixes::{registered_in, words};
use crate::knowledge::{libraries, packages};
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Absence, Defect};
use std::collections::BTreeSet;

pub const RULE: Rule = Rule {
    code: "dependency-missing",
    explanation: "\
The driver needs a library that the dynamic linker cannot find, so loaders skip it in silence. \
`diag` walks the whole dependency tree in the real search order and names every gap.

Install the package that has exactly that file name. The fix reinstalls a package that has lost \
the file, or else asks the package manager for it by the library's name. If the file exists off the search path, add \
its directory to `ld.so.conf.d` and run `ldconfig`.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::Dependency);
    for (driver, defect) in defective(case) {
        let Defect::Needs(missing) = defect else { continue };
        let lines = missing.iter().map(|(asker, absence)| match &absence.elsewhere {
            Some(path) => {
                format!("{asker} needs {}; it is at {path}, off the search path", absence.name)
            }
            None => format!("{asker} needs {}", absence.name),
        });
        let candidate = cannot_start(driver, format!("the driver cannot be loaded: {defect}"))
            .evidence(lines)
            .evidence(registered_in(case, driver));
        let absences: Vec<_> = missing.iter().map(|(_, absence)| absence).collect();
        candidates.push(with_fix(case, candidate, &absences));
    }
    candidates
}

fn with_fix<'c>(case: &Case<'_>, candidate: Candidate<'c>, absences: &[&Absence]) -> Candidate<'c> {
    let host = &case.facts.host;
    let (mut reinstalls, mut unpackaged) = (Vec::new(), Vec::new());
    for absence in absences {
        match &absence.packaged {
            Some((_, owner)) => {
                let step = packages::reinstall(owner, host);
                reinstalls.extend(step.filter(|step| !reinstalls.contains(step)));
            }
            None => unpackaged.push(absence),
        }
    }
    if unpackaged.is_empty() {
        return candidate
            .fix("Reinstall the package that should hold each missing file.", reinstalls);
    }
    let nowhere = unpackaged.iter().filter(|absence| absence.elsewhere.is_none());
    let names: BTreeSet<_> = nowhere.map(|absence| &absence.name).collect();
    if !names.is_empty() {
        let (advice, installs) = libraries::install(&Vec::from_iter(names), host);
        return candidate.fix(advice, reinstalls.into_iter().chain(installs));
    }
    let unlisted = unpackaged.iter().filter(|absence| !absence.stale_cache);
    let directories: BTreeSet<_> =
        unlisted.flat_map(|it| &it.elsewhere).map(OsText::parent).collect();
    let mut steps = reinstalls;
    for line in directories {
        steps.push(Action::Append { file: "/etc/ld.so.conf.d/opencl.conf".into(), line });
    }
    steps.push(Action::AsRoot(words("ldconfig")));
    candidate.fix("Put the files on the search path.", steps)
}
