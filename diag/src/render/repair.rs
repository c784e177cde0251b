//! Repairs, for people.

use super::style::{STRONG, paint};
use crate::report::repair::{Mode, Repair};

pub fn report(repair: &Repair) -> String {
    let heading = match (repair.mode, repair.changes.is_empty()) {
        (Mode::Undone, true) => "There is no repair to undo.",
        (Mode::Undone, false) => "Undone:",
        (_, true) => "There is nothing that can be repaired with certainty.",
        (Mode::Planned, false) => "`diag fix --apply` would:",
        (Mode::Applied, false) => "Done, and `diag fix --undo` takes it back:",
    };
    let (heading, listed) = match &repair.rolled_back {
        Some(back) => (format!("Made and taken back, because {}:", back.reason), &back.changes),
        None => (heading.into(), &repair.changes),
    };
    let mut changes = paint(STRONG, &heading) + "\n";
    changes.extend(listed.iter().map(|change| format!("  {change}\n")));
    changes.extend(repair.refusals.iter().map(|refusal| format!("Left alone: {refusal}\n")));
    match (repair.report.as_ref().map(super::text::report), repair.mode) {
        (None, _) => changes,
        (Some(check), Mode::Planned) => format!("{check}\n{changes}"),
        (Some(check), _) => format!("{changes}\n{check}"),
    }
}
