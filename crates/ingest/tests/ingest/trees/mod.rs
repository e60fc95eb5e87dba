//! Git trees, made and judged by git itself.

mod patch_ids;
mod updates;
mod upkeep;
