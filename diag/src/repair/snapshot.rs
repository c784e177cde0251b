//! All that a file is, so that it can be put back exactly.

use crate::text::shown;
use anyhow::{Result, ensure};
use rustix::fs::{Timespec, Timestamps};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use xattr::FileExt;

/// Far above what any loader reads of an `.icd` file.
const LARGEST_FILE: u64 = 1 << 20;

/// Attributes that the kernel works out from a file's contents and inode, so no copy fits.
const DERIVED: [&str; 2] = ["security.ima", "security.evm"];

/// Extended attributes, among them access control lists and security labels, sorted by name.
type Attributes = Vec<(OsString, Vec<u8>)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// A file's contents or a link's target.
    pub bytes: Vec<u8>,
    /// With the type of file.
    pub mode: u32,
    pub user: u32,
    pub group: u32,
    /// Without them, a file has whichever its directory gives it.
    #[serde(default)]
    pub attributes: Option<Attributes>,
    /// In seconds and nanoseconds. Without it, a file has the time at which it is written.
    #[serde(default)]
    pub modified: Option<(i64, i64)>,
}

impl Snapshot {
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let metadata = match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            metadata => metadata?,
        };
        let (mut bytes, mut attributes) = (Vec::new(), None);
        if metadata.is_symlink() {
            bytes = path.read_link()?.into_os_string().into_encoded_bytes();
        } else if metadata.is_file() {
            ensure!(metadata.len() <= LARGEST_FILE, "{} is larger than 1 MiB", shown(path));
            let mut file = File::open(path)?;
            file.read_to_end(&mut bytes)?;
            attributes = Some(attributes_of(&file)?);
        }
        Ok(Some(Self {
            bytes,
            mode: metadata.mode(),
            user: metadata.uid(),
            group: metadata.gid(),
            attributes,
            modified: Some((metadata.mtime(), metadata.mtime_nsec())),
        }))
    }

    /// Makes a new, empty file into this one.
    pub fn fill(&self, file: &mut File) -> io::Result<()> {
        file.write_all(&self.bytes)?;
        std::os::unix::fs::fchown(&*file, Some(self.user), Some(self.group))?;
        if let Some(wanted) = &self.attributes {
            let inherited = attributes_of(file)?;
            for (name, _) in &inherited {
                if wanted.iter().all(|(other, _)| other != name) {
                    file.remove_xattr(name)?;
                }
            }
            // `user.*` goes first, since an access control list may take away the right to write.
            for (name, value) in wanted.iter().rev().filter(|item| !inherited.contains(item)) {
                file.set_xattr(name, value)?;
            }
        }
        file.set_permissions(PermissionsExt::from_mode(self.mode))?;
        if let Some((seconds, nanoseconds)) = self.modified {
            let time = Timespec { tv_sec: seconds, tv_nsec: nanoseconds as _ };
            rustix::fs::futimens(
                &*file,
                &Timestamps { last_access: time, last_modification: time },
            )?;
        }
        file.sync_all()
    }
}

/// Times do not count, and attributes count where both were recorded.
impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        let has_same_attributes = match (&self.attributes, &other.attributes) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => true,
        };
        (&self.bytes, self.mode, self.user, self.group)
            == (&other.bytes, other.mode, other.user, other.group)
            && has_same_attributes
    }
}

fn attributes_of(file: &File) -> io::Result<Attributes> {
    let names = match file.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(Vec::new()),
        names => names?,
    };
    let mut attributes = Vec::new();
    for name in names.filter(|name| !DERIVED.iter().any(|derived| name == derived)) {
        if let Some(value) = file.get_xattr(&name)? {
            attributes.push((name, value));
        }
    }
    attributes.sort();
    Ok(attributes)
}
