//! `diag info`.

use super::tour;
use crate::cli::{self, Common, Format};
use crate::render;
use crate::report::info::Info;
use anyhow::{Result, ensure};
use picocl_diag_inspect::properties;
use picocl_diag_model::Subject;
use picocl_diag_model::job::Task;

pub fn run(subject: &Subject, options: &cli::Info, common: &Common) -> Result<bool> {
    for filter in &options.properties {
        ensure!(matches_a_property(filter), "no property's name holds `{filter}`");
    }
    let task = if options.list { Task::List } else { Task::Info(options.properties.clone()) };
    let (tour, findings) = tour::make(subject, &task, &options.devices, common)?;
    let is_selective = !options.devices.chosen.is_empty();
    let is_filtered = !options.properties.is_empty();
    let info = Info::new(&tour, &options.properties, is_selective, findings);
    let findings = render::text::findings(&info.findings);
    if common.format == Format::Json {
        render::print(&render::json(&render::info::json::report(&info)))?;
    } else if options.list {
        // Scripts read these lines and the raw ones, so findings go to stderr.
        render::print(&render::info::raw::list(&info, options.raw))?;
        render::print_aside(&findings);
    } else if options.raw || is_filtered {
        let is_whole = !is_selective && !is_filtered;
        render::print(&render::info::raw::properties(&info, is_whole, is_filtered))?;
        render::print_aside(&findings);
    } else {
        render::print(&(render::info::text::report(&info) + &findings))?;
    }
    Ok(info.findings.is_empty())
}

fn matches_a_property(filter: &str) -> bool {
    let filters = [filter.to_owned()];
    let tables = [properties::LOADER, properties::PLATFORM, properties::DEVICE];
    tables.into_iter().flat_map(properties::of).any(|property| property.is_among(&filters))
}
