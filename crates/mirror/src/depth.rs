//! Fetches a shard's history in steps, from the newest commit back.
//!
//! git cannot resume a download, but it keeps each one that ends. So a break costs one step, and a
//! sync that wants only recent mail can stop early.

use crate::repository::Repository;
use crate::{Remote, Result, ShardId};

/// The most commits in one step: about 100 MB.
const MAX_STEP: u64 = 25_000;
/// The first step toward a date. It shows how busy the list is.
const FIRST_STEP_TO_DATE: u64 = 500;
/// Old mail is sometimes added to a list late, so this many commits in a row date a history's start.
const DATING_COMMITS: u64 = 101;

/// How far back a clone must reach. It has enough once it meets either bound. The default wants all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Depth<'a> {
    /// The last commit that the caller has read.
    pub read_up_to: Option<&'a str>,
    /// The Unix time before which no mail is wanted.
    pub since: Option<i64>,
}

impl Depth<'_> {
    /// How many commits a new clone starts with.
    pub(crate) fn first_step(self) -> u64 {
        if self.since.is_some() { FIRST_STEP_TO_DATE } else { MAX_STEP }
    }

    /// Deepens `clone` until it has enough, or all that upstream has.
    pub(crate) fn reach(self, clone: &Repository, remote: &Remote, shard: &ShardId) -> Result<()> {
        let mut had: u64 = 0;
        while let Some(count) = clone.shallow_commits()?.filter(|&count| count > had) {
            let Some(step) = self.next_step(clone, count)? else { break };
            remote.fetch_into(shard, &clone.path, &clone.refs()?, Some(step))?;
            had = count;
        }
        Ok(())
    }

    /// How many commits to add to the `count` of a shallow `clone`; `None` if it has enough.
    fn next_step(self, clone: &Repository, count: u64) -> Result<Option<u64>> {
        if self.read_up_to.map_or(Ok(false), |commit| clone.has_in_history(commit))? {
            return Ok(None);
        }
        let Some(since) = self.since else { return Ok(Some(MAX_STEP)) };
        let oldest = clone.median_time(count.saturating_sub(DATING_COMMITS), DATING_COMMITS)?;
        if oldest < since && count >= DATING_COMMITS {
            return Ok(None);
        }
        let span = (clone.median_time(0, DATING_COMMITS)? - oldest).max(1);
        let estimate = count as f64 * (oldest - since) as f64 / span as f64;
        // The list may have been quieter then, so no step goes far beyond what is known of it.
        Ok(Some((estimate as u64).min(8 * count).saturating_add(2 * DATING_COMMITS).min(MAX_STEP)))
    }
}
