//! The temporary directory that holds the observer and the records.
//!
//! Any account may load the observer, or the linker would complain in a child that changes its
//! account. The records hold the program's variables, so they are closed to other accounts.

use super::AUDIT;
use crate::os::{temporary_directory, why_unusable};
use crate::protocol::DIRECTORY_PREFIX;
use memchr::memmem;
use picocl_diag_model::OsText;
use picocl_diag_model::subject::Environment;
use picocl_diag_observer::LIBRARY;
use picocl_diag_observer::record::{
    GREETING, LIBRARY_NAME, SETTINGS_MARK, SETTINGS_ROOM, UNFOLLOWED_NAME,
};
use std::ffi::OsString;
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Where to turn if the program's own temporary directory will not do.
const OTHER_PLACES: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

pub struct Home {
    directory: TempDir,
}

impl Home {
    pub fn new(environment: &Environment) -> Result<Self, String> {
        let mut places = vec![temporary_directory(environment)];
        places.extend(OTHER_PLACES.map(PathBuf::from));
        places.extend(environment.non_empty("XDG_RUNTIME_DIR").map(OsText::to_path));
        places.dedup();
        let mut reasons = Vec::new();
        for place in places.iter().filter(|place| can_be_named(place)) {
            match why_unusable(place) {
                Some(reason) => reasons.push(reason),
                None => match Self::within(place) {
                    Ok(home) => return Ok(home),
                    Err(error) => reasons.push(format!("{}: {error}", OsText::from(&**place))),
                },
            }
        }
        Err(format!("no temporary directory can hold the observer: {}", reasons.join("; ")))
    }

    fn within(place: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(DIRECTORY_PREFIX).permissions(Permissions::from_mode(0o700));
        let home = Self { directory: builder.tempdir_in(place)? };
        DirBuilder::new().mode(0o700).create(home.records_directory())?;

        let mut settings = std::process::id().to_le_bytes().to_vec();
        settings.extend(home.records_directory().as_os_str().as_bytes());
        settings.push(0);
        let mut library = LIBRARY.to_vec();
        let start = memmem::find(&library, &SETTINGS_MARK).expect("the observer has settings");
        library[start..][..settings.len()].copy_from_slice(&settings);
        fs::write(home.library(), library)?;
        fs::set_permissions(home.library(), Permissions::from_mode(0o444))?;
        let count = home.directory.path().join(UNFOLLOWED_NAME);
        fs::write(&count, 0_i32.to_le_bytes())?;
        fs::set_permissions(count, Permissions::from_mode(0o600))?;
        fs::set_permissions(&home.directory, Permissions::from_mode(0o711))?;
        Ok(home)
    }

    pub fn library(&self) -> PathBuf {
        self.directory.path().join(LIBRARY_NAME)
    }

    fn records_directory(&self) -> PathBuf {
        self.directory.path().join("records")
    }

    /// The name and the path of each record.
    pub fn records(&self) -> impl Iterator<Item = (OsString, PathBuf)> + use<> {
        let entries = fs::read_dir(self.records_directory()).into_iter().flatten().flatten();
        entries
            .map(|entry| (entry.file_name(), entry.path()))
            .filter(|(name, _)| !name.as_bytes().starts_with(GREETING.as_bytes()))
    }

    /// How many programs were started where the observer could not follow.
    pub fn unfollowed(&self) -> usize {
        let bytes = fs::read(self.directory.path().join(UNFOLLOWED_NAME)).unwrap_or_default();
        usize::try_from(bytes.try_into().map_or(0, i32::from_le_bytes)).unwrap_or(0)
    }

    /// Whether the observer got into this child of ours.
    pub fn has_greeting(&self, process: u32) -> bool {
        self.records_directory().join(format!("{GREETING}{process}")).exists()
    }

    /// Whether some process still has the variable that names the observer.
    fn is_in_use(&self) -> bool {
        let library = self.library();
        let names_library = |variable: &[u8]| {
            variable.starts_with(AUDIT.as_bytes())
                && memmem::find(variable, library.as_os_str().as_bytes()).is_some()
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().any(|entry| {
            let is_process = entry.file_name().as_bytes().iter().all(u8::is_ascii_digit);
            is_process
                && fs::read(entry.path().join("environ"))
                    .is_ok_and(|variables| variables.split(|&byte| byte == 0).any(names_library))
        })
    }
}

impl Drop for Home {
    /// Leaves the observer for a process that outlives `diag`. Without it, the linker would complain
    /// in each program that the process starts, and another account could put a library in its place.
    fn drop(&mut self) {
        if self.is_in_use() {
            self.directory.disable_cleanup(true);
            let _ = fs::remove_dir_all(self.records_directory());
        }
    }
}

/// Whether the linker can be told of a file in this directory. It splits its list at colons, expands
/// what follows a dollar sign, and drops a name of 255 bytes.
fn can_be_named(place: &Path) -> bool {
    const LONGEST: usize = 200;
    const _: () = assert!(LONGEST < SETTINGS_ROOM / 2);
    let bytes = place.as_os_str().as_bytes();
    place.is_absolute() && bytes.len() <= LONGEST && !bytes.iter().any(|byte| b":$".contains(byte))
}

/// Whether this is the path of an observer.
pub fn is_observer(path: &OsText) -> bool {
    path.file_name() == LIBRARY_NAME && path.parent().file_name().starts_with(DIRECTORY_PREFIX)
}
