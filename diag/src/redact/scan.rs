//! Finding the paths in a line of free text.

use super::names;
use std::collections::HashMap;
use std::ops::Range;

/// How many words an unknown directory's name may have, where nothing marks its end.
const MOST_WORDS: usize = 4;

/// The longest name in a file system.
pub const LONGEST_NAME: usize = 255;

/// Knows the names that hold a space or punctuation, which would otherwise end a path.
#[derive(Debug, Default)]
pub struct Scanner {
    /// Those names, by their first word.
    awkward: HashMap<String, Vec<String>>,
}

/// The characters that separate the names of a path that starts like this.
pub fn separators(path: &str) -> &'static [char] {
    let is_relative = path.starts_with(".\\") || path.starts_with("..\\");
    if drive_length(path) > 0 || path.starts_with(r"\\") || is_relative {
        &['\\', '/']
    } else {
        &['/']
    }
}

/// The length of a leading `C:` or `\\?\C:`, or 0.
pub fn drive_length(path: &str) -> usize {
    let plain = path.strip_prefix(r"\\?\").unwrap_or(path);
    match plain.as_bytes() {
        [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic() => {
            path.len() - plain.len() + 2
        }
        _ => 0,
    }
}

/// Whether the text starts at a root or a drive.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with(r"\\") || drive_length(path) > 0
}

fn is_delimiter(c: char) -> bool {
    c.is_whitespace() || "\"'`:;,=()[]<>|‘’“”".contains(c)
}

/// The length of the word that starts the text. An apostrophe inside a word is part of it.
fn word_length(text: &str, separators: &[char]) -> usize {
    let ends_word = |&(index, c): &(usize, char)| {
        let is_inner = c == '\'' && index > 0 && text[index + 1..].starts_with(char::is_alphabetic);
        separators.contains(&c) || is_delimiter(c) && !is_inner
    };
    text.char_indices().find(ends_word).map_or(text.len(), |(index, _)| index)
}

impl Scanner {
    /// Remembers one name of a path.
    pub fn learn(&mut self, name: &str) {
        let first_word = &name[..word_length(name, &[])];
        if first_word != name {
            let known = self.awkward.entry(first_word.to_lowercase()).or_default();
            if !known.iter().any(|other| other == name) {
                known.push(name.into());
            }
        }
    }

    /// Where the paths are, in order.
    pub fn paths(&self, line: &str) -> Vec<Range<usize>> {
        let (mut paths, mut position, mut open_quote) = (Vec::new(), 0, None);
        while let Some(c) = line[position..].chars().next() {
            if is_delimiter(c) {
                if open_quote == Some(c) {
                    open_quote = None;
                } else if matches!(c, '"' | '\'' | '`') && line[position + 1..].contains(c) {
                    open_quote = Some(c);
                }
                position += c.len_utf8();
                continue;
            }
            // A compiler's `-I` or `-L` is joined to its path.
            if c == '-' && line.get(position + 2..).is_some_and(is_absolute) {
                position += 2;
            }
            let (before, rest) = line.split_at(position);
            // Quotes mark the end of a path only if they hold no prose before it.
            let quote = open_quote.filter(|&quote| before.ends_with([quote, ':', ';', '=']));
            let word = &rest[..word_length(rest, &[])];
            if starts_path(before, rest, word) {
                let length = self.path_length(rest, quote);
                paths.push(position..position + length);
                position += length;
            } else {
                position += word.len().max(1);
            }
        }
        paths
    }

    fn path_length(&self, text: &str, quote: Option<char>) -> usize {
        let separators = separators(text);
        let mut length = drive_length(text);
        loop {
            length += self.name_length(&text[length..], separators, quote);
            if !text[length..].starts_with(separators) {
                break;
            }
            length += 1;
        }
        // A full stop after a name ends the sentence.
        match text[..length].strip_suffix('.') {
            Some(path) if path.ends_with(char::is_alphanumeric) => path.len(),
            _ => length,
        }
    }

    fn name_length(&self, text: &str, separators: &[char], quote: Option<char>) -> usize {
        let word = &text[..word_length(text, separators)];
        let is_here = |name: &&String| {
            text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                && !text[name.len()..].starts_with(char::is_alphanumeric)
        };
        let known = self.awkward.get(&word.to_lowercase()).into_iter().flatten();
        if let Some(length) = known.filter(is_here).map(String::len).max() {
            return length;
        }
        if word.is_empty() || names::has_extension(word) {
            return word.len();
        }
        let ends_name =
            |c: char| separators.contains(&c) || ":;\"`".contains(c) || Some(c) == quote;
        let end = text.char_indices().take(LONGEST_NAME).find(|&(_, c)| ends_name(c));
        let Some((length, last)) = end else { return word.len() };
        let name = &text[..length];
        // Without quotes, only a separator straight after a few more words shows that they belong.
        let goes_on = separators.contains(&last)
            && name.ends_with(|c: char| !is_delimiter(c) || c == ')')
            && !name.contains(['=', '|'])
            && !name.split(' ').skip(1).any(|word| word.starts_with(['.', '~', '$']))
            && name.split(' ').count() <= MOST_WORDS;
        let is_quoted = quote.is_some() && !name.ends_with(' ');
        if (goes_on || is_quoted) && !is_followed_by_drive(text, length) {
            length
        } else {
            word.len()
        }
    }
}

/// Whether the colon at `index` is that of another path's drive.
fn is_followed_by_drive(text: &str, index: usize) -> bool {
    index >= 2
        && text
            .get(index - 2..)
            .is_some_and(|end| end.starts_with(' ') && drive_length(&end[1..]) > 0)
}

/// Whether `word`, which starts `rest`, is the start of a path and not a unit or an "and/or".
fn starts_path(before: &str, rest: &str, word: &str) -> bool {
    if is_absolute(rest) || separators(rest).contains(&'\\') {
        // A switch of `reg`, such as `/v` or `/reg:64`, is not a path.
        let is_switch = word.len() <= 2 && word.starts_with('/') || rest.starts_with("/reg:");
        return !is_switch;
    }
    let is_telling = |name: &str| {
        names::has_extension(name) || name.len() > 2 && names::is_generic(&name.to_lowercase())
    };
    word.contains('/')
        && (word.starts_with(['.', '~', '$'])
            || before.ends_with(['=', ':'])
            || word.split('/').any(is_telling))
}
