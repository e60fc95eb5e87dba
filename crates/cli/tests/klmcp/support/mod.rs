//! What the tests share: mail, shards and archives to order, and the binary as its users run it.
//!
//! Tests call a mail by a short name; its Message-ID is that name and `@example.org`.

mod archive;
mod client;
mod command;
mod draft;
mod nginx;
mod process;
mod pty;
mod server;
mod shard;
mod traces;

use proptest::test_runner::{Config, RngSeed, TestRunner};

pub(crate) use archive::{TestArchive, names, pages};
pub(crate) use client::{Client, hit_names};
pub(crate) use command::{Run, klmcp, run};
pub(crate) use draft::{Draft, mail, numbered, time};
pub(crate) use nginx::Nginx;
pub(crate) use process::{Process, free_ports};
pub(crate) use pty::Pty;
pub(crate) use server::{Response, Server, search_request};
pub(crate) use shard::Shard;
pub(crate) use traces::{Traces, traces};

/// Tries the same cases on every machine, and writes no files.
pub(crate) fn seeded(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(0x6c6f_7265);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

fn short_name(message_id: &str) -> String {
    message_id.trim_end_matches("@example.org").to_owned()
}
