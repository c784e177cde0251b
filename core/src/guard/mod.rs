//! Starting OpenCL safely and quickly.

mod cache;
mod directory;

pub use cache::Cache;
