//! What distributions call their OpenCL packages.

use crate::facts::Host;
use Distribution::*;

/// A family of distributions that share package names, or its releases up to a major number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Distribution {
    Ubuntu,
    UbuntuUpTo(u32),
    Debian,
    DebianUpTo(u32),
    Fedora,
    Arch,
    Suse,
    Alpine,
}

/// A package's name in each distribution that has it.
#[derive(Debug, serde::Serialize)]
pub struct Package(pub &'static [(Distribution, &'static str)]);

pub const LOADER: Package = Package(&[
    (Ubuntu, "ocl-icd-libopencl1"),
    (Debian, "ocl-icd-libopencl1"),
    (Fedora, "ocl-icd"),
    (Arch, "ocl-icd"),
    (Suse, "libOpenCL1"),
    (Alpine, "opencl-icd-loader"),
]);
pub const POCL: Package = Package(&[
    (Ubuntu, "pocl-opencl-icd"),
    (Debian, "pocl-opencl-icd"),
    (Fedora, "pocl"),
    (Arch, "pocl"),
    (Suse, "pocl"),
    (Alpine, "pocl"),
]);
pub const MESA: Package = Package(&[
    (Ubuntu, "mesa-opencl-icd"),
    (Debian, "mesa-opencl-icd"),
    (Fedora, "mesa-libOpenCL"),
    (Arch, "opencl-mesa"),
    (Suse, "Mesa-libRusticlOpenCL"),
    (Alpine, "mesa-rusticl"),
]);
pub const LOADER_LINK: Package = Package(&[
    (Ubuntu, "ocl-icd-opencl-dev"),
    (Debian, "ocl-icd-opencl-dev"),
    (Fedora, "ocl-icd-devel"),
    (Suse, "ocl-icd-devel"),
    (Alpine, "opencl-icd-loader-dev"),
]);
pub const LINKER: Package = Package(&[
    (Ubuntu, "binutils libc6-dev"),
    (Debian, "binutils libc6-dev"),
    (Fedora, "binutils glibc-devel"),
    (Arch, "binutils"),
    (Suse, "binutils glibc-devel"),
    (Alpine, "binutils musl-dev"),
]);

struct Family {
    distribution: Distribution,
    /// Its `ID`s in `os-release`, the parent distribution's first.
    ids: &'static [&'static str],
    install: &'static str,
    /// The command that finds which package holds a file.
    search: &'static str,
}

const fn family_of(
    distribution: Distribution,
    ids: &'static [&'static str],
    install: &'static str,
    search: &'static str,
) -> Family {
    Family { distribution, ids, install, search }
}

const FAMILIES: [Family; 6] = [
    family_of(Ubuntu, &["ubuntu"], "apt-get install", "apt-file search"),
    family_of(Debian, &["debian"], "apt-get install", "apt-file search"),
    family_of(Fedora, &["fedora", "rhel", "centos"], "dnf install", "dnf provides"),
    family_of(Arch, &["arch"], "pacman -S", "pacman -F"),
    family_of(Suse, &["suse", "opensuse"], "zypper install", "zypper what-provides"),
    family_of(Alpine, &["alpine"], "apk add", "apk search"),
];

impl Package {
    /// The command that installs it on this host, less any `sudo`.
    pub fn install(&self, host: &Host) -> Option<String> {
        let family = family(host)?;
        // A derivative numbers its releases in its own way, and is taken for a current one.
        let is_parent = host.distribution.first().is_some_and(|id| id == family.ids[0]);
        let is_up_to = |last| is_parent && host.release.is_some_and(|release| release <= last);
        let applies = |distribution| match distribution {
            UbuntuUpTo(last) => family.distribution == Ubuntu && is_up_to(last),
            DebianUpTo(last) => family.distribution == Debian && is_up_to(last),
            _ => family.distribution == distribution,
        };
        let (_, name) = self.0.iter().find(|(distribution, _)| applies(*distribution))?;
        Some(format!("{} {name}", family.install))
    }

    /// Whether this host's distribution is known not to have it.
    pub fn is_absent_from(&self, host: &Host) -> bool {
        family(host).is_some() && self.install(host).is_none()
    }
}

/// The command that finds which package holds a file, on this host.
pub fn search_command(host: &Host) -> Option<&'static str> {
    Some(family(host)?.search)
}

fn family(host: &Host) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| host.distribution.iter().any(|id| family.ids.contains(&&**id)))
}
