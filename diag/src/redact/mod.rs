//! Taking out of paths and text whatever could identify a person, a project or a machine.
//!
//! A directory's name becomes a *stand-in* such as `dir3`, and one name always gets the same one, so
//! paths that were equal, or inside one another, still are. File names stay, less any account
//! or host in them. So do the directories of the system and those that anyone might have. Nothing here does I/O or reads
//! anything from the process.

mod names;
mod scan;
#[cfg(test)]
mod tests;

use picocl_diag_model::OsText;
use scan::Scanner;
use std::collections::{HashMap, HashSet};

/// What comes just before the name of an account or a host, in lower case.
const NAMING_PHRASES: [&str; 13] = [
    "user ",
    "user=",
    "username=",
    "logname=",
    "account ",
    "owned by ",
    "owner ",
    "chown ",
    "u:",
    "host ",
    "hostname ",
    "hostname=",
    "@",
];

/// Rewrites the paths and text of one inspection. Tell it of every known path and product name first.
#[derive(Debug, Default)]
pub struct Redactor {
    /// The names of accounts and hosts in lower case, the longest first, each with its stand-in.
    identities: Vec<(String, String)>,
    /// The words of device and vendor names, in lower case.
    product_words: HashSet<String>,
    /// The number in the stand-in of each directory name met so far.
    numbers: HashMap<String, usize>,
    scanner: Scanner,
}

impl Redactor {
    /// The first account becomes `user1`, the first host `host1`, and so on. `root` stays.
    pub fn new(accounts: &[&str], hosts: &[&str]) -> Self {
        let mut this = Self::default();
        for (account, number) in accounts.iter().zip(1..) {
            this.add_identity(account, format!("user{number}"));
        }
        for (host, number) in hosts.iter().zip(1..) {
            this.add_identity(host, format!("host{number}"));
            if let Some((short, _domain)) = host.split_once('.') {
                this.add_identity(short, format!("host{number}"));
            }
        }
        this.identities.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        for name in names::GENERIC_WITH_SPACES {
            this.scanner.learn(name);
        }
        this
    }

    fn add_identity(&mut self, name: &str, stand_in: String) {
        if !name.is_empty() && name != "root" {
            self.scanner.learn(name);
            self.identities.push((name.to_ascii_lowercase(), stand_in));
        }
    }

    /// Takes note of a path, so that it is found whole in text even if it holds spaces.
    pub fn learn_path(&mut self, path: &str) {
        if scan::is_absolute(path) {
            for name in path[scan::drive_length(path)..].split(scan::separators(path)) {
                self.scanner.learn(name);
            }
        }
    }

    /// Takes note of a device's or vendor's name, so that text keeps it even where an account or
    /// a host is named after it.
    pub fn learn_product(&mut self, name: &str) {
        let name = name.to_ascii_lowercase();
        self.product_words.extend(name.split(|c: char| !c.is_alphanumeric()).map(String::from));
        self.product_words.extend(name.split(' ').map(String::from));
    }

    /// Rewrites a field that holds the name of an account or a host.
    pub fn name(&self, name: &str) -> String {
        let identity = self.identities.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        identity.map_or(name, |(_, stand_in)| stand_in).into()
    }

    /// Rewrites one path, of Unix or of Windows. Its last name counts as a directory's unless its
    /// extension or its place shows it to be a file's.
    pub fn path(&mut self, path: &str) -> String {
        let separators = scan::separators(path);
        let ignores_case = separators.contains(&'\\');
        let (drive, rest) = path.split_at(scan::drive_length(path));
        if !rest.contains(separators) {
            return self.bare_name(path);
        }
        let mut out = String::from(drive);
        let mut place = Place { parents: Vec::new(), is_rooted: scan::is_absolute(path) };
        for piece in rest.split_inclusive(separators) {
            let name = piece.trim_end_matches(separators);
            let separator = &piece[name.len()..];
            let key = without_octal_escapes(name);
            let lower = key.to_lowercase();
            let key = if ignores_case { &lower } else { &key };
            let may_be_file = separator.is_empty() && !self.numbers.contains_key(key);
            if name.is_empty() || self.keeps(&lower, &place, may_be_file) {
                out += &if name.contains('.') { self.prose(name) } else { name.into() };
            } else {
                out += &self.stand_in(key);
            }
            out += separator;
            place.enter(lower);
        }
        out
    }

