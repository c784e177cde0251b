//! The text of an `.icd` or `.lay` file: what a loader reads, and what its author meant.

use picocl_diag_model::facts::TextFault;
use picocl_diag_model::text::contains;

/// How much of such a file is read. A path has at most 4,096 bytes.
pub const CONTENT_LIMIT: u64 = 64 << 10;

/// The bytes that a loader hands to `dlopen`. Neither kind trims, unquotes or decodes them.
pub fn as_read(content: &[u8], follows_khronos: bool) -> &[u8] {
    let text = if follows_khronos {
        content.strip_suffix(b"\n").unwrap_or(content)
    } else {
        content.split(|&byte| byte == b'\n').next().unwrap_or_default()
    };
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The library that a person reading the file would take it to name.
pub fn as_meant(content: &[u8], home: Option<&str>) -> Option<String> {
    let text = encoding_rs::UTF_8.decode(content).0.replace('\0', "");
    let mut lines = text.split(['\r', '\n']).map(str::trim);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with('#'))?;
    let name = line.split(" #").next()?.trim().trim_matches(['"', '\'']);
    let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| name.strip_prefix(start));
    match (in_home, home) {
        (Some(rest), Some(home)) => Some(format!("{home}/{rest}")),
        _ if name.is_empty() => None,
        _ => Some(name.into()),
    }
}

/// The ways in which the text is not one clean line.
pub fn faults(content: &[u8]) -> Vec<TextFault> {
    let is_utf16 = content.starts_with(b"\xff\xfe")
        || content.starts_with(b"\xfe\xff")
        || content.iter().take(2).any(|&byte| byte == 0);
    if content.trim_ascii().is_empty() {
        return vec![TextFault::Empty];
    } else if is_utf16 {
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
