//! From shards and files to a searchable archive, and its upkeep.

#![allow(clippy::unwrap_used)]

mod adding;
mod edits;
mod gaps;
mod inflating;
mod removals;
mod sources;
mod trees;
mod upkeep;
mod vectors;
