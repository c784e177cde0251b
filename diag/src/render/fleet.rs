//! Differences and summaries, for people.

use super::style::{ACCENT, BAD, FAINT, GOOD, STRONG, paint};
use crate::fleet::causes::{Cause, Causes, Sufferers};
use crate::fleet::diff::Diff;
use crate::fleet::summary::{Groups, Summary};
use picocl_diag_model::report::Verdict;
use picocl_diag_model::text::counted;

/// How many of a group's hosts are named. The JSON has them all.
const NAMED: usize = 10;

/// How many of a finding's causes are shown.
const SHOWN_CAUSES: usize = 5;

pub fn diff(diff: &Diff) -> String {
    let mut text = String::new();
    for change in &diff.changes {
        let mark = if change.regression { paint(BAD, "worse  ") } else { paint(FAINT, "changed") };
        let [before, after] =
            [&change.before, &change.after].map(|value| value.as_deref().unwrap_or("none"));
        let note = change.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        text += &format!("{mark} {}: {before} -> {after}{note}\n", change.what);
    }
    let changes = counted(diff.changes.len(), "change");
    if !diff.regression {
        return format!("{text}{}: {changes}\n", paint(GOOD, "No regression"));
    }
    let worse = diff.changes.iter().filter(|change| change.regression).count();
    format!("{text}{}: {changes}, {worse} for the worse\n", paint(BAD, "REGRESSION"))
}

pub fn summary(summary: &Summary) -> String {
    let host_line = |_: &str, hosts: &[String]| vec![named(hosts)];
    let [pass, warn, fail] = [Verdict::Pass, Verdict::Warn, Verdict::Fail]
        .map(|verdict| summary.verdicts.get(&verdict).map_or(0, Vec::len));
    let mut text =
        format!("{}: {pass} pass, {warn} warn, {fail} fail\n", counted(pass + warn + fail, "host"));
    text += &section("Findings", &summary.findings, |key, _| causes(&summary.fixes[key]));
    text += &section("Drivers", &summary.drivers, host_line);
    text += &section("Odd ones out", &summary.odd_ones_out, host_line);
    if !summary.unreadable.is_empty() {
        text += &format!("\n{}\n  {}\n", paint(BAD, "Unreadable"), summary.unreadable.join("\n  "));
    }
    text
}

/// `body` gives the lines under a group, from its key and its hosts.
fn section(title: &str, groups: &Groups, body: impl Fn(&str, &[String]) -> Vec<String>) -> String {
    let mut text = String::new();
    for (key, hosts) in groups {
        text += &format!("{:>7}  {key}\n", hosts.len());
        for line in body(key, hosts) {
            text += &format!("         {line}\n");
        }
    }
    if text.is_empty() { text } else { format!("\n{}\n{text}", paint(STRONG, title)) }
}

/// Each cause under the hosts that have it, so that no host is shown another's fix.
fn causes(all: &Causes) -> Vec<String> {
    let (shown, rest) = all.causes.split_at(all.causes.len().min(SHOWN_CAUSES));
    let mut lines = Vec::new();
    for Sufferers { cause, hosts } in shown {
        let Cause { library, subject, environment, fix, commands } = cause;
        let field = |name: &str, value: &str| format!("  {} {value}", paint(STRONG, name));
        lines.push(named(hosts));
        if let Some(library) = library {
            lines.push(field("library:", library));
        }
        if library.as_ref() != Some(subject) {
            lines.push(field("subject:", subject));
        }
        if let Some(prefix) = environment {
            lines.push(field("environment:", prefix));
        }
        lines.push(field("fix:", fix.lines().next().unwrap_or_default()));
        lines.extend(commands.iter().map(|command| format!("    {}", paint(ACCENT, command))));
    }
    let mut others: Vec<_> = rest.iter().flat_map(|it| &it.hosts).chain(&all.other_hosts).collect();
    others.sort();
    others.dedup();
    if !others.is_empty() {
        lines.push(named(&others));
        lines.push("  other subjects or fixes; see these hosts' reports".into());
    }
    lines
}

fn named(hosts: &[impl AsRef<str>]) -> String {
    let names: Vec<_> = hosts.iter().take(NAMED).map(AsRef::as_ref).collect();
    match hosts.len() - names.len() {
        0 => names.join(", "),
        rest => format!("{}, and {rest} more", names.join(", ")),
    }
}
