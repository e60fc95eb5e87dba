//! Requests to an upstream on loopback. The tests of `klmcp-ops` follow whole syncs.

#![allow(clippy::unwrap_used)]

mod requests;