    /// Rewrites the paths, accounts and hosts in one line of free text.
    pub fn line(&mut self, line: &str) -> String {
        let (mut out, mut copied) = (String::new(), 0);
        for path in self.scanner.paths(line) {
            out += &self.prose(&line[copied..path.start]);
            copied = path.end;
            out += &self.path(&line[path]);
        }
        out + &self.prose(&line[copied..])
    }

    /// Rewrites a name with no directory, which may be a relative path to a known one.
    fn bare_name(&mut self, name: &str) -> String {
        if self.numbers.contains_key(name) && !names::is_ordinary(&name.to_lowercase()) {
            self.stand_in(name)
        } else {
            self.prose(name)
        }
    }

    /// Whether one name of a path, in lower case, can stay.
    fn keeps(&self, name: &str, place: &Place, may_be_file: bool) -> bool {
        let parent = place.parents.last().map_or("", String::as_str);
        let is_in_system = place.is_rooted && names::is_chosen_by_system(&place.parents, name);
        let is_identity = self.identities.iter().any(|(identity, _)| identity == name);
        if names::is_generic(name) {
            true
        } else if names::holds_homes(parent) {
            false
        } else if names::is_product(name) {
            let is_installed = place.is_rooted && names::is_install_root(&place.parents);
            is_in_system || is_installed || !is_identity
        } else if is_identity {
            false
        } else {
            let looks_like_file = names::has_extension(name) || names::holds_files(parent);
            is_in_system || (may_be_file && looks_like_file)
        }
    }

    fn stand_in(&mut self, name: &str) -> String {
        let next = self.numbers.len() + 1;
        let number = self.numbers.entry(name.into()).or_insert(next);
        // Rules know a build directory by how its name starts.
        let mark = ["build-", "build_", "cmake-build-"]
            .into_iter()
            .find(|mark| name.to_lowercase().starts_with(mark));
        format!("{}dir{number}", mark.unwrap_or_default())
    }

    /// Rewrites the accounts and hosts in text that holds no path.
    fn prose(&self, text: &str) -> String {
        let lower = text.to_ascii_lowercase();
        let (mut out, mut copied) = (String::new(), 0);
        for (start, _) in text.char_indices() {
            if start < copied || text[..start].ends_with(char::is_alphanumeric) {
                continue;
            }
            let (before, rest) = lower.split_at(start);
            let is_here = |name: &str| {
                rest.strip_prefix(name).is_some_and(|after| self.is_naming(before, name, after))
            };
            if let Some((name, stand_in)) = self.identities.iter().find(|(name, _)| is_here(name)) {
                out.extend([&text[copied..start], stand_in]);
                copied = start + name.len();
            }
        }
        out + &text[copied..]
    }

    /// Whether `name` stands for the account or host here, and is not some other use of the word.
    fn is_naming(&self, before: &str, name: &str, after: &str) -> bool {
        let rest_of_word = || after.chars().take(scan::LONGEST_NAME).take_while(|&c| c != ' ');
        let is_file_name =
            after.starts_with('.') && names::has_extension(&String::from_iter(rest_of_word()));
        if after.starts_with(char::is_alphanumeric) {
            return false;
        }
        if !names::is_ordinary(name) && !self.product_words.contains(name) {
            return true;
        }
        if is_file_name || after.starts_with('_') {
            return false;
        }
        let before = before.trim_end_matches(['\'', '"', '`']);
        let ends_usermod =
            after.trim_start_matches(['\'', '"']).is_empty() && before.contains("usermod ");
        ends_usermod
            || after.starts_with('@')
            || NAMING_PHRASES.iter().any(|phrase| before.ends_with(phrase))
    }
}

/// Where in a path a name is.
struct Place {
    /// The directories above it, in lower case.
    parents: Vec<String>,
    /// Whether the first of them is in the root.
    is_rooted: bool,
}

impl Place {
    fn enter(&mut self, name: String) {
        match name.as_str() {
            "" | "." => {}
            ".." => _ = self.parents.pop(),
            _ => self.parents.push(name),
        }
    }
}

/// A name as messages show it, from its spelling in an `OsText` or in a shell's `printf`.
fn without_octal_escapes(name: &str) -> String {
    let name = OsText::from(name).to_string();
    let mut pieces = name.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[3..].bytes())),
            None => bytes.extend([b'\\'].into_iter().chain(piece.bytes())),
        }
    }
    picocl_diag_model::text::printable(bytes)
}
