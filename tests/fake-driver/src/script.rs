//! What a test asks of the driver.

use serde::Deserialize;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

pub static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let text = std::fs::read(beside("json")).unwrap_or(b"{}".into());
    serde_json::from_slice(&text).expect("the script is valid")
});

/// This library's path with one more extension.
pub fn beside(extension: &str) -> PathBuf {
    let mut path = process_path::get_dylib_path().expect("the library has a path").into_os_string();
    path.push(format!(".{extension}"));
    path.into()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    /// How many devices it lists; one if unset.
    pub devices: Option<usize>,
    /// It has a second platform of the same name, with this many devices.
    pub second_platform: Option<usize>,
    /// It lists one more device each time it is asked.
    pub growing: bool,
    /// It lists no device unless this variable has this value, or with `null` is unset.
    pub needs_variable: Option<(String, Option<String>)>,
    /// It follows ICD 2.0, with nothing but the tags in its table.
    pub icd2: bool,
    /// Functions that it does not offer.
    pub lacks: Vec<String>,
    /// Replaces answers of the `clGet*Info` functions, by key. `null` refuses the query.
    pub answers: HashMap<u32, Option<Answer>>,
    pub kernel: Kernel,
    /// It passes every call on to this real driver.
    pub forward: Option<PathBuf>,
    /// Replaces this text in each source that it passes on.
    pub rewrite: Option<(String, String)>,
    pub faults: Vec<Fault>,
    /// Makes the faults that come by chance fall the same way in every process.
    pub seed: Option<u64>,
    /// It appends each call's name to `<its own path>.calls`.
    pub trace: bool,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Text(String),
    Bytes(Vec<u8>),
    U32(u32),
    U64(u64),
    Size(usize),
}

/// What a launch does.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    #[default]
    Right,
    /// Gets this element wrong by one bit.
    Miscomputes(usize),
    /// Writes only this many elements.
    StopsAfter(usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A function's name, `dlopen` or `exit`.
    pub at: String,
    /// Which of those calls, from 1; every one if unset.
    pub nth: Option<usize>,
    /// The chance, from 0 to 1, that it comes at each of those calls.
    pub chance: Option<f64>,
    /// Only in these processes, numbered from 1 in the order in which they first reach such a fault.
    pub processes: Option<Vec<u64>>,
    /// Only while a file of this name is loaded in the process.
    pub beside: Option<String>,
    #[serde(rename = "do")]
    pub act: Act,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Crash,
    Abort,
    /// Never returns, and ignores every signal that it can.
    Hang,
    Exit(i32),
    /// Ends the process with this status, after its exit handlers have run.
    Quit(i32),
    Fail(i32),
    /// Reports success, does nothing and writes nothing; a handle comes back null.
    Null,
    /// Makes a launch get this element wrong by one bit.
    Miscompute(usize),
    /// Answers a query as usual, but claims this size.
    Size(usize),
    /// Sets the arguments at these places, from 0, to zero.
    Zero(Vec<usize>),
    /// Sets the word that this argument points at to zero.
    ZeroBehind(usize),
    /// Wraps this argument around at this value, as a broken address line would.
    Wrap(usize, u64),
    /// Sleeps for this many milliseconds, then carries on, as do all that follow.
    Sleep(u64),
    Print(String),
    /// Prints this many mebibytes.
    Flood(usize),
    CloseOutput,
    /// Starts `sleep` with this argument, in a session of its own.
    Daemon(String),
    /// Writes a file of this name into the working directory.
    Litter(String),
    /// Runs this command with `sh`, and aborts if it fails.
    Shell(String),
    /// Touches this many mebibytes, and keeps them.
    Eat(usize),
}
