//! Reading what the dynamic linker needs from an ELF file.

use crate::os::os_string;
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef, elf};
use picocl_diag_model::text::printable;
use std::borrow::Borrow;
use std::ffi::OsString;
use std::fs::File;

/// The most bytes of any one table. Real ones have a few thousand.
const TABLE_LIMIT: u64 = 1 << 20;

/// The processor and word size that a file is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    machine: elf::Machine,
    is_64: bool,
}

#[derive(Debug)]
pub struct Elf {
    pub target: Target,
    /// Why the dynamic linker cannot use it, although its header is sound.
    pub damage: Option<String>,
    pub links: Links,
}

/// What a file offers to other files and wants from them.
#[derive(Debug, Default)]
pub struct Links {
    pub soname: Option<OsString>,
    pub needed: Vec<OsString>,
    pub rpath: Option<OsString>,
    pub runpath: Option<OsString>,
    /// The symbol versions that it defines.
    pub versions: Vec<String>,
    /// The symbol versions that it requires, each with the file that should define it.
    pub wanted: Vec<(OsString, String)>,
}

/// Reads the file, or says why it is not ELF.
pub fn read(file: impl Borrow<File>) -> Result<Elf, String> {
    read_as(file.borrow(), false)
}

/// The same for a program, which need not be a shared library nor link to any.
pub fn read_program(file: File) -> Result<Elf, String> {
    read_as(&file, true)
}

fn read_as(file: &File, is_program: bool) -> Result<Elf, String> {
    let data = &ReadCache::new(file);
    let parsed = match FileKind::parse(data) {
        Ok(FileKind::Elf32) => parse::<elf::FileHeader32<Endianness>>(data, is_program),
        Ok(FileKind::Elf64) => parse::<elf::FileHeader64<Endianness>>(data, is_program),
        _ if data.len() == Ok(0) => return Err("it is empty".into()),
        _ => {
            let start = data.read_bytes_at(0, data.len().unwrap_or(0).min(24)).unwrap_or_default();
            return Err(format!("it is not an ELF file, and starts with `{}`", printable(start)));
        }
    };
    parsed.map_err(|error| format!("its ELF header is cut short or corrupt ({error})"))
}

type Data<'a> = &'a ReadCache<&'a File>;

fn parse<H: FileHeader<Endian = Endianness>>(
    data: Data<'_>,
    is_program: bool,
) -> object::Result<Elf> {
    let header = H::parse(data)?;
    let endian = header.endian()?;
    let target = Target { machine: header.e_machine(endian), is_64: header.is_class_64() };
    let (links, damage) = match links(header, endian, data, is_program) {
        Ok(links) => (links, None),
        Err(damage) => (Links::default(), Some(damage.to_string())),
    };
    Ok(Elf { target, damage, links })
}

fn links<H: FileHeader<Endian = Endianness>>(
    header: &H,
    endian: Endianness,
    data: Data<'_>,
    is_program: bool,
) -> anyhow::Result<Links> {
    anyhow::ensure!(
        is_program || header.e_type(endian) == elf::ET_DYN,
        "it is not a shared library"
    );
    let segments = header.program_headers(endian, data)?;
    let loaded = || segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let ends = loaded()
        .map(|segment| segment.file_range(endian))
        .map(|(start, size)| start.saturating_add(size));
    let (needed, size) = (ends.max().unwrap_or(0), data.len().unwrap_or(0));
    anyhow::ensure!(needed <= size, "it is truncated: {size} bytes of at least {needed}");

    let is_dynamic = |segment: &&H::ProgramHeader| {
        segment.p_type(endian) == elf::PT_DYNAMIC && segment.file_range(endian).1 <= TABLE_LIMIT
    };
    let dynamic = segments.iter().find(is_dynamic).map(|segment| segment.dynamic(endian, data));
    let Some(Some(dynamic)) = dynamic.transpose()? else {
        anyhow::ensure!(is_program, "it has no dynamic section");
        return Ok(Links::default());
    };
    let values = |tag| {
        let entries = dynamic.iter().take_while(|entry| entry.tag(endian) != elf::DT_NULL);
        entries.filter(move |entry| entry.tag(endian) == tag).map(|entry| entry.val(endian))
    };
    let in_file = |address: u64| {
        loaded().find_map(|segment| {
            let (start, size) = segment.file_range(endian);
            let offset = address.checked_sub(segment.p_vaddr(endian).into())?;
            (offset < size).then(|| start + offset)
        })
    };
    let Some(start) = values(elf::DT_STRTAB).find_map(in_file) else {
        anyhow::bail!("it has no string table")
    };
    // The table can have megabytes, of which a few names are wanted.
    let string = |offset: u64| data.read_bytes_at_until(start.checked_add(offset)?..size, 0).ok();
    let texts = |tag| values(tag).filter_map(string).map(os_string);

    let mut links = Links {
        soname: texts(elf::DT_SONAME).next(),
        needed: texts(elf::DT_NEEDED).collect(),
        rpath: texts(elf::DT_RPATH).next(),
        runpath: texts(elf::DT_RUNPATH).next(),
        ..Links::default()
    };
    // The dynamic linker ignores section headers, so a file without them is sound.
    let _ = symbol_versions(
        header,
        endian,
        data,
        &|offset| string(offset.into()).unwrap_or_default(),
        &mut links,
    );
    Ok(links)
}

