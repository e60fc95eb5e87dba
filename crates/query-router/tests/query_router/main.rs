//! Queries, from their text to their hits.

#![allow(clippy::unwrap_used)]

mod commits;
mod counting;
mod damage;
mod dates;
mod errors;
mod generations;
mod hunks;
mod odd_mail;
mod random;
mod templates;
mod terms;
