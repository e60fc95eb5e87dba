//! Keeping current from an upstream on loopback.

mod choosing;
mod crashes;
mod edits;
mod epochs;
mod erasure;
mod faults;
mod manifests;
mod politeness;
mod public_inbox;
mod recent_first;
mod snapshots;
mod trees;
mod watching;
