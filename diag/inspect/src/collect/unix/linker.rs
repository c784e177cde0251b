//! The dynamic linker's search for a library, retraced from the files.
//!
//! The *asker* is the file that wants the library, and may add directories to the search. A *hit* is
//! a file of the right name that the search meets, usable or not.

use super::elf::{self, Elf, Target};
use super::program::Program;
use super::root::Root;
use crate::collect::Depth;
use crate::os::os_string;
use anyhow::{Context, Result};
use picocl_diag_model::facts::{Absence, Defect};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::subject::Environment;
use picocl_diag_model::{OsText, variables};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::{CStr, OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Files that show what an image is built for, most telling first.
const WITNESSES: [&str; 6] = [
    "/bin/sh",
    "/usr/bin/env",
    "/lib64/ld-*",
    "/lib/ld-*",
    "/usr/lib/ld-*",
    "/usr/lib/*/libc.so.6",
];

/// Where any vendor may install libraries that the search may miss.
const VENDOR_DIRECTORIES: [&str; 7] = [
    "/usr/local/lib*",
    "/usr/local/*/lib*",
    "/usr/lib*/*",
    "/usr/lib/*-linux-gnu/*",
    "/opt/*/lib*",
    "/opt/*/lib/*",
    "/opt/*/opencl/lib",
];

/// The search, as a program with this environment would meet it.
pub struct Linker<'r> {
    pub root: &'r Root,
    pub environment: &'r Environment,
    pub knowledge: &'r Knowledge,
    pub target: Target,
    pub depth: Depth,
    /// What the subject's program adds to every search. With no program, it adds nothing.
    pub program: Program,
    is_musl: bool,
    /// The `glibc-hwcaps` subdirectories that are searched before each directory.
    levels: Vec<&'static str>,
    library_path: Vec<PathBuf>,
    /// The bytes of `ld.so.cache`.
    cache: Vec<u8>,
    /// The directories that are searched last.
    system: Vec<PathBuf>,
    /// The directories in which to look for a library that the search misses.
    off_path: OnceCell<Vec<PathBuf>>,
    /// Each file that has been read.
    files: RefCell<HashMap<PathBuf, Result<Rc<Elf>, Defect>>>,
}

/// The directories that the asking file adds to a search.
#[derive(Clone, Default)]
pub struct Asker {
    /// Searched first, and inherited by the files that it loads.
    rpath: Vec<PathBuf>,
    /// Searched next: the `rpath` that comes down from the subject's program.
    programs_rpath: Vec<PathBuf>,
    /// Searched after the variable, in place of any `rpath`.
    runpath: Option<Vec<PathBuf>>,
}

impl Asker {
    /// The same, for a file that is a part of the subject's program.
    pub fn in_program(mut self, root: &Root) -> Self {
        // Reports show these paths, which usually go by way of `$ORIGIN/..`.
        for directory in self.rpath.iter_mut().chain(self.runpath.iter_mut().flatten()) {
            if let Ok(real) = root.real(directory) {
                *directory = real;
            }
        }
        self.programs_rpath.splice(..0, std::mem::take(&mut self.rpath));
        self
    }

    /// What it passes on to a file that it loads, and that adds no directory of its own.
    pub fn inherited(&self) -> Self {
        Self { runpath: None, ..self.clone() }
    }

    /// The same, with one more directory in its `rpath`.
    pub fn with_rpath(mut self, directory: PathBuf) -> Self {
        self.rpath.push(directory);
        self
    }
}

/// The part of a search that leads to a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lead {
    Variable,
    Program,
    Other,
}

/// A file that a search reaches.
#[derive(Clone)]
pub struct Hit {
    pub path: PathBuf,
    pub by_variable: bool,
    /// Whether the subject's program led to it, so that another process may not get it.
    pub by_program: bool,
    pub file: Result<Rc<Elf>, Defect>,
}

impl<'r> Linker<'r> {
    pub fn new(
        root: &'r Root,
        environment: &'r Environment,
        knowledge: &'r Knowledge,
        depth: Depth,
    ) -> Result<Self> {
        let target = target_of(root).context("cannot read diag's own file")?;
        let is_musl = match root.image {
            Some(_) => {
                !root.glob("/lib/ld-musl-*").is_empty() && root.glob("/lib*/*/libc.so.6").is_empty()
            }
            None => cfg!(target_env = "musl"),
        };

        let cache = root.read("/etc/ld.so.cache".as_ref(), 16 << 20).unwrap_or_default();
        let mut system = Vec::new();
        if is_musl {
            system.push("/usr/local/lib".into());
        } else if cache.is_empty() && root.is_image() {
            // An image gets its cache when it is first set up.
            system = configured(root);
        }
        let bases: &[_] = if cfg!(target_os = "android") {
            &["/system", "/vendor", "/odm"]
        } else {
            &["/", "/usr"]
        };
        for directory in target.library_directories() {
            system.extend(bases.iter().map(|base| Path::new(base).join(&directory)));
        }
        let mut levels = if is_musl { Vec::new() } else { target.levels().to_vec() };
        // An image may run on any processor.
        levels.retain(|level| root.is_image() || this_processor_has(level));
        let library_path = match environment.non_empty(variables::LIBRARY_PATH) {
            Some(list) => list.items(':').map(|directory| directory.to_path()).collect(),
            None => Vec::new(),
        };
        Ok(Self {
            root,
            environment,
            knowledge,
            target,
            depth,
            program: Program::default(),
            is_musl,
            levels,
            library_path,
            cache,
            system,
            off_path: OnceCell::new(),
            files: RefCell::default(),
        })
    }

