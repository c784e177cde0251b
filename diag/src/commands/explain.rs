//! `diag explain`: the rules' own explanations, and those of OpenCL's statuses. All of the rules'
//! together are `docs/findings.md`.

use crate::cli::{Common, Format};
use crate::question::{self, Topics};
use crate::{gate, render};
use anyhow::Result;
use picocl_diag_rules::RULES;
use picocl_diag_rules::knowledge::statuses;
use serde::Serialize;
use std::collections::BTreeMap;

const PREFACE: &str = "\
# Findings

`diag explain CODE` prints one of these sections, and `diag explain` this whole page. It also
explains an OpenCL status, by its name or number or from a message that holds one: `diag explain -1001`.

| Severity | Meaning |
|---|---|
| error | Something installed or registered should work and does not, or no device passes |
| warning | It works now, but is a hazard |
| note | Harmless |

Hardware that its owner has chosen not to use is no error. While some GPU passes, another that is
unbound, unsupported or out of reach is a note if it is integrated, and a warning if not. While any
device passes, the entry of a vendor that has no usable GPU here is at most a warning, unless its
driver crashes, hangs or is damaged. Use `--require` to say that more must work.

One cause gives one finding, the most specific. Its consequences are not reported again; `-v` lists
them.

| Certainty | Meaning |
|---|---|
| proven | The failure went away when this one thing was changed |
| observed | The thing itself was seen, such as the missing file or the malformed line |
| suspected | It fits, and nothing showed it |

The checks of GPUs, kernel drivers and device nodes pass on real NVIDIA GPUs, but most have seen
their faults only in staged files; each of those says so below. Nothing here has met
an AMD, Intel or Arm GPU. A service that starts before its GPU is ready leaves no trace for a later
run: order its unit after the device.
";

/// What a status usually comes of.
#[derive(Serialize)]
struct Status {
    number: i32,
    name: Option<&'static str>,
    causes: &'static str,
    next_step: &'static str,
}

pub fn run(code: Option<&str>, words: &[String], common: &Common) -> Result<bool> {
    let mut explanations: BTreeMap<_, _> =
        RULES.iter().map(|rule| (rule.code, rule.explanation)).collect();
    explanations.extend(gate::EXPLANATIONS);
    let is_json = common.format == Format::Json;
    let Some(code) = code else {
        let preface = if is_json { String::new() } else { format!("{PREFACE}\n") };
        render::print(&(preface + &of_findings(&explanations, is_json)))?;
        return Ok(true);
    };
    let pasted = format!("{code} {}", words.join(" "));
    let codes: Vec<_> = explanations.keys().copied().collect();
    render::print(&match question::topics(pasted.trim(), &codes)? {
        Topics::Findings(wanted) => {
            explanations.retain(|code, _| wanted.contains(code));
            of_findings(&explanations, is_json)
        }
        Topics::Statuses(numbers) => of_statuses(&numbers, is_json),
    })?;
    Ok(true)
}

fn of_findings(explanations: &BTreeMap<&str, &str>, is_json: bool) -> String {
    if is_json {
        return render::json(explanations);
    }
    let sections = explanations.iter().map(|(code, text)| section(code, text));
    sections.collect::<Vec<_>>().join("\n")
}

fn of_statuses(numbers: &[i32], is_json: bool) -> String {
    let status = |&number: &i32| {
        let row = statuses::of(number)?;
        Some(Status {
            number,
            name: statuses::name(number),
            causes: row.causes,
            next_step: row.step,
        })
    };
    let found: Vec<_> = numbers.iter().filter_map(status).collect();
    if is_json {
        return render::json(&BTreeMap::from([("statuses", found)]));
    }
    let sections = found.iter().map(|Status { number, name, causes, next_step }| {
        let heading = name.map_or(number.to_string(), |name| format!("{name} ({number})"));
        section(&heading, &format!("{causes}\n\n{next_step}"))
    });
    sections.collect::<Vec<_>>().join("\n")
}

fn section(heading: &str, text: &str) -> String {
    let wrapping = textwrap::Options::new(100).word_splitter(textwrap::WordSplitter::NoHyphenation);
    format!("## {heading}\n\n{}\n", textwrap::fill(text, wrapping))
}
