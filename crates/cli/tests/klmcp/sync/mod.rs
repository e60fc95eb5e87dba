//! `klmcp sync` against an upstream on loopback: its options, its environment and what it prints.

mod choosing;
mod credentials;
mod edits;
mod faults;
mod scrubbing;
mod status;
mod tls;
mod watching;
