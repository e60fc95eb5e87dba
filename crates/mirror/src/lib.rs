//! Mirrors public-inbox shards by grokmirror's manifest protocol, politely.
//!
//! All of klmcp's outbound traffic starts here. A [`Remote`] asks for the [`Manifest`], whose
//! fingerprints say which shards have changed, and [`Clones`] brings those up to date with `git`.
//! There is one connection at a time and nothing is retried: the caller keeps a [`Backoff`], which
//! says when to come back. This crate knows neither queries nor what is in a shard.
//!
//! A [`TreeUrl`] fetches a branch of a git tree in the same way. A [`Location`] opens the storage
//! that snapshots are published to and pulled from.
//!
//! ```no_run
//! use klmcp_mirror::{Choice, Clones, Remote};
//!
//! let remote = Remote::new("https://lists.example.org".parse()?);
//! let manifest = remote.manifest(None)?;
//! let mut choice = Choice::default();
//! choice.follow("linux-*", &manifest)?;
//!
//! let clones = Clones::new("shards");
//! for shard in choice.shards(&manifest)? {
//!     clones.update(&remote, &shard, None)?;
//!     println!("{} is in {}", shard.id, clones.path(&shard.id).display());
//! }
//! # Ok::<(), klmcp_mirror::Error>(())
//! ```

mod backoff;
mod branch;
mod choice;
mod clones;
mod credential;
mod depth;
mod error;
mod git;
mod http;
mod manifest;
mod net;
mod process;
mod refs;
mod remote;
mod repository;
mod storage;
mod upstream;

pub use backoff::{Backoff, Pause};
pub use branch::TreeUrl;
pub use choice::{Choice, Pattern};
pub use clones::{CloneErasure, Clones, Update};
pub use credential::Credential;
pub use depth::Depth;
pub use error::{Error, Result};
pub use manifest::{Manifest, Shard, ShardId};
pub use process::ProcessGroup;
pub use refs::Refs;
pub use remote::Remote;
pub use storage::{Downloads, Location, StorageError, StoredPointer, Uploads};
pub use upstream::Upstream;
