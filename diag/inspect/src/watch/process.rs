//! What the observer knows of a process. It follows the calls, because `/proc` may be absent.

use super::calls::{Call, Use};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The most descriptors, and the most pieces of code, that are known of one process.
const MOST_KNOWN: usize = 4096;

/// The state that a process's threads share.
#[derive(Clone, Default)]
pub struct Process {
    /// Whether it is the probe itself.
    pub is_probe: bool,
    /// The program that it runs, unless that is still `diag`.
    pub helper: Option<Rc<Path>>,
    directory: Option<Rc<Path>>,
    descriptors: HashMap<i32, Rc<Path>>,
    /// The end and the file of each piece of code, by its start.
    code: BTreeMap<u64, (u64, Rc<Path>)>,
}

impl Process {
    pub fn probe() -> Self {
        Self { is_probe: true, ..Self::default() }
    }

    pub fn forked(&self) -> Self {
        Self { is_probe: false, code: BTreeMap::new(), ..self.clone() }
    }

    /// Notes that it has become another program.
    pub fn execute(&mut self, program: Option<Rc<Path>>) {
        self.helper = program;
        // Most of the others have been closed, and their numbers will be used again.
        self.descriptors.retain(|&descriptor, _| descriptor <= libc::STDERR_FILENO);
        self.code.clear();
    }

    pub fn file(&self, descriptor: i32) -> Option<Rc<Path>> {
        self.descriptors.get(&descriptor).cloned()
    }

    /// The library whose code lies at `address`, if it was loaded while the process was watched.
    pub fn library_at(&self, address: u64) -> Option<&Path> {
        let (_, (end, file)) = self.code.range(..=address).next_back()?;
        (address < *end).then_some(file)
    }

    /// The library whose code a call is about to unmap.
    pub fn unmapped_by(&self, call: &Call) -> Option<Rc<Path>> {
        let [start, length, ..] = call.arguments;
        let (_, (_, file)) = self.code.range(start..start.saturating_add(length)).next()?;
        (call.name == "munmap").then(|| file.clone())
    }

    /// Makes a path absolute, given the descriptor of the directory that it starts from.
    pub fn absolute(&self, directory: i32, path: &Path) -> Option<Rc<Path>> {
        let whole = match directory {
            _ if path.is_absolute() => path.into(),
            libc::AT_FDCWD => self.directory.as_ref()?.join(path),
            _ => self.file(directory)?.join(path),
        };
        Some(whole.components().collect::<PathBuf>().into())
    }

    /// Takes in a call that succeeded with this value.
    pub fn follow(&mut self, call: &Call, value: u64) {
        let path = call.file.as_ref().map(|(path, _)| path.clone());
        let is_copying = matches!(call.int(1), libc::F_DUPFD | libc::F_DUPFD_CLOEXEC);
        match call.name {
            "open" | "openat" | "openat2" | "creat" => self.name(value as i32, path),
            "dup" | "dup2" | "dup3" => self.name(value as i32, self.file(call.int(0))),
            "fcntl" | "fcntl64" if is_copying => self.name(value as i32, self.file(call.int(0))),
            "close" => self.name(call.int(0), None),
            "close_range" if call.int(2) == 0 => {
                let closed = call.int(0) as u32..=call.int(1) as u32;
                self.descriptors.retain(|&descriptor, _| !closed.contains(&(descriptor as u32)));
            }
            "chdir" => self.directory = path,
            "fchdir" => self.directory = self.file(call.int(0)),
            "munmap" => {
                let (start, length) = (call.arguments[0], call.arguments[1]);
                self.code.retain(|&at, _| at < start || at - start >= length);
            }
            _ => {
                if let Some((path, Use::Load)) = &call.file
                    && self.code.len() < MOST_KNOWN
                {
                    self.code
                        .insert(value, (value.saturating_add(call.arguments[1]), path.clone()));
                }
            }
        }
    }

    fn name(&mut self, descriptor: i32, path: Option<Rc<Path>>) {
        match path {
            Some(path) if self.descriptors.len() < MOST_KNOWN => {
                self.descriptors.insert(descriptor, path)
            }
            _ => self.descriptors.remove(&descriptor),
        };
    }
}
