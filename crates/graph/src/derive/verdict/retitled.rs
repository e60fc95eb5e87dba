//! Matches the entries of a notice to patches that the maintainer has given other titles. Some
//! scripts list commits without a counter, so their titles and their order are all there is to go by.

use klmcp_datadir::DocId;
use klmcp_mail::{Sketch, Subject};

use crate::derive::context::Node;
use crate::derive::posting::Posting;
use crate::facts::{Entry, words_of_title};

/// A longer series, or a longer notice, is matched by exact titles only.
const MAX_PATCHES: usize = 64;
/// The least [likeness](klmcp_mail::Overlap::likeness) of the words of the two titles.
const MIN_LIKENESS: f32 = 0.6;

/// An entry, and a patch that it may mean.
struct Pair {
    entry: usize,
    patch: DocId,
    likeness: f32,
}

/// Pairs entries that have no target with patches of `posting`, where each is the other's single
/// best match. `targets` has one place for each of the `entries` of `notice`.
pub(super) fn add_targets(
    posting: &Posting,
    notice: &Node,
    entries: &[Entry],
    targets: &mut [Option<DocId>],
) {
    if !notice.is_reply || posting.patches.len().max(entries.len()) > MAX_PATCHES {
        return;
    }
    let pairs = pairs(posting, notice, entries, targets);
    for pair in &pairs {
        let is_rival = |other: &Pair| {
            (other.entry == pair.entry) != (other.patch == pair.patch)
                && other.likeness >= pair.likeness
        };
        if !pairs.iter().any(is_rival) {
            targets[pair.entry] = Some(pair.patch);
        }
    }
    add_by_order(posting, entries, targets);
}

/// A maintainer applies a series in order. So where as many entries as patches are left between two
/// that were matched, they belong together, if their titles are on the same topics at least.
fn add_by_order(posting: &Posting, entries: &[Entry], targets: &mut [Option<DocId>]) {
    let mut listed: Vec<usize> = (0..entries.len()).collect();
    listed.sort_by_key(|&at| entries[at].place);
    let matched: Vec<DocId> = listed.iter().filter_map(|&at| targets[at]).collect();
    let patches: Vec<&Node> = posting.patches.iter().map(|part| &*part.node).collect();
    let is_matched = |patch: &&Node| matched.contains(&patch.doc);
    let is_in_order =
        patches.iter().copied().filter(is_matched).map(|it| it.doc).eq(matched.iter().copied());
    if !is_in_order || patches.len() != posting.total as usize {
        return;
    }
    let gaps: Vec<&[usize]> = listed.split(|&at| targets[at].is_some()).collect();
    for (gap, patches) in gaps.into_iter().zip(patches.split(is_matched)) {
        let is_related =
            |(&at, patch): (&usize, &&Node)| patch.topic().overlap(&words(&entries[at])).shared > 0;
        if gap.len() == patches.len() && gap.iter().zip(patches).all(is_related) {
            gap.iter().zip(patches).for_each(|(&at, patch)| targets[at] = Some(patch.doc));
        }
    }
}

fn words(entry: &Entry) -> Sketch {
    words_of_title(&Subject::parse(&entry.subject).title_words())
}

fn pairs(
    posting: &Posting,
    notice: &Node,
    entries: &[Entry],
    targets: &[Option<DocId>],
) -> Vec<Pair> {
    let total = posting.total as usize;
    let mut pairs = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        // A counter that fits the series and finds no patch is for one that the archive lacks.
        if targets[at].is_some() || entry.total == posting.total {
            continue;
        }
        let words = words(entry);
        for patch in posting.patches.iter().map(|part| &part.node) {
            let is_answered = notice.parent == Some(patch.id);
            // In a series with gaps, a missing patch may have a title that is more alike.
            let is_free = (posting.patches.len() == total || is_answered)
                && !targets.contains(&Some(patch.doc));
            // If only a part of a series was taken, a like title may be that of another commit.
            let is_taken = entries.len() == total || (entries.len() == 1 && is_answered);
            let overlap = patch.words.overlap(&words);
            let keeps_all_words = overlap.shared == overlap.ours;
            if is_free && (is_taken || keeps_all_words) && overlap.likeness() >= MIN_LIKENESS {
                pairs.push(Pair { entry: at, patch: patch.doc, likeness: overlap.likeness() });
            }
        }
    }
    pairs
}
