//! Telling the entries that are left over from a test.

use crate::knowledge::KNOWLEDGE;
use crate::rules::prelude::*;
use picocl_diag_model::facts::Entry;
use picocl_diag_model::knowledge::TestDriver;

/// Words that mark a file name as a test's. `latest` is none of them.
pub const TEST_WORDS: [&str; 7] = ["test", "tests", "testing", "dummy", "dummycl", "stub", "tmp"];

/// What marks an entry as a test's.
#[derive(Clone, Copy)]
pub enum Mark {
    TestDriver(&'static TestDriver),
    BuildDirectory,
    TemporaryDirectory,
    /// This word is in its name.
    Name(&'static str),
}

/// What marks this entry as a test's, if anything does. What it points at counts before its name.
pub fn mark(case: &Case<'_>, entry: &Entry) -> Option<Mark> {
    let driver = case.driver_of(entry);
    if let Some(known) = driver.and_then(test_driver) {
        return Some(Mark::TestDriver(known));
    }
    // A variable ends with its shell, so it is never left behind.
    if !entry.source.is_stored() {
        return None;
    }
    // A registry value is in no directory.
    let file = entry.source.file().cloned().unwrap_or_default();
    let is_temporary =
        |path: &OsText| case.facts.surroundings.temporary.iter().any(|it| path.is_within(it));
    let targets = || driver.iter().flat_map(|driver| driver.library.paths());
    if targets().any(|target| is_in_build_directory(target, &file)) {
        return Some(Mark::BuildDirectory);
    }
    if targets().any(is_temporary) && !is_temporary(&file) {
        return Some(Mark::TemporaryDirectory);
    }
    // A registry value is named after its DLL.
    let name = entry.source.file().or(driver.map(Driver::label))?.file_name().to_lowercase();
    let mut words = name.split(|character: char| !character.is_alphabetic());
    words.find_map(|word| TEST_WORDS.into_iter().find(|&known| known == word)).map(Mark::Name)
}

/// Whether the loader opens this driver through some entry that is no leftover.
pub fn is_properly_registered(case: &Case<'_>, driver: &Driver) -> bool {
    case.effective(driver).any(|entry| mark(case, entry).is_none())
}

/// The driver for loaders' tests that this is, if it is one.
pub fn test_driver(driver: &Driver) -> Option<&'static TestDriver> {
    KNOWLEDGE.test_drivers.iter().find(|known| {
        driver.library.paths().any(|path| path.file_name().to_lowercase().contains(known.file))
            || driver.platforms().any(|platform| platform.name.starts_with(known.platform))
    })
}

/// Looks only below what the library shares with its entry: a whole tree that is kept under
/// `/build` is not a leftover.
fn is_in_build_directory(library: &OsText, entry: &OsText) -> bool {
    let shared = library.names().zip(entry.names()).take_while(|(ours, its)| ours == its).count();
    let directories: Vec<_> =
        library.parent().names().skip(shared).map(str::to_lowercase).collect();
    let is_build = |name: &String| {
        matches!(name.as_str(), "build" | "_build" | "builddir" | "cmakefiles" | ".libs")
            || ["build-", "build_", "cmake-build-"].iter().any(|start| name.starts_with(start))
    };
    let is_cargos =
        |pair: &[String]| pair[0] == "target" && matches!(pair[1].as_str(), "debug" | "release");
    directories.iter().any(is_build) || directories.windows(2).any(is_cargos)
}

impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TestDriver(known) => write!(f, "its driver is {}", known.name),
            Self::BuildDirectory => f.write_str("its driver is in a build directory"),
            Self::TemporaryDirectory => f.write_str("its driver is in a temporary directory"),
            Self::Name(word) => write!(f, "its name says `{word}`"),
        }
    }
}
