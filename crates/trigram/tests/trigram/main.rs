//! The trigram tier, tested through its public interface.

#![allow(clippy::unwrap_used)]

mod archive;
mod model;
mod patterns;
mod segments;
