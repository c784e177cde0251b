//! The compiler's options, sorted into what can be passed on as it is and what cannot.
//!
//! OpenCL takes its options as one string, and compilers disagree on quoting within it. So no
//! word with a space in it is passed on: such a macro becomes a `#define`.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

/// What the user asked of the compiler.
#[derive(Debug, Default)]
pub struct Options {
    /// Where to look for includes, in order.
    pub directories: Vec<PathBuf>,
    /// The options that every compiler reads alike, other than macros.
    words: Vec<String>,
    macros: Vec<Macro>,
}

#[derive(Debug)]
struct Macro {
    name: String,
    /// `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    definition: String,
    /// Whether it can travel in the option string.
    is_option: bool,
}

impl Options {
    /// `text` is an option string as a program would pass it. Each of `defines` is one macro.
    pub fn new(text: &str, defines: &[String], directories: &[PathBuf]) -> Result<Self> {
        let mut options = Self { directories: directories.to_vec(), ..Self::default() };
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            let Some((flag @ ("-D" | "-I"), joined)) = word.split_at_checked(2) else {
                let has_space = word.contains(char::is_whitespace);
                options.words.push(if has_space { format!("\"{word}\"") } else { word });
                continue;
            };
            let operand = match joined {
                "" => words.next().filter(|next| !next.starts_with('-')),
                _ => Some(joined.into()),
            };
            let operand = operand.with_context(|| format!("{flag} in --options has no value"))?;
            if flag == "-I" {
                options.directories.push(operand.trim_matches(['"', '\'']).into());
            } else {
                options.define(&operand, !operand.contains(char::is_whitespace))?;
            }
        }
        for define in defines {
            options.define(define, is_plain(define) && !define.contains('\\'))?;
        }
        Ok(options)
    }

    fn define(&mut self, definition: &str, is_option: bool) -> Result<()> {
        let name = definition.split(['=', '(']).next().unwrap_or_default().trim_matches('"');
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'));
        ensure!(is_name, "-D needs NAME or NAME=VALUE, and `{definition}` is neither");
        ensure!(!definition.contains(['\n', '\r']), "the value of -D {name} has a line break");
        // The last definition counts, whichever way each one travels.
        self.macros.retain(|earlier| earlier.name != name);
        self.macros.push(Macro { name: name.into(), definition: definition.into(), is_option });
        Ok(())
    }

    /// The user's part of the option string.
    pub fn passed_on(&self) -> Vec<String> {
        let macros = self.macros.iter().filter(|item| item.is_option);
        let macros = macros.map(|item| format!("-D {}", item.definition));
        macros.chain(self.words.iter().cloned()).collect()
    }

    /// Source text that defines the other macros.
    pub fn directives(&self) -> String {
        let mut text = String::new();
        for item in self.macros.iter().filter(|item| !item.is_option) {
            let (head, value) = item.definition.split_once('=').unwrap_or((&item.definition, "1"));
            // The blank line keeps a final backslash from joining two definitions.
            text += &format!("#define {head} {value}\n\n");
        }
        text
    }

    /// Whether an option makes the compiler read a file of its own accord.
    pub fn names_a_file(&self) -> bool {
        self.words.iter().any(|word| word.contains("-include") || word.starts_with("-imacros"))
    }
}

/// Whether every compiler takes this as one word, and unchanged.
pub fn is_plain(word: &str) -> bool {
    !word.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '\''))
}

/// Splits at white space. Quotes around white space keep a word together, and are dropped. Other
/// quotes and backslashes are for the compiler to read, as in `-DC='a'` and `-I C:\kernels`.
fn split(text: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut rest) = (Vec::new(), String::new(), text);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        if c.is_whitespace() {
            words.push(std::mem::take(&mut word));
        } else if matches!(c, '"' | '\'')
            && !word.ends_with('\\')
            && let Some((quoted, after)) = rest.split_once(c)
        {
            if quoted.contains(char::is_whitespace) {
                word += quoted;
            } else {
                word += &format!("{c}{quoted}{c}");
            }
            rest = after;
        } else {
            ensure!(c != '"' || word.ends_with('\\'), "--options has a \" that is not closed");
            word.push(c);
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    Ok(words)
}
