//! Ranks mail by reading the best candidates first, and stops when no other could rank.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::{CiteKey, Row, ThreadId};
use klmcp_query_router::{Budget, Error, Message, Result, Snapshot};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use super::{Seen, Sighting};
use crate::Research;

/// Lower scores are noise: much unrelated mail reaches them.
const MIN_SCORE: f32 = 0.2;
/// The minimum score for a [close](Sighting::is_close) match.
pub(super) const CLOSE_SCORE: f32 = 0.6;
/// The cap on work: the maximum number of mails read.
const MAX_READ: usize = 2000;
const BATCH: usize = 32;

/// A frame or a line, and the mail that may hold it.
pub(super) struct Clue {
    pub(super) holders: RoaringBitmap,
    pub(super) weight: f32,
    /// A mail is not penalized for lacking it.
    pub(super) is_optional: bool,
}

/// A crash or a change, prepared for comparison with many mails.
pub(super) trait Needle: Sync {
    /// A thread is represented by its earliest mail that reaches this fraction of its best score.
    const AS_GOOD: f32;

    fn clues(&self) -> &[Clue];

    /// Mail that may score high without holding the clues.
    fn suspects(&self) -> &RoaringBitmap;

    /// The mail to read first among equal bounds, if the cap on work may leave some unread.
    fn likeliest(&self, snapshot: &Snapshot) -> Result<RoaringBitmap>;

    /// Scores `message`. Unless it is a suspect, its score must not exceed
    /// `held / (held + missing)`, the weights of the clues that it has and of the required ones
    /// that it lacks. The result is invalid once time has run out.
    fn compare(&self, message: Arc<Message>, budget: &Budget) -> Option<Sighting>;
}

/// The weight of a clue that `holders` have: its inverse document frequency.
pub(super) fn rarity(holders: &RoaringBitmap, snapshot: &Snapshot) -> f32 {
    // Smoothing: a clue in no mail is hardly rarer than one in a report and its fixes.
    const FEW: f32 = 4.0;
    (2.0 + snapshot.metadata().live().len() as f32 / (holders.len() as f32 + FEW)).ln()
}

/// A mail's priority in the queue, highest first. Non-negative floats sort as their bits do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    bound_bits: u32,
    is_likeliest: bool,
    date: u32,
    key: CiteKey,
    id: u32,
}

impl Queued {
    fn bound(&self) -> f32 {
        f32::from_bits(self.bound_bits)
    }
}

impl Research<'_> {
    pub(super) fn rank<S: Needle>(&self, needle: &S, limit: usize) -> Result<Seen> {
        let budget = self.budget;
        let mut bounds: HashMap<u32, f32> = bounds(needle, budget);
        bounds.retain(|&id, _| self.allowed().contains(id));
        let likeliest: RoaringBitmap = if bounds.len() > MAX_READ {
            needle.likeliest(self.snapshot)?
        } else {
            RoaringBitmap::new()
        };
        let mut queue: Vec<Queued> = Vec::with_capacity(bounds.len());
        for (id, bound) in budget.each_cheap(bounds) {
            let Row { date, key, .. } = self.index().row(DocId(id))?;
            let is_likeliest = likeliest.contains(id);
            queue.push(Queued { bound_bits: bound.to_bits(), is_likeliest, date, key, id });
        }
        budget.check_time()?;
        // The queue may be much of the archive, so only what can be read is sorted.
        if queue.len() > MAX_READ {
            queue.select_nth_unstable_by_key(MAX_READ, |&one| Reverse(one));
        }
        let readable = queue.len().min(MAX_READ);
        queue[..readable].sort_unstable_by_key(|&one| Reverse(one));

        let mut threads: HashMap<ThreadId, Vec<Sighting>> = HashMap::default();
        let (mut read, mut batch_size): (usize, usize) = (0, BATCH);
        let needed: f32 = loop {
            // Read everything that may be close, since it may be a fix for a report that is shown.
            let needed = (last_score(&threads, limit) * S::AS_GOOD).min(CLOSE_SCORE);
            let worthy = queue[read..readable].iter().take_while(|one| one.bound() >= needed);
            let docs: RoaringBitmap = worthy.take(batch_size).map(|one| one.id).collect();
            let messages: Vec<Message> = match self.snapshot.messages(&docs, budget) {
                Ok(messages) if messages.is_empty() => break needed,
                Err(Error::OutOfMemory { .. }) if batch_size > 1 => {
                    batch_size = 1;
                    continue;
                }
                // What is left counts as unread, as at the cap on work.
                Err(Error::OutOfMemory { .. }) if read > 0 => break needed,
                messages => messages?,
            };
            read += messages.len();
            let compare = |message: Message| needle.compare(Arc::new(message), budget);
            let found: Vec<Sighting> = messages.into_par_iter().filter_map(compare).collect();
            budget.check_time()?;
            for sighting in found.into_iter().filter(|sighting| sighting.score >= MIN_SCORE) {
                threads.entry(sighting.message.row.thread).or_default().push(sighting);
            }
        };
        let unread = || queue[read..].iter().map(Queued::bound).filter(|&bound| bound >= needed);
        let best_unread: f32 = unread().fold(0.0, f32::max);
        Ok(Seen { unread: unread().count(), best_unread, ..best::<S>(threads, limit) })
    }
}

