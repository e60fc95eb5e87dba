//! The BM25 tier, tested through its public interface.

#![allow(clippy::unwrap_used)]

mod archive;
mod matching;
mod model;
mod scores;
mod segments;
