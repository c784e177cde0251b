//! Which package installed a file. Nothing is read until someone asks.
//!
//! The databases of dpkg, pacman, apk and conda are plain files, so they can be read in an image
//! too. rpm's is not, so `rpm` itself is asked, and only on a running machine.

use super::root::Root;
use crate::os::os_string;
use picocl_diag_model::facts::{Facts, Owner};
use picocl_diag_model::text::printable;
use picocl_diag_model::{OsText, Subject};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The most that is read of one file of a database.
pub const LIST_LIMIT: u64 = 256 << 20;

/// The most files that are given for the directories that are asked about.
const MOST_BELOW: usize = 4096;

/// A package's word that it has a file.
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only watching needs it all"))]
pub struct Listing {
    /// The path with its directories resolved: a package may say `/lib` for `/usr/lib`.
    pub path: PathBuf,
    /// The path as the package has it.
    pub written: PathBuf,
    pub owner: Owner,
    /// Whether it is known to be a directory.
    pub is_directory: bool,
    /// Its size, where the database has that and the file is installed unchanged.
    pub size: Option<u64>,
    /// The file in which dpkg keeps the package's checksums.
    pub checksums: Option<PathBuf>,
}

/// The name of the package that owns each of `files`, for those that have one. It reads each
/// database once, so ask about all the files together.
pub fn owners(root: &Root, files: &[PathBuf]) -> BTreeMap<PathBuf, String> {
    let listings = listings(root, files, &[]);
    let mut owners = BTreeMap::new();
    for file in files {
        let name = root.name(file);
        if let Some(listing) = listings.iter().rfind(|listing| listing.path == name) {
            owners.insert(file.clone(), listing.owner.name.clone());
        }
    }
    owners
}

/// Adds the packages of these files to the facts. A link that no package has, such as one that
/// `ldconfig` made, belongs to the package of the file that it leads to.
pub fn add_owners(subject: &Subject, facts: &mut Facts, files: &[OsText]) {
    let image = facts.host.image.as_ref().map(OsText::to_path);
    let root = Root { image, directory: subject.directory.to_path() };
    let mut wanted = Vec::new();
    for file in files {
        let path = file.to_path();
        // Many packages share a directory, and none has a device node.
        if !root.metadata(&path).is_ok_and(|found| !found.is_file()) {
            wanted.push((file, [root.name(&path), root.trace(&path).end], path));
        }
    }
    let mut paths = Vec::new();
    for (_, names, path) in &wanted {
        // rpm knows a file only by the path that its package gave it.
        paths.extend(names.iter().chain([path]).cloned());
    }
    let listings = listings(&root, &paths, &[]);
    let owners: HashMap<_, _> = listings.iter().map(|it| (&it.path, &it.owner)).collect();
    for (file, names, _) in wanted {
        if let Some(&owner) = names.iter().find_map(|name| owners.get(name)) {
            facts.owners.insert(file.clone(), owner.clone());
        }
    }
}

/// What packages have under the last name of any of `files`, or below any of `directories`.
/// It reads each database once.
pub fn listings(root: &Root, files: &[PathBuf], directories: &[PathBuf]) -> Vec<Listing> {
    let mut search = Search::new(root, files, directories);
    if !files.is_empty() || !directories.is_empty() {
        search.dpkg();
        search.pacman();
        search.apk();
        search.conda();
        search.rpm();
    }
    search.found
}

/// The package whose files are being read.
#[derive(Clone, Copy)]
struct Package<'p> {
    name: &'p [u8],
    /// The conda environment that it is in.
    environment: Option<&'p Path>,
    /// dpkg's list of its files.
    list: Option<&'p Path>,
}

impl<'p> Package<'p> {
    fn named(name: &'p [u8]) -> Self {
        Self { name, environment: None, list: None }
    }
}

