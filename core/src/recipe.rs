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
    // A directive's sign has three spellings, and a comment may follow it.
    const SIGNS: [&[u8]; 5] = [b"#", b"%:", b"??=", b"*/", b"__has_"];
    let follows_a_sign = |mut before: &[u8]| {
        while let [rest @ .., b'\\' | b' ' | b'\t'..=b'\r'] = before {
            before = rest;
        }
        SIGNS.iter().any(|sign| before.ends_with(sign))
    };
    let has_directive = |word| texts_before(word, source).any(follows_a_sign);
    let has_option = |option| texts_before(option, options).next().is_some();
    [&b"include"[..], b"import", b"embed"].into_iter().any(has_directive)
        || [&b"-include"[..], b"-imacros"].into_iter().any(has_option)
}

/// For each place where `word` occurs in `text`, all that comes before it.
fn texts_before<'t>(word: &'t [u8], text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
    let splits = (0..text.len()).filter_map(|index| text.split_at_checked(index));
    splits.filter(move |(_, rest)| rest.starts_with(word)).map(|(before, _)| before)
}
