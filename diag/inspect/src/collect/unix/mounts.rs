//! Whether a missing file may lie on a file system that is not mounted yet.

use super::root::Root;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Where shares and disks are mounted by custom.
const CUSTOMARY: [&str; 5] = ["/mnt", "/media", "/run/media", "/net", "/nfs"];

/// Directories that are empty on many machines, with nothing meant to be mounted on them.
const OFTEN_EMPTY: [&str; 4] = ["/opt", "/tmp", "/var/tmp", "/dev/shm"];

/// What a locked home shows of itself under eCryptfs.
const LOCKED_HOME_SIGNS: [&str; 2] = [".Private", "Access-Your-Private-Data.desktop"];

/// How systemd-homed ends the name of the storage that it mounts at a home.
const HOME_STORAGE_ENDINGS: [&str; 2] = ["home", "homedir"];

pub struct Mounts<'a> {
    root: &'a Root,
    /// The places where something is meant to be mounted, and is not now.
    awaited: Vec<PathBuf>,
}

impl<'a> Mounts<'a> {
    pub fn read(root: &'a Root) -> Self {
        let mut declared: Vec<_> = rows(root, "/etc/fstab").map(|row| column(&row, 1)).collect();
        declared.extend(rows(root, "/etc/auto.master").map(|row| column(&row, 0)));
        for unit in root.glob("/etc/systemd/system/*mount") {
            let text = root.text(unit).unwrap_or_default();
            let places = text.lines().filter_map(|line| line.trim().strip_prefix("Where="));
            declared.extend(places.map(PathBuf::from));
        }
        let mut mounted = BTreeSet::from([PathBuf::from("/")]);
        for row in rows(root, "/proc/self/mounts") {
            // An automounter holds the place, and what it serves may be out of reach just now.
            if row.get(2).is_some_and(|kind| kind == "autofs") {
                declared.push(column(&row, 1));
            } else {
                mounted.insert(column(&row, 1));
            }
        }
        let places = declared.iter().filter(|place| place.is_absolute());
        let resolved = places.map(|place| root.trace(place).end);
        // An image has no table of mounts, so a place with files in it counts as mounted.
        let is_filled = |place: &Path| root.list(place).is_ok_and(|names| !names.is_empty());
        let is_mounted =
            |place: &PathBuf| mounted.contains(place) || (root.is_image() && is_filled(place));
        Self { root, awaited: resolved.filter(|place| !is_mounted(place)).collect() }
    }

    /// The directory at which a mount could bring in `missing`, whose links are resolved.
    pub fn could_bring(&self, missing: &Path) -> Option<PathBuf> {
        let customary = CUSTOMARY.iter().map(Path::new);
        let mut places = self.awaited.iter().map(PathBuf::as_path).chain(customary);
        if let Some(place) = places.find(|place| missing.starts_with(place)) {
            return Some(place.into());
        }
        if let Some(home) = missing.ancestors().find(|part| self.is_locked_home(part)) {
            return Some(home.into());
        }
        // A bare mount point is an empty directory, but so is the `lib` of a removed driver.
        let nearest = missing.ancestors().find(|part| self.root.exists(part))?;
        let is_empty = self.root.list(nearest).is_ok_and(|names| names.is_empty());
        let is_lib = nearest.file_name()?.as_encoded_bytes().starts_with(b"lib");
        let is_usual = is_lib || OFTEN_EMPTY.iter().any(|usual| nearest == Path::new(usual));
        (is_empty && !is_usual).then(|| nearest.into())
    }

    /// Whether this is an encrypted home, which is mounted only while its owner is logged in.
    fn is_locked_home(&self, directory: &Path) -> bool {
        let has_storage = |ending: &&str| {
            let mut storage = directory.as_os_str().to_owned();
            storage.push(format!(".{ending}"));
            directory.parent() == Some(Path::new("/home")) && self.root.exists(storage)
        };
        LOCKED_HOME_SIGNS.iter().any(|sign| self.root.has_name(&directory.join(sign)))
            || HOME_STORAGE_ENDINGS.iter().any(has_storage)
    }
}

/// The words of each line of a table, less its comments.
fn rows(root: &Root, file: &str) -> impl Iterator<Item = Vec<String>> {
    let text = root.text(file).unwrap_or_default();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let rows = lines.map(|line| line.split_whitespace().map(String::from).collect());
    rows.collect::<Vec<_>>().into_iter()
}

fn column(row: &[String], index: usize) -> PathBuf {
    row.get(index).map(|word| word.replace("\\040", " ")).unwrap_or_default().into()
}