struct Search<'a> {
    root: &'a Root,
    files: &'a [PathBuf],
    directories: &'a [PathBuf],
    /// The last part of each wanted path, by its length. It rules out nearly every line.
    names: Vec<Vec<&'a [u8]>>,
    /// The wanted directories, without any `/usr` at their start.
    trees: HashSet<&'a [u8]>,
    /// The directory of the latest line, and whether it is in a wanted one. Lines come in order.
    latest: (Vec<u8>, bool),
    /// Where each directory of a listing leads.
    resolved: HashMap<PathBuf, PathBuf>,
    room_below: usize,
    found: Vec<Listing>,
}

impl<'a> Search<'a> {
    fn new(root: &'a Root, files: &'a [PathBuf], directories: &'a [PathBuf]) -> Self {
        let mut names = Vec::new();
        for name in BTreeSet::from_iter(files.iter().filter_map(|file| file.file_name())) {
            names.resize(names.len().max(name.len() + 1), Vec::new());
            names[name.len()].push(name.as_bytes());
        }
        Self {
            root,
            files,
            directories,
            names,
            trees: directories.iter().map(|it| outside_usr(it.as_os_str().as_bytes())).collect(),
            latest: Default::default(),
            resolved: HashMap::new(),
            room_below: MOST_BELOW,
            found: Vec::new(),
        }
    }

    /// Notes that `package` has the file at the absolute path `listed`, if that is wanted.
    fn note(&mut self, package: Package<'_>, listed: &[u8]) -> Option<&mut Listing> {
        let slash = listed.iter().rposition(|&byte| byte == b'/')?;
        let (directory, name) = (&listed[..slash], &listed[slash + 1..]);
        if self.names.get(name.len()).is_none_or(|names| names.binary_search(&name).is_err()) {
            if name.is_empty() || self.room_below == 0 || !self.is_in_wanted_tree(directory) {
                return None;
            }
            self.room_below -= 1;
        }
        let written = PathBuf::from(os_string(listed));
        let real = self.resolved.entry(written.parent()?.into());
        let real = real.or_insert_with_key(|directory| self.root.trace(directory).end);
        self.found.push(Listing {
            path: real.join(OsStr::from_bytes(name)),
            written,
            owner: Owner {
                name: printable(package.name),
                environment: package.environment.map(Into::into),
            },
            is_directory: false,
            size: None,
            checksums: package.list.map(|list| list.with_extension("md5sums")),
        });
        self.found.last_mut()
    }

