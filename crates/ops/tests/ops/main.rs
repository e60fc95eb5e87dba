//! The operator's jobs, run in this process against upstreams and storage on loopback.

#![allow(clippy::unwrap_used)]

mod export;
mod history;
mod saved;
mod snapshots;
mod support;
mod sync;
mod takedowns;
