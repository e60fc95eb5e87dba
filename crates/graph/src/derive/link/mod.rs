//! Links revisions into series, and patches to their earlier revisions.

mod candidates;
mod chains;
mod lineage;
mod patches;
mod series;
mod succession;

pub(super) use candidates::{Ties, ties_of};
pub(super) use lineage::{Lineages, PatchRef};
pub(super) use patches::ALIKE_LINES;
pub(super) use series::{AllSeries, Apart};
