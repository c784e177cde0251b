//! Taking a record's notes apart.

use picocl_diag_model::OsText;
use picocl_diag_model::text::printable;

/// A note. A field that it lacks reads as empty, or as 0.
pub struct Note<'a> {
    pub kind: u8,
    fields: Vec<&'a [u8]>,
}

/// The notes, up to the first that is cut short.
pub fn parse(mut bytes: &[u8]) -> Vec<Note<'_>> {
    std::iter::from_fn(|| take_note(&mut bytes)).collect()
}

fn take_note<'a>(bytes: &mut &'a [u8]) -> Option<Note<'a>> {
    let kind = *bytes.split_off_first().filter(|&&kind| kind != 0)?;
    let mut fields = Vec::new();
    for _ in 0..*bytes.split_off_first()? {
        let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
        fields.push(bytes.split_off(..length as usize)?);
    }
    Some(Note { kind, fields })
}

impl Note<'_> {
    pub fn bytes(&self, field: usize) -> &[u8] {
        self.fields.get(field).copied().unwrap_or_default()
    }

    pub fn number(&self, field: usize) -> u64 {
        self.bytes(field).try_into().map_or(0, u64::from_le_bytes)
    }

    pub fn flag(&self, field: usize) -> bool {
        self.number(field) != 0
    }

    pub fn text(&self, field: usize) -> String {
        printable(self.bytes(field)).trim().into()
    }

    pub fn path(&self, field: usize) -> OsText {
        OsText::from_bytes(self.bytes(field))
    }

    /// The path with its links followed, or as it is if the file has gone.
    pub fn real_path(&self, field: usize, directory: &OsText) -> OsText {
        let path = directory.to_path().join(self.path(field).to_path());
        std::fs::canonicalize(&path).unwrap_or(path).into()
    }
}
