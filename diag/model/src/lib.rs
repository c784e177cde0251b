//! The data that `diag` works on. Nothing here does I/O or depends on the system that it runs on.
//!
//! A [`Subject`] is whoever needs OpenCL. [`facts`] are what its files say, and a [`run::Run`] is
//! what a child process saw on doing a [`job::Job`]. Together they are the [`Evidence`]. Rules ask
//! for [`experiment`]s, and turn the evidence into [`Finding`]s, from which a [`report`] is made.

pub mod action;
pub mod evidence;
pub mod experiment;
pub mod facts;
pub mod finding;
pub mod job;
pub mod knowledge;
pub mod observation;
mod obstacle;
mod os_text;
pub mod report;
pub mod run;
pub mod subject;
pub mod text;
mod validate;
pub mod variables;
pub mod visit;

pub use evidence::Evidence;
pub use finding::Finding;
pub use obstacle::Obstacle;
pub use os_text::OsText;
pub use subject::Subject;
pub use validate::MOST_ENVIRONMENTS;
