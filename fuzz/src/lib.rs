//! What the fuzz targets do with an input. Each function takes any bytes, and panics on a fault.
//!
//! `cargo xtask fuzz [TARGET]` runs them under libFuzzer, from `seeds/` and with `dictionaries/`.
//! The programs in `targets/` only call them, so an ordinary `cargo clippy` checks all that could
//! fall behind the crates.

mod allocator;
mod archive;
mod calls;
mod cursor;
mod damage;
mod index;
mod mail;
mod query;
mod research;

pub use cursor::cursor;
pub use index::index;
pub use mail::{diff, subject};
pub use query::query;
pub use research::{maintainers, trace};
