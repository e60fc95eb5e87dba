//! What needs the `klmcp` binary: arguments, configuration, output, exit statuses and whole flows.

#![allow(clippy::unwrap_used)]

mod command_line;
mod configuration;
mod demo;
mod export;
mod manual;
mod old_formats;
mod reading;
mod saved;
mod setup;
mod snapshots;
mod support;
mod sync;
mod terminal;
mod writing;