/// The offset and size of a file's constant data, where its strings are.
#[cfg(target_os = "linux")]
pub fn constants(file: &File) -> Option<(u64, u64)> {
    fn find<H: FileHeader<Endian = Endianness>>(data: &ReadCache<&File>) -> Option<(u64, u64)> {
        let header = H::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let (_, section) =
            header.sections(endian, data).ok()?.section_by_name(endian, b".rodata")?;
        section.file_range(endian)
    }
    let data = &ReadCache::new(file);
    find::<elf::FileHeader64<Endianness>>(data)
        .or_else(|| find::<elf::FileHeader32<Endianness>>(data))
}

fn symbol_versions<'a, H: FileHeader<Endian = Endianness>>(
    header: &H,
    endian: Endianness,
    data: Data<'a>,
    string: &dyn Fn(u32) -> &'a [u8],
    links: &mut Links,
) -> object::Result<()> {
    for section in header.section_headers(endian, data)? {
        if section.sh_size(endian).into() > TABLE_LIMIT {
            continue;
        }
        for definition in section.gnu_verdef(endian, data)?.into_iter().flat_map(|(all, _)| all) {
            if let Some(name) = definition?.1.next()? {
                links.versions.push(printable(string(name.vda_name.get(endian))));
            }
        }
        for need in section.gnu_verneed(endian, data)?.into_iter().flat_map(|(all, _)| all) {
            let (need, versions) = need?;
            for version in versions {
                let version = version?;
                if version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 == 0 {
                    let file = os_string(string(need.vn_file.get(endian)));
                    links.wanted.push((file, printable(string(version.vna_name.get(endian)))));
                }
            }
        }
    }
    Ok(())
}

impl Target {
    /// The processor's name, Debian's directory for its libraries, and its family.
    fn facts(self) -> Option<(&'static str, &'static str, &'static str)> {
        Some(match (self.machine, self.is_64) {
            (elf::EM_X86_64, true) => ("x86-64", "x86_64-linux-gnu", "x86"),
            (elf::EM_386, false) => ("32-bit x86", "i386-linux-gnu", "x86"),
            (elf::EM_X86_64, false) => ("32-bit x86-64 (x32)", "x86_64-linux-gnux32", "x86"),
            (elf::EM_AARCH64, true) => ("aarch64", "aarch64-linux-gnu", "arm"),
            (elf::EM_ARM, false) => ("32-bit Arm", "arm-linux-gnueabihf", "arm"),
            (elf::EM_RISCV, true) => ("riscv64", "riscv64-linux-gnu", "riscv"),
            (elf::EM_PPC64, true) => ("ppc64", "powerpc64le-linux-gnu", "power"),
            (elf::EM_S390, true) => ("s390x", "s390x-linux-gnu", "s390"),
            (elf::EM_LOONGARCH, true) => ("loongarch64", "loongarch64-linux-gnu", "loongarch"),
            _ => return None,
        })
    }

    /// The bits in a pointer.
    pub fn word_size(self) -> u8 {
        if self.is_64 { 64 } else { 32 }
    }

    /// The names that distributions give this target's library directory under `/` and `/usr`.
    pub fn library_directories(self) -> Vec<String> {
        let multiarch = self.facts().map(|(_, directory, _)| format!("lib/{directory}"));
        multiarch
            .into_iter()
            .chain([if self.is_64 { "lib64" } else { "lib32" }.into(), "lib".into()])
            .collect()
    }

    /// glibc's names for this processor's levels, the highest first.
    pub fn levels(self) -> &'static [&'static str] {
        match self.machine {
            elf::EM_X86_64 => &["x86-64-v4", "x86-64-v3", "x86-64-v2"],
            elf::EM_PPC64 => &["power10", "power9"],
            elf::EM_S390 => &["z16", "z15", "z14", "z13"],
            _ => &[],
        }
    }

    /// What `$PLATFORM` may stand for.
    pub fn platforms(self) -> &'static [&'static str] {
        match self.machine {
            elf::EM_X86_64 => &["x86_64", "haswell", "xeon_phi"],
            elf::EM_386 => &["i686", "i586"],
            elf::EM_AARCH64 => &["aarch64"],
            elf::EM_ARM => &["v7l", "v8l", "v6l"],
            elf::EM_PPC64 => &["power8", "power9", "power10"],
            elf::EM_S390 => &["z13", "z14", "z15", "z16"],
            _ => &[""],
        }
    }

    /// Whether one machine commonly runs programs of both targets.
    pub fn is_sibling_of(self, other: Self) -> bool {
        let family = |target: Self| target.facts().map(|(_, _, family)| family);
        self.is_64 != other.is_64 && family(self).is_some() && family(self) == family(other)
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.facts() {
            Some((name, ..)) => f.write_str(name),
            None => {
                write!(f, "{}-bit ELF machine {}", self.word_size(), self.machine.0)
            }
        }
    }
}
