//! Finding the codes and statuses in whatever was pasted after `diag explain`.

use anyhow::{Result, bail};
use picocl_diag_rules::knowledge::statuses::{self, NAMES};
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// The most words in a name: `CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST` has nine.
const LONGEST_NAME: usize = 9;

/// The most words that are searched for a misspelt name, and the most characters of each.
const MOST_COMPARED: usize = 100;

/// The words after which a number is a status even though it has lost its sign.
const STATUS_WORDS: [&str; 6] = ["error", "err", "code", "status", "returned", "errcode"];

/// How like a name a word must be to count as a misspelling of it.
const LEAST_LIKENESS: f64 = 0.7;

/// What other programs print where they have no status to give, and the finding that it is about.
const MESSAGES: [(&str, &str); 5] = [
    ("libOpenCL.so cannot open", "no-loader"),
    ("libOpenCL.so.1 cannot open", "no-loader"),
    ("cannot find -lOpenCL", "loader-link-missing"),
    ("no OpenCL platform", "no-driver"),
    ("number of platforms 0", "no-driver"),
];

/// The words that show a number to be how a process ended, which is no OpenCL status.
const ENDING_WORDS: [&str; 4] = ["exit", "exited", "exitcode", "signal"];

const SUCCESS: i32 = 0;

/// What a question is about.
#[derive(Debug, PartialEq)]
pub enum Topics<'c> {
    Findings(Vec<&'c str>),
    Statuses(Vec<i32>),
}

/// What `pasted` asks about. The surest sign wins: a finding's code, a status's name, its number,
/// and last a code or a name that is spelt as several words.
pub fn topics<'c>(pasted: &str, codes: &[&'c str]) -> Result<Topics<'c>> {
    // Web pages set a minus as one of these.
    let text = pasted.replace(['\u{2212}', '\u{2013}'], "-");
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
    let words: Vec<_> = text.split(|it| !is_in_word(it)).filter(|it| !it.is_empty()).collect();
    let keys: Vec<_> = words.iter().map(|word| key(word)).collect();
    let codes: HashMap<_, _> = codes.iter().map(|&code| (key(code), code)).collect();
    let names = status_spellings();

    let findings = phrases(&keys, &codes, 1);
    if !findings.is_empty() {
        return Ok(Topics::Findings(findings));
    }
    let is_an_ending = keys.iter().any(|key| ENDING_WORDS.contains(&key.as_str()));
    let numbers = if is_an_ending { Vec::new() } else { numbers(&words) };
    let known = numbers.iter().copied().filter(|&number| statuses::of(number).is_some());
    let signs = [phrases(&keys, &names, 1), distinct(known), phrases(&keys, &names, LONGEST_NAME)];
    for mut found in signs {
        // A message such as `status != CL_SUCCESS` is about another status.
        found.retain(|&number| number != SUCCESS || words.len() == 1);
        if !found.is_empty() {
            return Ok(Topics::Statuses(found));
        }
    }
    let findings = phrases(&keys, &codes, LONGEST_NAME);
    if !findings.is_empty() {
        return Ok(Topics::Findings(findings));
    }
    if let Some((_, code)) = MESSAGES.iter().find(|(text, _)| keys.concat().contains(&key(text))) {
        return Ok(Topics::Findings(vec![code]));
    }
    if let Some(number) = numbers.iter().find(|&&number| number != SUCCESS) {
        bail!("no known OpenCL status has the number {number}; see the driver's manual");
    }
    let hint = match nearest(&keys, &codes, &names) {
        Some(name) => format!("the nearest is `{name}`"),
        None => "to find out why a program fails, put `diag run --` before it".into(),
    };
    bail!(
        "`{pasted:.80}` names no finding or OpenCL status; {hint}. `diag explain` lists the findings"
    )
}

/// A name in the form that it has in every language's style.
fn key(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Each status's name, with and without `CL_` and the extension's suffix.
fn status_spellings() -> HashMap<String, i32> {
    let mut spellings = HashMap::new();
    for &(number, name) in NAMES {
        let suffixes = ["_KHR", "_EXT", "_INTEL", "_ARM", "_IMG"];
        let stem = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        for spelling in [name, stem].into_iter().flat_map(|it| [it, it.trim_start_matches("CL_")]) {
            // The core's names come first, and keep a spelling that an extension's shares.
            spellings.entry(key(spelling)).or_insert(number);
        }
    }
    // Without its suffix, this one is a word that any message may have.
    spellings.remove("cancelled");
    spellings
}

/// What the runs of up to `longest` words stand for. Of those that start at one word, the longest wins.
fn phrases<T: Copy + Eq + Hash>(
    keys: &[String],
    meanings: &HashMap<String, T>,
    longest: usize,
) -> Vec<T> {
    let starting_at = |start: usize| {
        let mut ends = (start + 1..=keys.len().min(start + longest)).rev();
        ends.find_map(|end| meanings.get(&keys[start..end].concat()).copied())
    };
    distinct((0..keys.len()).filter_map(starting_at))
}

fn distinct<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|&item| seen.insert(item)).collect()
}

