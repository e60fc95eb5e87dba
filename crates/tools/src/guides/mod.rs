//! Two guide pages: the query syntax, and what the archive does and does not cover.

mod coverage;
mod syntax;

pub use coverage::coverage;
pub use syntax::syntax;
