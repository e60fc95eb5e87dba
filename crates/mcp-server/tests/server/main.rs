//! The protocol, the transports and the limits, through the real `klmcp-server`.

#![allow(clippy::unwrap_used)]

mod damage;
mod hosting;
mod http;
mod live_readers;
mod locks;
mod mcp;
mod pages;
mod resources;
mod standing_in;
mod stopping;
mod support;
