//! Rules about what a sound driver is denied by the conditions that it runs under.

pub mod env_breaks_driver;
pub mod file_unreachable;
mod hindered;
pub mod needed_variable;
pub mod resource_limit;
pub mod sandbox_denied;
pub mod settings_file;
