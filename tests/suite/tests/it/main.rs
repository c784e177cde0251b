//! End-to-end tests. Those that need real drivers are ignored by default; the Makefile runs them.

mod abuse;
mod baseline;
mod bench;
mod build;
mod cache;
mod camera;
mod check;
mod cross;
mod dist;
mod embedding;
mod evidence;
mod explain;
mod fix;
mod fleet;
mod formats;
mod gates;
mod guard;
mod info;
mod library;
mod output;
mod run;
mod subjects;
mod system;
