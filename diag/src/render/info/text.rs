//! The properties in groups, with units and with flags in words.

use super::dotted;
use crate::render::style::{ACCENT, FAINT, STRONG, paint};
use crate::report::info::{Info, Row};
use picocl_diag_inspect::properties::{Names, Unit, Value};
use picocl_diag_model::text::bytes;

const LABEL_WIDTH: usize = 34;
const VALUE_WIDTH: usize = 62;

pub fn report(info: &Info) -> String {
    let mut lines = Vec::new();
    if let Some((path, rows)) = &info.loader {
        lines.extend([paint(STRONG, "Loader"), line("Library", path)]);
        lines.extend(rows.iter().map(row));
    }
    for platform in &info.platforms {
        lines.extend([
            String::new(),
            paint(STRONG, format_args!("Platform {}: {}", platform.number, platform.name)),
            line("Library", &platform.library),
        ]);
        lines.extend(platform.registrations.iter().map(|source| line("Registered in", source)));
        lines.extend(platform.rows.iter().map(row));
        lines.push(line("Devices", &platform.device_count.to_string()));
        for device in &platform.devices {
            lines.extend([
                String::new(),
                paint(
                    STRONG,
                    format_args!("Device {}:{}: {}", platform.number, device.number, device.name),
                ),
            ]);
            for group in device.rows.chunk_by(|a, b| a.group == b.group) {
                lines.push(format!("  {}", paint(ACCENT, group[0].group)));
                lines.extend(group.iter().map(row));
            }
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn line(label: &str, value: &str) -> String {
    format!("    {label:LABEL_WIDTH$}{value}")
}

fn row(row: &Row) -> String {
    let with_unit = |text: String| {
        if let Unit::Of(unit) = row.property.unit { format!("{text} {unit}") } else { text }
    };
    let items = match &row.value {
        Err(error) => vec![paint(FAINT, format_args!("not given: {}", error.message))],
        Ok(Value::Text(text)) => vec![text.trim().into()],
        Ok(Value::Words(_, words)) => words.clone(),
        Ok(Value::Bool(holds)) => vec![if *holds { "yes" } else { "no" }.into()],
        Ok(Value::Number(number)) if row.property.unit == Unit::Bytes => vec![bytes(*number)],
        Ok(Value::Number(number)) => vec![with_unit(number.to_string())],
        Ok(Value::Hex(number)) => vec![format!("{number:#x}")],
        Ok(Value::Version(version)) => vec![dotted(*version)],
        Ok(Value::Numbers(numbers)) => {
            numbers.iter().map(|number| with_unit(number.to_string())).collect()
        }
        Ok(Value::NamedVersions(all)) => {
            all.iter().map(|(name, version)| format!("{name} {}", dotted(*version))).collect()
        }
        Ok(Value::Names(names, set)) => names.iter().map(|name| in_words(name, set)).collect(),
        Ok(Value::QueueFamilies(families)) => {
            families.iter().map(|(name, count, ..)| format!("{name} ({count})")).collect()
        }
    };
    line(row.property.label, &wrapped(&items))
}

/// `CL_FP_ROUND_TO_ZERO` as `round to zero`: without what all its set's names start and end with.
fn in_words(name: &str, set: Names) -> String {
    let words: Vec<_> = name.split('_').collect();
    let is_common = |&index: &usize| {
        set.iter().all(|(_, other)| other.split('_').nth(index) == Some(words[index]))
    };
    let mut common = (0..words.len() - 1).take_while(is_common).count();
    // A name that is alone in its set has all its words in common with itself.
    if set.len() <= 1 {
        common = common.min(3);
    }
    let words = &words[common..];
    let words = words.iter().filter(|word| !["KHR", "EXT", "INTEL", "ARM"].contains(word));
    words.map(|word| word.to_lowercase()).collect::<Vec<_>>().join(" ")
}

/// Items separated by commas, in lines that break only between items.
fn wrapped(items: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items.iter().filter(|item| !item.is_empty()) {
        match lines.last_mut() {
            Some(last) if last.len() + item.len() < VALUE_WIDTH => *last += &format!(", {item}"),
            _ => lines.push(item.clone()),
        }
    }
    if lines.is_empty() { "none".into() } else { lines.join(&format!(",\n{}", line("", ""))) }
}
