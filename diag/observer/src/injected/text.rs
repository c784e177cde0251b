//! Writing text and notes into room that is lent.

use core::ffi::CStr;

/// The longest path that is kept.
pub const PATH_ROOM: usize = 4096;

/// Appends to a slice. Past its end it only counts, so an empty one serves to measure.
pub struct Writer<'a> {
    room: &'a mut [u8],
    pub length: usize,
}

/// A part of a note.
#[derive(Clone, Copy)]
pub enum Field<'a> {
    Text(&'a [u8]),
    Number(u64),
}

impl<'a> Writer<'a> {
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, length: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) -> &mut Self {
        copy(self.room.get_mut(self.length..).unwrap_or_default(), bytes);
        self.length += bytes.len();
        self
    }

    pub fn push_decimal(&mut self, number: u64) -> &mut Self {
        if number >= 10 {
            self.push_decimal(number / 10);
        }
        self.push(&[b'0' + (number % 10) as u8])
    }

    pub fn push_note(&mut self, kind: u8, fields: &[Field]) {
        self.push(&[kind, fields.len() as u8]);
        for field in fields {
            match field {
                Field::Text(text) => self.push(&(text.len() as u32).to_le_bytes()).push(text),
                Field::Number(number) => {
                    self.push(&8_u32.to_le_bytes()).push(&number.to_le_bytes())
                }
            };
        }
    }

    /// What was written, if it all had room.
    pub fn finish(self) -> Option<&'a [u8]> {
        self.room.get(..self.length)
    }

    /// The same, as a string for the kernel.
    pub fn finish_string(mut self) -> Option<&'a CStr> {
        self.push(&[0]);
        CStr::from_bytes_until_nul(self.finish()?).ok()
    }
}

/// Copies as much as fits.
pub fn copy(to: &mut [u8], from: &[u8]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
}

/// Copies as much as fits, and ends it with a NUL if there is room for one.
pub fn copy_string(to: &mut [u8], from: &[u8]) {
    Writer::new(to).push(from).push(&[0]);
}

/// Where `needle` first occurs.
pub fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    (0..text.len()).find(|&at| text.get(at..).is_some_and(|rest| rest.starts_with(needle)))
}

/// The last name in a path.
pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}
