//! `diag check`.

mod active_environments;
mod command_line;
mod company;
mod conditions;
mod drivers;
mod environment;
mod hardware;
mod knockout;
mod knowledge;
mod leftovers;
mod libraries;
mod loaders;
mod ordinary_machines;
mod predictions;
mod real_drivers;
mod registrations;
mod staged_gpus;
mod thorough;
mod unlisted;
mod watching;
