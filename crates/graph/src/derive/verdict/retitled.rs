//! Matches the entries of a notice to patches that the maintainer has given other titles. Some
//! scripts list commits without a counter, so the title is all that there is to go by.

use klmcp_datadir::DocId;
use klmcp_mail::Subject;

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
        let words = words_of_title(&Subject::parse(&entry.subject).title_words());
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
