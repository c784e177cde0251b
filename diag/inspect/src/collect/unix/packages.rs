//! Which package installed a file. Nothing is read until someone asks.
//!
//! The databases of dpkg, pacman, apk and conda are plain files, so they can be read in an image
//! too. rpm's is not, so `rpm` itself is asked, and only on a running machine.

use super::root::Root;
use crate::os::os_string;
use picocl_diag_model::text::printable;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The most that is read of one file of a database.
const LIST_LIMIT: u64 = 256 << 20;

/// The name of the package that owns each of `files`, for those that have one. It reads each
/// database once, so ask about all the files together.
pub fn owners(root: &Root, files: &[PathBuf]) -> BTreeMap<PathBuf, String> {
    let mut search = Search::new(root, files);
    if !files.is_empty() {
        search.dpkg();
        search.pacman();
        search.apk();
        search.conda();
        search.rpm();
    }
    let mut owners = BTreeMap::new();
    for file in files {
        if let Some(package) = search.found.get(&root.name(file)) {
            owners.insert(file.clone(), package.clone());
        }
    }
    owners
}

struct Search<'a> {
    root: &'a Root,
    files: &'a [PathBuf],
    /// The last part of each wanted path, which rules out nearly every line of a database.
    names: HashSet<&'a OsStr>,
    /// Owners, by the path with its directories resolved: a package may say `/lib` for `/usr/lib`.
    found: BTreeMap<PathBuf, String>,
}

impl<'a> Search<'a> {
    fn new(root: &'a Root, files: &'a [PathBuf]) -> Self {
        let names = files.iter().filter_map(|file| file.file_name()).collect();
        Self { root, files, names, found: BTreeMap::new() }
    }

    /// Notes that `package` has the file `listed`, which is relative to `base` or absolute.
    fn note(&mut self, package: &[u8], base: &Path, listed: &[u8]) {
        let name = listed.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        if self.names.contains(OsStr::from_bytes(name)) {
            let path = self.root.name(&base.join(os_string(listed)));
            self.found.insert(path, printable(package));
        }
    }

    fn read(&self, file: &Path) -> Vec<u8> {
        self.root.read(file, LIST_LIMIT).unwrap_or_default()
    }

    /// The files of a directory that have this extension.
    fn files_in(&self, directory: &Path, extension: &str) -> Vec<PathBuf> {
        let names = self.root.list(directory).unwrap_or_default();
        let paths = names.into_iter().map(|name| directory.join(name));
        paths.filter(|path| path.extension() == Some(extension.as_ref())).collect()
    }

    /// `NAME.list` or `NAME:ARCHITECTURE.list` has one path on each line.
    fn dpkg(&mut self) {
        for list in self.files_in("/var/lib/dpkg/info".as_ref(), "list") {
            let stem = list.file_stem().unwrap_or_default().as_bytes();
            let package = stem.split(|&byte| byte == b':').next().unwrap_or_default();
            for line in lines(&self.read(&list)) {
                self.note(package, "/".as_ref(), line);
            }
        }
    }

    /// `NAME-VERSION-RELEASE/files` has one relative path on each line.
    fn pacman(&mut self) {
        let database = Path::new("/var/lib/pacman/local");
        for directory in self.root.list(database).unwrap_or_default() {
            let package = directory.as_bytes().rsplitn(3, |&byte| byte == b'-').last();
            for line in lines(&self.read(&database.join(&directory).join("files"))) {
                self.note(package.unwrap_or_default(), "/".as_ref(), line);
            }
        }
    }

    /// In one file, `P:` starts a package and `F:` a directory, and `R:` names a file in it.
    fn apk(&mut self) {
        let text = self.read("/lib/apk/db/installed".as_ref());
        let (mut package, mut directory) = (&[][..], PathBuf::new());
        for line in lines(&text) {
            match line {
                [b'P', b':', name @ ..] => package = name,
                [b'F', b':', path @ ..] => directory = Path::new("/").join(os_string(path)),
                [b'R', b':', name @ ..] => self.note(package, &directory, name),
                _ => {}
            }
        }
    }

    /// An environment has a record of each of its packages in `conda-meta`.
    fn conda(&mut self) {
        #[derive(Deserialize)]
        struct Record {
            name: String,
            files: Vec<String>,
        }
        let prefixes: BTreeSet<_> =
            self.files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        for prefix in prefixes {
            for file in self.files_in(&prefix.join("conda-meta"), "json") {
                let Ok(record) = serde_json::from_slice::<Record>(&self.read(&file)) else {
                    continue;
                };
                for listed in &record.files {
                    self.note(record.name.as_bytes(), prefix, listed.as_bytes());
                }
            }
        }
    }

    /// Lists all the files of the packages that own any of ours, each after its package's name.
    fn rpm(&mut self) {
        if self.root.is_image() {
            return;
        }
        let answer = Command::new("/usr/bin/rpm")
            .args(["--query", "--queryformat", "[%{=NAME} %{FILENAMES}\\n]", "--file", "--"])
            .args(self.files)
            .stdin(Stdio::null())
            .output();
        let Ok(answer) = answer else { return };
        for line in lines(&answer.stdout) {
            let mut words = line.splitn(2, |&byte| byte == b' ');
            if let (Some(package), Some(path @ [b'/', ..])) = (words.next(), words.next()) {
                self.note(package, "/".as_ref(), path);
            }
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
}
