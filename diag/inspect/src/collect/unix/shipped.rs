//! Whether a packaged file should be on this machine, and whether it is as its package shipped it.

use super::packages::{LIST_LIMIT, Listing};
use super::root::Root;
use glob::Pattern;
use std::path::Path;

/// The trees whose files are the administrator's or the running system's to change and remove.
const CHANGING: [&str; 6] = ["/etc", "/var", "/run", "/tmp", "/home", "/root"];

/// What the administrator has told dpkg to do differently.
pub struct Shipped<'r> {
    root: &'r Root,
    /// Each pattern of paths, and whether they are installed. The last one that matches decides.
    filters: Vec<(Pattern, bool)>,
    /// The text that lists the files which have been moved aside, each on a line of its own.
    diversions: String,
}

impl<'r> Shipped<'r> {
    pub fn new(root: &'r Root) -> Self {
        let mut files = root.glob("/etc/dpkg/dpkg.cfg.d/*");
        files.push("/etc/dpkg/dpkg.cfg".into());
        let mut filters = Vec::new();
        for text in files.iter().filter_map(|file| root.text(file)) {
            for (option, value) in text.lines().filter_map(|line| line.split_once(['=', ' '])) {
                if matches!(option, "path-exclude" | "path-include")
                    && let Ok(pattern) = Pattern::new(value.trim().trim_matches('"'))
                {
                    filters.push((pattern, option == "path-include"));
                }
            }
        }
        Self {
            root,
            filters,
            diversions: root.text("/var/lib/dpkg/diversions").unwrap_or_default(),
        }
    }

    /// Whether it is a fault if the file is missing or changed.
    pub fn should_be_there(&self, listing: &Listing) -> bool {
        if listing.owner.environment.is_some() {
            return true;
        }
        let written = &listing.written;
        let filter = self.filters.iter().rfind(|(pattern, _)| pattern.matches_path(written));
        let is_diverted = self
            .diversions
            .lines()
            .any(|line| line.as_bytes() == written.as_os_str().as_encoded_bytes());
        let is_changing = CHANGING.iter().any(|tree| written.starts_with(tree));
        filter.is_none_or(|(_, is_installed)| *is_installed) && !is_diverted && !is_changing
    }

    /// Whether a file is as one of these listings of it says, if any says. It is read only if
    /// `may_read`, and otherwise judged by its size.
    pub fn is_intact(&self, listings: &[&Listing], may_read: bool) -> Option<bool> {
        let verdicts = listings.iter().map(|listing| match listing.size {
            Some(size) => Some(self.root.metadata(&listing.path).ok()?.len() == size),
            None if may_read => self.has_checksum(listing),
            None => None,
        });
        // Where packages overwrite each other's files, one that cannot be checked may be the last.
        verdicts.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// dpkg keeps a line for each file: its MD5 sum, two spaces and its relative path.
    fn has_checksum(&self, listing: &Listing) -> Option<bool> {
        let sums = self.root.read(listing.checksums.as_ref()?, LIST_LIMIT).ok()?;
        let relative = listing.written.strip_prefix("/").map(Path::as_os_str).ok()?;
        let ending = [b"  ", relative.as_encoded_bytes(), b"\n"].concat();
        let end = memchr::memmem::find(&sums, &ending)?;
        let expected = sums.get(end.checked_sub(32)?..end)?;
        let bytes = match self.root.metadata(&listing.path).ok()?.len() {
            0 => Vec::new(),
            size => self.root.read(&listing.path, size).ok()?,
        };
        Some(format!("{:x}", md5::compute(bytes)).as_bytes() == expected)
    }
}
