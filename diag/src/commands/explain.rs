//! `diag explain`: the rules' own explanations. All of them together are `docs/findings.md`.

use crate::cli::{Common, Format};
use crate::{gate, render, rules};
use anyhow::{Result, ensure};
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

One cause gives one finding, the most specific. Its consequences are not reported again.

The checks of GPUs, kernel drivers and device nodes pass on a real NVIDIA H100, but have seen their
faults only in staged files; each says so below. So has `companion-missing`. Nothing here has met
an AMD, Intel or Arm GPU. A service that starts before its GPU is ready leaves no trace for a later
run: order its unit after the device.
";

pub fn run(code: Option<&str>, common: &Common) -> Result<bool> {
    let all = rules::ALL
        .iter()
        .map(|rule| (rule.code, rule.explanation))
        .chain([(gate::CODE, gate::EXPLANATION)]);
    let wanted: BTreeMap<_, _> =
        all.filter(|(known, _)| code.is_none_or(|code| code == *known)).collect();
    ensure!(
        !wanted.is_empty(),
        "no finding has the code `{}`; `diag explain` lists them all",
        code.unwrap_or_default()
    );
    let sections = wanted
        .iter()
        .map(|(code, text)| format!("## {code}\n\n{}\n", textwrap::fill(text, wrapping())));
    let parts: Vec<_> =
        code.is_none().then(|| PREFACE.into()).into_iter().chain(sections).collect();
    render::print(&if common.format == Format::Json {
        render::json(&wanted)
    } else {
        parts.join("\n")
    })?;
    Ok(true)
}

fn wrapping() -> textwrap::Options<'static> {
    textwrap::Options::new(100).word_splitter(textwrap::WordSplitter::NoHyphenation)
}
