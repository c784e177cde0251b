//! The text of an `.icd` or `.lay` file: what its author meant, and how it strays from that.

use picocl::registrations::text;
use picocl_diag_model::facts::TextFault;
use picocl_diag_model::text::contains;

/// How much of such a file is read. A path has at most 4,096 bytes.
pub const CONTENT_LIMIT: u64 = 64 << 10;

/// The library that a person reading the file would take it to name.
pub fn as_meant(content: &[u8], home: Option<&str>) -> Option<String> {
    let decoded = encoding_rs::UTF_8.decode(content).0.replace('\0', "");
    // Decoded text can have more kinds of white space than ASCII has.
    let lines: Vec<_> = decoded.split(['\r', '\n']).map(str::trim).collect();
    let name = String::from_utf8_lossy(text::as_meant(lines.join("\n").as_bytes())).into_owned();
    let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| name.strip_prefix(start));
    match (in_home, home) {
        (Some(rest), Some(home)) => Some(format!("{home}/{rest}")),
        _ if name.is_empty() => None,
        _ => Some(name),
    }
}

/// The ways in which the text is not one clean line.
pub fn faults(content: &[u8]) -> Vec<TextFault> {
    if content.trim_ascii().is_empty() {
        return vec![TextFault::Empty];
    } else if text::is_utf16(content) {
        return vec![if content.len() > 2 { TextFault::Utf16 } else { TextFault::NoLibrary }];
    }
    let text = content.strip_suffix(b"\n").unwrap_or(content);
    let lines =
        || text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let checks = [
        (text.starts_with(b"\xef\xbb\xbf"), TextFault::ByteOrderMark),
        (text.contains(&b'\r'), TextFault::CarriageReturn),
        (lines().count() > 1, TextFault::SeveralLines),
        (lines().any(|line| line.trim_ascii() != line), TextFault::WhiteSpace),
        (
            text.starts_with(b"#") || contains(text, " #") || contains(text, "\n#"),
            TextFault::Comment,
        ),
        (text.contains(&b'"') || text.contains(&b'\''), TextFault::Quotes),
        (text.starts_with(b"~") || text.starts_with(b"$"), TextFault::HomeShorthand),
    ];
    let faults: Vec<_> =
        checks.into_iter().filter_map(|(holds, fault)| holds.then_some(fault)).collect();
    if faults.is_empty() { vec![TextFault::StrayCharacters] } else { faults }
}
