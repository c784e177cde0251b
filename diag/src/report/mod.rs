//! The results of the commands other than `check`, whose report is part of the model.

pub mod bench;
pub mod build;
pub mod info;
pub mod repair;
