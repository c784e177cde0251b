//! Which variables choose which directory, file or library outside Windows, and in what order.

/// Replaces a loader's vendors directory. ocl-icd also takes a file or a library there.
pub const VENDORS: &str = "OCL_ICD_VENDORS";
/// Replaces ocl-icd's default vendors directory.
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
/// Lists more drivers for a Khronos loader.
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";

/// Where this system's loader looks for `.icd` files, unless it was built otherwise.
pub const SYSTEM_VENDORS: &str = if cfg!(target_os = "android") {
    "/system/vendor/Khronos/OpenCL/vendors"
} else {
    "/etc/OpenCL/vendors"
};

/// A family of loaders that read registrations alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// ocl-icd, which most Linux distributions ship.
    OclIcd,
    /// The Khronos loader.
    Khronos,
    /// The Khronos loader from before June 2020, which some vendors still ship.
    EarlyKhronos,
}

impl Dialect {
    /// Whether the loader reads a directory entry of this name.
    pub fn reads(self, file_name: &[u8]) -> bool {
        file_name.strip_suffix(b".icd").is_some_and(|stem| !stem.is_empty() || self != Self::OclIcd)
    }
}

/// Whether this is the file name of an OpenCL library, which a package may have added a hash to.
pub fn is_loader_name(file_name: &[u8]) -> bool {
    file_name.starts_with(b"libOpenCL.so") || file_name.starts_with(b"libOpenCL-")
}

/// What a path leads to, once links are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Nothing that can be reached.
    Missing,
    /// A directory.
    Directory,
    /// Anything else.
    Other,
}

/// How variables and files are read.
pub trait Machine {
    /// A variable's value, which may be empty.
    fn variable(&self, name: &str) -> Option<&[u8]>;
    /// What is at `path`, which starts from `directory` if there is one.
    fn kind(&self, directory: Option<&[u8]>, path: &[u8]) -> FileKind;
}

/// Something that may register drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<'a> {
    /// A directory, whose entries count if the dialect [reads](Dialect::reads) them.
    Directory(&'a [u8]),
    /// An `.icd` file, as a path and the directory that it starts from, if any.
    File(Option<&'a [u8]>, &'a [u8]),
    /// A variable, and the library that it names. The name may be empty.
    Library(&'static str, &'a [u8]),
}

/// Why a loader finds nothing with the value that `OCL_ICD_VENDORS` has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// This loader needs a directory to end in `/`.
    NoFinalSlash,
    /// The value is empty.
    Empty,
    /// The value is a list.
    List,
    /// Nothing is at that path.
    NoSuchPath,
    /// This loader takes only a directory.
    NotADirectory,
}

/// Where a loader ends up looking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Search<'a> {
    /// The directory that it reads, if any.
    pub directory: Option<&'a [u8]>,
    /// The variable that took it away from its default directory.
    pub redirected_by: Option<&'static str>,
    /// What is wrong with that variable.
    pub mistake: Option<Mistake>,
}

/// What differs between loaders.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The loader's family.
    pub dialect: Dialect,
    /// The vendors directory that it was built with.
    pub default_directory: &'a [u8],
    /// Whether it takes notice of a variable.
    pub obeys: &'a dyn Fn(&str) -> bool,
}

impl<'a> Rules<'a> {
    /// Visits each place once, in the loader's order. A place that a variable names in vain comes
    /// with that variable, and the loader does not read it.
    pub fn search(
        &self,
        machine: &'a impl Machine,
        visit: &mut dyn FnMut(Place<'a>, Option<&'static str>),
    ) -> Search<'a> {
        let if_ignored = |variable| if (self.obeys)(variable) { None } else { Some(variable) };

        if let Some(list) = machine.variable(FILENAMES).filter(|list| !list.is_empty()) {
            // The loader stops before an empty last name, and opens any other.
            for name in items(list.strip_suffix(b":").unwrap_or(list)) {
                visit(Place::Library(FILENAMES, name), if_ignored(FILENAMES));
            }
        }

        let (mut usual, mut redirected_by) = (self.default_directory, None);
        if let Some(directory) = machine.variable(VENDOR_PATH).filter(|value| !value.is_empty())
            && (self.obeys)(VENDOR_PATH)
        {
            (usual, redirected_by) = (directory, Some(VENDOR_PATH));
        }

        // ocl-icd takes an empty value as none.
        if let Some(value) = machine.variable(VENDORS)
            && (self.dialect != Dialect::OclIcd || !value.is_empty())
        {
            let kind = machine.kind(None, value);
            let mistake = self.mistake(value, kind);
            let in_vain = if mistake.is_some() { Some(VENDORS) } else { if_ignored(VENDORS) };
            if kind == FileKind::Directory {
                visit(Place::Directory(value), in_vain);
            } else {
                for place in items(value).filter_map(|item| place_of(machine, item, usual)) {
                    visit(place, in_vain);
                }
            }
            if (self.obeys)(VENDORS) {
                let is_read = kind == FileKind::Directory && mistake.is_none();
                let directory = is_read.then_some(value);
                return Search { directory, redirected_by: Some(VENDORS), mistake };
            }
        }

        visit(Place::Directory(usual), None);
        Search { directory: Some(usual), redirected_by, mistake: None }
    }

    fn mistake(&self, value: &[u8], kind: FileKind) -> Option<Mistake> {
        #[allow(clippy::manual_contains, reason = "`contains` takes far more code")]
        let has = |sign| value.iter().any(|&byte| byte == sign);
        match kind {
            FileKind::Directory => {
                let lacks_slash = self.dialect == Dialect::EarlyKhronos && !value.ends_with(b"/");
                lacks_slash.then_some(Mistake::NoFinalSlash)
            }
            _ if value.is_empty() => Some(Mistake::Empty),
            FileKind::Missing if has(b':') => Some(Mistake::List),
            FileKind::Missing if has(b'/') => Some(Mistake::NoSuchPath),
            _ if self.dialect != Dialect::OclIcd => Some(Mistake::NotADirectory),
            _ => None,
        }
    }
}

fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b':')
}

/// What one item of `OCL_ICD_VENDORS` names, where its value is not just a directory.
fn place_of<'a>(machine: &impl Machine, item: &'a [u8], usual: &'a [u8]) -> Option<Place<'a>> {
    if item.is_empty() {
        return None;
    }
    let kind = machine.kind(None, item);
    let file_name = item.rsplit(|&byte| byte == b'/').next().unwrap_or(item);
    let is_bare = file_name.len() == item.len();
    if kind == FileKind::Directory {
        Some(Place::Directory(item))
    } else if !Dialect::OclIcd.reads(file_name) {
        (is_bare || kind != FileKind::Missing).then_some(Place::Library(VENDORS, item))
    } else if is_bare && machine.kind(Some(usual), item) != FileKind::Missing {
        Some(Place::File(Some(usual), item))
    } else {
        (kind != FileKind::Missing).then_some(Place::File(None, item))
    }
}