    /// The search directories of `file`, which was found at `path` for `parent`.
    pub fn asker(&self, path: &Path, file: &Elf, parent: &Asker) -> Asker {
        let directories = |list: &OsString| {
            std::env::split_paths(list)
                .map(|directory| self.expand(directory.as_os_str(), path).into())
                .collect()
        };
        let runpath = file.links.runpath.as_ref().map(directories);
        let mut rpath = match (&file.links.rpath, &runpath) {
            (Some(list), None) => directories(list),
            _ => Vec::new(),
        };
        rpath.extend(parent.rpath.iter().cloned());
        Asker { rpath, programs_rpath: parent.programs_rpath.clone(), runpath }
    }

    /// Replaces the dynamic linker's `$ORIGIN`, `$LIB` and `$PLATFORM` in a name that `asker` uses.
    /// The last two depend on the machine, so the first values that lead somewhere are taken.
    pub fn expand(&self, name: &OsStr, asker: &Path) -> OsString {
        let Some(text) = name.to_str().filter(|text| text.contains('$')) else {
            return name.into();
        };
        let substitute = |text: &str, token: &str, value: &str| {
            text.replace(&format!("${{{token}}}"), value).replace(&format!("${token}"), value)
        };
        let text = substitute(text, "ORIGIN", &asker.parent().unwrap_or(asker).to_string_lossy());
        for directory in self.target.library_directories() {
            for platform in self.target.platforms() {
                let path = substitute(&substitute(&text, "LIB", &directory), "PLATFORM", platform);
                if self.root.exists(&path) {
                    return path.into();
                }
            }
        }
        text.into()
    }

    /// Every file that the search for `name` meets, in order, usable or not.
    pub fn hits(&self, name: &OsStr, asker: &Asker) -> impl Iterator<Item = Hit> {
        let mut places = Vec::new();
        if name.as_encoded_bytes().contains(&b'/') {
            places.push((PathBuf::from(name), Lead::Other));
        } else {
            let within = |directories: &[PathBuf], lead| {
                let mut places = Vec::new();
                for directory in directories {
                    for level in &self.levels {
                        let tuned = directory.join("glibc-hwcaps").join(level);
                        places.push((tuned.join(name), lead));
                    }
                    places.push((directory.join(name), lead));
                }
                places
            };
            if asker.runpath.is_none() {
                places.extend(within(&asker.rpath, Lead::Other));
                places.extend(within(&asker.programs_rpath, Lead::Program));
            }
            places.extend(within(&self.library_path, Lead::Variable));
            places.extend(within(asker.runpath.as_deref().unwrap_or_default(), Lead::Other));
            places.extend(cached(&self.cache, name).map(|path| (path, Lead::Other)));
            places.extend(within(&self.system, Lead::Other));
        }
        places.into_iter().filter_map(|(path, lead)| {
            let path = self.root.absolute(&path);
            let (by_variable, by_program) = (lead == Lead::Variable, lead == Lead::Program);
            Some(Hit { file: self.file(&path)?, path, by_variable, by_program })
        })
    }

    /// Where the search ends. It passes over files that it may not read or that are for another
    /// target, and gives the first of those only when there is nothing else.
    pub fn find(&self, name: &OsStr, asker: &Asker) -> Option<Hit> {
        let mut passed_over = None;
        for hit in self.hits(name, asker) {
            match hit.file {
                Err(Defect::Foreign { .. } | Defect::Denied(_)) => {
                    passed_over = passed_over.or(Some(hit))
                }
                _ => return Some(hit),
            }
        }
        passed_over
    }

    /// What is known about a library that the search does not find.
    pub fn absence(&self, name: &OsStr) -> Absence {
        let path = Path::new(name);
        let mut absence = Absence { name: name.into(), ..Absence::default() };
        absence.dangling = self.root.link(path).map(OsText::from);
        absence.cached = cached(&self.cache, name).find(|it| !self.root.exists(it)).map(Into::into);
        if let Some(file) = self.find_off_path(path) {
            let is_bare = path.components().count() == 1;
            let is_its_directory = |directory: &PathBuf| file.parent() == Some(directory);
            absence.stale_cache = is_bare && configured(self.root).iter().any(is_its_directory);
            absence.elsewhere_real = self.root.real(&file).ok().map(OsText::from);
            absence.elsewhere = Some(file.into());
        }
        absence
    }

