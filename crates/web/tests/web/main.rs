//! The pages and public-inbox's routes, served in this process on loopback.

#![allow(clippy::unwrap_used)]

mod pages;
mod queries;
mod routes;
mod support;
