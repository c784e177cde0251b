//! The conditions that children run under: the user's, with kernel caches off and paths that still
//! resolve from a directory of the child's own.

use super::protocol::{Job, PRIVATE_DIRECTORY, Route};
use crate::known::vendors;
use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Names an emulator to start children with, where the kernel cannot run our own file.
const RUNNER_VARIABLE: &str = "PICOCL_RUNNER";

/// With a warm cache, a driver passes although it can no longer compile.
const CACHES_OFF: [(&str, &str); 5] = [
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("NEO_CACHE_PERSISTENT", "0"),
    ("AMD_COMGR_CACHE", "0"),
];

/// Directories, which may be relative to the user's working directory.
const DIRECTORIES: [&str; 10] = [
    "OPENCL_VENDOR_PATH",
    "OPENCL_LAYER_PATH",
    "POCL_CACHE_DIR",
    "cl_cache_dir",
    "TMPDIR",
    "HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

/// Lists of directories in which, on Unix, an empty item is the working directory.
const SEARCH_PATHS: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// Lists of files, in which a bare name is searched for instead.
const FILE_LISTS: [&str; 4] =
    ["OCL_ICD_FILENAMES", "OPENCL_LAYERS", "LD_PRELOAD", picocl::ffi::LIBRARY_VARIABLE];

/// A whole environment. On Windows, which ignores their case, the names are in capitals.
pub type Variables = BTreeMap<OsString, OsString>;

/// What a program that needs OpenCL runs under.
pub struct Conditions {
    variables: Variables,
    /// The working directory, which is empty if it has been removed.
    directory: PathBuf,
    /// How many processes and threads there may be.
    pub task_limit: Option<u64>,
}

impl Conditions {
    /// `diag`'s own. Nothing else that starts children reads them from the process.
    pub fn of_this_process() -> Self {
        Self {
            variables: env::vars_os().map(|(name, value)| (key(name), value)).collect(),
            directory: env::current_dir().unwrap_or_default(),
            task_limit: super::system::task_limit(),
        }
    }

    /// The words that go before `diag`'s path in a child's command.
    pub fn runner(&self) -> Vec<OsString> {
        let runner = self.variables.get(&key(RUNNER_VARIABLE)).and_then(|value| value.to_str());
        runner.unwrap_or_default().split_whitespace().map(Into::into).collect()
    }

    /// The job, with paths that lead to the same libraries from any directory.
    pub fn anchored(&self, job: &Job) -> Job {
        let mut job = job.clone();
        for library in job.company.iter_mut().chain([&mut job.library]) {
            if has_directory(library.as_ref()) {
                *library = self.directory.join(&library).into();
            }
        }
        job
    }

    /// The environment of the child that does `job`.
    pub fn variables_for(&self, job: &Job) -> Variables {
        let mut variables = self.variables.clone();
        variables.extend(CACHES_OFF.map(|(name, value)| (key(name), value.into())));
        let is_nvidia = vendors::of_library(job.library.as_ref()) == Some(&vendors::NVIDIA);
        if is_nvidia || matches!(job.route, Route::Application { .. }) {
            // With its cache off, NVIDIA's driver rebuilds its own kernels for each context, which
            // takes 1.5 s. An empty cache in the child's directory is as cold.
            variables.remove(&key("CUDA_CACHE_DISABLE"));
            variables.insert(key("CUDA_CACHE_PATH"), "cuda-cache".into());
        }
        for (name, value) in &job.variables {
            match value {
                Some(value) => variables.insert(key(name), value.clone()),
                None => variables.remove(&key(name)),
            };
        }
        self.anchor(&mut variables);
        for (name, value) in &job.variables {
            if value.as_deref() == Some(PRIVATE_DIRECTORY.as_ref()) {
                variables.insert(key(name), PRIVATE_DIRECTORY.into());
            }
        }
        variables
    }

    /// Makes the paths in the variables absolute.
    fn anchor(&self, variables: &mut Variables) {
        for name in DIRECTORIES {
            if let Some(value) = variables.get_mut(&key(name)).filter(|value| !value.is_empty()) {
                *value = self.directory.join(&value).into();
            }
        }
        let mut anchor_list = |name: &str, is_path: &dyn Fn(&Path) -> bool| {
            let Some(value) = variables.get_mut(&key(name)) else { return };
            // An empty variable is no list with one empty item, except to a search for a program.
            if value.is_empty() && name != "PATH" {
                return;
            }
            let anchored =
                |path: PathBuf| if is_path(&path) { self.directory.join(path) } else { path };
            if let Ok(list) = env::join_paths(env::split_paths(value).map(anchored)) {
                *value = list;
            }
        };
        for name in SEARCH_PATHS {
            anchor_list(name, &|path| cfg!(unix) || !path.as_os_str().is_empty());
        }
        for name in FILE_LISTS {
            anchor_list(name, &has_directory);
        }
        anchor_list("OCL_ICD_VENDORS", &|path| {
            has_directory(path)
                || (!path.as_os_str().is_empty() && self.directory.join(path).is_dir())
        });
    }
}

/// Whether it is a path, and not a bare name to search for.
fn has_directory(path: &Path) -> bool {
    path.components().count() > 1
}

/// A variable's name as `Variables` spells it.
fn key(name: impl AsRef<OsStr>) -> OsString {
    if cfg!(windows) { name.as_ref().to_ascii_uppercase() } else { name.as_ref().into() }
}
