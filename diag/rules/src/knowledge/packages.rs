//! What distributions call their OpenCL packages, and how they install them.

use crate::fixes::words;
use picocl_diag_model::OsText;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::Host;
use picocl_diag_model::facts::Owner;
use picocl_diag_model::knowledge::Distribution::{self, *};
use picocl_diag_model::knowledge::Package;

/// The ICD loader.
pub const LOADER: Package = &[
    (Ubuntu, "ocl-icd-libopencl1"),
    (Debian, "ocl-icd-libopencl1"),
    (Fedora, "ocl-icd"),
    (Arch, "ocl-icd"),
    (Suse, "libOpenCL1"),
    (Alpine, "opencl-icd-loader"),
];

/// PoCL, which runs on the CPU.
pub const POCL: Package = &[
    (Ubuntu, "pocl-opencl-icd"),
    (Debian, "pocl-opencl-icd"),
    (Fedora, "pocl"),
    (Arch, "pocl"),
    (Suse, "pocl"),
    (Alpine, "pocl"),
];

/// Mesa's Rusticl.
pub const MESA: Package = &[
    (Ubuntu, "mesa-opencl-icd"),
    (Debian, "mesa-opencl-icd"),
    (Fedora, "mesa-libOpenCL"),
    (Arch, "opencl-mesa"),
    (Suse, "Mesa-libRusticlOpenCL"),
    (Alpine, "mesa-rusticl"),
];

/// Mesa's built-in functions. Debian and Ubuntu put LLVM's release in the name, so theirs is a
/// pattern for the one that is installed.
pub const LIBCLC: Package = &[
    (Ubuntu, "?installed?name(libclc-)"),
    (Debian, "?installed?name(libclc-)"),
    (Fedora, "libclc"),
    (Arch, "libclc"),
    (Suse, "libclc"),
    (Alpine, "libclc"),
];

/// What holds the link `libOpenCL.so`.
pub const LOADER_LINK: Package = &[
    (Ubuntu, "ocl-icd-opencl-dev"),
    (Debian, "ocl-icd-opencl-dev"),
    (Fedora, "ocl-icd-devel"),
    (Suse, "ocl-icd-devel"),
    (Alpine, "opencl-icd-loader-dev"),
];

/// A linker, and the C library's development files.
pub const LINKER: Package = &[
    (Ubuntu, "binutils libc6-dev"),
    (Debian, "binutils libc6-dev"),
    (Fedora, "binutils glibc-devel"),
    (Arch, "binutils"),
    (Suse, "binutils glibc-devel"),
    (Alpine, "binutils musl-dev"),
];

/// The conda package that links an environment's vendors directory to the system's.
pub const CONDA_LINK: &str = "ocl-icd-system";

/// The conda package of PoCL for the CPU.
pub const CONDA_POCL: &str = "pocl-cpu";

/// Distributions that share package names and tools.
pub struct Family {
    /// What the tables of packages call it.
    pub distribution: Distribution,
    /// Its `ID`s in `os-release`, the parent distribution's first.
    pub ids: &'static [&'static str],
    /// The command that installs a package.
    pub install: &'static str,
    /// The command that puts back the files of an installed package.
    pub reinstall: &'static str,
    /// The command that fetches the lists of packages, if installing does not do so by itself.
    pub refresh: Option<&'static str>,
    /// The command that finds which package holds a file.
    pub search: &'static str,
    /// The index in which its names, here and in the vendors' rows, can be looked up.
    pub source: &'static str,
}

