//! The properties with their real types, under their names in the OpenCL headers.

use super::dotted;
use crate::report::info::{Info, Platform, Row};
use picocl_diag_inspect::properties::Value;
use picocl_diag_model::report::SCHEMA;
use serde_json::{Value as Json, json};

pub fn report(info: &Info) -> Json {
    let loader = info.loader.as_ref().map(|(path, rows)| with_rows(json!({ "path": path }), rows));
    json!({ "schema": SCHEMA, "loader": loader, "platforms": Json::from_iter(info.platforms.iter().map(platform)), "findings": info.findings })
}

fn platform(platform: &Platform) -> Json {
    let devices = platform.devices.iter().map(|device| {
        with_rows(json!({ "index": device.number, "name": device.name }), &device.rows)
    });
    let Platform { number, name, library, registrations, .. } = platform;
    with_rows(
        json!({ "index": number, "name": name, "library": library, "registrations": registrations, "devices": Json::from_iter(devices) }),
        &platform.rows,
    )
}

/// A property that the driver refused is under `errors` instead.
fn with_rows(mut object: Json, rows: &[Row]) -> Json {
    (object["properties"], object["errors"]) = (json!({}), json!({}));
    for row in rows {
        match &row.value {
            Ok(found) => object["properties"][row.property.name] = value(found),
            Err(error) => object["errors"][row.property.name] = json!(error.message),
        }
    }
    object
}

fn value(value: &Value) -> Json {
    match value {
        Value::Text(text) => json!(text),
        Value::Words(_, words) | Value::Names(words, _) => json!(words),
        Value::Bool(holds) => json!(holds),
        Value::Number(number) | Value::Hex(number) => json!(number),
        Value::Version(version) => json!(dotted(*version)),
        Value::Numbers(numbers) => json!(numbers),
        Value::NamedVersions(all) => all.iter().map(|(name, version)| json!({ "name": name, "version": dotted(*version) })).collect(),
        Value::QueueFamilies(families) => families
            .iter()
            .map(|(name, count, properties, capabilities)| json!({ "name": name, "count": count, "properties": properties, "capabilities": capabilities }))
            .collect(),
    }
}
