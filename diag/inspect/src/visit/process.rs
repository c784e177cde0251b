//! Reading a running process. All is read through one open directory, which stays that process's
//! even if its ID is used again.

use super::entering::Identity;
use anyhow::{Context, Result, anyhow, ensure};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::subject::{Limit, Resource};
use picocl_diag_model::text::printable;
use picocl_diag_model::visit::Gap;
use picocl_diag_model::{OsText, Subject};
use rustix::fs::{self, AtFlags, Mode, OFlags};
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;

/// How the rows of `limits` start.
const LIMIT_ROWS: [(Resource, &str); 8] = [
    (Resource::AddressSpace, "Max address space"),
    (Resource::Data, "Max data size"),
    (Resource::Stack, "Max stack size"),
    (Resource::LockedMemory, "Max locked memory"),
    (Resource::FileSize, "Max file size"),
    (Resource::OpenFiles, "Max open files"),
    (Resource::Tasks, "Max processes"),
    (Resource::ProcessorTime, "Max cpu time"),
];

/// What the kernel adds to the name of a file that has been removed or replaced.
const DELETED: &[u8] = b" (deleted)";

/// `CAP_MKNOD`. Outside the process's control group, it would open every device of the machine.
const MAKE_NODES: u64 = 1 << 27;

/// A running process.
pub struct Process {
    id: u32,
    directory: File,
}

impl Process {
    /// Opens the process, if the caller may look into it.
    pub fn open(id: u32) -> Result<Self> {
        let directory = File::open(format!("/proc/{id}"));
        let directory = directory.map_err(|_| anyhow!("there is no process {id}"))?;
        let process = Self { id, directory };
        if let Err(error) = process.link("exe") {
            ensure!(
                error.kind() != ErrorKind::PermissionDenied,
                "this account may not look into process {id}; that takes root"
            );
            return Err(anyhow!("process {id} has ended, or is part of the kernel"));
        }
        Ok(process)
    }

    /// Opens one of its files.
    pub fn file(&self, name: &str, flags: OFlags) -> io::Result<OwnedFd> {
        Ok(fs::openat(&self.directory, name, flags | OFlags::CLOEXEC, Mode::empty())?)
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let file = self.file(name, OFlags::RDONLY).map(File::from);
        let read = file.and_then(|mut file| file.read_to_end(&mut bytes));
        read.with_context(|| format!("cannot read /proc/{}/{name}", self.id))?;
        Ok(bytes)
    }

