//! Reading files of this machine or of a mounted image, without blocking and within bounds.

use anyhow::{Context, ensure};
use glob::Pattern;
use picocl_diag_model::facts::Denial;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// The most that is read of a text file.
const TEXT_LIMIT: u64 = 1 << 20;

/// A file system tree. Its methods take and return paths as programs inside it see them.
pub struct Root {
    /// Where the image is mounted, if this is one.
    pub image: Option<PathBuf>,
    /// The subject's working directory, which is empty if it has been removed.
    pub directory: PathBuf,
}

/// The way to a file.
pub struct Trace {
    /// Every directory, link and file on it, each with the links in its own directories resolved.
    pub steps: Vec<PathBuf>,
    /// Where it ends, or would end if all of it existed.
    pub end: PathBuf,
    /// The first reason why it cannot be followed.
    pub obstacle: Option<io::Error>,
}

impl Trace {
    /// Whether it goes round in links, so that its end is still one.
    pub fn is_endless(&self) -> bool {
        self.obstacle.as_ref().is_some_and(|error| error.raw_os_error() == Some(libc::ELOOP))
    }
}

impl Root {
    /// This machine's tree, or the image's. Relative paths start from `directory`, as `image` does.
    pub fn new(image: Option<&Path>, directory: PathBuf) -> anyhow::Result<Self> {
        let mut root = Self { image: None, directory };
        if let Some(image) = image {
            let real =
                root.real(image).with_context(|| format!("cannot open {}", image.display()))?;
            ensure!(real.is_dir(), "{} is not a directory", image.display());
            // The link to a process's root leads there, although its text names ours.
            let inode = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
            let given = root.absolute(image);
            root.image = Some(if inode(&given) == inode(&real) { real } else { given });
        }
        Ok(root)
    }

    pub fn is_image(&self) -> bool {
        self.image.is_some()
    }

    /// The path as it is seen from every directory. An empty one stays so, and names nothing.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let start = if self.is_image() { Path::new("/") } else { &self.directory };
        let joined = start.join(path);
        if path.as_os_str().is_empty() || joined.is_relative() {
            return path.into();
        }
        #[expect(clippy::disallowed_methods, reason = "it only tidies a path that is absolute")]
        std::path::absolute(&joined).unwrap_or(joined)
    }

    /// The path with every link resolved. In an image, neither links nor `..` lead out of it.
    pub fn real(&self, path: &Path) -> io::Result<PathBuf> {
        if self.image.is_none() {
            return fs::canonicalize(self.absolute(path));
        }
        let trace = self.trace(path);
        trace.obstacle.map_or(Ok(trace.end), Err)
    }

    /// Follows a path as far as it exists, and takes the rest as it is written.
    pub fn trace(&self, path: &Path) -> Trace {
        let mut trace = Trace { steps: Vec::new(), end: "/".into(), obstacle: None };
        let mut rest = self.absolute(path);
        let mut links = 0;
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return trace };
            let mut next = parts.as_path().to_path_buf();
            match part {
                Component::Normal(name) => {
                    trace.end.push(name);
                    trace.steps.push(trace.end.clone());
                    match fs::read_link(self.outside(&trace.end)) {
                        Ok(_) if links == MOST_LINKS => {
                            trace.obstacle = Some(rustix::io::Errno::LOOP.into());
                            return trace;
                        }
                        Ok(target) => {
                            links += 1;
                            next = target.join(next);
                            trace.end.pop();
                        }
                        // It exists, and is no link.
                        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {}
                        Err(error) => _ = trace.obstacle.get_or_insert(error),
                    }
                }
                Component::RootDir => trace.end = "/".into(),
                Component::ParentDir => drop(trace.end.pop()),
                _ => {}
            }
            rest = next;
        }
    }

    /// The path with the links in its directories resolved: the name that `rm` would remove.
    pub fn name(&self, path: &Path) -> PathBuf {
        match path.parent().zip(path.file_name()) {
            Some((directory, name)) => self.trace(&directory.join(".")).end.join(name),
            None => self.trace(path).end,
        }
    }

    /// Whether anything has this name, a dangling link included. Its directories are no links.
    pub fn has_name(&self, name: &Path) -> bool {
        self.outside(name).symlink_metadata().is_ok()
    }

    /// A path whose directories are no links, as this process sees it.
    pub fn outside(&self, real: &Path) -> PathBuf {
        let inside = real.strip_prefix("/").unwrap_or(real);
        self.image.as_ref().map_or_else(|| real.into(), |image| image.join(inside))
    }

    /// A path that this process can open.
    pub fn locate(&self, path: &Path) -> io::Result<PathBuf> {
        if self.image.is_none() {
            Ok(self.absolute(path))
        } else {
            Ok(self.outside(&self.real(path)?))
        }
    }

    pub fn metadata(&self, path: impl AsRef<Path>) -> io::Result<Metadata> {
        fs::metadata(self.locate(path.as_ref())?)
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.metadata(path).is_ok()
    }

    pub fn is_directory(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_dir())
    }

    /// Where the link at `path` points, if it is one.
    pub fn link(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(self.locate(path.parent()?).ok()?.join(path.file_name()?)).ok()
    }

    /// Opens a regular file. Opening anything else could block, or wake a device.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let path = self.locate(path)?;
        if !fs::metadata(&path)?.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
        }
        File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
    }

    /// The first `limit` bytes of a file.
    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A small text file, trimmed.
    pub fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        Some(String::from_utf8_lossy(&self.read(path.as_ref(), TEXT_LIMIT).ok()?).trim().into())
    }

    /// The names in a directory, sorted.
    pub fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let names = fs::read_dir(self.locate(directory)?)?.map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    /// The paths that match an absolute pattern such as a shell takes.
    pub fn glob(&self, pattern: &str) -> Vec<PathBuf> {
        self.glob_below("/".as_ref(), pattern)
    }

    /// The same below a directory, whose own name is taken as it is.
    pub fn glob_below(&self, directory: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut paths = vec![directory.to_path_buf()];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            if !part.contains(['*', '?', '[']) {
                paths.iter_mut().for_each(|path| path.push(part));
                continue;
            }
            // Each part is matched by itself, so that no link leads the search out of an image.
            let Ok(pattern) = Pattern::new(part) else { return Vec::new() };
            for directory in std::mem::take(&mut paths) {
                for name in self.list(&directory).unwrap_or_default() {
                    if pattern.matches_path(name.as_ref()) {
                        paths.push(directory.join(name));
                    }
                }
            }
        }
        paths.retain(|path| self.exists(path));
        paths
    }

    /// What keeps this user from `path`: the deepest part of it that can still be looked at.
    pub fn denial(&self, path: &Path) -> Denial {
        let path = self.trace(path).end;
        for part in path.ancestors() {
            if let Ok(found) = self.metadata(part) {
                let mode = found.mode() & 0o7777;
                return Denial { path: part.into(), mode, is_directory: found.is_dir() };
            }
        }
        Denial { path: path.into(), mode: 0, is_directory: false }
    }
}
