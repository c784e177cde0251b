//! Finding the loaders that the subject's active conda environment and virtual environment have.

use picocl_diag_model::report::EnvironmentKind;
use picocl_diag_model::{MOST_ENVIRONMENTS, OsText, Subject, variables};
use std::collections::HashSet;

/// Where wheels keep the libraries that they bring, below an environment's directory.
const IN_WHEELS: [&str; 2] = [
    "lib/python*/site-packages/*/.libs/libOpenCL*.so*",
    "lib/python*/site-packages/*.libs/libOpenCL*.so*",
];

/// Where conda's packages put the loader.
const IN_CONDA: &str = "lib/libOpenCL.so.1";

/// A loader in an active environment.
pub struct EnvironmentLoader {
    /// What manages the environment.
    pub kind: EnvironmentKind,
    /// The environment's directory.
    pub prefix: OsText,
    /// The environment's Python, with that loader.
    pub subject: Subject,
}

/// The loaders of the subject's active environments, but for the one with the real path `checked`.
pub fn environment_loaders(subject: &Subject, checked: Option<&OsText>) -> Vec<EnvironmentLoader> {
    let mut seen: HashSet<_> = checked.cloned().into_iter().collect();
    let mut found = Vec::new();
    for (kind, variable, library) in [
        (EnvironmentKind::Virtual, variables::VIRTUAL_ENV, None),
        (EnvironmentKind::Conda, variables::CONDA_PREFIX, Some(IN_CONDA)),
    ] {
        let Some(prefix) = subject.environment.non_empty(variable) else { continue };
        let prefix = OsText::from(subject.directory.to_path().join(prefix.to_path()));
        for pattern in library.into_iter().chain(IN_WHEELS) {
            for (path, real) in crate::collect::files_below(&prefix, pattern) {
                if seen.insert(real) && found.len() < MOST_ENVIRONMENTS {
                    let (program, loader) = (Some(prefix.join("bin/python")), Some(path));
                    let subject = Subject { program, loader, ..subject.clone() };
                    found.push(EnvironmentLoader { kind, prefix: prefix.clone(), subject });
                }
            }
        }
    }
    found
}
