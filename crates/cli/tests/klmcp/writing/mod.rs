//! The commands that write to an archive, or check it.

mod gaps;
mod pipes;
mod trees;
mod upkeep;
