//! What drivers, compilers and dynamic linkers print, and what it means.

/// What a line of a log can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A symbol, or a version of one, is in none of the loaded libraries.
    SymbolMissing,
    /// The library that is named just before the signature could not be opened.
    LibraryMissing,
    /// The system's linker did not link a kernel.
    LinkFailed,
    /// Memory ran out.
    NoMemory,
    /// A disk is full.
    NoSpace,
    /// A thread could not be started.
    NoThread,
    /// The driver's compiler lacks something, and this is what to do.
    CompilerIncomplete(&'static str),
}

/// Text that gives a line its meaning.
pub struct Signature {
    /// The line must hold all of these.
    pub phrases: &'static [&'static str],
    /// What it then means.
    pub meaning: Meaning,
    /// Who prints it.
    pub source: &'static str,
    /// Such a line.
    pub example: &'static str,
}

/// Every signature. A line has the meaning of the first that it fits.
pub const ALL: &[Signature] = &[
    Signature {
        phrases: &["bad_alloc"],
        meaning: Meaning::NoMemory,
        source: "The C++ library",
        example: "terminate called after throwing an instance of 'std::bad_alloc'",
    },
    Signature {
        phrases: &["out of memory"],
        meaning: Meaning::NoMemory,
        source: "LLVM",
        example: "LLVM ERROR: out of memory",
    },
    Signature {
        phrases: &["Not enough memory"],
        meaning: Meaning::NoMemory,
        source: "PoCL 3.1, under a limit on data",
        example: "Not enough memory to run on this device.",
    },
    Signature {
        phrases: &["memory allocation of"],
        meaning: Meaning::NoMemory,
        source: "Rust's library, under Rusticl",
        example: "memory allocation of 4096 bytes failed",
    },
    Signature {
        phrases: &["Cannot allocate memory"],
        meaning: Meaning::NoMemory,
        source: "glibc's text for ENOMEM",
        example: "libv.so: cannot open shared object file: Cannot allocate memory",
    },
    Signature {
        phrases: &["failed to map segment"],
        meaning: Meaning::NoMemory,
        source: "glibc's dynamic linker",
        example: "libLLVM-15.so.1: failed to map segment from shared object",
    },
    Signature {
        phrases: &["No space left on device"],
        meaning: Meaning::NoSpace,
        source: "glibc's text for ENOSPC",
        example: "ld: final link failed: No space left on device",
    },
    Signature {
        phrases: &["Disk quota exceeded"],
        meaning: Meaning::NoSpace,
        source: "glibc's text for EDQUOT",
        example: "cannot write program.bc: Disk quota exceeded",
    },
    Signature {
        phrases: &["Resource temporarily unavailable"],
        meaning: Meaning::NoThread,
        source: "glibc's text for EAGAIN",
        example: "what(): Resource temporarily unavailable",
    },
    Signature {
        phrases: &["undefined symbol"],
        meaning: Meaning::SymbolMissing,
        source: "glibc's dynamic linker",
        example: "/opt/v/libv.so: undefined symbol: part",
    },
    Signature {
        phrases: &["version `", "not found"],
        meaning: Meaning::SymbolMissing,
        source: "glibc's dynamic linker",
        example: "/lib/libstdc++.so.6: version `CXXABI_1.3.15' not found (required by libv.so)",
    },
    Signature {
        phrases: &[": cannot open shared object file"],
        meaning: Meaning::LibraryMissing,
        source: "glibc's dynamic linker",
        example: "libtinfo.so.5: cannot open shared object file: No such file or directory",
    },
    Signature {
        phrases: &["Final linking"],
        meaning: Meaning::LinkFailed,
        source: "PoCL 3.1",
        example: "Final linking of kernel multiply failed.",
    },
    Signature {
        phrases: &["linker command failed"],
        meaning: Meaning::LinkFailed,
        source: "Clang's driver",
        example: "error: linker command failed with exit code 1 (use -v to see invocation)",
    },
    Signature {
        phrases: &["cannot open", "mesa3d.bc"],
        meaning: Meaning::CompilerIncomplete(
            "Install libclc. If it is installed, Clover does not know this GPU: use Rusticl or ROCm instead.",
        ),
        source: "Clang, under Mesa's Clover",
        example: "fatal error: cannot open file '/usr/lib/clc/gfx1030-amdgcn-mesa-mesa3d.bc'",
    },
    Signature {
        phrases: &["opencl-c", "file not found"],
        meaning: Meaning::CompilerIncomplete(
            "Install the headers of the clang version that the driver was built with.",
        ),
        source: "Clang, under Mesa",
        example: "<built-in>:1:10: fatal error: 'opencl-c-base.h' file not found",
    },
    Signature {
        phrases: &["clc/clc.h", "file not found"],
        meaning: Meaning::CompilerIncomplete("Install libclc's development files."),
        source: "Clang, under Mesa's Clover",
        example: "<built-in>:1:10: fatal error: 'clc/clc.h' file not found",
    },
    Signature {
        phrases: &["unknown target CPU"],
        meaning: Meaning::CompilerIncomplete(
            "The driver's LLVM does not know this processor. Install a build on a newer LLVM.",
        ),
        source: "Clang, under PoCL",
        example: "error: unknown target CPU 'generic'",
    },
];

/// The signature that a line fits.
pub fn of_line(line: &str) -> Option<&'static Signature> {
    ALL.iter().find(|signature| signature.phrases.iter().all(|phrase| line.contains(phrase)))
}

/// What a line means, if that is known.
pub fn meaning(line: &str) -> Option<Meaning> {
    Some(of_line(line)?.meaning)
}

/// The library that a line says could not be opened.
pub fn missing_library(line: &str) -> Option<&str> {
    let signature = of_line(line).filter(|it| it.meaning == Meaning::LibraryMissing)?;
    line.split_once(signature.phrases[0])?.0.rsplit(' ').next()
}

/// The library that a linker's line says it cannot find, as `libgcc` for `-lgcc`.
pub fn missing_link_input(line: &str) -> Option<String> {
    let (_, rest) =
        line.split_once("cannot find ").or(line.split_once("unable to find library "))?;
    let name = rest.split([':', ' ']).next()?;
    Some(name.strip_prefix("-l").map_or(name.into(), |library| format!("lib{library}")))
}
