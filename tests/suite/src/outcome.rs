//! What one run of `diag` gave.

use crate::Value;
use std::process::Command;
use std::time::{Duration, Instant};

/// A finished run.
pub struct Outcome {
    /// The exit status.
    pub status: i32,
    /// What it printed on stdout.
    pub text: String,
    /// What it printed on stderr.
    pub log: String,
    /// `text` as JSON, or null.
    pub json: Value,
    /// How long it took.
    pub elapsed: Duration,
}

impl Outcome {
    /// Runs the command to its end.
    pub fn new(command: &mut Command) -> Self {
        let started = Instant::now();
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let Some(status) = output.status.code() else {
            panic!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr))
        };
        Self::of(status, output.stdout, &output.stderr, started.elapsed())
    }

    /// A run that ended with this status, and printed these bytes.
    pub(crate) fn of(status: i32, stdout: Vec<u8>, stderr: &[u8], elapsed: Duration) -> Self {
        let text = String::from_utf8(stdout).unwrap();
        let log = String::from_utf8_lossy(stderr).into_owned();
        Self { status, json: serde_json::from_str(&text).unwrap_or_default(), text, log, elapsed }
    }

    /// The elements of one of the report's lists.
    #[track_caller]
    pub fn list(&self, name: &str) -> &[Value] {
        self.json[name]
            .as_array()
            .unwrap_or_else(|| panic!("no {name} in: {}{}", self.text, self.log))
    }

    /// Asserts the exit status, and every error and warning, each as `severity code`.
    #[track_caller]
    pub fn expect(&self, status: i32, expected: &[&str]) -> &Self {
        let mut found = Vec::new();
        for finding in self.list("findings") {
            let [severity, code] = ["severity", "code"].map(|key| finding[key].as_str().unwrap());
            if severity != "note" {
                found.push(format!("{severity} {code}"));
            }
        }
        assert_eq!(found, expected, "{}", self.text);
        assert_eq!(self.status, status, "{}{}", self.text, self.log);
        let verdict = match expected.first() {
            Some(first) if first.starts_with("error") => "fail",
            Some(_) => "warn",
            None => "pass",
        };
        assert_eq!(self.json["verdict"], verdict, "{}", self.text);
        self
    }

    /// The first finding with this code.
    #[track_caller]
    pub fn finding(&self, code: &str) -> &Value {
        let found = self.list("findings").iter().find(|finding| finding["code"] == code);
        found.unwrap_or_else(|| panic!("no {code} in: {}", self.text))
    }

    /// Asserts that the subject of the finding with this code ends in `subject`, and that the
    /// finding holds each of `texts`.
    #[track_caller]
    pub fn names(&self, code: &str, subject: &str, texts: &[&str]) -> &Value {
        let finding = self.finding(code);
        assert!(
            finding["subject"].as_str().unwrap().ends_with(subject),
            "the subject is not {subject}: {finding:#}"
        );
        let lines = [&finding["message"], &finding["fix"]]
            .into_iter()
            .chain(finding["evidence"].as_array().unwrap());
        let all: Vec<_> = lines.map(|line| line.as_str().unwrap()).collect();
        texts.iter().for_each(|text| {
            assert!(all.join("\n").contains(text), "{text:?} is not in {finding:#}")
        });
        finding
    }

    /// Asserts that this is the only error or warning, as [`Outcome::expect`] and
    /// [`Outcome::names`] do together.
    #[track_caller]
    pub fn only(&self, status: i32, expected: &str, subject: &str, texts: &[&str]) -> Value {
        self.expect(status, &[expected])
            .names(expected.split_once(' ').unwrap().1, subject, texts)
            .clone()
    }

    /// The statuses of the devices whose driver's path holds `driver`.
    pub fn statuses(&self, driver: &str) -> Vec<&str> {
        let devices = self
            .list("devices")
            .iter()
            .filter(|device| device["driver"].as_str().unwrap().contains(driver));
        devices.map(|device| device["status"].as_str().unwrap()).collect()
    }

    /// Asserts that stdout holds each of `texts`.
    #[track_caller]
    pub fn prints(&self, texts: &[&str]) -> &Self {
        texts.iter().for_each(|text| {
            assert!(self.text.contains(text), "{text:?} is not in:\n{}{}", self.text, self.log)
        });
        self
    }
}
