//! `docs/report.schema.json` is generated from the report's types.

use picocl_diag_model::report::Report;
use schemars::generate::SchemaSettings;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/report.schema.json");

#[test]
fn the_published_schema_is_current() {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = generator.into_root_schema_for::<Report>();
    let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(FILE, &current).unwrap();
    }
    let published = std::fs::read_to_string(FILE).unwrap();
    assert!(published == current, "the schema is out of date; run this test with UPDATE_SCHEMA=1");
}
