//! Paths and other text from an operating system, in a form that every other system can read.

use crate::text::printable;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The private-use characters from here on each stand for one byte that is not UTF-8.
const RAW_BYTES: u32 = 0x10_FF00;

/// A path, a file name or a variable's value, exactly as some system gave it. It is stored as a
/// string, and shown with its control characters spelled out.
///
/// A path that starts with a drive letter or `\\` follows Windows' rules wherever it is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// It is not `transparent`, so that the anonymiser can tell it from prose by its name.
pub struct OsText(String);

impl OsText {
    /// Takes any bytes, and loses none.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let raw = |&byte: &u8| char::from_u32(RAW_BYTES + u32::from(byte));
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                if u32::from(character) < RAW_BYTES {
                    text.push(character);
                } else {
                    text.extend(character.to_string().as_bytes().iter().filter_map(raw));
                }
            }
            text.extend(chunk.invalid().iter().filter_map(raw));
        }
        Self(text)
    }

    /// The bytes that it was made from.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for character in self.0.chars() {
            match u32::from(character).checked_sub(RAW_BYTES) {
                Some(byte) => bytes.push(byte as u8),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes
    }

    /// The text to hand to the system that it came from.
    pub fn to_os_string(&self) -> OsString {
        #[cfg(unix)]
        return std::os::unix::ffi::OsStringExt::from_vec(self.to_bytes());
        #[cfg(not(unix))]
        return String::from_utf8_lossy(&self.to_bytes()).into_owned().into();
    }

    /// The path to hand to the system that it came from.
    pub fn to_path(&self) -> PathBuf {
        self.to_os_string().into()
    }

    /// The text to compare and search. It may hold control characters, so it is not for showing.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it has no characters.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it is shown just as it is.
    pub fn is_printable(&self) -> bool {
        printable(self.to_bytes()) == self.0
    }

    /// The text with more at its end.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self(format!("{}{suffix}", self.0))
    }

    /// The items of a list such as `PATH`.
    pub fn items(&self, separator: char) -> impl Iterator<Item = Self> {
        self.0.split(separator).map(|item| Self(item.into()))
    }

    /// Makes a list such as `PATH`.
    pub fn list(items: impl IntoIterator<Item = Self>, separator: char) -> Self {
        let items: Vec<String> = items.into_iter().map(|item| item.0).collect();
        Self(items.join(&separator.to_string()))
    }

    fn is_windows_path(&self) -> bool {
        matches!(self.0.as_bytes(), [b'\\', b'\\', ..] | [_, b':', b'\\' | b'/', ..])
    }

    /// The characters between a path's names, the usual one first.
    fn separators(&self) -> &'static [char] {
        if self.is_windows_path() { &['\\', '/'] } else { &['/'] }
    }

    /// Whether it is a path that means the same in every working directory.
    pub fn is_absolute(&self) -> bool {
        self.0.starts_with('/') || self.is_windows_path()
    }

    /// Whether it is a name with no directory, which is searched for.
    pub fn is_bare(&self) -> bool {
        !self.0.contains(self.separators())
    }

    /// The names in a path, from the top down.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split(self.separators()).filter(|name| !matches!(*name, "" | "."))
    }

    /// The last name in a path.
    pub fn file_name(&self) -> &str {
        self.names().next_back().unwrap_or_default()
    }

    /// The directory that a path is in, which is empty for a bare name.
    pub fn parent(&self) -> Self {
        let path = self.0.trim_end_matches(self.separators());
        match path.rfind(self.separators()) {
            Some(0) => Self("/".into()),
            Some(end) => Self(path[..end].into()),
            None => Self::default(),
        }
    }

    /// The path of `name` as seen from this directory.
    pub fn join(&self, name: impl Into<Self>) -> Self {
        let name = name.into();
        if name.is_absolute() || self.is_empty() {
            return name;
        }
        let directory = self.0.trim_end_matches(self.separators());
        Self(format!("{directory}{}{}", self.separators()[0], name.0))
    }

    /// Whether this path is `directory`, or lies below it.
    pub fn is_within(&self, directory: &Self) -> bool {
        let ignores_case = self.is_windows_path();
        let mut own = self.names();
        let matches = |name: &str| match own.next() {
            Some(own) if ignores_case => own.eq_ignore_ascii_case(name),
            own => own == Some(name),
        };
        self.is_absolute() == directory.is_absolute() && directory.names().all(matches)
    }

    /// Whether two paths differ at most in their separators, and on Windows in case.
    pub fn is_same_path(&self, other: &Self) -> bool {
        self.is_within(other) && other.is_within(self)
    }
}

impl std::fmt::Display for OsText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&printable(self.to_bytes()))
    }
}

impl PartialEq<str> for OsText {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

impl PartialEq<&str> for OsText {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl From<&OsText> for OsText {
    fn from(text: &OsText) -> Self {
        text.clone()
    }
}

/// A string is taken as [`OsText::as_str`] gives it.
impl From<String> for OsText {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for OsText {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

macro_rules! from_system_text {
    ($($source:ty),*) => {$(
        impl From<$source> for OsText {
            fn from(text: $source) -> Self {
                Self::from_bytes(AsRef::<OsStr>::as_ref(&text).as_encoded_bytes())
            }
        }
    )*};
}
from_system_text!(&OsStr, OsString, &OsString, &Path, PathBuf, &PathBuf);

#[cfg(test)]
mod tests {
    use super::OsText;

    #[test]
    fn any_bytes_come_back_and_are_shown_safely() {
        for bytes in [&b"/a\xff\xfe/b\n"[..], "/库/\u{10FF41}".as_bytes(), b""] {
            assert_eq!(OsText::from_bytes(bytes).to_bytes(), bytes);
        }
        assert_eq!(OsText::from_bytes(b"a\xff\x1b").to_string(), r"a\xff\u{1b}");
    }

    #[test]
    fn each_path_follows_the_rules_of_its_own_system() {
        let windows = OsText::from(r"C:\Users\A\Temp/x.dll");
        assert_eq!((windows.file_name(), windows.is_absolute()), ("x.dll", true));
        assert!(windows.is_within(&r"c:\users\a\temp\".into()));
        assert_eq!(windows.parent().join("y.dll"), r"C:\Users\A\Temp\y.dll");

        let unix = OsText::from(r"/tmp2/a\b.so");
        assert_eq!((unix.file_name(), unix.parent().parent().as_str()), (r"a\b.so", "/"));
        assert!(!unix.is_within(&"/tmp".into()) && !unix.is_within(&"/TMP2".into()));
        assert!(!unix.is_within(&"".into()) && OsText::from("a.so").is_bare());
    }
}
