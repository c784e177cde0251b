//! Evidence as a file. Anyone may have written one, so nothing in it is trusted.

use crate::files;
use anyhow::{Context, Result, anyhow, bail};
use picocl_diag_model::Evidence;
use picocl_diag_model::evidence::VERSION;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::io::Read;

/// The most bytes in a file. A machine with a few drivers takes some tens of KiB.
const LARGEST_FILE: u64 = 16 << 20;

const DAMAGED: &str = "it is damaged, or was not written by `diag --save`";

/// What tells evidence from a report, and one version from another.
#[derive(Deserialize)]
struct Header {
    evidence: Option<u64>,
    schema: Option<IgnoredAny>,
}

/// Reads the bytes of a file into evidence that is safe to judge.
pub fn read(source: impl Read) -> Result<Evidence> {
    let text = files::decode(source, LARGEST_FILE)?;
    if text.trim_ascii().is_empty() {
        bail!("it is empty");
    }
    let header: Header = serde_json::from_slice(&text).context(DAMAGED)?;
    match (header.evidence, header.schema) {
        (Some(version), _) if version > VERSION.into() => {
            bail!("it is evidence of version {version}, and needs a newer diag")
        }
        (Some(1..), _) => {}
        (None, Some(_)) => bail!("it is a report, not evidence; `diag --save FILE` writes that"),
        _ => bail!(DAMAGED),
    }
    let evidence: Evidence = serde_json::from_slice(&text).context(DAMAGED)?;
    evidence.validate().map_err(|reason| anyhow!(reason).context(DAMAGED))?;
    Ok(evidence)
}

/// The text of a file that holds this evidence. It is plain ASCII, so that no shell's code page
/// can spoil it and it cannot steer a terminal.
pub fn text(evidence: &Evidence) -> Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(evidence)?.chars() {
        if character <= '~' {
            text.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            text += &format!("\\u{unit:04x}");
        }
    }
    Ok(text + "\n")
}
