//! Keeping text from drivers, files and users harmless wherever it is shown.

use std::fmt::Write;

/// The text with control characters and invalid UTF-8 spelled out, so it stays on one line and
/// cannot steer a terminal. Applying it twice changes nothing more.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    let mut out = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_hidden(c) {
                out.extend(c.escape_default());
            } else {
                out.push(c);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02x}");
        }
    }
    out
}

/// Control characters, line separators, those that reorder a line, and those XML forbids.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The non-blank lines of a log or a process's output, each made printable.
pub fn lines(bytes: &[u8]) -> Vec<String> {
    each_line(bytes).collect()
}

/// [`lines`] one at a time, for a log that may have millions.
pub fn each_line(bytes: &[u8]) -> impl Iterator<Item = String> {
    let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let spaced =
        |line: &[u8]| line.split(|&b| b == b'\t').map(printable).collect::<Vec<_>>().join("    ");
    lines.filter(|line| !line.is_empty()).map(spaced)
}

/// Whether `needle` occurs in `bytes`.
pub fn contains(bytes: &[u8], needle: &str) -> bool {
    memchr::memmem::find(bytes, needle.as_bytes()).is_some()
}

/// The numbers in a version, for comparing it with another.
pub fn numbers(version: &str) -> Vec<u64> {
    let parts = version.split(|character: char| !character.is_ascii_digit());
    parts.filter_map(|part| part.parse().ok()).collect()
}

/// "1 device", "2 devices".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A size in binary units.
pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog2() / 10).min(5);
    let value = format!("{:.2}", count as f64 / (1u64 << (10 * power)) as f64);
    format!(
        "{} {}",
        value.trim_end_matches('0').trim_end_matches('.'),
        ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"][power as usize]
    )
}

/// A duration with three or so significant digits.
pub fn duration(nanos: f64) -> String {
    let (value, unit) = match nanos {
        ..1e3 => return format!("{nanos:.0} ns"),
        ..1e6 => (nanos / 1e3, "us"),
        ..1e9 => (nanos / 1e6, "ms"),
        _ => (nanos / 1e9, "s"),
    };
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { usize::from(value < 100.0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out_and_other_scripts_kept() {
        assert_eq!(printable(b"a\x1b[2J\r\n\xff"), r"a\u{1b}[2J\r\n\xff");
        assert_eq!(printable("显卡 \u{202e}\u{9b}"), r"显卡 \u{202e}\u{9b}");
        assert_eq!(printable(printable(b"\t\xfe")), printable(b"\t\xfe"));
    }
}
