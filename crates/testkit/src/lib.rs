//! What the tests of several crates share: builders for mail, shards and archives, upstreams on
//! loopback, and clients for our servers. It is never published, and only tests may depend on it.
//!
//! Tests call a mail by a short name; its Message-ID is that name and `@example.org`. Whatever goes
//! wrong here panics, and so fails the test. This crate knows nothing above `klmcp-research`, and
//! names none of our programs: a helper that runs one is given its `Command`.
//!
//! ```
//! use klmcp_testkit::{TestArchive, mail};
//!
//! let archive = TestArchive::of(&[mail("a").text("a lark"), mail("b").text("a wren")]);
//! archive.check(&[("lark", "a"), ("lark OR wren", "a b")]);
//! ```

#![allow(clippy::unwrap_used)]
#![allow(clippy::new_without_default, reason = "each `new` makes files or starts a server")]

mod archive;
pub mod bugs;
mod client;
mod command;
pub mod crash;
mod draft;
mod fleet;
mod folder;
mod grokmirror;
pub mod inbox;
mod inboxes;
mod nginx;
mod process;
mod repository;
pub mod series;
mod server;
mod shard;
mod site;
pub mod tiers;
pub mod topics;
mod traces;
pub mod watches;
mod world;

use proptest::test_runner::{Config, RngSeed, TestRunner};

pub use archive::{TestArchive, names, pages};
pub use client::{Client, StdioServer, Transport, hit_names};
pub use command::{Run, git, has_programs, isolated, pipe, program, run, wait_until};
pub use draft::{Draft, mail, numbered, time};
pub use fleet::{Fleet, checksums};
pub use folder::{copy_folder, files, save, walk};
pub use grokmirror::gzip;
pub use inboxes::Inboxes;
/// For the tests of the crates that may not depend on the router.
pub use klmcp_query_router::{Budget, CommitLookup, Snapshot};
pub use nginx::Nginx;
pub use process::{Process, free_ports};
pub use repository::{Repository, found, held};
pub use server::{Endpoint, Response, Server, http_client, search_request};
pub use shard::{Missing, Shard};
pub use site::{Reply, Request, Site};
pub use traces::{Traces, traces};
pub use world::{MANIFEST, World, has_letter, letter, mails};

/// The repository's folder of fixtures.
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

/// A proptest runner that tries the same cases on every machine, and writes no files.
pub fn seeded(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(0x6c6f_7265);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

fn short_name(message_id: &str) -> String {
    message_id.trim_end_matches("@example.org").to_owned()
}
