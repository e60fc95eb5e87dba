//! Keeping current from an upstream on loopback.

mod choosing;
mod crashes;
mod credentials;
mod edits;
mod epochs;
mod faults;
mod manifests;
mod politeness;
mod public_inbox;
mod scrubbing;
mod snapshots;
mod status;
pub(crate) mod support;
mod tls;
mod watching;
