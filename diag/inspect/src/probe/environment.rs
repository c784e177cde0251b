//! The conditions that children run under: the subject's, with kernel caches cold.
//!
//! A child works in a *private directory* of its own. So each relative path in its job and its
//! variables is *anchored*: joined to the subject's working directory.

use crate::collect::cache_directory;
use crate::os::variable_name;
use crate::protocol::{DriverDirectory, Order};
use picocl_diag_model::job::Job;
use picocl_diag_model::knowledge::{Cache, Knowledge};
use picocl_diag_model::subject::{Environment, Limit, Resource};
use picocl_diag_model::{OsText, Subject, variables as names};
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Names an emulator to start children with, where the kernel cannot run our own file.
#[cfg(unix)]
const RUNNER: &str = "PICOCL_RUNNER";

/// The private directory, as a child sees it.
const PRIVATE_DIRECTORY: &str = ".";

/// The variables that name one directory, other than the vendors' own.
const DIRECTORIES: [&str; 8] = [
    names::VENDOR_PATH,
    names::LAYER_PATH,
    names::TEMPORARY,
    names::HOME,
    names::CACHE_HOME,
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

/// Lists of directories in which, on Unix, an empty item is the working directory.
const SEARCH_PATHS: [&str; 2] = [names::PATH, names::LIBRARY_PATH];

/// Lists of files, in which a bare name is searched for instead.
const FILE_LISTS: [&str; 4] = [names::FILENAMES, names::LAYERS, names::PRELOAD, names::LIBRARY];

/// A whole environment. On Windows, which ignores their case, the names are in capitals.
pub type Variables = BTreeMap<OsString, OsString>;

/// All that it takes to start one child.
pub struct Launch {
    /// What the child is told.
    pub order: Order,
    /// Its environment.
    pub variables: Variables,
    /// Whether a limit may leave it short of memory.
    pub is_memory_limited: bool,
    /// The words that go before `diag`'s path in its command.
    #[cfg(unix)]
    pub runner: Vec<OsString>,
}

/// What all children start from.
pub struct Conditions {
    variables: Variables,
    /// The subject's working directory, which is empty if it has been removed.
    directory: PathBuf,
    limits: BTreeMap<Resource, Limit>,
    knowledge: &'static Knowledge,
}

impl Conditions {
    pub fn new(subject: &Subject, knowledge: &'static Knowledge) -> Self {
        let mut variables = Variables::new();
        for (name, value) in &subject.environment.0 {
            if let Some(value) = value {
                variables.insert(name.to_os_string(), value.to_os_string());
            }
        }
        Self {
            variables,
            directory: subject.directory.to_path(),
            limits: subject.limits.clone(),
            knowledge,
        }
    }

    /// How to start the child that does `job`.
    pub fn launch(&self, job: &Job) -> Launch {
        let variables = self.variables_for(job);
        let mut job = job.clone();
        for library in
            job.loaded_first.iter_mut().chain(&mut job.preloaded).chain([&mut job.library])
        {
            if has_directory(&library.to_path()) {
                *library = self.directory.join(library.to_path()).into();
            }
        }
        // Our own limits may be higher than the subject's: that on open files, or any that a
        // program's wrapper has lowered.
        let subjects = self.limits.iter().map(|(resource, limit)| (*resource, Some(limit.soft)));
        job.limits.splice(..0, subjects);
        let test_drivers = self.knowledge.test_drivers.iter();
        let order = Order {
            job,
            test_platforms: test_drivers.map(|driver| driver.platform.into()).collect(),
            driver_directories: self.driver_directories(&variables),
        };
        Launch {
            order,
            variables,
            is_memory_limited: [Resource::AddressSpace, Resource::Data]
                .iter()
                .any(|it| self.limits.contains_key(it)),
            #[cfg(unix)]
            runner: self.runner(),
        }
    }

    #[cfg(unix)]
    fn runner(&self) -> Vec<OsString> {
        let runner = self.variables.get(&variable_name(RUNNER)).and_then(|value| value.to_str());
        runner.unwrap_or_default().split_whitespace().map(Into::into).collect()
    }

    fn caches(&self) -> impl Iterator<Item = &'static Cache> {
        self.knowledge.vendors.iter().filter_map(|vendor| vendor.runtime.cache.as_ref())
    }

    /// The variables for other directories that vendors' drivers write to.
    fn output_variables(&self) -> impl Iterator<Item = &'static str> {
        self.knowledge.vendors.iter().flat_map(|vendor| vendor.runtime.output_variables).copied()
    }

    fn variables_for(&self, job: &Job) -> Variables {
        let mut variables = self.variables.clone();
        // With a warm cache, a driver passes although it can no longer compile.
        for cache in self.caches() {
            if let Some((name, value)) = cache.off {
                variables.insert(variable_name(name), value.into());
            } else {
                // The path is relative, so it leads to a new directory in the private one.
                let empty_cache = cache.variable.to_lowercase();
                variables.insert(variable_name(cache.variable), empty_cache.into());
            }
            if let Some(name) = cache.slow_switch {
                variables.remove(&variable_name(name));
            }
        }
        for (name, value) in &job.variables {
            match value {
                Some(value) => variables.insert(variable_name(name), value.to_os_string()),
                None => variables.remove(&variable_name(name)),
            };
        }
        for directory in &job.library_directories {
            let list = variables.entry(variable_name(names::LIBRARY_PATH)).or_default();
            if !list.is_empty() {
                list.push(":");
            }
            list.push(directory.to_os_string());
        }
        self.anchor(&mut variables);
        for name in &job.fresh_directories {
            variables.insert(variable_name(name), PRIVATE_DIRECTORY.into());
        }
        variables
    }

    /// The directories that drivers with these variables write to, although their caches are off.
    fn driver_directories(&self, variables: &Variables) -> Vec<DriverDirectory> {
        let settings = variables.iter().map(|(name, value)| (name.into(), Some(value.into())));
        let mut environment = Environment(settings.collect());
        // The directory that counts is the one that the subject's programs use.
        for (switch, _) in self.caches().filter_map(|cache| cache.off) {
            let value = self.variables.get(&variable_name(switch));
            environment.0.insert(switch.into(), value.map(Into::into));
        }
        let mut directories = Vec::new();
        let mut add = |variable: &str, path: OsText, is_required| {
            if !path.is_empty() {
                directories.push(DriverDirectory { variable: variable.into(), path, is_required });
            }
        };
        for cache in self.caches().filter(|cache| cache.is_required) {
            if let Some((_, path)) = cache_directory(cache, &environment) {
                add(cache.variable, path, true);
            }
        }
        for variable in self.output_variables() {
            if let Some(path) = variables.get(&variable_name(variable)) {
                add(variable, path.into(), false);
            }
        }
        directories
    }

    fn anchor(&self, variables: &mut Variables) {
        let caches = self.caches().filter(|cache| cache.off.is_some()).map(|cache| cache.variable);
        for name in DIRECTORIES.into_iter().chain(caches).chain(self.output_variables()) {
            if let Some(value) = variables.get_mut(&variable_name(name))
                && !value.is_empty()
            {
                *value = self.directory.join(&value).into();
            }
        }
        for name in SEARCH_PATHS {
            self.anchor_list(variables, name, |item| cfg!(unix) || !item.as_os_str().is_empty());
        }
        for name in FILE_LISTS {
            self.anchor_list(variables, name, has_directory);
        }
        self.anchor_list(variables, names::VENDORS, |item| {
            let is_directory = !item.as_os_str().is_empty() && self.directory.join(item).is_dir();
            has_directory(item) || is_directory
        });
    }

    /// Anchors those items of a list that are paths.
    fn anchor_list(&self, variables: &mut Variables, name: &str, is_path: impl Fn(&Path) -> bool) {
        let Some(value) = variables.get_mut(&variable_name(name)) else { return };
        // An empty variable is no list with one empty item, except to a search for a program.
        if value.is_empty() && name != names::PATH {
            return;
        }
        let anchored =
            |item: PathBuf| if is_path(&item) { self.directory.join(item) } else { item };
        if let Ok(list) = env::join_paths(env::split_paths(value).map(anchored)) {
            *value = list;
        }
    }
}

/// Whether it is a path, and not a bare name to search for.
fn has_directory(path: &Path) -> bool {
    path.components().count() > 1
}
