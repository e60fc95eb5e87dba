//! public-inbox's routes, served in this process on loopback.

#![allow(clippy::unwrap_used)]

mod queries;
mod routes;
mod support;
