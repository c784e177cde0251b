//! Changes to `.icd` files, on Unix.

use super::progress::Progress;
use super::snapshot::Snapshot;
use crate::text::shown;
use anyhow::{Result, ensure};
use picocl_diag_model::action::{Action, DISABLED};
use picocl_diag_model::facts::Source;
use rustix::process::{getegid, geteuid};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// Not a `PathBuf`, which cannot be stored unless it is UTF-8.
    path: OsString,
    kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    SetAside { to: OsString, original: Snapshot },
    Write { original: Option<Snapshot>, new: Snapshot },
    MakeDirectory,
}

impl Change {
    /// The changes that carry out an action. It has none if it is not about a file.
    pub fn for_action(action: &Action) -> Result<Vec<Self>> {
        match action {
            Action::Delete(Source::File(path)) | Action::Disable(Source::File(path)) => {
                Ok(vec![Self::set_aside(&path.to_path())?])
            }
            Action::Write { file, library } => {
                Ok(vec![Self::write(&file.to_path(), &library.to_path())?])
            }
            Action::MakeDirectory(path) => Self::make_directories(&path.to_path()),
            _ => Ok(Vec::new()),
        }
    }

    /// Renames an entry to a free name that no loader reads.
    fn set_aside(path: &Path) -> Result<Self> {
        let path = &std::path::absolute(path)?;
        let original = Snapshot::of(path)?.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        let mut to = OsString::from(path);
        to.push(DISABLED);
        while fs::symlink_metadata(&to).is_ok() {
            to.push(DISABLED);
        }
        // A rename takes them along, whatever they are by then.
        let original = Snapshot { attributes: None, ..original };
        Self::new(path, Kind::SetAside { to, original })
    }

    /// Makes an entry that names `library`, with the mode, owner and attributes of the one it replaces.
    fn write(path: &Path, library: &Path) -> Result<Self> {
        let path = &std::path::absolute(path)?;
        if let Ok(existing) = path.symlink_metadata() {
            ensure!(!existing.is_symlink(), "{} is a link", shown(path));
            ensure!(existing.is_file(), "{} is not a regular file", shown(path));
            ensure!(existing.nlink() == 1, "{} has other hard links", shown(path));
        }
        let original = Snapshot::of(path)?;
        let bytes = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
        let new = match &original {
            Some(original) => Snapshot { bytes, modified: None, ..original.clone() },
            None => Snapshot {
                bytes,
                mode: 0o100_644,
                user: geteuid().as_raw(),
                group: getegid().as_raw(),
                attributes: None,
                modified: None,
            },
        };
        Self::new(path, Kind::Write { original, new })
    }

    /// Makes those directories down to `path` that are missing.
    fn make_directories(path: &Path) -> Result<Vec<Self>> {
        let path = std::path::absolute(path)?;
        let missing: Vec<_> =
            path.ancestors().take_while(|path| path.symlink_metadata().is_err()).collect();
        missing.into_iter().rev().map(|path| Self::new(path, Kind::MakeDirectory)).collect()
    }

    fn new(path: &Path, kind: Kind) -> Result<Self> {
        let this = Self { path: path.into(), kind };
        this.refuse_link()?;
        Ok(this)
    }

    fn refuse_link(&self) -> Result<()> {
        ensure!(!self.directory().is_symlink(), "{} is a link", shown(self.directory()));
        Ok(())
    }

    /// What it changes. Two changes to one target cannot both be made.
    pub fn target(&self) -> String {
        shown(&self.path)
    }

    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }

    fn directory(&self) -> &Path {
        self.path().parent().unwrap_or(self.path())
    }

    /// A fixed name, so that what a killed run left can be found.
    fn temporary(&self) -> PathBuf {
        let mut name = self.path.clone();
        name.push(".diag-tmp");
        name.into()
    }

    fn put(&self, snapshot: &Snapshot) -> io::Result<()> {
        self.tidy();
        let mut options = File::options();
        let mut file = options.write(true).create_new(true).mode(0o600).open(self.temporary())?;
        snapshot.fill(&mut file)?;
        fs::rename(self.temporary(), self.path())
    }

    fn durably(&self, change: impl FnOnce() -> io::Result<()>) -> Result<()> {
        self.refuse_link()?;
        change().inspect_err(|_| self.tidy())?;
        Ok(File::open(self.directory())?.sync_all()?)
    }
}

