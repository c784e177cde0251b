//! The text of an `.icd` or `.lay` file: what a loader reads, and what its author meant.

use super::Dialect;

/// The bytes that a loader hands to `dlopen`. None of them trims, unquotes or decodes them.
pub fn as_read(content: &[u8], dialect: Dialect) -> &[u8] {
    let text = match dialect {
        Dialect::OclIcd => before(content, b'\n'),
        Dialect::Khronos | Dialect::EarlyKhronos => content.strip_suffix(b"\n").unwrap_or(content),
    };
    before(text, 0)
}

/// The library that a person reading the file would take it to name, or nothing.
pub fn as_meant(content: &[u8]) -> &[u8] {
    let text = before(content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content), 0);
    let mut lines = text.split(|byte| matches!(byte, b'\r' | b'\n')).map(<[u8]>::trim_ascii);
    let line = lines.find(|line| !matches!(line, [] | [b'#', ..])).unwrap_or_default();
    let comment = line.windows(2).position(|pair| pair == b" #");
    let mut name = comment.and_then(|start| line.get(..start)).unwrap_or(line).trim_ascii();
    while let [b'"' | b'\'', rest @ ..] | [rest @ .., b'"' | b'\''] = name {
        name = rest;
    }
    name
}

/// Whether the text starts as UTF-16 does, with or without a byte order mark.
pub fn is_utf16(content: &[u8]) -> bool {
    matches!(content, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..])
}

fn before(text: &[u8], end: u8) -> &[u8] {
    text.split(|&byte| byte == end).next().unwrap_or_default()
}
