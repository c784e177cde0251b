//! Finding a DLL, and reading its processor and imports. Windows' own errors name neither.

#![allow(clippy::result_large_err, reason = "a defect is made once per library")]

use crate::os::windows_directory;
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian, ReadCache, ReadRef, pe};
use picocl_diag_model::facts::{Absence, Defect, Library};
use picocl_diag_model::text::printable;
use picocl_diag_model::{OsText, Subject, variables};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub const OWN_MACHINE: pe::Machine = if cfg!(target_arch = "aarch64") {
    pe::IMAGE_FILE_MACHINE_ARM64
} else if cfg!(target_arch = "x86") {
    pe::IMAGE_FILE_MACHINE_I386
} else {
    pe::IMAGE_FILE_MACHINE_AMD64
};

pub fn architecture(machine: pe::Machine) -> String {
    match machine {
        pe::IMAGE_FILE_MACHINE_AMD64 => "x86-64".into(),
        pe::IMAGE_FILE_MACHINE_I386 => "32-bit x86".into(),
        pe::IMAGE_FILE_MACHINE_ARM64 => "aarch64".into(),
        _ => format!("machine {:#x}", machine.0),
    }
}

/// Where Windows looks for a DLL after the program's own directory.
pub fn system_path(subject: &Subject) -> Vec<PathBuf> {
    let windows = windows_directory(&subject.environment);
    let mut directories = vec![windows.join("System32"), windows];
    let path = subject.environment.get(variables::PATH).cloned().unwrap_or_default();
    for directory in std::env::split_paths(&path.to_os_string()) {
        directories.push(subject.directory.to_path().join(directory));
    }
    directories
}

/// The system directory of the other word size.
pub fn other_system_path(subject: &Subject) -> Vec<PathBuf> {
    let name = if usize::BITS == 64 { "SysWOW64" } else { "Sysnative" };
    vec![windows_directory(&subject.environment).join(name)]
}

/// As much of a file as any loader has.
pub fn start_of(path: &OsText) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path.to_path()).and_then(|file| file.take(8 << 20).read_to_end(&mut bytes));
    bytes
}

/// Looks for a DLL in these directories, and judges it and its imports.
pub fn inspect(name: &OsText, directories: &[PathBuf]) -> Library {
    let mut library = Library { name: name.clone(), ..Library::default() };
    match find(&name.to_path(), directories) {
        Some(path) => {
            library.defect = walk(&path, directories).err();
            library.real = dunce::canonicalize(&path).ok().map(OsText::from);
            library.path = Some(path.into());
        }
        None => library.defect = Some(Defect::Missing(absence(name).into())),
    }
    library
}

fn absence(name: impl Into<OsText>) -> Absence {
    Absence { name: name.into(), ..Absence::default() }
}

fn find(name: &Path, directories: &[PathBuf]) -> Option<PathBuf> {
    let name = if name.extension().is_none() { name.with_extension("dll") } else { name.into() };
    directories.iter().map(|directory| directory.join(&name)).find(|path| path.is_file())
}

/// Follows the imports of the DLL and of those that come with it. The system's own are trusted.
fn walk(top: &Path, directories: &[PathBuf]) -> Result<(), Defect> {
    let beside = top.with_file_name("");
    let directories = [std::slice::from_ref(&beside), directories].concat();
    let mut waiting = vec![(top.to_path_buf(), imports(top)?)];
    let mut seen = HashSet::new();
    let mut missing = Vec::new();
    while let Some((asker, names)) = waiting.pop() {
        for name in names {
            let lower_case = name.to_lowercase();
            // An API set is a name that Windows maps to one of its own DLLs.
            let is_api_set = lower_case.starts_with("api-ms-") || lower_case.starts_with("ext-ms-");
            if is_api_set || !seen.insert(lower_case) {
                continue;
            }
            if let Some(path) = find(name.as_ref(), &directories)
                && let Ok(its_imports) = imports(&path)
            {
                if path.starts_with(&beside) {
                    waiting.push((path, its_imports));
                }
            } else {
                missing.push((OsText::from(&asker), absence(name)));
            }
        }
    }
    if missing.is_empty() { Ok(()) } else { Err(Defect::Needs(missing)) }
}

fn imports(path: &Path) -> Result<Vec<String>, Defect> {
    // Loading it will say why it cannot be read.
    let Ok(file) = File::open(path) else { return Ok(Vec::new()) };
    let data = &ReadCache::new(file);
    match FileKind::parse(data) {
        Ok(FileKind::Pe32) => parse::<pe::ImageNtHeaders32>(data),
        Ok(FileKind::Pe64) => parse::<pe::ImageNtHeaders64>(data),
        _ => Err(Defect::Damaged("it is not a DLL".into())),
    }
}

fn parse<Headers: ImageNtHeaders>(data: &ReadCache<File>) -> Result<Vec<String>, Defect> {
    let file = PeFile::<Headers, _>::parse(data)
        .map_err(|error| Defect::Damaged(format!("its header is corrupt ({error})")))?;
    let (machine, needed, size) = (
        file.nt_headers().file_header().machine.get(LittleEndian),
        file.section_table().max_section_file_offset(),
        data.len().unwrap_or(0),
    );
    if machine != OWN_MACHINE {
        // Each word size has a registry view of its own, so this is never the other one's entry.
        return Err(Defect::Foreign { built_for: architecture(machine), other_word_size: false });
    } else if needed > size {
        return Err(Defect::Damaged(format!("it is truncated: {size} bytes of at least {needed}")));
    }
    let Ok(Some(table)) = file.import_table() else { return Ok(Vec::new()) };
    let mut descriptors = table.descriptors().ok();
    let next = || descriptors.as_mut()?.next().ok()?;
    Ok(std::iter::from_fn(next)
        .filter_map(|import| table.name(import.name.get(LittleEndian)).ok())
        .map(printable)
        .collect())
}