    fn is_in_wanted_tree(&mut self, directory: &[u8]) -> bool {
        if !self.trees.is_empty() && self.latest.0 != directory {
            let mut ancestors = Path::new(OsStr::from_bytes(outside_usr(directory))).ancestors();
            let is_wanted = ancestors.any(|it| self.trees.contains(it.as_os_str().as_bytes()));
            self.latest = (directory.into(), is_wanted);
        }
        self.latest.1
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
            let name = stem.split(|&byte| byte == b':').next().unwrap_or_default();
            let package = Package { list: Some(&list), ..Package::named(name) };
            let text = self.read(&list);
            let mut lines = lines(&text).peekable();
            while let Some(line) = lines.next() {
                if let Some(listing) = self.note(package, line) {
                    // A directory is followed by what is in it.
                    let rest = lines.peek().and_then(|next| next.strip_prefix(line));
                    listing.is_directory = rest.is_some_and(|rest| rest.starts_with(b"/"));
                }
            }
        }
    }

    /// `NAME-VERSION-RELEASE/files` has one relative path on each line.
    fn pacman(&mut self) {
        let database = Path::new("/var/lib/pacman/local");
        for directory in self.root.list(database).unwrap_or_default() {
            let package = directory.as_bytes().rsplitn(3, |&byte| byte == b'-').last();
            for line in lines(&self.read(&database.join(&directory).join("files"))) {
                // Below them, a line with a tab names a file of settings once more.
                if !line.starts_with(b"%") && !line.contains(&b'\t') {
                    self.note(Package::named(package.unwrap_or_default()), &[b"/", line].concat());
                }
            }
        }
    }

    /// In one file, `P:` starts a package and `F:` a directory, and `R:` names a file in it.
    fn apk(&mut self) {
        let text = self.read("/lib/apk/db/installed".as_ref());
        let (mut package, mut directory) = (&[][..], &[][..]);
        for line in lines(&text) {
            match line {
                [b'P', b':', name @ ..] => package = name,
                [b'F', b':', path @ ..] => directory = path,
                [b'R', b':', name @ ..] => {
                    self.note(Package::named(package), &[b"/", directory, b"/", name].concat());
                }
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
            #[serde(default)]
            paths_data: Paths,
        }
        #[derive(Default, Deserialize)]
        struct Paths {
            paths: Vec<Details>,
        }
        #[derive(Deserialize)]
        struct Details {
            #[serde(rename = "_path")]
            path: String,
            path_type: Option<String>,
            size_in_bytes: Option<u64>,
            /// Set for a file that is rewritten as it is installed.
            prefix_placeholder: Option<String>,
        }
        let prefixes: BTreeSet<_> = self
            .files
            .iter()
            .chain(self.directories)
            .flat_map(|file| file.ancestors().skip(1))
            .collect();
        for prefix in prefixes {
            for file in self.files_in(&prefix.join("conda-meta"), "json") {
                let Ok(record) = serde_json::from_slice::<Record>(&self.read(&file)) else {
                    continue;
                };
                let package =
                    Package { environment: Some(prefix), ..Package::named(record.name.as_bytes()) };
                for listed in &record.files {
                    let path = prefix.join(listed);
                    if let Some(listing) = self.note(package, path.as_os_str().as_bytes())
                        && let Some(details) =
                            record.paths_data.paths.iter().find(|it| it.path == *listed)
                        && details.path_type.as_deref() == Some("hardlink")
                        && details.prefix_placeholder.is_none()
                    {
                        listing.size = details.size_in_bytes;
                    }
                }
            }
        }
    }

    /// Lists all the files of the packages that own any of ours, each after its package's name,
    /// its mode, its flags and its size.
    fn rpm(&mut self) {
        // Where it finds no database, as on Debian, `rpm` makes one in the account's home.
        let has_database = |directory: &&str| {
            let names = ["rpmdb.sqlite", "Packages", "Packages.db"];
            names.iter().any(|name| Path::new(directory).join(name).exists())
        };
        let database = ["/usr/lib/sysimage/rpm", "/var/lib/rpm"].into_iter().find(has_database);
        let Some(database) = database.filter(|_| !self.root.is_image()) else { return };
        const FORMAT: &str =
            "[%{=NAME} %{FILEMODES:perms} :%{FILEFLAGS:fflags} %{FILESIZES} %{FILENAMES}\\n]";
        let answer = Command::new("/usr/bin/rpm")
            .args(["--dbpath", database, "--query", "--queryformat", FORMAT, "--file", "--"])
            .args(self.files.iter().chain(self.directories))
            .stdin(Stdio::null())
            .output();
        let Ok(answer) = answer else { return };
        for line in lines(&answer.stdout) {
            let words: Vec<_> = line.splitn(5, |&byte| byte == b' ').collect();
            let [package, mode, [b':', flags @ ..], size, path @ [b'/', ..]] = words[..] else {
                continue;
            };
            // A ghost need not exist, and documents need not be installed.
            if !flags.iter().any(|flag| b"gd".contains(flag))
                && let Some(listing) = self.note(Package::named(package), path)
            {
                listing.is_directory = mode.starts_with(b"d");
                if mode.starts_with(b"-") && flags.is_empty() {
                    listing.size = String::from_utf8_lossy(size).parse().ok();
                }
            }
        }
    }
}

/// A path in the form that it has both where `/usr` is merged and where it is not.
fn outside_usr(path: &[u8]) -> &[u8] {
    path.strip_prefix(b"/usr").filter(|rest| rest.starts_with(b"/")).unwrap_or(path)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}
