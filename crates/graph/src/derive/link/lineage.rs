//! Sorts the patches of a family into *lineages*: all postings of one patch.

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use super::patches::{ALIKE_LINES, Kinship, Match};
use super::{AllSeries, Ties};
use crate::Relation;
use crate::derive::context::Node;
use crate::derive::posting::{Part, Posting, with_key};
use crate::forest::leader;

/// The patches of two revisions that no title pairs are compared line by line if there are no more
/// pairs than this.
const MAX_COMPARISONS: usize = 1024;
/// A patch is paired with the nearest in number of so many that have its title.
const MAX_NAMESAKES: usize = 16;

/// One posting of a patch: the number of the posting, and the place among its subjects.
pub(in crate::derive) type PatchRef = (usize, usize);

pub(in crate::derive) struct Lineages {
    /// Each oldest first.
    pub(in crate::derive) all: Vec<Vec<PatchRef>>,
    /// For a patch that was split or squashed, the later patches that have its lines.
    pub(in crate::derive) reworked: HashMap<PatchRef, Vec<PatchRef>>,
}

impl Lineages {
    /// `place` tells where each patch is.
    pub(in crate::derive) fn new<'t>(
        series: &AllSeries<'_>,
        place: &HashMap<DocId, PatchRef>,
        ties: impl Iterator<Item = &'t Ties>,
    ) -> Self {
        let postings = series.postings;
        let mut matches: Vec<(Match, PatchRef, PatchRef)> = Vec::new();
        let mut reworked: HashMap<PatchRef, Vec<PatchRef>> = HashMap::default();
        for (earlier, later, kinship) in ties.flat_map(|ties| &ties.patches) {
            let Some((&earlier, &later)) = place.get(earlier).zip(place.get(later)) else {
                continue;
            };
            match *kinship {
                Kinship::Same(how) => matches.push((how, earlier, later)),
                Kinship::Reworked => reworked.entry(earlier).or_default().push(later),
            }
        }
        reworked.values_mut().for_each(|later| later.sort_unstable());
        for &(earlier, later, _) in &series.links {
            let pairs = pair(&postings[earlier], &postings[later]).into_iter();
            matches.extend(pairs.map(|(how, old, new)| (how, (earlier, old), (later, new))));
        }
        for (number, posting) in postings.iter().enumerate() {
            for (at, patch) in posting.patches.iter().enumerate() {
                let old = patch.replaces.and_then(|doc| place.get(&doc));
                matches.extend(old.map(|&old| (Match::Replaced, old, (number, at))));
            }
        }
        let node = |(posting, at): PatchRef| &*postings[posting].subjects()[at].node;
        matches
            .retain(|&(_, old, new)| !mends(node(new), node(old)) && !mends(node(old), node(new)));
        matches.sort_unstable_by_key(|&(how, old, new)| (how, old.0.abs_diff(new.0), old, new));

        let refs = postings.iter().enumerate();
        let refs: Vec<PatchRef> = refs
            .flat_map(|(number, it)| (0..it.subjects().len()).map(move |at| (number, at)))
            .collect();
        let mut all = unite(&refs, matches.into_iter().map(|(_, old, new)| (old, new)));
        let order = |&(posting, at): &PatchRef| {
            let row = &postings[posting].subjects()[at].node.row;
            (row.date, postings[posting].version, row.key)
        };
        all.iter_mut().for_each(|lineage| lineage.sort_unstable_by_key(order));
        Self { all, reworked }
    }
}

