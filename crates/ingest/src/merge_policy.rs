//! Chooses which segments to merge, from their sizes in messages or copies.
//!
//! A merge must yield several times the size of its largest input. So each message is rewritten
//! a logarithmic number of times, and about as many segments remain. Only neighbours merge, as
//! ids must ascend.

use std::ops::Range;

/// The growth required of a merge of small segments. They merge early: it is cheap, and each costs
/// a search as much as a large one.
const SMALL_GROWTH: usize = 3;
/// The growth required for large segments. They merge late, to keep a first ingest fast.
const LARGE_GROWTH: usize = 8;
/// Segments smaller than 1/N of a full one are treated as having that size.
const SMALLEST_SHARE: usize = 250;

/// How large segments may be.
#[derive(Clone, Copy)]
pub(crate) struct MergePolicy {
    /// The size at which an ingest ends a segment.
    pub(crate) full_size: usize,
    /// The largest segment that a merge may produce.
    pub(crate) max_size: usize,
}

impl MergePolicy {
    /// The longest run of segments whose merge is due.
    pub(crate) fn due(self, sizes: &[usize]) -> Option<Range<usize>> {
        let min_size: usize = (self.full_size / SMALLEST_SHARE).max(1);
        let mut longest: Option<Range<usize>> = None;
        for start in 0..sizes.len() {
            let (mut total, mut largest): (usize, usize) = (0, 0);
            for (end, &size) in (start + 1..).zip(&sizes[start..]) {
                total = total.saturating_add(size.max(min_size));
                largest = largest.max(size.max(min_size));
                if total > self.max_size {
                    break;
                }
                let is_large = largest > self.full_size / 2;
                // A run that has no room for another such segment would otherwise never merge.
                let has_room = total.saturating_add(largest) <= self.max_size;
                let growth = if is_large && has_room { LARGE_GROWTH } else { SMALL_GROWTH };
                let is_longest = longest.as_ref().is_none_or(|run| run.len() < end - start);
                if is_longest && total >= largest.saturating_mul(growth) {
                    longest = Some(start..end);
                }
            }
        }
        longest
    }

    /// Partitions the segments into the fewest runs that each fit in one segment.
    pub(crate) fn fewest(self, sizes: &[usize]) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        let mut total: usize = 0;
        for (number, &size) in sizes.iter().enumerate() {
            total = total.saturating_add(size);
            match runs.last_mut() {
                Some(run) if total <= self.max_size => run.end += 1,
                _ => {
                    runs.push(number..number + 1);
                    total = size;
                }
            }
        }
        runs
    }
}

#[test]
fn segments_stay_few_and_rewrites_logarithmic() {
    let policy = MergePolicy { full_size: 25_000, max_size: 1_000_000 };
    let steps: [fn(usize) -> usize; 3] = [|_| 100, |_| 1, |n| [0, 7, 25_000, 300, 2][n % 5]];
    for step in steps {
        let (mut sizes, mut rewritten) = (vec![24_000; 4], 0);
        for n in 0..1000 {
            sizes.push(step(n));
            while let Some(run) = policy.due(&sizes) {
                let merged: usize = sizes[run.clone()].iter().sum();
                rewritten += merged;
                sizes.splice(run, [merged]);
            }
            assert!(sizes.len() <= 16 + sizes.iter().sum::<usize>() / 100_000 * 5, "{sizes:?}");
        }
        let added: usize = (0..1000).map(|n| step(n).max(100)).sum();
        assert!(rewritten <= 8 * added, "{rewritten} for {added}");
        assert!(sizes.iter().all(|&size| size <= policy.max_size));
    }
}

#[test]
fn a_large_ingest_leaves_about_one_segment_for_each_million() {
    let (policy, mut sizes) = (MergePolicy { full_size: 25_000, max_size: 1_000_000 }, Vec::new());
    for size in std::iter::repeat_n(15_500, 18_000_000 / 15_500) {
        sizes.push(size);
        while let Some(run) = policy.due(&sizes) {
            let merged: usize = sizes[run.clone()].iter().sum();
            sizes.splice(run, [merged]);
        }
    }
    assert!(sizes.len() <= 35, "{sizes:?}");
}

#[test]
fn the_fewest_runs_respect_the_cap() {
    let policy = MergePolicy { full_size: 5, max_size: 10 };
    assert_eq!(policy.fewest(&[4, 6, 0, 1, 12, 3, 3]), [0..3, 3..4, 4..5, 5..7]);
}
