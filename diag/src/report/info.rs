//! The result of `diag info`.

use picocl_diag_inspect::properties::{self, Group, Property, Value};
use picocl_diag_inspect::{Stop, Tour};
use picocl_diag_model::report::Finding;
use picocl_diag_model::run::{Answer, CallError};

pub struct Info {
    pub loader: Option<(String, Vec<Row>)>,
    pub platforms: Vec<Platform>,
    pub findings: Vec<Finding>,
}

pub struct Platform {
    pub number: usize,
    pub name: String,
    pub library: String,
    pub registrations: Vec<String>,
    /// What its extension functions end in.
    pub suffix: String,
    pub rows: Vec<Row>,
    /// How many devices it has, chosen or not.
    pub device_count: usize,
    pub devices: Vec<Device>,
}

pub struct Device {
    pub number: usize,
    pub name: String,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub group: &'static str,
    pub property: &'static Property,
    pub value: Result<Value, CallError>,
}

impl Info {
    /// With `is_selective`, platforms with no chosen device are left out.
    pub fn new(
        tour: &Tour,
        filters: &[String],
        is_selective: bool,
        findings: Vec<Finding>,
    ) -> Self {
        let opened = tour.evidence.view.as_ref().and_then(|run| run.opened.as_ref());
        let loader = match (tour.evidence.facts.loader(), opened) {
            (Some(loader), Some(opened)) => {
                let path = loader.library.label().to_string();
                Some((path, rows(properties::LOADER, &opened.answers, filters)))
            }
            _ => None,
        };
        let mut platforms: Vec<_> =
            tour.stops.iter().map(|stop| Platform::new(tour, stop, filters)).collect();
        if is_selective {
            platforms.retain(|platform| !platform.devices.is_empty());
        }
        Self { loader, platforms, findings }
    }
}

impl Platform {
    fn new(tour: &Tour, stop: &Stop, filters: &[String]) -> Self {
        let (evidence, platform) = (&tour.evidence, &stop.platform);
        let mut registrations = Vec::new();
        if let Some(index) = stop.driver {
            let entries = evidence.effective(&evidence.drivers[index]);
            registrations.extend(entries.map(|entry| entry.source.to_string()));
        }
        let mut devices = Vec::new();
        for (number, device) in platform.devices.iter().enumerate() {
            if device.chosen {
                let rows = rows(properties::DEVICE, &device.answers, filters);
                devices.push(Device { number, name: device.name.clone(), rows });
            }
        }
        let suffix =
            match rows(properties::PLATFORM, &platform.answers, &["ICD_SUFFIX".into()]).pop() {
                Some(Row { value: Ok(Value::Text(suffix)), .. }) => suffix,
                _ => format!("P{}", stop.number),
            };
        Self {
            number: stop.number,
            name: platform.name.clone(),
            library: tour.library(stop),
            registrations,
            suffix,
            rows: rows(properties::PLATFORM, &platform.answers, filters),
            device_count: platform.devices.len(),
            devices,
        }
    }
}

/// A row for each property of these groups that was answered and that passes the filters.
fn rows(groups: &'static [Group], answers: &[Answer], filters: &[String]) -> Vec<Row> {
    let mut rows = Vec::new();
    for group in groups {
        for property in group.properties.iter().filter(|property| property.is_among(filters)) {
            if let Some(answer) = answers.iter().find(|answer| answer.name == property.name) {
                rows.push(Row { group: group.title, property, value: decode(property, answer) });
            }
        }
    }
    rows
}

fn decode(property: &Property, answer: &Answer) -> Result<Value, CallError> {
    let bytes = answer.bytes.clone()?;
    property.kind.decode(&bytes).ok_or_else(|| CallError {
        call: None,
        status: None,
        message: format!("an answer of {} bytes does not fit its type", bytes.len()),
    })
}