/// Joins the sorted `refs` by each of `pairs` in turn, unless that would put two patches of one
/// posting together.
fn unite(
    refs: &[PatchRef],
    pairs: impl Iterator<Item = (PatchRef, PatchRef)>,
) -> Vec<Vec<PatchRef>> {
    let mut leaders: Vec<usize> = (0..refs.len()).collect();
    let mut groups: Vec<Vec<PatchRef>> = refs.iter().map(|&one| vec![one]).collect();
    // Each group with each of its postings.
    let mut holds: HashSet<(usize, usize)> = refs.iter().map(|one| one.0).enumerate().collect();
    // The groups that were found to clash, which stays so as they grow.
    let mut clashes: HashSet<[usize; 2]> = HashSet::default();
    for (old, new) in pairs {
        let (Ok(old), Ok(new)) = (refs.binary_search(&old), refs.binary_search(&new)) else {
            continue;
        };
        let mut roots = [leader(&mut leaders, old), leader(&mut leaders, new)];
        roots.sort_by_key(|&root| (groups[root].len(), root));
        let [small, large] = roots;
        if small == large || clashes.contains(&roots) {
            continue;
        }
        if groups[small].iter().any(|one| holds.contains(&(large, one.0))) {
            clashes.insert(roots);
            continue;
        }
        let moved = std::mem::take(&mut groups[small]);
        holds.extend(moved.iter().map(|one| (large, one.0)));
        groups[large].extend(moved);
        leaders[small] = large;
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// Whether `later` fixes or reverts `earlier`, with which it then shares a place and many lines.
fn mends(later: &Node, earlier: &Node) -> bool {
    let mut mentions = later.mentions_of(earlier.title);
    later.title != earlier.title
        && mentions.any(|(_, it)| matches!(it.relation, Relation::Fix | Relation::Revert))
}

/// Whether `later` may be `earlier` in a new form. Authors go on with the same change-id, or with the
/// next version, for other work too.
fn may_be_redone(earlier: &Node, later: &Node) -> bool {
    let diffs = earlier.diff.as_ref().zip(later.diff.as_ref());
    diffs.is_none_or(|(old, new)| old.has_common_file(new)) || earlier.has_like_title(later)
}

/// Pairs the patches of two linked postings by title, then by patch-id, then by their lines.
fn pair(earlier: &Posting, later: &Posting) -> Vec<(Match, usize, usize)> {
    let is_shorter = earlier.patches.len() < later.patches.len();
    let (short, long) = if is_shorter { (earlier, later) } else { (later, earlier) };
    let mut pairs: Vec<(Match, usize, usize)> = Vec::new();
    let mut free: Vec<usize> = Vec::new();
    for (at, Part { node, index, .. }) in short.patches.iter().enumerate() {
        let is_twin = |other: usize| node.has_same_diff(&long.patches[other].node);
        let namesakes = with_key(&long.features().titles, node.title).iter().take(MAX_NAMESAKES);
        let namesake = namesakes
            .map(|&(_, other)| (!is_twin(other), long.patches[other].index.abs_diff(*index), other))
            .min();
        let twin = node.patch_id().and_then(|id| with_key(&long.features().patch_ids, id).first());
        match (namesake, twin) {
            (Some((false, _, other)), _) => pairs.push((Match::TitleAndDiff, at, other)),
            (Some((true, _, other)), _) => pairs.push((Match::Title, at, other)),
            (None, Some(&(_, other))) => pairs.push((Match::PatchId, at, other)),
            (None, None) => free.push(at),
        }
    }
    if free.len() * (long.patches.len() - pairs.len().min(long.patches.len())) <= MAX_COMPARISONS {
        let taken: HashSet<usize> = pairs.iter().map(|&(.., other)| other).collect();
        for &at in &free {
            for other in (0..long.patches.len()).filter(|other| !taken.contains(other)) {
                let (one, two) = (&short.patches[at].node, &long.patches[other].node);
                let Some((ours, theirs)) = one.diff.as_ref().zip(two.diff.as_ref()) else {
                    continue;
                };
                let likeness = ours.changes.overlap(&theirs.changes).likeness();
                if likeness >= ALIKE_LINES {
                    pairs.push((Match::by_lines(likeness), at, other));
                }
            }
        }
    }
    let are_lone = earlier.is_lone_patch() && later.is_lone_patch();
    if pairs.is_empty()
        && are_lone
        && may_be_redone(&earlier.patches[0].node, &later.patches[0].node)
    {
        pairs.push((Match::Alone, 0, 0));
    }
    let in_order = |(how, one, two)| if is_shorter { (how, one, two) } else { (how, two, one) };
    pairs.into_iter().map(in_order).collect()
}
