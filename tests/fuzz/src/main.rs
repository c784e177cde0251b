//! Feeds the reader of saved evidence, and hands whatever it accepts to the rules.

#![no_main]

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use picocl_diag::{anonymous, saved};
use picocl_diag_rules::{experiments, judge, report};
use serde_json::Value;

fuzz_target!(|file: &[u8]| {
    let Ok(evidence) = saved::read(file) else { return };
    report::of(&evidence, &judge(&evidence).findings);
    experiments(&evidence);
    // It may refuse, but must not panic.
    let _ = anonymous::evidence(&evidence);
    let text = saved::text(&evidence).unwrap();
    assert_eq!(saved::text(&saved::read(text.as_bytes()).unwrap()).unwrap(), text);
});

// Changed bytes are seldom JSON, so most changes are made to a value, to get past the parser.
fuzz_mutator!(|file: &mut [u8], size: usize, room: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let Ok(mut evidence) = serde_json::from_slice::<Value>(&file[..size]) else {
        return fuzzer_mutate(file, size, room);
    };
    let original = evidence.clone();
    change(any_part(&mut evidence, &mut random), original, &mut random);
    let text = evidence.to_string();
    if text.len() > room || random.u8(..10) == 0 {
        return fuzzer_mutate(file, size, room);
    }
    file[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
});

fn any_part<'v>(value: &'v mut Value, random: &mut Rng) -> &'v mut Value {
    let parts = match &value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    };
    if parts == 0 || random.u8(..8) == 0 {
        return value;
    }
    let chosen = random.usize(..parts);
    match value {
        Value::Array(items) => any_part(&mut items[chosen], random),
        Value::Object(fields) => any_part(fields.values_mut().nth(chosen).unwrap(), random),
        _ => unreachable!("it has parts"),
    }
}

fn change(value: &mut Value, mut original: Value, random: &mut Rng) {
    const NUMBERS: [u64; 7] = [0, 1, 2, 9, i32::MAX as u64, u32::MAX as u64, u64::MAX];
    const TEXTS: [&str; 8] = ["", "/", "..", ":", "\0", "\u{1b}[2J", "é", r"C:\"];
    match value {
        _ if random.u8(..6) == 0 => *value = any_part(&mut original, random).take(),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => *value = random.choice(NUMBERS).unwrap().into(),
        Value::String(text) => {
            let kept: String = text.chars().take(random.usize(..=text.len())).collect();
            *text = kept + random.choice(TEXTS).unwrap();
        }
        Value::Array(items) if !items.is_empty() => {
            let chosen = random.usize(..items.len());
            if random.bool() {
                drop(items.remove(chosen))
            } else {
                items.push(items[chosen].clone())
            }
        }
        Value::Object(fields) if !fields.is_empty() => {
            let name = random.choice(fields.keys()).unwrap().clone();
            fields.remove(&name);
        }
        _ => *value = Value::Null,
    }
}
