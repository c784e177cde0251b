//! `diag explain`: the rules' own explanations. All of them together are `docs/findings.md`.

use crate::cli::{Common, Format};
use crate::{gate, render};
use anyhow::{Result, ensure};
use picocl_diag_rules::RULES;
use std::collections::BTreeMap;

const PREFACE: &str = "\
# Findings

`diag explain CODE` prints one of these sections, and `diag explain` this whole page.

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

pub fn run(code: Option<&str>, common: &Common) -> Result<bool> {
    let mut explanations: BTreeMap<_, _> =
        RULES.iter().map(|rule| (rule.code, rule.explanation)).collect();
    explanations.extend(gate::EXPLANATIONS);
    let mut parts = Vec::new();
    match code {
        Some(wanted) => {
            explanations.retain(|&known, _| known == wanted);
            ensure!(
                !explanations.is_empty(),
                "no finding has the code `{wanted}`; `diag explain` lists them all"
            );
        }
        None => parts.push(PREFACE.to_owned()),
    }
    for (code, text) in &explanations {
        parts.push(format!("## {code}\n\n{}\n", textwrap::fill(text, wrapping())));
    }
    render::print(&match common.format {
        Format::Json => render::json(&explanations),
        _ => parts.join("\n"),
    })?;
    Ok(true)
}

fn wrapping() -> textwrap::Options<'static> {
    textwrap::Options::new(100).word_splitter(textwrap::WordSplitter::NoHyphenation)
}
