//! What the end-to-end tests share.

mod artifacts;
mod call_filter;
mod corpus;
mod fake;
mod machine;
mod outcome;
pub mod real;
pub mod system;

pub use artifacts::{artifact, cargo, in_repository, library, repository, run};
pub use call_filter::{DENY_IN_C, check_denying};
pub use corpus::keep_evidence;
pub use fake::Fake;
pub use machine::Machine;
pub use outcome::Outcome;
pub use serde_json::{Value, json};

/// A script for the fake driver with one fault.
pub fn fault(at: &str, act: impl Into<Value>) -> Value {
    json!({ "faults": [{ "at": at, "do": act.into() }] })
}

/// A script for the fake driver that replaces the answers to some queries.
pub fn answers(answers: &[(u32, Value)]) -> Value {
    let answers: Value =
        answers.iter().map(|(key, answer)| (key.to_string(), answer.clone())).collect();
    json!({ "answers": answers })
}
