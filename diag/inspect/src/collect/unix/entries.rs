//! Turning `.icd` files and library names into entries, and each library into one driver.

use super::icd_text::CONTENT_LIMIT;
use super::linker::{Asker, Linker};
use super::{dependencies, icd_text, loaders, program};
use crate::os::os_string;
use picocl::registrations::Dialect;
use picocl::registrations::text::as_read;
use picocl_diag_model::facts::*;
use picocl_diag_model::text::printable;
use picocl_diag_model::{OsText, variables};
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The same for every path to one file, as the dynamic linker sees it.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Inode(u64, u64),
    Unfound(OsString),
}

/// Gathers entries and their libraries, as one loader would meet them.
pub struct Reader<'a> {
    linker: &'a Linker<'a>,
    loader: Option<&'a Loader>,
    /// The loader opens the drivers, so its own search directories count.
    asker: Asker,
    /// The directories and files that have been read.
    seen: HashSet<PathBuf>,
    /// Where each library is in `drivers`.
    indices: HashMap<Identity, usize>,
    entries: Vec<Entry>,
    drivers: Vec<Library>,
    /// Whether a link in a directory that the loader reads has led to the system's.
    pub followed_link_to_system: bool,
}

impl<'a> Reader<'a> {
    pub fn new(linker: &'a Linker<'a>, loader: Option<&'a Loader>) -> Self {
        let mut asker = linker.program.loaders_asker.inherited();
        // The package's module, which links to the loader, has this directory as its `RPATH`.
        if let Some(directory) = loader.and_then(|loader| loader.wheel_vendors.as_ref()) {
            asker = asker.with_rpath(directory.to_path()).in_program(linker.root);
        }
        if let Some(loader) = loader
            && let Some(hit) = linker.find(&loader.library.label().to_os_string(), &asker)
            && let Ok(file) = &hit.file
        {
            asker = linker.asker(&hit.path, file, &asker);
        }
        Self {
            linker,
            loader,
            asker,
            seen: HashSet::new(),
            indices: HashMap::new(),
            entries: Vec::new(),
            drivers: Vec::new(),
            followed_link_to_system: false,
        }
    }

    /// The entries, and the libraries that their indices refer to.
    pub fn finish(self) -> (Vec<Entry>, Vec<Library>) {
        (self.entries, self.drivers)
    }

