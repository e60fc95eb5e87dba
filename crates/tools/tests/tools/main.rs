//! The tools, called in this process.

#![allow(clippy::unwrap_used)]

mod am;
mod bugs;
mod counting;
mod damage;
mod mail_programs;
mod plans;
mod reading;
mod search;
mod seen_crashes;
mod seen_input;
mod seen_words;
mod support;
mod trees;
mod typed;