/// The numbers that are meant as statuses, and not as lines, devices or sizes.
fn numbers(words: &[&str]) -> Vec<i32> {
    let mut found = Vec::new();
    for (place, word) in words.iter().enumerate() {
        let Some(number) = number(word) else { continue };
        let is_announced = place > 0 && STATUS_WORDS.contains(&&*key(words[place - 1]));
        if number < 0 {
            found.push(number);
        } else if is_announced || words.len() == 1 {
            found.push(-number);
        }
    }
    found
}

/// A decimal or hexadecimal number. One that was printed as unsigned, in 32 or 64 bits, gets its
/// sign back.
fn number(word: &str) -> Option<i32> {
    let word = word.to_ascii_lowercase();
    let (sign, digits) = word.strip_prefix('-').map_or((1, &*word), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => digits.parse().ok()?,
    };
    let number = match u32::try_from(magnitude) {
        Ok(narrow) => narrow.cast_signed(),
        Err(_) => i32::try_from(magnitude.cast_signed()).ok()?,
    };
    number.checked_mul(sign)
}

/// The code or the status's name that is most like the whole text, or like one word of it.
fn nearest<'c>(
    keys: &[String],
    codes: &HashMap<String, &'c str>,
    names: &HashMap<String, i32>,
) -> Option<&'c str> {
    let whole = keys.concat();
    let asked = [&whole].into_iter().chain(keys).take(MOST_COMPARED);
    let asked: Vec<_> = asked.filter(|key| (1..=MOST_COMPARED).contains(&key.len())).collect();
    let named = names.iter().filter_map(|(key, &number)| Some((key, statuses::name(number)?)));
    let mut scored = Vec::new();
    for (known, name) in codes.iter().map(|(key, &code)| (key, code)).chain(named) {
        for key in &asked {
            let likeness = strsim::normalized_damerau_levenshtein(key, known);
            // A part of a name, such as `hang`, is nearer to it than the edits suggest.
            let is_part = keys.len() == 1 && key.len() > 3 && known.contains(key.as_str());
            scored.push((
                if is_part { LEAST_LIKENESS + likeness * (1.0 - LEAST_LIKENESS) } else { likeness },
                name,
            ));
        }
    }
    scored.retain(|&(likeness, _)| likeness >= LEAST_LIKENESS);
    let best = scored.into_iter().max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
    best.map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODES: &[&str] = &["driver-hang", "library-missing", "no-devices"];

    #[test]
    fn a_status_is_found_however_it_is_written() {
        for (pasted, number) in [
            ("-1001", -1001),
            ("1001", -1001),
            ("\u{2212}30", -30),
            ("0", 0),
            ("OUT_OF_HOST_MEMORY", -6),
            ("cl_out_of_host_memory", -6),
            ("out of host memory", -6),
            ("Error::OutOfResources", -5),
            ("0xFFFFFFFB", -5),
            ("0xfffffffffffffffb", -5),
            ("4294967291", -5),
            ("(-5)", -5),
            ("-9999", -9999),
            ("platform_not_found", -1001),
            ("DEVICE_PARTITION_FAILED", -18),
            ("invalid kernel args", -52),
            ("clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR", -1001),
            ("main.c:42: gpu-1 of 2: err != CL_SUCCESS (err=-54).", -54),
            ("device 0: no devices, error 11", -11),
            ("CL_INVALID_VALUE (-30) at offset -4", -30),
        ] {
            assert_eq!(topics(pasted, CODES).unwrap(), Topics::Statuses(vec![number]), "{pasted}");
        }
        for &(number, name) in NAMES {
            for pasted in [name, &number.to_string(), &name.replace('_', " ")] {
                let found = topics(pasted, CODES);
                if number != SUCCESS || !pasted.contains(' ') {
                    assert_eq!(found.unwrap(), Topics::Statuses(vec![number]), "{pasted}");
                }
            }
        }
    }

    #[test]
    fn a_finding_is_found_in_a_line_of_a_report() {
        for (pasted, code) in [
            ("error[library-missing]", "library-missing"),
            ("Driver_Hang", "driver-hang"),
            ("driver hang", "driver-hang"),
            ("ImportError: libOpenCL.so.1: cannot open shared object file", "no-loader"),
            ("No OpenCL platforms found", "no-driver"),
            ("note[no-devices] a.so: it returned CL_OUT_OF_HOST_MEMORY (-6)", "no-devices"),
        ] {
            assert_eq!(topics(pasted, CODES).unwrap(), Topics::Findings(vec![code]), "{pasted}");
        }
    }

    #[test]
    fn an_unknown_word_is_refused_with_the_nearest() {
        for (pasted, said) in [
            ("driver-gang", "the nearest is `driver-hang`"),
            ("hang", "the nearest is `driver-hang`"),
            ("failed: CL_OUT_OF_RESORCES", "the nearest is `CL_OUT_OF_RESOURCES`"),
            ("-1234", "has the number -1234"),
            ("line 5", "names no finding"),
            ("", "`diag explain` lists"),
            ("Process exited with code -11", "diag run"),
            ("Segmentation fault in /opt/rocm-5/lib", "diag run"),
        ] {
            let refusal = topics(pasted, CODES).unwrap_err().to_string();
            assert!(refusal.contains(said), "{refusal}");
        }
    }
}
