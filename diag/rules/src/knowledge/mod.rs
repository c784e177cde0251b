//! What is known about vendors, distributions, variables and logs. Each row names its source.

pub mod libraries;
pub mod limits;
pub mod packages;
pub mod sandbox;
pub mod signatures;
pub mod statuses;
pub mod system;
mod test_drivers;
mod variables;
pub mod vendors;

use picocl_diag_model::knowledge::Knowledge;

/// The tables that an inspection needs.
pub static KNOWLEDGE: Knowledge =
    Knowledge { vendors: vendors::ALL, variables: variables::ALL, test_drivers: test_drivers::ALL };
