//! A platform with no device that is listed before one that has some.

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "empty-first-platform",
    explanation: "\
The loader lists a platform with no devices before one that works. Programs that simply take the \
first platform then fail.

Choose the platform by its index in the program's settings, or switch off the empty one's entry.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(view) = case.complete_view() else { return Vec::new() };
    let Some(index @ 1..) = view.platforms.iter().position(|it| !it.devices.is_empty()) else {
        return Vec::new();
    };
    let message = format!(
        "this platform is listed first and has no device; the first that has one is number {index}, {}",
        view.platforms[index].name
    );
    let advice = format!("If a program takes the first platform, tell it to use platform {index}.");
    vec![
        Candidate::new(Stage::Remark, Impact::Harmless, &view.platforms[0].name, message)
            .fix(advice, []),
    ]
}
