//! Differences and summaries, for people.

use super::style::{BAD, FAINT, GOOD, STRONG, paint};
use crate::fleet::diff::Diff;
use crate::fleet::summary::{Groups, Summary};
use picocl_diag_model::report::Verdict;
use picocl_diag_model::text::counted;

/// How many of a group's hosts are named. The JSON has them all.
const NAMED: usize = 10;

pub fn diff(diff: &Diff) -> String {
    let mut text = String::new();
    for change in &diff.changes {
        let mark = if change.regression { paint(BAD, "worse  ") } else { paint(FAINT, "changed") };
        let [before, after] =
            [&change.before, &change.after].map(|value| value.as_deref().unwrap_or("none"));
        text += &format!("{mark} {}: {before} -> {after}\n", change.what);
    }
    let verdict =
        if diff.regression { paint(BAD, "REGRESSION") } else { paint(GOOD, "No regression") };
    format!("{text}{verdict}: {}\n", counted(diff.changes.len(), "change"))
}

pub fn summary(summary: &Summary) -> String {
    let [pass, warn, fail] = [Verdict::Pass, Verdict::Warn, Verdict::Fail]
        .map(|verdict| summary.verdicts.get(&verdict).map_or(0, Vec::len));
    let mut text =
        format!("{}: {pass} pass, {warn} warn, {fail} fail\n", counted(pass + warn + fail, "host"));
    text += &section("Findings", &summary.findings);
    text += &section("Drivers", &summary.drivers);
    text += &section("Odd ones out", &summary.odd_ones_out);
    if !summary.unreadable.is_empty() {
        text += &format!("\n{}\n  {}\n", paint(BAD, "Unreadable"), summary.unreadable.join("\n  "));
    }
    text
}

fn section(title: &str, groups: &Groups) -> String {
    let mut text = String::new();
    for (key, hosts) in groups {
        let (named, rest) = hosts.split_at(hosts.len().min(NAMED));
        let rest =
            if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        text += &format!("{:>7}  {key}\n         {}{rest}\n", hosts.len(), named.join(", "));
    }
    if text.is_empty() { text } else { format!("\n{}\n{text}", paint(STRONG, title)) }
}