/// Every family. A host is of the first that it has an ID of.
pub const FAMILIES: &[Family] = &[
    Family {
        distribution: Ubuntu,
        ids: &["ubuntu"],
        install: "apt-get install",
        reinstall: "apt-get install --reinstall",
        refresh: Some("apt-get update"),
        search: "apt-file search",
        source: "packages.ubuntu.com",
    },
    Family {
        distribution: Debian,
        ids: &["debian"],
        install: "apt-get install",
        reinstall: "apt-get install --reinstall",
        refresh: Some("apt-get update"),
        search: "apt-file search",
        source: "packages.debian.org",
    },
    Family {
        distribution: Fedora,
        ids: &["fedora", "rhel", "centos"],
        install: "dnf install",
        reinstall: "dnf reinstall",
        refresh: None,
        search: "dnf provides",
        source: "packages.fedoraproject.org",
    },
    Family {
        distribution: Arch,
        ids: &["arch"],
        install: "pacman -S",
        reinstall: "pacman -S",
        refresh: None,
        search: "pacman -F",
        source: "archlinux.org/packages",
    },
    Family {
        distribution: Suse,
        ids: &["suse", "opensuse"],
        install: "zypper install",
        reinstall: "zypper install --force",
        refresh: None,
        search: "zypper what-provides",
        source: "software.opensuse.org",
    },
    Family {
        distribution: Alpine,
        ids: &["alpine"],
        install: "apk add",
        reinstall: "apk fix",
        refresh: None,
        search: "apk search",
        source: "pkgs.alpinelinux.org",
    },
];

/// The step that installs a package on this host, if its distribution has it.
pub fn install(package: Package, host: &Host) -> Option<Action> {
    Some(Action::AsRoot([words(family(host)?.install), words(names(package, host)?)].concat()))
}

/// The step that installs one of conda-forge's packages into an environment.
pub fn install_in_conda(name: &str, prefix: &OsText) -> Action {
    let command = words("conda install -c conda-forge -p");
    Action::AsUser([command, vec![prefix.clone(), name.into()]].concat())
}

/// The step that puts back the files of a package from these tables.
pub fn reinstall_named(package: Package, host: &Host) -> Option<Action> {
    Some(Action::AsRoot([words(family(host)?.reinstall), words(names(package, host)?)].concat()))
}

/// What a package from these tables is called on this host, if its distribution has it.
pub(super) fn names(package: Package, host: &Host) -> Option<&'static str> {
    let family = family(host)?;
    // A derivative numbers its releases in its own way, and is taken for a current one.
    let is_parent = host.distribution.first().is_some_and(|id| id == family.ids[0]);
    let is_up_to = |last| is_parent && host.release.is_some_and(|release| release <= last);
    let applies = |distribution| match distribution {
        UbuntuUpTo(last) => family.distribution == Ubuntu && is_up_to(last),
        DebianUpTo(last) => family.distribution == Debian && is_up_to(last),
        _ => family.distribution == distribution,
    };
    let (_, names) = package.iter().find(|(distribution, _)| applies(*distribution))?;
    Some(names)
}

/// The step that puts back the files of an installed package.
pub fn reinstall(owner: &Owner, host: &Host) -> Option<Action> {
    let name = vec![OsText::from(owner.name.as_str())];
    Some(match &owner.environment {
        Some(prefix) => Action::AsUser(
            [words("conda install --force-reinstall -p"), vec![prefix.clone()], name].concat(),
        ),
        None => Action::AsRoot([words(family(host)?.reinstall), name].concat()),
    })
}

/// The step that fetches the lists of packages, if one of these steps cannot do without them.
pub fn refresh_before(steps: &[Action], host: &Host) -> Option<Action> {
    let family = family(host)?;
    let install = words(family.install);
    let installs =
        |step: &Action| matches!(step, Action::AsRoot(step) if step.starts_with(&install));
    let refresh = Action::AsRoot(words(family.refresh?));
    steps.iter().any(installs).then_some(refresh)
}

/// Whether this host's distribution is known not to have a package.
pub fn is_absent(package: Package, host: &Host) -> bool {
    family(host).is_some() && install(package, host).is_none()
}

/// The step that finds which package holds a file, on this host.
pub fn search(file: &OsText, host: &Host) -> Option<Action> {
    Some(Action::AsUser([words(family(host)?.search), vec![file.clone()]].concat()))
}

/// The family that this host is of.
pub(super) fn family(host: &Host) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| host.distribution.iter().any(|id| family.ids.contains(&&**id)))
}