impl Change {
    /// Whether it changes the directory `vendors`, or makes it.
    pub fn is_for(&self, vendors: &Path) -> bool {
        match self.kind {
            Kind::MakeDirectory => vendors.starts_with(self.path()),
            _ => self.path().starts_with(vendors),
        }
    }

    /// Makes the change in `copy`, which stands for `vendors`.
    pub fn rehearse(&self, vendors: &Path, copy: &Path) -> Result<()> {
        let in_copy = |path: &Path| -> Result<PathBuf> {
            let name = path.strip_prefix(vendors)?;
            // Such a link could lead out of the copy, and to the machine's own files.
            let is_plain = name.ancestors().skip(1).all(|above| !copy.join(above).is_symlink());
            ensure!(is_plain, "{} is below a link", shown(path));
            Ok(copy.join(name))
        };
        match &self.kind {
            Kind::SetAside { to, .. } => fs::rename(in_copy(self.path())?, in_copy(to.as_ref())?)?,
            Kind::Write { original, new } => {
                let path = in_copy(self.path())?;
                if original.is_some() {
                    fs::remove_file(&path)?;
                }
                let mut file =
                    File::options().write(true).create_new(true).mode(0o600).open(path)?;
                // Only root can give the file away, and only root rehearses as someone else.
                if geteuid().is_root() { new.fill(&mut file)? } else { file.write_all(&new.bytes)? }
            }
            // The copy exists whether or not the original does.
            Kind::MakeDirectory => {}
        }
        Ok(())
    }

    pub fn progress(&self) -> Result<Progress> {
        let now = Snapshot::of(self.path())?;
        Ok(match &self.kind {
            Kind::SetAside { to, original } => Progress::of(
                (now.as_ref(), Snapshot::of(to.as_ref())?.as_ref()),
                (Some(original), None),
                (None, Some(original)),
            ),
            Kind::Write { original, new } => {
                Progress::of(now.as_ref(), original.as_ref(), Some(new))
            }
            Kind::MakeDirectory if now.is_none() => Progress::Pending,
            Kind::MakeDirectory => Progress::Done,
        })
    }

    /// Whether a repair could have made it. A journal on Unix is trusted for where it is.
    pub fn is_plausible(&self) -> bool {
        self.path().is_absolute()
    }

    pub fn is_permitted(&self) -> bool {
        let existing = self.directory().ancestors().find(|directory| directory.exists());
        let is_foreign =
            matches!(&self.kind, Kind::Write { new, .. } if new.user != geteuid().as_raw());
        existing.is_some_and(|directory| {
            rustix::fs::access(directory, rustix::fs::Access::WRITE_OK).is_ok()
        }) && (geteuid().is_root() || !is_foreign)
    }

    pub fn apply(&self) -> Result<()> {
        self.durably(|| match &self.kind {
            Kind::SetAside { to, .. } => fs::rename(self.path(), to),
            Kind::Write { new, .. } => self.put(new),
            Kind::MakeDirectory => {
                fs::create_dir(self.path())?;
                fs::set_permissions(self.path(), PermissionsExt::from_mode(0o755))
            }
        })
    }

    pub fn revert(&self) -> Result<()> {
        self.durably(|| match &self.kind {
            Kind::SetAside { to, .. } => fs::rename(to, self.path()),
            Kind::Write { original: Some(original), .. } => self.put(original),
            Kind::Write { original: None, .. } => fs::remove_file(self.path()),
            // Others may have put their own files there since.
            Kind::MakeDirectory if fs::read_dir(self.path())?.next().is_some() => Ok(()),
            Kind::MakeDirectory => fs::remove_dir(self.path()),
        })
    }

    /// Removes what an interrupted attempt left behind.
    pub fn tidy(&self) {
        let _ = fs::remove_file(self.temporary());
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let path = shown(&self.path);
        match &self.kind {
            Kind::SetAside { to, .. } => write!(f, "set {path} aside as {}", shown(to)),
            Kind::Write { original, new } => {
                let verb = if original.is_some() { "rewrite" } else { "create" };
                let library = picocl_diag_model::text::printable(new.bytes.trim_ascii_end());
                write!(f, "{verb} {path} to name {library}")
            }
            Kind::MakeDirectory => write!(f, "create the directory {path}"),
        }
    }
}
