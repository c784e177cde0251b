//! Reading a kernel file and its includes into text that every compiler takes.
//!
//! Compilers differ in the encodings that they read and in whether an include path may hold a
//! space. So each header is decoded and handed over under a plain name, with a `#line` that keeps
//! the user's own name in the log.

mod options;

pub use options::Options;

use crate::files::{self, read_text_bytes};
use crate::text::shown;
use anyhow::{Result, ensure};
use picocl_diag_inspect::source_names::{HEADER_ALIAS, MACROS, MAIN_ALIAS};
use picocl_diag_model::job::Source;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// The most bytes in a file and all that it includes.
const LIMIT: u64 = 16 << 20;

struct Includes {
    directories: Vec<PathBuf>,
    /// The headers in the order they were met, and the index of each by its real path.
    found: Vec<PathBuf>,
    indices: HashMap<PathBuf, usize>,
    bytes: u64,
    /// Whether the compiler may read files that were not found here, such as one a macro names.
    is_incomplete: bool,
}

/// Reads the program. `output` is where its binary will go, and is refused if it is a source.
pub fn read(file: &Path, options: &Options, output: Option<&Path>) -> Result<Source> {
    let mut includes = Includes {
        directories: [&[file.with_file_name("")], &options.directories[..]].concat(),
        found: Vec::new(),
        indices: HashMap::new(),
        bytes: 0,
        is_incomplete: options.names_a_file(),
    };
    let (mut text, mut headers) = (includes.prepare(file)?, Vec::new());
    while let Some(header) = includes.found.get(headers.len()).cloned() {
        headers.push((plain_name(headers.len()), includes.prepare(&header)?));
    }
    let directives = options.directives();
    if !directives.is_empty() {
        text.insert_str(0, &format!("#include \"{MACROS}\"\n"));
        headers.push((MACROS.into(), format!("#line 1 \"<command line>\"\n{directives}")));
    }
    if let Some(output) = output {
        includes.ensure_spared(file, output)?;
    }

    let mut aliases = vec![(MAIN_ALIAS.into(), shown(file))];
    for (index, header) in includes.found.iter().enumerate() {
        aliases.push((format!("./{}", plain_name(index)), shown(header)));
    }
    // The user's options come last, so that an unfinished one cannot swallow ours.
    let options = [includes.search_options(), options.passed_on()].concat().join(" ");
    Ok(Source { text, headers, aliases, options, export: output.is_some() })
}

fn plain_name(index: usize) -> String {
    format!("{}{index}.h", HEADER_ALIAS.trim_start_matches("./"))
}

/// The text with each byte that is not UTF-8 as an octal escape. In a literal that means the same
/// byte, in a comment it means nothing, and anywhere else both are errors.
fn with_escapes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        let backslashes = chunk.valid().bytes().rev().take_while(|&byte| byte == b'\\').count();
        // A backslash before such a byte leaves it as it is, but would spoil the escape.
        if backslashes % 2 == 1 && !chunk.invalid().is_empty() {
            text.pop();
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\{byte:03o}");
        }
    }
    text
}

impl Includes {
    fn prepare(&mut self, file: &Path) -> Result<String> {
        let bytes = read_text_bytes(file, LIMIT)?;
        self.bytes += bytes.len() as u64;
        ensure!(
            self.bytes <= LIMIT,
            "the file and its includes are larger than the limit of {} MiB",
            LIMIT >> 20
        );
        let mut prepared =
            format!("#line 1 \"{}\"\n", shown(file).replace('\\', "\\\\").replace('"', "\\\""));
        for line in with_escapes(&bytes).lines() {
            if let Some(redirected) = self.redirected(file, line) {
                prepared += &redirected;
            } else {
                self.is_incomplete |=
                    line.split_once('#').is_some_and(|(_, rest)| rest.contains("include"));
                prepared += line;
            }
            prepared.push('\n');
        }
        Ok(prepared)
    }

    /// The line with its header's plain name, if it includes one that exists.
    fn redirected(&mut self, file: &Path, line: &str) -> Option<String> {
        let operand =
            line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
        let (name, rest) = operand.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        let directories =
            [file.with_file_name("")].into_iter().chain(self.directories.iter().cloned());
        let path = directories
            .map(|directory| directory.join(name.replace('\\', "/")))
            .find(|path| path.is_file())?;
        let index = *self.indices.entry(path.canonicalize().ok()?).or_insert_with(|| {
            self.found.push(path);
            self.found.len() - 1
        });
        Some(format!("#include \"{}\"{rest}", plain_name(index)))
    }

    /// The `-I` options: the child's own directory, and then the user's, for includes that only
    /// the compiler can work out.
    fn search_options(&self) -> Vec<String> {
        let mut words = vec!["-I .".to_owned()];
        for directory in &self.directories {
            if let Ok(absolute) = std::path::absolute(directory.join("."))
                && let Some(absolute) = absolute.to_str()
                && options::is_plain(absolute)
            {
                words.push(format!("-I {absolute}"));
            }
        }
        words
    }

    /// Refuses an output that is, or may be, part of the program.
    fn ensure_spared(&self, file: &Path, output: &Path) -> Result<()> {
        files::ensure_not_an_input(output, self.found.iter().map(PathBuf::as_path).chain([file]))?;
        if self.is_incomplete && output.is_file() {
            let is_text = read_text_bytes(output, LIMIT).is_ok_and(|text| !text.is_empty());
            ensure!(
                !is_text,
                "{} holds text, and the program may include it; remove it, or choose another \
                 output file",
                output.display()
            );
        }
        Ok(())
    }
}
