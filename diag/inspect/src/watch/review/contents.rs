//! Looking into the files that a run opened or ran.

use super::{is_kernels, is_node};
use crate::collect::elf::{self, Links};
use crate::collect::root::Root;
use crate::watch::record::{Sighting, is_library};
use picocl_diag_model::run::Problem;
use picocl_diag_model::text::contains;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::LazyLock;

/// How much of a file shows what kind it is.
const HEAD: u64 = 1024;

/// What `diag` is built for, and so what any library in the probe must be.
static OWN_TARGET: LazyLock<Option<elf::Target>> =
    LazyLock::new(|| Some(elf::read(crate::os::own_file().ok()?).ok()?.target));

/// What a file that the run reached turned out to hold.
#[derive(Default)]
pub struct Contents {
    /// Its size, if it is a regular file that the run read and did not change.
    pub size: Option<u64>,
    pub is_empty_directory: bool,
    pub problem: Option<Problem>,
    /// What it needs, if it is a sound library or program.
    pub links: Links,
}

impl Contents {
    pub fn of(root: &Root, path: &Path, sighting: &Sighting) -> Self {
        let mut contents = Self::default();
        let would_not_run = sighting.failure.is_some_and(|it| it.error == libc::ENOEXEC);
        if !sighting.was_found && !would_not_run {
            return contents;
        }
        if is_kernels(path) {
            if sighting.gave_bytes == Some(false) && path != Path::new("/dev/null") {
                contents.problem = Some(Problem::Empty);
            }
            if is_node(path) && path.symlink_metadata().is_ok_and(|it| it.is_file()) {
                contents.problem = Some(Problem::Damaged("it is a file, not a device node".into()));
            }
            return contents;
        }
        let Ok(metadata) = root.metadata(path) else { return contents };
        if sighting.was_written {
            return contents;
        }
        if metadata.is_dir() {
            contents.is_empty_directory = is_empty_directory(path);
            return contents;
        }
        let is_program = sighting.was_run || would_not_run;
        // Sandboxes mask a file by mounting `/dev/null` over it.
        let has_size = metadata.is_file() || metadata.file_type().is_char_device();
        if !has_size || !(sighting.was_opened || is_program) {
            return contents;
        }
        contents.size = Some(metadata.len());
        let is_code = is_program || is_library(path);
        if metadata.len() == 0 {
            let damaged = Problem::Damaged("it is empty".into());
            contents.problem = Some(if is_code { damaged } else { Problem::Empty });
        } else if is_code || sighting.loaded_at.is_some() {
            match links(root, path, sighting, is_program) {
                Ok(links) => contents.links = links,
                Err(damage) if is_code => contents.problem = Some(Problem::Damaged(damage)),
                Err(_) => {}
            }
        }
        contents
    }

    /// Finds the file that was mapped past its end, in a run that died of touching such a place.
    pub fn hold_against_mapping(&mut self, sighting: &Sighting) {
        let (mapped, page) = (sighting.mapped_bytes, rustix::param::page_size() as u64);
        let is_short = |size: &u64| size.next_multiple_of(page) < mapped;
        if let Some(size) = self.size.filter(is_short).filter(|_| sighting.loaded_at.is_none()) {
            let reason = format!("it has {size} bytes, and was read as if it had {mapped}");
            self.problem.get_or_insert(Problem::Damaged(reason));
        }
    }
}

pub fn is_own_target(target: elf::Target) -> bool {
    OWN_TARGET.is_none_or(|own| own == target)
}

pub fn is_empty_directory(path: &Path) -> bool {
    std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// What a library or program needs, or why it is damaged.
fn links(root: &Root, path: &Path, sighting: &Sighting, is_program: bool) -> Result<Links, String> {
    let (Ok(head), Ok(file)) = (root.read(path, HEAD), root.open(path)) else {
        return Ok(Links::default());
    };
    // A linker takes a script in place of a library, and the kernel one in place of a program.
    let is_linker_script =
        ["GROUP", "INPUT", "GNU ld script"].iter().any(|word| contains(&head, word));
    if !head.starts_with(b"\x7fELF") && (sighting.was_run || (is_linker_script && !is_program)) {
        return Ok(Links::default());
    }
    let file = if is_program { elf::read_program(file) } else { elf::read(file) }?;
    // A helper program may be built for another target, with libraries to match.
    let must_match = !sighting.was_run && (is_program || sighting.helper.is_none());
    if must_match && !is_own_target(file.target) {
        return Err(format!("it is built for {}", file.target));
    }
    file.damage.map_or(Ok(file.links), Err)
}
