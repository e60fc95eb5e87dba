//! Estimates how likely each person is to reply to a new patch, from who replied to like ones.

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use super::tally::Tally;
use crate::Research;

/// A revision counts half as much as one that is this many seconds newer.
const HALF_LIFE: f32 = 120.0 * 86_400.0;
/// An area is taken to have had so many more revisions that nobody answered. So one with a short
/// history counts for less.
const PRIOR: f32 = 2.0;

/// The patches that touch one file, function or folder of a diff.
#[derive(Debug)]
pub(crate) struct Area {
    pub(crate) patches: RoaringBitmap,
    pub(crate) weight: f32,
}

/// For each of `tallies`, the weighted mean over `areas` of the share of recent revisions that they
/// took part in. `leads` has the revision of each patch that was counted.
pub(super) fn of_each(
    research: &Research<'_>,
    areas: &[Area],
    leads: &HashMap<DocId, (DocId, u32)>,
    tallies: &[Tally],
) -> Result<Vec<f32>> {
    let newest = leads.values().map(|&(_, date)| date).max().unwrap_or(0);
    let recency = |date: u32| (-((newest - date) as f32) / HALF_LIFE).exp2();
    let total_weight: f32 = areas.iter().map(|area| area.weight).sum();
    let mut odds = vec![0.0; tallies.len()];
    for area in areas {
        research.budget.check_time()?;
        // Each revision counts once, however many of its patches are in the area.
        let mut revisions: Vec<(DocId, u32)> = leads
            .iter()
            .filter(|(patch, _)| area.patches.contains(patch.0))
            .map(|it| *it.1)
            .collect();
        revisions.sort_unstable();
        revisions.dedup();
        let all: f32 = revisions.iter().map(|&(_, date)| recency(date)).sum();
        for (tally, odds) in research.budget.each_cheap(tallies.iter().zip(&mut odds)) {
            let parts = tally.parts.iter().filter(|(patch, _)| area.patches.contains(patch.0));
            let mut parts: Vec<((DocId, u32), f32)> =
                parts.filter_map(|(patch, &share)| Some((*leads.get(patch)?, share))).collect();
            parts.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
            parts.dedup_by_key(|&mut (revision, _)| revision);
            let theirs: f32 = parts.iter().map(|&((_, date), share)| share * recency(date)).sum();
            *odds += area.weight / total_weight * theirs / (all + PRIOR);
        }
    }
    research.budget.check_time().map(|()| odds)
}
