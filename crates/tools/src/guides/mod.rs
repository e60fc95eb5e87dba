//! Two guide pages: the query syntax, and what the archive does and does not cover.

mod coverage;
mod syntax;

pub use coverage::{UNSEEN, coverage};
pub use syntax::syntax;
