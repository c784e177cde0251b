//! A name from a driver or a file, made safe to print.

use super::wire::until_nul;

/// Up to 127 bytes and a NUL. Any bytes are a valid value.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Text([u8; 128]);

impl Text {
    /// Takes `bytes` up to their first NUL. A longer text is cut, and ends in `...`.
    #[inline(never)]
    pub(super) fn set(&mut self, bytes: &[u8]) {
        self.0 = [0; 128];
        let bytes = bytes.iter().take_while(|&&byte| byte != 0);
        let mut previous = 0;
        for (place, &byte) in self.0.iter_mut().zip(bytes) {
            // In UTF-8, these pairs are the control characters above ASCII. They become `¿`.
            let is_high_control = previous == 0xC2 && (0x80..0xA0).contains(&byte);
            *place = match byte {
                _ if is_high_control => 0xBF,
                _ if byte.is_ascii_control() => b'?',
                _ => byte,
            };
            previous = byte;
        }
        if let [.., a, b, c, last @ 1..=255] = &mut self.0 {
            (*a, *b, *c, *last) = (b'.', b'.', b'.', 0);
        }
        while let Err(error) = core::str::from_utf8(&self.0) {
            let Some(invalid) = self.0.get_mut(error.valid_up_to()) else { break };
            *invalid = b'?';
        }
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        until_nul(&self.0).to_bytes()
    }

    pub(super) fn as_str(&self) -> &str {
        core::str::from_utf8(self.as_bytes()).unwrap_or_default()
    }
}

#[test]
fn text_is_printable_and_shows_that_it_was_cut() {
    let mut text = Text([0; 128]);
    text.set(b"Caf\xC3\xA9\x1B[2J\xC2\x9B\xFF\0rest");
    assert_eq!(text.as_str(), "Café?[2J¿?");
    text.set(&[b'x'; 127]);
    assert!(text.as_str().len() == 127 && text.as_str().ends_with('x'));
    text.set(&[b'x'; 128]);
    assert!(text.as_str().len() == 127 && text.as_str().ends_with("x..."));
}
