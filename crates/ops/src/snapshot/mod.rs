//! Snapshots: one writer publishes its generations, and any number of replicas pull them.

mod incoming;
mod lineage;
mod pointer;
mod publish;
mod pull;
mod switch;
mod watch;

use std::fmt;

pub use publish::{PublishOptions, publish};
pub use pull::{PullOptions, pull};
pub use watch::PullWatch;

/// The maximum number of attempts when a concurrent publish interferes.
const ATTEMPTS: usize = 5;

/// How far a publish or a pull has come, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moved {
    /// The bytes transferred, in this run or an interrupted one.
    pub done: u64,
    /// The total bytes to transfer.
    pub total: u64,
}

/// What a publish or a pull did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// The generation that both sides now have.
    pub generation: u64,
    /// Whether the receiving side's generation changed.
    pub is_new: bool,
    /// The files that were sent or fetched.
    pub files: usize,
    /// The bytes transferred in this run, including the pointer.
    pub bytes: u64,
    /// The old files that a publish deleted from storage.
    pub collected: usize,
    /// Those that it left there until their grace period ends.
    pub waiting: usize,
}

impl fmt::Display for Transfer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { generation, is_new, files, bytes, collected, waiting } = *self;
        if is_new || files > 0 {
            write!(
                formatter,
                "generation {generation}; files moved: {files}; bytes moved: {bytes}"
            )?
        } else {
            write!(formatter, "generation {generation}; nothing new")?
        }
        if collected + waiting > 0 {
            write!(
                formatter,
                "; old files deleted: {collected}, and in their grace period: {waiting}"
            )?;
        }
        Ok(())
    }
}
