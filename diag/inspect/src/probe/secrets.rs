//! Keeping the values of unknown variables out of what a driver printed. Some drivers dump their
//! environment when they fail, and a token in it would go wherever the report goes.

use picocl_diag_model::Subject;
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::{Outcome, Run};
use std::cmp::Reverse;

/// A shorter value turns up in messages by chance.
const SHORTEST_VALUE: usize = 6;

/// So does a word of plain letters that is shorter than this.
const SHORTEST_WORD: usize = 12;

/// The values to take out, the longest first, each with its variable's name.
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn of(subject: &Subject, knowledge: &Knowledge) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in &subject.environment.0 {
            // A path tells where the fault is, and `--anonymous` takes the names out of it.
            let Some(value) = value.as_ref().filter(|value| !value.is_absolute()) else { continue };
            let value = value.to_string();
            let is_word = value.chars().all(char::is_alphabetic);
            let shortest = if is_word { SHORTEST_WORD } else { SHORTEST_VALUE };
            let is_file_name = value.contains(".so") || value.ends_with(".dll");
            if value.len() >= shortest && !is_file_name && !knowledge.has_variable(name.as_str()) {
                secrets.push((value, format!("${name}")));
            }
        }
        secrets.sort_by_key(|(value, _)| Reverse(value.len()));
        Self(secrets)
    }

    /// Puts each variable's name in place of its value, in the run's output and build logs.
    pub fn conceal(&self, run: &mut Run) {
        let mut lines = Vec::from_iter(&mut run.output);
        for device in run.platforms.iter_mut().flat_map(|platform| &mut platform.devices) {
            if let Outcome::Failed { build_log, .. } = &mut device.outcome {
                lines.extend(build_log);
            }
        }
        for line in lines {
            for (value, name) in &self.0 {
                if line.contains(value) {
                    *line = line.replace(value, name);
                }
            }
        }
    }
}