    /// A usable file with the same last name, wherever libraries are commonly installed.
    fn find_off_path(&self, missing: &Path) -> Option<PathBuf> {
        let name = missing.file_name()?;
        let off_path = self.off_path.get_or_init(|| {
            let known = self.knowledge.vendors.iter().flat_map(|it| it.runtime.library_directories);
            off_path_directories(self.root, known.copied())
        });
        let mut files = self.system.iter().chain(off_path).map(|directory| directory.join(name));
        files.find(|file| matches!(self.file(file), Some(Ok(_))))
    }

    /// The file at `path`, or `None` if nothing is there.
    fn file(&self, path: &Path) -> Option<Result<Rc<Elf>, Defect>> {
        if let Some(known) = self.files.borrow().get(path) {
            return Some(known.clone());
        }
        let file = match self.root.open(path) {
            Ok(file) => elf::read(file).map_err(Defect::Damaged).and_then(|file| self.judge(file)),
            Err(error) => match error.kind() {
                ErrorKind::PermissionDenied => Err(Defect::Denied(self.root.denial(path))),
                ErrorKind::InvalidInput if self.root.exists(path) => {
                    Err(Defect::Damaged("it is not a regular file".into()))
                }
                _ => return None,
            },
        };
        self.files.borrow_mut().insert(path.into(), file.clone());
        Some(file)
    }

    /// Says why the dynamic linker would not load a file, if it would not.
    fn judge(&self, file: Elf) -> Result<Rc<Elf>, Defect> {
        let is_other_libc = |name: &OsString| {
            if self.is_musl {
                name == "libc.so.6"
            } else {
                name.as_encoded_bytes().starts_with(b"libc.musl-")
            }
        };
        if file.target != self.target {
            let other_word_size = file.target.is_sibling_of(self.target);
            Err(Defect::Foreign { built_for: file.target.to_string(), other_word_size })
        } else if let Some(damage) = file.damage {
            Err(Defect::Damaged(damage))
        } else if file.links.needed.iter().any(is_other_libc) {
            let built_for = if self.is_musl { "glibc" } else { "musl" }.into();
            Err(Defect::Foreign { built_for, other_word_size: false })
        } else {
            Ok(Rc::new(file))
        }
    }
}

/// The directories in which libraries are commonly installed, and those that match `patterns`.
pub fn off_path_directories(
    root: &Root,
    patterns: impl IntoIterator<Item = &'static str>,
) -> Vec<PathBuf> {
    let mut directories = configured(root);
    for pattern in VENDOR_DIRECTORIES.into_iter().chain(patterns) {
        directories.extend(root.glob(pattern).into_iter().filter(|path| root.is_directory(path)));
    }
    directories
}

/// What the programs of this tree are built for. If an image does not show it, it is our own target.
fn target_of(root: &Root) -> Option<Target> {
    if root.is_image() {
        for witness in WITNESSES.iter().flat_map(|pattern| root.glob(pattern)) {
            if let Ok(file) = root.open(&witness)
                && let Ok(elf) = elf::read(file)
            {
                return Some(elf.target);
            }
        }
    }
    Some(elf::read(crate::os::own_file().ok()?).ok()?.target)
}

fn this_processor_has(level: &str) -> bool {
    match level {
        #[cfg(target_arch = "x86_64")]
        "x86-64-v4" => is_x86_feature_detected!("avx512vl"),
        #[cfg(target_arch = "x86_64")]
        "x86-64-v3" => is_x86_feature_detected!("avx2"),
        #[cfg(target_arch = "x86_64")]
        "x86-64-v2" => is_x86_feature_detected!("sse4.2"),
        _ => true,
    }
}

/// The directories in `ld.so.conf` and the files that it includes.
fn configured(root: &Root) -> Vec<PathBuf> {
    let main = root.text("/etc/ld.so.conf").unwrap_or_default();
    let patterns = main.lines().filter_map(|line| line.strip_prefix("include")).map(str::trim);
    let included =
        patterns.flat_map(|pattern| root.glob(&Path::new("/etc").join(pattern).to_string_lossy()));
    let texts: Vec<_> = included.filter_map(|file| root.text(file)).chain([main.clone()]).collect();
    let lines =
        texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split('#').next());
    lines.map(str::trim).filter(|line| line.starts_with('/')).map(PathBuf::from).collect()
}

/// The paths that glibc's `ld.so.cache` gives for `name`. After a 48-byte header come 24-byte
/// entries: flags, then the offsets of the name and the path.
fn cached(cache: &[u8], name: &OsStr) -> impl Iterator<Item = PathBuf> {
    const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
    let start = cache.windows(MAGIC.len()).position(|window| window == MAGIC);
    let table = &cache[start.unwrap_or(cache.len())..];
    let word = |at: usize| Some(u32::from_ne_bytes(*table.get(at..)?.first_chunk()?) as usize);
    let text =
        move |at: usize| Some(CStr::from_bytes_until_nul(table.get(word(at)?..)?).ok()?.to_bytes());
    let entries = (0..word(20).unwrap_or(0).min(table.len() / 24)).map(|index| 48 + 24 * index);
    let named = entries.filter(move |entry| text(entry + 4) == Some(name.as_encoded_bytes()));
    named.filter_map(move |entry| Some(os_string(text(entry + 8)?).into()))
}
