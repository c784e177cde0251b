//! Which package holds a library that is not installed, as far as its name tells.

use super::packages;
use crate::fixes::words;
use picocl_diag_model::OsText;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::Host;
use picocl_diag_model::knowledge::Distribution::*;
use picocl_diag_model::knowledge::Package;

/// The libraries whose packages in Debian and Ubuntu are not named by the usual rule, or are gone
/// from later releases. They can be looked up at packages.debian.org and packages.ubuntu.com.
const IRREGULAR: &[(&str, Package)] = &[
    ("libtinfo.so.5", &[(UbuntuUpTo(22), "libtinfo5"), (DebianUpTo(12), "libtinfo5")]),
    ("libncurses.so.5", &[(UbuntuUpTo(22), "libncurses5"), (DebianUpTo(12), "libncurses5")]),
    ("libcrypto.so.3", &[(Ubuntu, "libssl3"), (Debian, "libssl3")]),
    ("libz.so.1", &[(Ubuntu, "zlib1g"), (Debian, "zlib1g")]),
    ("libxml2.so.2", &[(Ubuntu, "libxml2"), (Debian, "libxml2")]),
    ("libOpenCL.so.1", packages::LOADER),
];

/// How the names of NVIDIA's libraries start. They must match its kernel module, and a
/// distribution's package would bring a second release of the driver with it.
const TIED_TO_A_KERNEL_MODULE: [&str; 2] = ["libnv", "libcuda."];

/// How a host can get a library.
#[derive(Debug, PartialEq, Eq)]
pub enum Supply {
    /// Its package manager takes this word for the library's package, if there is one.
    Package(OsText),
    /// Earlier releases of its distribution had the library, and this one does not.
    Dropped,
    /// The name does not tell.
    Unknown,
}

/// How this host can get the library that has this `SONAME`.
pub fn supply(soname: &OsText, host: &Host) -> Supply {
    let name = soname.as_str();
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "+-._".contains(character);
    if !name.starts_with("lib")
        || !name.chars().all(is_plain)
        || TIED_TO_A_KERNEL_MODULE.iter().any(|start| name.starts_with(start))
    {
        return Supply::Unknown;
    }
    let word = match packages::family(host).map(|family| family.distribution) {
        Some(Debian | Ubuntu) => match IRREGULAR.iter().find(|(irregular, _)| *irregular == name) {
            Some((_, package)) => match packages::names(package, host) {
                Some(package) => Some(package.into()),
                None => return Supply::Dropped,
            },
            None => debian_name(name),
        },
        // Each RPM and each of Alpine's packages declares the libraries that it holds.
        Some(Fedora | Suse) if host.word_size == 64 => Some(format!("{name}()(64bit)")),
        Some(Fedora | Suse) => Some(name.into()),
        Some(Alpine) => Some(format!("so:{name}")),
        _ => None,
    };
    word.map_or(Supply::Unknown, |word| Supply::Package(word.into()))
}

/// The name that section 8.1 of Debian's policy gives to the package of `libNAME.so.NUMBER`.
fn debian_name(soname: &str) -> Option<String> {
    let (stem, number) = soname.split_once(".so.")?;
    // apt takes an unknown name that has a dot for a pattern, and installs all that it matches.
    if stem.contains('.') || number.parse::<u32>().is_err() {
        return None;
    }
    let hyphen = if stem.ends_with(|last: char| last.is_ascii_digit()) { "-" } else { "" };
    Some(format!("{}{hyphen}{number}", stem.to_ascii_lowercase().replace('_', "-")))
}

/// The advice and the steps that get a host these libraries, which no installed package has lost.
pub fn install(sonames: &[&OsText], host: &Host) -> (String, Vec<Action>) {
    let mut advice = String::from(match sonames {
        [_] => "Install the package that holds that file, under exactly that name.",
        _ => "Install the package that holds each missing file, under exactly that name.",
    });
    let (mut wanted, mut searches) = (Vec::new(), Vec::new());
    for &soname in sonames {
        match supply(soname, host) {
            Supply::Package(package) if wanted.contains(&package) => {}
            Supply::Package(package) => wanted.push(package),
            Supply::Dropped => {
                advice += &format!(
                    " Current releases of this distribution have dropped {soname}: update the driver, or take the package from an older release."
                );
                searches.extend(packages::search(soname, host));
            }
            Supply::Unknown => searches.extend(packages::search(soname, host)),
        }
    }
    let Some(family) = packages::family(host).filter(|_| !wanted.is_empty()) else {
        return (advice, searches);
    };
    advice += &format!(
        " If the command below finds none, look for it with `{}`, or among the driver's own packages.",
        family.search
    );
    // The install comes last, because it may ask a question and take a pasted line for the answer.
    searches.push(Action::AsRoot([words(family.install), wanted].concat()));
    (advice, searches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_asked_for_as_each_distribution_names_it() {
        let package = |word: &str| Supply::Package(word.into());
        for (id, release, soname, expected) in [
            ("debian", 12, "libtinfo.so.5", package("libtinfo5")),
            ("ubuntu", 22, "libtinfo.so.5", package("libtinfo5")),
            ("ubuntu", 24, "libtinfo.so.5", Supply::Dropped),
            ("debian", 13, "libz3.so.4", package("libz3-4")),
            ("debian", 13, "libdrm_amdgpu.so.1", package("libdrm-amdgpu1")),
            ("debian", 13, "libX11.so.6", package("libx11-6")),
            ("debian", 13, "libz.so.1", package("zlib1g")),
            ("debian", 13, "libLLVM.so.19.1", Supply::Unknown),
            ("debian", 13, "libpart.so", Supply::Unknown),
            ("rhel", 9, "libtinfo.so.5", package("libtinfo.so.5()(64bit)")),
            ("rhel", 9, "libcuda.so.1", Supply::Unknown),
            ("rhel", 9, "lib*.so.1", Supply::Unknown),
            ("rhel", 9, "--nogpgcheck", Supply::Unknown),
            ("alpine", 3, "libnuma.so.1", package("so:libnuma.so.1")),
            ("arch", 0, "libnuma.so.1", Supply::Unknown),
        ] {
            let (distribution, release) = (vec![id.into()], Some(release));
            let host = Host { distribution, release, word_size: 64, ..Host::default() };
            assert_eq!(supply(&soname.into(), &host), expected, "{soname} on {id}");
        }
    }
}
