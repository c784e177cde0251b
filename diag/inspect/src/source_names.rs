//! The names under which a user's files reach a compiler, and the way back to the user's own.
//!
//! An *alias* is what a compiler that ignores `#line` calls a file in its log.

use picocl_diag_model::job::Source;
use std::borrow::Cow;
use std::collections::HashMap;

/// The main file's alias.
pub const MAIN_ALIAS: &str = "<kernel>";

/// How a header's alias starts.
pub const HEADER_ALIAS: &str = "./picocl-include-";

/// The header that defines the macros which cannot be options.
pub const MACROS: &str = "picocl-macros.h";

/// Puts the user's names and line numbers in place of the aliases in a log.
pub(crate) struct UsersNames<'s> {
    /// For each alias, the user's name and how many lines were put before the user's first.
    files: HashMap<&'s str, (&'s str, usize)>,
}

impl<'s> UsersNames<'s> {
    pub fn new(source: &'s Source) -> Self {
        let has_macros = source.headers.iter().any(|(name, _)| name == MACROS);
        let mut files = HashMap::new();
        for (alias, name) in &source.aliases {
            let added = if has_macros && alias == MAIN_ALIAS { 2 } else { 1 };
            files.insert(alias.as_str(), (name.as_str(), added));
        }
        Self { files }
    }

    /// The line as the user should see it.
    pub fn restore<'l>(&self, line: &'l str) -> Cow<'l, str> {
        self.restored(line).map_or(line.into(), Cow::Owned)
    }

    fn restored(&self, line: &str) -> Option<String> {
        let start = line.find(MAIN_ALIAS).or_else(|| line.find(HEADER_ALIAS))?;
        let (alias, after) = line[start..].split_once(':')?;
        let (number, rest) = after.split_once(':')?;
        let (name, added) = self.files.get(alias)?;
        let number = number.parse::<usize>().ok()?.saturating_sub(*added);
        Some(format!("{}{name}:{number}:{rest}", &line[..start]))
    }
}
