//! Pairs the patches of one revision with those of the next.

use foldhash::HashSet;
use klmcp_query_router::{Budget, Error, Result};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::Member;
use crate::likeness::{Changes, SAME_PATCH};

/// Caps the quadratic comparison. The longest real series are those for stable trees.
const MAX_PATCHES: usize = 2000;

/// A patch before and after. With no `old` it was added, with no `new` dropped.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// The patch in the older revision.
    pub old: Option<&'a Member>,
    /// The patch in the newer revision.
    pub new: Option<&'a Member>,
    /// It changed places with others, and did not just shift because of one added or dropped.
    pub is_reordered: bool,
}

/// Pairs by patch-id, then by title, then by likeness. The pairs come in the new order, and then
/// the dropped patches.
pub fn pair_patches<'a>(
    old: &'a [Member],
    new: &'a [Member],
    budget: &Budget,
) -> Result<Vec<Pair<'a>>> {
    if old.len().max(new.len()) > MAX_PATCHES {
        return Err(Error::TooManyPatches(MAX_PATCHES));
    }
    let describe = |patch: &'a Member| {
        (patch.patch_id(), patch.mail().subject.title_words(), Changes::of([patch.mail()], budget))
    };
    let (before, after): (Vec<_>, Vec<_>) =
        (budget.each(old).map(describe).collect(), budget.each(new).map(describe).collect());
    let mut offers: Vec<(f32, u16, u16)> = Vec::new();
    for (to, (id, title, changes)) in after.iter().enumerate() {
        for (from, (old_id, old_title, old_changes)) in before.iter().enumerate() {
            budget.check_time()?;
            let same_id: f32 = if id.is_some() && id == old_id { 4.0 } else { 0.0 };
            let same_title: f32 = if !title.is_empty() && title == old_title { 2.0 } else { 0.0 };
            let merit = same_id + same_title + changes.likeness(old_changes);
            // If both revisions have a single patch, pair them however different they are.
            if merit >= SAME_PATCH || (old.len(), new.len()) == (1, 1) {
                offers.push((merit, from as u16, to as u16));
            }
        }
    }
    budget.check_time()?;
    offers.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut origin: Vec<Option<usize>> = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for (_, from, to) in offers {
        let (from, to) = (usize::from(from), usize::from(to));
        if origin[to].is_none() && !std::mem::replace(&mut is_taken[from], true) {
            origin[to] = Some(from);
        }
    }

    let in_place: HashSet<usize> =
        in_place(&origin.iter().flatten().copied().collect::<Vec<usize>>());
    let kept = new.iter().zip(origin).map(|(patch, from)| Pair {
        old: from.map(|from| &old[from]),
        new: Some(patch),
        is_reordered: from.is_some_and(|from| !in_place.contains(&from)),
    });
    let dropped = old.iter().zip(is_taken).filter(|&(_, is_taken)| !is_taken);
    let dropped =
        dropped.map(|(patch, _)| Pair { old: Some(patch), new: None, is_reordered: false });
    Ok(kept.chain(dropped).collect())
}

/// A longest ascending subsequence of `order`: the patches that were not reordered.
fn in_place(order: &[usize]) -> HashSet<usize> {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    let steps: Vec<DiffOp> = capture_diff_slices(Algorithm::Myers, &sorted, order);
    let equal = steps.iter().filter(|step| matches!(step, DiffOp::Equal { .. }));
    equal.flat_map(|step| &order[step.new_range()]).copied().collect()
}
