use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::{Defect, Denial, FlawKind};
use crate::finding::Finding;
use crate::rules::library::defective;
use crate::rules::{Findings, Rule, registered_in};

pub const RULE: Rule = Rule {
    code: "icd-unreadable",
    explanation: "\
This user cannot read the vendors directory, an `.icd` file or the library that it names, or the \
entry is a directory, a dangling link or a FIFO. With a FIFO, ocl-icd hangs. A permissions fault \
shows as \"works only as root\".

Give files mode 644 and directories mode 755. Delete an entry that is not a file.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for (index, entry, flaw) in super::flawed(evidence, findings) {
        let finding = match &flaw.kind {
            FlawKind::Denied(denial) => denied(&entry.source, denial),
            FlawKind::NotAFile(what) => {
                let action = if what == "a directory" { Action::Disable } else { Action::Delete };
                Finding::error(&entry.source, format!("it is not a readable file, but {what}"))
                    .repair(
                        "Remove it. If a driver should be registered here, reinstall that driver.",
                        [action(entry.source.clone())],
                    )
            }
            _ => continue,
        };
        super::report_flaw(evidence, findings, index, flaw.effect, finding);
    }
    for (driver, defect) in defective(evidence, findings) {
        if let Defect::Denied(denial) = defect {
            findings.blame(
                driver,
                denied(driver.label(), denial).evidence(registered_in(evidence, driver)),
            );
        }
    }
}

fn denied(subject: impl ToString, denial: &Denial) -> Finding {
    let what = if denial.is_directory { "directory" } else { "file" };
    Finding::error(subject, "this user may not read it").evidence([denial.to_string()]).fix(
        format!("Let every user read that {what}."),
        [Action::MakeReadable(denial.path.clone())],
    )
}