/// The highest score that each mail could have, for all that could reach [`MIN_SCORE`]. Some are
/// missing if the time runs out.
fn bounds(needle: &impl Needle, budget: &Budget) -> HashMap<u32, f32> {
    let due = |clue: &Clue| if clue.is_optional { 0.0 } else { clue.weight };
    let all_due: f32 = needle.clues().iter().map(due).sum();
    // The slack keeps rounding from putting a bound below its score.
    let bound = |(held, held_due): (f32, f32)| held / (held + all_due - held_due) + 1e-4;

    // Skip mail that has only the commonest clues: it cannot rank, and may be most of the archive.
    let mut clues: Vec<&Clue> = needle.clues().iter().collect();
    clues.sort_by_key(|clue| Reverse(clue.holders.len()));
    let sums = clues.iter().scan((0.0, 0.0), |sum: &mut (f32, f32), clue| {
        *sum = (sum.0 + clue.weight, sum.1 + due(clue));
        Some(*sum)
    });
    let common = sums.take_while(|&sum| bound(sum) < MIN_SCORE).count();
    let listed = clues[common..].iter().map(|clue| &clue.holders).union();

    let mut held: HashMap<u32, (f32, f32)> = HashMap::default();
    for clue in clues {
        for id in budget.each_cheap(&clue.holders & &listed) {
            let sum: &mut (f32, f32) = held.entry(id).or_default();
            *sum = (sum.0 + clue.weight, sum.1 + due(clue));
        }
    }
    let bounds = budget.each_cheap(held).map(|(id, sum)| (id, bound(sum).min(1.0)));
    let suspects = needle.suspects().iter().map(|id| (id, 1.0));
    bounds.filter(|&(_, bound)| bound >= MIN_SCORE).chain(suspects).collect()
}

fn top_score(thread: &[Sighting]) -> f32 {
    thread.iter().map(|sighting| sighting.score).fold(0.0, f32::max)
}

/// The score of the last thread that would be shown now, or 0 while there is room for more.
fn last_score(threads: &HashMap<ThreadId, Vec<Sighting>>, limit: usize) -> f32 {
    let mut scores: Vec<f32> = threads.values().map(|thread| top_score(thread)).collect();
    scores.sort_unstable_by(|one, other| other.total_cmp(one));
    scores.get(limit.saturating_sub(1)).copied().unwrap_or(0.0)
}

fn best<S: Needle>(threads: HashMap<ThreadId, Vec<Sighting>>, limit: usize) -> Seen {
    let age = |sighting: &Sighting| (sighting.message.row.date, sighting.message.row.key);
    let mut close_patches: Vec<Arc<Message>> = Vec::new();
    let mut sightings: Vec<Sighting> = Vec::new();
    for thread in threads.into_values() {
        let close = thread.iter().filter(|one| one.is_close && one.message.mail.is_patch());
        close_patches.extend(close.map(|one| Arc::clone(&one.message)));
        let score = top_score(&thread);
        let is_close = thread.iter().any(|one| one.is_close && one.score == score);
        let as_good = thread
            .into_iter()
            .filter(|one| one.score >= score * S::AS_GOOD && (one.is_close || !is_close));
        sightings.extend(as_good.min_by_key(age).map(|first| Sighting { score, ..first }));
    }
    sightings.sort_by_key(|sighting| (Reverse(sighting.score.to_bits()), age(sighting)));
    sightings.truncate(limit);
    Seen { sightings, unread: 0, best_unread: 0.0, close_patches }
}
