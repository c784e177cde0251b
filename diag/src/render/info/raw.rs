//! clinfo's `--raw` and `--list` lines, so that scripts which read those keep working.

use crate::report::info::{Info, Row};
use picocl_diag_inspect::properties::Value;

/// `is_whole` is false when devices or properties were picked, and the counts are then left out.
pub fn properties(info: &Info, is_whole: bool, is_filtered: bool) -> String {
    let mut out = String::new();
    let width = info.platforms.iter().map(|platform| platform.suffix.len() + 6).max().unwrap_or(0);
    let gap = if is_filtered { "" } else { "\n" };
    if is_whole {
        out += &format!("{:48}  {}\n", "#PLATFORMS", info.platforms.len());
    }
    for platform in &info.platforms {
        out += &lines("", &platform.rows);
        out += gap;
    }
    for platform in &info.platforms {
        let prefix = |device: &str| format!("{:width$}", format!("[{}/{device}]", platform.suffix));
        if platform.rows.first().is_some_and(|row| row.property.name == "CL_PLATFORM_NAME") {
            out += &lines(&prefix("*"), &platform.rows[..1]);
        }
        if is_whole {
            out += &format!("{}{:48}  {}\n", prefix("*"), "#DEVICES", platform.device_count);
        }
        for device in &platform.devices {
            out += &lines(&prefix(&device.number.to_string()), &device.rows);
            out += gap;
        }
    }
    if let Some((_, rows)) = &info.loader {
        out += &lines("[OCLICD/*] ", rows);
    }
    out
}

fn lines(prefix: &str, rows: &[Row]) -> String {
    rows.iter().map(|row| format!("{prefix}  {:46}  {}\n", row.property.name, value(row))).collect()
}

pub fn list(info: &Info, is_raw: bool) -> String {
    let mut out = String::new();
    for platform in &info.platforms {
        let (number, name) = (platform.number, &platform.name);
        out += &if is_raw {
            format!("{number}: {name}\n")
        } else {
            format!("Platform #{number}: {name}\n")
        };
        for (device, place) in platform.devices.iter().zip(1..) {
            let branch = if place == platform.devices.len() { '`' } else { '+' };
            let start = if is_raw { format!("{number}.") } else { format!(" {branch}-- Device #") };
            out += &format!("{start}{}: {}\n", device.number, device.name);
        }
    }
    out
}

fn value(row: &Row) -> String {
    let hex = |number: u64| if number == 0 { "0".into() } else { format!("{number:#x}") };
    let spaced = |words: Vec<String>| words.join(" ");
    match &row.value {
        Err(error) => format!(
            "<{} : error {}>",
            error.message,
            error.status.unwrap_or(opencl_sys::CL_INVALID_VALUE)
        ),
        Ok(Value::Text(text) | Value::Words(text, _)) => text.clone(),
        Ok(Value::Bool(holds)) => if *holds { "CL_TRUE" } else { "CL_FALSE" }.into(),
        Ok(Value::Number(number)) => number.to_string(),
        Ok(Value::Hex(number)) => hex(*number),
        Ok(Value::Version(version)) => hex((*version).into()),
        Ok(Value::Numbers(numbers)) => spaced(numbers.iter().map(u64::to_string).collect()),
        Ok(Value::NamedVersions(all)) => spaced(
            all.iter()
                .map(|(name, version)| format!("{name}:{}", hex((*version).into())))
                .collect(),
        ),
        Ok(Value::Names(names, _)) => names
            .iter()
            .filter(|name| name.starts_with("CL_"))
            .cloned()
            .collect::<Vec<_>>()
            .join(" | "),
        Ok(Value::QueueFamilies(families)) => spaced(
            families
                .iter()
                .map(|(name, count, properties, capabilities)| {
                    format!(
                        "{name}:{count}:{}:{}",
                        properties.join(" | "),
                        capabilities.join(" | ")
                    )
                })
                .collect(),
        ),
    }
}
