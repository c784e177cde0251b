//! Keeping the evidence of staged machines, as cases for the rules' corpus.

use crate::Outcome;
use std::path::PathBuf;

/// If `PICOCL_KEEP_EVIDENCE` names a directory, repeats a check and saves its evidence there, in a
/// file that is named after the test.
pub fn keep_evidence(arguments: &[&str], diag: impl Fn(&[&str]) -> Outcome) {
    let is_check =
        arguments.first().is_none_or(|first| *first == "check" || first.starts_with('-'));
    let Some(directory) = std::env::var_os("PICOCL_KEEP_EVIDENCE").filter(|_| is_check) else {
        return;
    };
    let saving = ["--anonymous", "--save", "/dev/stdout", "--output", "/dev/null"];
    let saved = diag(&[arguments, &saving].concat());
    let test = std::thread::current().name().unwrap_or("test").replace("::", "-");
    let mut files =
        (1..).map(|number| PathBuf::from(&directory).join(format!("{test}-{number}.json")));
    let file = files.find(|file| !file.exists()).unwrap();
    std::fs::write(file, format!("{}\n", saved.json)).unwrap();
}