    /// The text of one of its files.
    pub fn text(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(name)?).into_owned())
    }

    fn link(&self, name: &str) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.directory, name, Vec::new())?.into_bytes())
    }

    /// Its variables, directory, limits, program and libraries, with paths as it sees them.
    pub fn subject(&self, knowledge: &Knowledge, gaps: &mut Vec<Gap>) -> Result<Subject> {
        let root = self.link("root")?;
        let inside = |path: &[u8]| {
            let below_root = path.strip_prefix(&root[..]).filter(|rest| rest.starts_with(b"/"));
            let path = below_root.unwrap_or(path);
            OsText::from_bytes(path.strip_suffix(DELETED).unwrap_or(path))
        };
        let mut subject = Subject {
            program: Some(inside(&self.link("exe")?)),
            directory: inside(&self.link("cwd")?),
            limits: limits(&self.text("limits")?),
            ..Subject::default()
        };
        for setting in self.bytes("environ")?.split(|&byte| byte == 0) {
            if let Some(place @ 1..) = setting.iter().position(|&byte| byte == b'=') {
                let [name, value] =
                    [&setting[..place], &setting[place + 1..]].map(OsText::from_bytes);
                subject.environment.0.entry(name).or_insert(Some(value));
            }
        }
        let maps = self.bytes("maps")?;
        for path in code_files(&maps) {
            let library = inside(path);
            if !library.file_name().contains(".so") || subject.program.as_ref() == Some(&library) {
                continue;
            }
            if path.ends_with(DELETED) {
                gaps.push(Gap::Replaced(library.clone()));
            }
            if library.file_name().starts_with("libOpenCL") && subject.loader.is_none() {
                subject.loader = Some(library);
            } else if subject.loader.is_none() && knowledge.vendor_of(&library).is_none() {
                // What came after the loader may be a driver's own.
                subject.libraries.push(library);
            }
        }
        Ok(subject)
    }

    /// The account and the capabilities by which its access is judged.
    pub fn identity(&self) -> Result<Identity> {
        let status = self.text("status")?;
        let numbers = |name| field(&status, name).split_whitespace().flat_map(str::parse::<u32>);
        let effective = |name| numbers(name).nth(1).context("its status names no account");
        Ok(Identity {
            user: effective("Uid:")?,
            group: effective("Gid:")?,
            groups: numbers("Groups:").collect(),
            capabilities: u64::from_str_radix(field(&status, "CapEff:"), 16)? & !MAKE_NODES,
        })
    }

    /// What confines it, and would not confine a child of ours.
    pub fn gaps(&self) -> Vec<Gap> {
        let theirs = |name| self.text(name).unwrap_or_default();
        let differs = |name| {
            theirs(name)
                != std::fs::read_to_string(format!("/proc/self/{name}")).unwrap_or_default()
        };
        let mut gaps = Vec::new();
        if !["", "0"].contains(&field(&theirs("status"), "Seccomp:")) {
            gaps.push(Gap::CallFilter);
        }
        if differs("cgroup") {
            gaps.push(Gap::ControlGroup);
        }
        if differs("attr/current") {
            gaps.push(Gap::Label(printable(theirs("attr/current").trim_end_matches(['\0', '\n']))));
        }
        gaps
    }

    /// The system's service that it belongs to.
    pub fn service(&self) -> Option<String> {
        let groups = self.text("cgroup").ok()?;
        let is_systemds = |line: &&str| line.starts_with("0::") || line.contains(":name=systemd:");
        let group = groups.lines().find(is_systemds)?;
        let name = group.split('/').skip(1).find(|name| !name.ends_with(".slice"))?;
        (name.ends_with(".service") && !name.starts_with("user@")).then(|| name.into())
    }

    /// Whether it has the same mounts and the same root as another.
    pub fn shares_files_with(&self, other: &Self) -> bool {
        ["ns/mnt", "root"]
            .iter()
            .all(|name| inode(&self.directory, name) == inode(&other.directory, name))
    }

    /// Whether this namespace or directory of its own is not also ours.
    pub fn has_own(&self, name: &str) -> bool {
        inode(&self.directory, name) != inode(fs::CWD, &format!("/proc/self/{name}"))
    }

    /// The path of its root, if it still runs and that is not ours.
    pub fn own_root(&self) -> Option<PathBuf> {
        let is_running = self.link("exe").is_ok();
        (is_running && self.has_own("root")).then(|| format!("/proc/{}/root", self.id).into())
    }
}

/// What tells a file or a namespace from every other.
#[allow(clippy::useless_conversion, reason = "the numbers have 32 bits on some targets")]
pub fn inode(directory: impl AsFd, name: &str) -> Option<(u64, u64)> {
    let found = fs::statat(directory, name, AtFlags::EMPTY_PATH).ok()?;
    Some((found.st_dev.into(), found.st_ino.into()))
}

/// The rest of the line that starts with `name`.
fn field<'t>(text: &'t str, name: &str) -> &'t str {
    text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim()
}

fn limits(table: &str) -> BTreeMap<Resource, Limit> {
    let mut limits = BTreeMap::new();
    for (resource, row) in LIMIT_ROWS {
        let mut values = field(table, row).split_whitespace().map(|word| word.parse().ok());
        if let Some(Some(soft)) = values.next() {
            limits.insert(resource, Limit { soft, hard: values.next().flatten() });
        }
    }
    limits
}

/// The files that are mapped as code. The kernel maps downwards, so the last row is the oldest.
fn code_files(maps: &[u8]) -> Vec<&[u8]> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for row in maps.rsplit(|&byte| byte == b'\n') {
        let fields: Vec<_> = row.splitn(6, |&byte| byte == b' ').collect();
        if let [_, permissions, _, _, _, path] = fields[..]
            && permissions.contains(&b'x')
            && seen.insert(path.trim_ascii_start())
        {
            files.push(path.trim_ascii_start());
        }
    }
    files
}
