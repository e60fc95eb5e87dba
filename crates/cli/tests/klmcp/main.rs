//! The whole product, from git shards to the replies of the real binary. One module for each job.

#![allow(clippy::unwrap_used)]

mod command_line;
mod configuration;
mod counting;
mod demo;
mod edits;
mod export;
mod gaps;
mod hosting;
mod http;
mod ingest;
mod mail_programs;
mod manual;
mod mcp;
mod mcp_search;
mod odd_mail;
mod plans;
mod query_dates;
mod query_errors;
mod query_terms;
mod random;
mod reading;
mod removals;
mod resources;
mod saved;
mod seen_crashes;
mod seen_input;
mod snapshots;
mod sources;
mod standing_in;
mod stopping;
mod support;
mod sync;
mod terminal;
mod trees;
mod upkeep;
