//! The graph tier, on archives that a real ingest has written.

#![allow(clippy::unwrap_used)]

mod commits;
mod guesses;
mod history;
mod later_patches;
mod linking;
mod notices;
mod support;
mod upkeep;
