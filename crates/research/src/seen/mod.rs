//! Has this crash been reported, or this change been posted?
//!
//! A description in words has a [search of its own](prose). Those for a trace and for a diff work
//! alike. The text is reduced to *clues*: the frames of a trace, or lines
//! of a diff. An index says which mail may hold each, which gives an upper bound on every mail's
//! score. Mail is then read and compared, highest bound first, until no unread mail could rank.

mod change;
mod crash;
mod fix;
mod frame;
mod generic;
mod kind;
mod pasted;
mod prose;
mod rank;
mod stacks;
mod trace;

use std::ops::Range;
use std::sync::Arc;

use klmcp_query_router::{Message, Result};

pub use change::Change;
pub use crash::Crash;
pub use kind::BugKind;
pub use pasted::Pasted;
pub use prose::{Description, Feature, Features, Method};

use crate::Research;

/// So many hits by a trace come before any by words.
const MAX_LEADING: usize = 4;

/// The threads in the archive that resemble a crash or a change.
#[derive(Debug)]
#[non_exhaustive]
pub struct Seen {
    /// One for each thread, the best first.
    pub sightings: Vec<Sighting>,
    /// How many mails that could have ranked were left unread because of the cap on work or memory.
    pub unread: usize,
    /// The highest score that any of those could have.
    pub best_unread: f32,
    /// Every patch that was read and is close, whichever its thread.
    close_patches: Vec<Arc<Message>>,
}

/// A mail that resembles the crash or the change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sighting {
    /// The mail.
    pub message: Arc<Message>,
    /// From 0 to 1; for a thread, that of its best mail.
    pub score: f32,
    /// Whether it is likely the same bug or change, rather than just involving the same code.
    pub is_close: bool,
    /// The frames or diff lines that both have, in the order of the pasted text; or the words, the
    /// weightiest first.
    pub shared: Vec<String>,
    /// The files that it patches and a description names.
    pub files: Vec<String>,
    /// Whether it was found by a description, and not by a trace or a diff.
    pub is_by_words: bool,
    /// The kind of its crash, if it names one.
    pub kind: Option<BugKind>,
    /// Whether it has the patch-id of the change.
    pub has_same_patch_id: bool,
    /// Whole lines of its text where the match begins.
    pub place: Range<usize>,
}

impl Seen {
    /// The `limit` best threads of this search for a trace, and of the search by words for the same
    /// report. A like trace is the surer sign, so the first few of those lead. Then both take turns.
    #[must_use]
    pub fn joined(mut self, by_words: Self, limit: usize) -> Self {
        let leading: usize = self.sightings.len().min(MAX_LEADING);
        let by_trace = std::mem::take(&mut self.sightings).into_iter().enumerate();
        let mut ranked: Vec<(usize, Sighting)> =
            (leading..).zip(by_words.sightings).chain(by_trace).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut threads = foldhash::HashSet::default();
        let sightings = ranked.into_iter().map(|(_, sighting)| sighting);
        self.sightings =
            sightings.filter(|it| threads.insert(it.message.row.thread)).take(limit).collect();
        self
    }
}

impl Research<'_> {
    /// The `limit` threads, of any year, whose traces are most like `crash`.
    pub fn seen_crash(&self, crash: &Crash, limit: usize) -> Result<Seen> {
        self.rank(&stacks::Stacks::new(crash, self.snapshot, self.budget)?, limit)
    }

    /// The `limit` threads, of any year, whose diffs are most like `change`.
    pub fn seen_change(&self, change: &Change, limit: usize) -> Result<Seen> {
        self.rank(&change::Probes::new(change, self.snapshot, self.budget)?, limit)
    }
}

/// The first lines of `text` from `start` on, as many as make a snippet.
fn lines_from(text: &str, start: usize) -> Range<usize> {
    const MAX_BYTES: usize = 200;
    let shown: &str = &text[start..text.floor_char_boundary(start + MAX_BYTES)];
    start..start + shown.rsplit_once('\n').map_or(shown, |(whole, _)| whole).trim_end().len()
}
