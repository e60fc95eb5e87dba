//! The graph tier, on archives that a real ingest has written.

#![allow(clippy::unwrap_used)]

mod apart;
mod bugs;
mod commits;
mod fixes;
mod guesses;
mod history;
mod later_patches;
mod linking;
mod listings;
mod notices;
mod resends;
mod rivals;
mod stable;
mod support;
mod upkeep;
mod withdrawals;
