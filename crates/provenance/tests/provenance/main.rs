//! Lock files, and drift from them.

#![allow(clippy::unwrap_used)]

mod drift;
