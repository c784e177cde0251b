//! A failed build, with the compiler's log.

use crate::{Context, Error, Program, Result};
use core::ffi::CStr;
use core::fmt::{self, Write};

/// Why [`Context::build_with_log`] failed. It prints the error and then the log, and `?` turns it
/// into the [`Error`] alone.
#[derive(Clone)]
pub struct BuildFailure<const N: usize> {
    error: Error,
    log: Result<heapless::Vec<u8, N>>,
}

impl<'cl> Context<'cl> {
    /// Like [`Context::build`], with room in the error for a log of `N` bytes.
    ///
    /// ```no_run
    /// # fn demo(context: &picocl::Context) -> Result<(), Box<dyn std::error::Error>> {
    /// let program = context.build_with_log::<4096>("kernel void k() { oops; }", c"")?;
    /// # Ok(()) }
    /// ```
    pub fn build_with_log<const N: usize>(
        &self,
        source: &str,
        options: &CStr,
    ) -> Result<Program<'cl>, BuildFailure<N>> {
        let mut program = self
            .program(source)
            .map_err(|error| BuildFailure { error, log: Ok(heapless::Vec::new()) })?;
        match program.build(options) {
            Ok(()) => Ok(program),
            Err(error) => Err(BuildFailure { error, log: log_of(&program) }),
        }
    }
}

fn log_of<const N: usize>(program: &Program<'_>) -> Result<heapless::Vec<u8, N>> {
    let mut log = heapless::Vec::from_array([0; N]);
    let len = program.log(&mut log)?.len();
    log.truncate(len);
    Ok(log)
}

impl<const N: usize> BuildFailure<N> {
    /// The error that [`Context::build`] would give.
    pub fn error(&self) -> Error {
        self.error
    }

    /// The compiler's log. One that did not fit is [`Error::TooSmall`].
    pub fn log(&self) -> Result<&[u8]> {
        self.log.as_deref().map_err(|error| *error)
    }
}

impl<const N: usize> From<BuildFailure<N>> for Error {
    fn from(failure: BuildFailure<N>) -> Self {
        failure.error
    }
}

impl<const N: usize> fmt::Display for BuildFailure<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)?;
        match self.log().map(<[u8]>::trim_ascii_end) {
            Ok([]) => Ok(()),
            Ok(log) => write_log(f, log),
            Err(error) => write!(f, "; its log was not read: {error}"),
        }
    }
}

/// Writes a log below the current line. It quotes the source, which must not control a terminal.
fn write_log(f: &mut fmt::Formatter<'_>, log: &[u8]) -> fmt::Result {
    f.write_char('\n')?;
    for chunk in log.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\r' => {}
                '\n' | '\t' => f.write_char(letter)?,
                _ if letter.is_control() => write!(f, "{}", letter.escape_unicode())?,
                _ => f.write_char(letter)?,
            }
        }
        write!(f, "{}", chunk.invalid().escape_ascii())?;
    }
    Ok(())
}

/// `unwrap` and a failing `main` print this, so it shows the log as text too.
impl<const N: usize> fmt::Debug for BuildFailure<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<const N: usize> core::error::Error for BuildFailure<N> {}
