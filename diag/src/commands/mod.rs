//! One module for each command. Each returns whether all was well.

pub mod bench;
pub mod build;
pub mod check;
pub mod diff;
pub mod explain;
pub mod fix;
pub mod info;
#[cfg(feature = "manual")]
pub mod manual;
pub mod run;
pub mod summary;
mod tour;
