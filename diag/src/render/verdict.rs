//! A report's last line: the verdict, its reason, and what works.

use super::devices::is_hidden;
use super::style::{BAD, DOUBTFUL, GOOD, paint};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Device, Report, Status, Verdict};
use picocl_diag_model::text::counted;

/// How what was checked would strike a reader who did not know the verdict.
#[derive(PartialEq)]
enum Impression {
    Good,
    Neutral,
    Bad,
}

pub fn line(report: &Report) -> String {
    let mut faults = Vec::new();
    for severity in [Severity::Error, Severity::Warning] {
        if report.count(severity) > 0 {
            faults.push(counted(report.count(severity), severity.name()));
        }
    }
    let faults = faults.join(" and ");
    let (checked, impression) = checked(report);
    // Where the two seem to disagree, the line says that both are meant.
    let words = match (report.verdict, impression) {
        (Verdict::Pass, Impression::Bad) => format!("{checked}, which the notes excuse"),
        (Verdict::Pass, _) => checked,
        (Verdict::Fail, Impression::Good) => format!("{faults}, although {checked}"),
        _ => format!("{faults}; {checked}"),
    };
    let style = match report.verdict {
        Verdict::Pass => GOOD,
        Verdict::Warn => DOUBTFUL,
        Verdict::Fail => BAD,
    };
    let name = paint(style, report.verdict.name().to_uppercase());
    format!("{name}: {words} ({:.1} s)", report.seconds)
}

fn checked(report: &Report) -> (String, Impression) {
    if report.host.image.is_some() {
        return ("files checked, nothing run".into(), Impression::Neutral);
    }
    if let Some(program) = &report.program {
        let has_succeeded = program.exit_status == Some(0);
        let impression = if has_succeeded { Impression::Good } else { Impression::Bad };
        return (format!("the program {}", program.ending), impression);
    }
    if report.environments.is_empty() {
        return devices(&report.devices);
    }
    let mut places = Vec::new();
    for environment in &report.environments {
        let (kind, (words, _)) = (environment.kind.name(), devices(&environment.devices));
        places.push(format!("in the {kind} environment, {words}"));
    }
    places.push(format!("in the system, {}", devices(&report.devices).0));
    (places.join("; "), Impression::Neutral)
}

fn devices(devices: &[Device]) -> (String, Impression) {
    if devices.is_empty() {
        return ("no device found".into(), Impression::Bad);
    }
    let having = |status| devices.iter().filter(|device| device.status == status).count();
    let hidden = devices.iter().filter(|device| is_hidden(device)).count();
    let busy = devices.iter().filter(|it| it.busy && it.status == Status::Skipped).count();
    let (working, failing) = (having(Status::Pass) - hidden, having(Status::Fail));
    let groups = [
        (working, "works", "work"),
        (busy, "is busy", "are busy"),
        (having(Status::Skipped) - busy, "was not checked", "were not checked"),
        (hidden, "is hidden from programs", "are hidden from programs"),
        (failing, "fails", "fail"),
    ];
    let mut parts = Vec::new();
    for (count, singular, plural) in groups.into_iter().filter(|&(count, ..)| count > 0) {
        let who = if parts.is_empty() { counted(count, "device") } else { count.to_string() };
        parts.push(format!("{who} {}", if count == 1 { singular } else { plural }));
    }
    let impression = if working == devices.len() {
        Impression::Good
    } else if hidden + failing > 0 {
        Impression::Bad
    } else {
        Impression::Neutral
    };
    (parts.join(", "), impression)
}