    /// Reads a vendors directory, unless it was read before.
    pub fn directory(&mut self, directory: &Path, standing: &Standing) {
        let root = self.linker.root;
        let directory = &root.absolute(directory);
        if !self.seen.insert(root.real(directory).unwrap_or(directory.into())) {
            return;
        }
        let names = match root.list(directory) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return self.unreadable(directory, standing, &error);
            }
            names => names.unwrap_or_default(),
        };
        for name in names {
            let path = directory.join(&name);
            if loaders::dialect(self.loader).reads(name.as_encoded_bytes()) {
                self.file(&path, standing);
            } else if !root.is_directory(&path) {
                self.misnamed(&path, standing);
            } else if self.loader.is_some_and(|loader| loader.recursive) {
                self.subdirectory(&path, standing);
            } else {
                let inside =
                    root.list(&path).unwrap_or_default().into_iter().map(|name| path.join(name));
                let registrations = inside.filter(|path| path.extension() == Some("icd".as_ref()));
                registrations.for_each(|path| self.misnamed(&path, standing));
            }
        }
    }

    /// The system's entries go by their own paths, even where a link leads to them.
    fn subdirectory(&mut self, path: &Path, standing: &Standing) {
        let (root, system) = (self.linker.root, Path::new(SYSTEM_VENDORS));
        if root.real(path).ok() == root.real(system).ok() {
            self.followed_link_to_system |= *standing == Standing::Read;
            self.directory(system, standing);
        } else {
            self.directory(path, standing);
        }
    }

    /// Reads one `.icd` file, unless it was read before.
    pub fn file(&mut self, path: &Path, standing: &Standing) {
        let path = &self.linker.root.absolute(path);
        if !self.seen.insert(path.clone()) {
            return;
        }
        match self.linker.root.read(path, CONTENT_LIMIT) {
            Ok(content) => {
                let (name, flaw) = self.interpret(path, &content);
                let first_line = os_string(as_read(&content, Dialect::OclIcd));
                let is_as_written = name.as_ref() == Some(&first_line);
                let entry = self.add(Source::File(path.into()), standing, name.as_deref(), flaw);
                if let Some(named) = &mut entry.named {
                    named.is_as_written = is_as_written;
                }
            }
            Err(error) => self.unreadable(path, standing, &error),
        }
    }

    /// Takes a library that a variable names.
    pub fn named_by(&mut self, variable: &str, standing: &Standing, name: &Path) {
        let (source, name) = (Source::Variable(variable.into(), name.into()), name.as_os_str());
        if name.is_empty() {
            let kind =
                FlawKind::Malformed { faults: vec![TextFault::EmptyItem], content: String::new() };
            self.add(source, standing, None, Some(Flaw { kind, effect: self.on_empty_name(b"") }));
        } else {
            self.add(source, standing, Some(name), None);
        }
    }

    /// Adds the first copy of each vendor's driver, unless an entry leads to one.
    pub fn known_drivers(&mut self) {
        let knowledge = self.linker.knowledge;
        for vendor in knowledge.vendors {
            let is_found_already = self.drivers.iter().any(|driver| {
                driver.path.is_some() && dependencies::vendor_of(knowledge, driver) == Some(vendor)
            });
            if !is_found_already && let Some(name) = self.first_usable(vendor.runtime.libraries) {
                self.driver(name.as_os_str());
            }
        }
    }

    /// The first usable library among these bare names and absolute patterns.
    fn first_usable(&self, names: &[&str]) -> Option<PathBuf> {
        let mut candidates = names.iter().flat_map(|&name| {
            if name.starts_with('/') { self.linker.root.glob(name) } else { vec![name.into()] }
        });
        candidates.find(|name| {
            self.linker.find(name.as_os_str(), &self.asker).is_some_and(|hit| hit.file.is_ok())
        })
    }

    /// Keeps a file that no loader reads, if it names a library that exists.
    fn misnamed(&mut self, path: &Path, standing: &Standing) {
        if *standing == Standing::Read
            && let Ok(content) = self.linker.root.read(path, CONTENT_LIMIT)
            && let (Some(name), _) = self.interpret(path, &content)
            && self.resolves(&name)
        {
            self.add(Source::File(path.into()), &Standing::Misnamed, Some(&name), None);
        }
    }

    fn unreadable(&mut self, path: &Path, standing: &Standing, error: &io::Error) {
        let root = self.linker.root;
        let file_type = root.metadata(path).map(|metadata| metadata.file_type());
        let is_fifo = file_type.as_ref().is_ok_and(FileTypeExt::is_fifo);
        let kind = match (file_type, root.link(path)) {
            _ if error.kind() == ErrorKind::PermissionDenied => FlawKind::Denied(root.denial(path)),
            // The usual way to switch off a packaged file. To a Khronos loader it is an empty one.
            (_, Some(target)) if target == Path::new("/dev/null") => {
                let flaw = self.interpret(path, b"").1.filter(|flaw| flaw.effect != Effect::Skips);
                if flaw.is_some() {
                    self.add(Source::File(path.into()), standing, None, flaw);
                }
                return;
            }
            (Err(_), Some(target)) => FlawKind::NotAFile(NonFile::DanglingLink(target.into())),
            (Ok(file_type), _) if file_type.is_dir() => FlawKind::NotAFile(NonFile::Directory),
            _ if is_fifo => FlawKind::NotAFile(NonFile::Fifo),
            _ => FlawKind::NotAFile(NonFile::Unreadable(error.to_string())),
        };
        let effect = if is_fifo && !self.follows_khronos() { Effect::Hangs } else { Effect::Skips };
        self.add(Source::File(path.into()), standing, None, Some(Flaw { kind, effect }));
    }

    /// The library that the content names or was meant to name, and its flaw.
    fn interpret(&self, path: &Path, content: &[u8]) -> (Option<OsString>, Option<Flaw>) {
        let flaw = |faults, effect| {
            let content = printable(&content[..content.len().min(300)]);
            Some(Flaw { kind: FlawKind::Malformed { faults, content }, effect })
        };
        let read = as_read(content, loaders::dialect(self.loader));
        let name = os_string(read);
        let home = self.linker.environment.get(variables::HOME);
        let home = home.and_then(|home| String::from_utf8(home.to_bytes()).ok());
        let meant = icd_text::as_meant(content, home.as_deref()).map(OsString::from);
        let is_relative =
            read.contains(&b'/') && !read.starts_with(b"/") && !read.starts_with(b"$");
        let loads = !read.is_empty() && self.resolves(&name);

        if read.is_empty() {
            (meant, flaw(icd_text::faults(content), self.on_empty_name(content)))
        } else if !loads
            && meant.as_ref().is_none_or(|meant| meant.to_string_lossy() != name.to_string_lossy())
        {
            (meant, flaw(icd_text::faults(content), Effect::Skips))
        } else if is_relative {
            let faults = vec![TextFault::RelativePath];
            let name = if loads { name } else { path.with_file_name(name).into() };
            (Some(name), flaw(faults, if loads { Effect::Loads } else { Effect::Skips }))
        } else if as_read(content, Dialect::Khronos) != read {
            (Some(name), flaw(icd_text::faults(content), Effect::Loads))
        } else {
            (Some(name), None)
        }
    }

    /// `dlopen("")` gives the program itself, in which a Khronos loader finds its own functions.
    fn on_empty_name(&self, content: &[u8]) -> Effect {
        match content.first() {
            _ if self.follows_khronos() => Effect::Hangs,
            Some(0) => Effect::Crashes,
            _ => Effect::Skips,
        }
    }

    fn add(
        &mut self,
        source: Source,
        standing: &Standing,
        name: Option<&OsStr>,
        mut flaw: Option<Flaw>,
    ) -> &mut Entry {
        let driver = name.map(|name| self.driver(name));
        if let Some(kind) = driver.and_then(|index| self.loader_kind(&self.drivers[index])) {
            let effect = if kind.follows_khronos() { Effect::Hangs } else { Effect::Skips };
            let reaches_it = flaw.as_ref().is_none_or(|flaw| flaw.effect == Effect::Loads);
            flaw = Some(Flaw {
                kind: FlawKind::NamesLoader,
                effect: if reaches_it { effect } else { Effect::Skips },
            });
        }
        let named = name.map(|name| self.named(name));
        let index = self.entries.len();
        self.entries.push(Entry {
            source,
            standing: standing.clone(),
            driver,
            named,
            flaw,
            footing: Footing::default(),
        });
        &mut self.entries[index]
    }

    fn named(&self, name: &OsStr) -> Named {
        let name = self.expand(name);
        let hit = self.linker.find(&name, &self.asker);
        let by_variable = hit.as_ref().is_some_and(|hit| hit.by_variable);
        Named {
            name: name.into(),
            found: hit.map(|hit| OsText::from(hit.path)),
            by_variable,
            is_as_written: true,
        }
    }

    /// The index of the driver that `name` leads to.
    fn driver(&mut self, name: &OsStr) -> usize {
        let name = &self.expand(name);
        let hit = self.linker.find(name, &self.asker);
        let identity = match hit.map(|hit| self.linker.root.metadata(hit.path)) {
            Some(Ok(file)) => Identity::Inode(file.dev(), file.ino()),
            _ => Identity::Unfound(name.into()),
        };
        *self.indices.entry(identity).or_insert_with(|| {
            self.drivers.push(dependencies::inspect(self.linker, name, &self.asker));
            self.drivers.len() - 1
        })
    }

    /// Which ICD loader a library is, if it is one.
    fn loader_kind(&self, library: &Library) -> Option<LoaderKind> {
        let file = self.linker.find(&library.label().to_os_string(), &self.asker)?.file.ok()?;
        if !program::is_loader(file.links.soname.as_ref()?) {
            return None;
        }
        let kind = loaders::identify(self.linker, library.clone()).kind;
        kind.is_icd_loader().then_some(kind)
    }

    fn resolves(&self, name: &OsStr) -> bool {
        self.linker.find(&self.expand(name), &self.asker).is_some()
    }

    fn expand(&self, name: &OsStr) -> OsString {
        match self.loader {
            Some(loader) => self.linker.expand(name, &loader.library.label().to_path()),
            None => name.into(),
        }
    }

    fn follows_khronos(&self) -> bool {
        self.loader.is_some_and(|loader| loader.kind.follows_khronos())
    }
}
