//! An entry, or the library that it names, that cannot be read.

use super::flawed_entries;
use crate::fixes::registered_in;
use crate::rules::library::defective;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Defect, Denial, FlawKind, NonFile};

pub const RULE: Rule = Rule {
    code: "icd-unreadable",
    explanation: "\
This user cannot read the vendors directory, an `.icd` file or the library that it names, or one \
that this links to, or the entry is a directory, a dangling link or a FIFO. With a FIFO, ocl-icd hangs. A permissions fault \
shows as \"works only as root\".

Give files mode 644 and directories mode 755. Delete an entry that is not a file.",
    experiments: no_experiments,
    candidates,
};

const DENIED: &str = "this user may not read it";

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for flawed in flawed_entries(case) {
        match &flawed.flaw.kind {
            FlawKind::Denied(denial) => {
                let message = if flawed.entry.source.file() == Some(&denial.path) {
                    DENIED.into()
                } else {
                    format!("this user may not read {}, through which it is reached", denial.path)
                };
                let candidate =
                    flawed.candidate(case, Impact::Breaks, message, [denial.to_string()]);
                candidates.push(opening(candidate, denial));
            }
            FlawKind::NotAFile(what) => {
                let source = flawed.entry.source.clone();
                let step = match what {
                    NonFile::Directory => Action::Disable(source),
                    _ => Action::Delete(source),
                };
                let message = format!("it is not a readable file, but {what}");
                let advice =
                    "Remove it. If a driver should be registered here, reinstall that driver.";
                candidates.push(
                    flawed.candidate(case, Impact::Breaks, message, []).repair(advice, [step]),
                );
            }
            _ => {}
        }
    }
    for (driver, defect) in defective(case) {
        let Defect::Denied(denial) = defect else { continue };
        let is_own = driver.library.paths().any(|path| *path == denial.path);
        let message = if is_own {
            DENIED.into()
        } else {
            format!("this user may not read {}, which it takes to load the driver", denial.path)
        };
        let candidate = Candidate::new(Stage::Entry, Impact::Breaks, driver.label(), message)
            .blames(driver)
            .evidence([denial])
            .evidence(registered_in(case, driver));
        candidates.push(opening(candidate, denial));
    }
    candidates
}

/// Adds the fix that opens what is closed.
fn opening<'c>(candidate: Candidate<'c>, denial: &Denial) -> Candidate<'c> {
    let what = if denial.is_directory { "directory" } else { "file" };
    candidate.fix(
        format!("Let every user read that {what}."),
        [Action::MakeReadable(denial.path.clone())],
    )
}
