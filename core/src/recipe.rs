//! What a program was built from, as one number that a stored binary carries.

/// FNV-1a, which needs no table and so costs a few dozen bytes of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hash(pub(crate) u64);

impl Hash {
    pub(crate) const START: Self = Self(0xCBF2_9CE4_8422_2325);

    pub(crate) fn and(self, bytes: &[u8]) -> Self {
        let step = |state: u64, &byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
        Self(bytes.iter().fold(self.0, step))
    }

    /// The start of a recipe, which the options complete. It begins with the source's length, so
    /// that no text can move between the source and the options unnoticed.
    pub(crate) fn of_source(source: &[u8]) -> Self {
        Self(Self::START.0 ^ source.len() as u64).and(source)
    }
}

/// The recipe of a binary that does not say what it was built from.
pub(crate) const UNKNOWN: Hash = Hash(0);

/// Whether the compiler may read other files, whose changes no recipe can show. In doubt it does.
pub(crate) fn reads_files(source: &[u8], options: &[u8]) -> bool {
    names_files(options) || has_directive(source)
}

/// Whether these options give the compiler a file to read. An `@` names a file of more options.
pub(crate) fn names_files(options: &[u8]) -> bool {
    const OPTIONS: [&[u8]; 4] = [b"-include", b"-imacros", b"__has_", b"@"];
    let mut rest = options;
    while let [_, tail @ ..] = rest {
        if OPTIONS.iter().any(|option| rest.starts_with(option)) {
            return true;
        }
        rest = tail;
    }
    false
}

fn has_directive(source: &[u8]) -> bool {
    // A directive's sign has three spellings, and a comment may follow it.
    const SIGNS: [&[u8]; 5] = [b"#", b"%:", b"??=", b"*/", b"__has_"];
    const WORDS: [&[u8]; 3] = [b"include", b"import", b"embed"];
    let mut rest = source;
    while let [_, tail @ ..] = rest {
        for sign in SIGNS {
            if let Some(after_sign) = after(sign, rest)
                && WORDS.iter().any(|word| after(word, after_sign).is_some())
            {
                return true;
            }
        }
        rest = tail;
    }
    false
}

/// What follows `word`, and any blanks after it, at the start of `text`. A backslash can join two
/// lines anywhere, even inside a word.
fn after<'t>(word: &[u8], mut text: &'t [u8]) -> Option<&'t [u8]> {
    for letter in word {
        text = text.strip_prefix(&[*letter])?;
        while let [b'\\' | b' ' | b'\t'..=b'\r', rest @ ..] | [b'?', b'?', b'/', rest @ ..] = text {
            text = rest;
        }
    }
    Some(text)
}
