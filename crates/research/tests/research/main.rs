//! What mail means together, through the typed interface. The tests of `klmcp-tools` go further.

#![allow(clippy::unwrap_used)]

mod activity;
mod fate;
mod maintainers;
mod seen;
mod series;
mod threads;
mod trees;
