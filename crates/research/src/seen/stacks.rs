//! How alike two crashes are: by kind, and by the rare frames that they share, in order.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_mail::Mail;
use klmcp_metadata::{Kind, Lookup};
use klmcp_query_router::{Budget, Message, Result, Snapshot};
use roaring::{MultiOps, RoaringBitmap};

use super::crash::Frame;
use super::rank::{CLOSE_SCORE, Clue, Needle, rarity};
use super::{Crash, Sighting, frame, lines_from, trace};

/// Only this many of a crash's most prominent frames are compared. More would weigh
/// next to nothing.
const MAX_FRAMES: usize = 64;
/// The depth at which a frame counts half as much as the innermost.
const HALF_DEPTH: f32 = 3.0;
// Multipliers for a frame's weight.
const INLINE: f32 = 0.4;
const IN_HISTORY: f32 = 0.25;
const OUT_OF_ORDER: f32 = 0.7;
const IN_OTHER_PART: f32 = 0.5;
// Score multipliers for ways in which the other crash differs.
const SHARES_LITTLE_OF_ITS_OWN: f32 = 0.7;
const FAILS_ELSEWHERE: f32 = 0.8;
const IS_AKIN: f32 = 0.9;
const IS_OF_OTHER_KIND: f32 = 0.7;
/// Ranks a report above the patches that repeat its trace. Backports rank lower still: there is one
/// for each stable kernel, and they would crowd out other reports.
const IS_IN_PATCH: f32 = 0.9;
const IS_IN_BACKPORT: f32 = 0.6;

/// The crash being searched for.
pub(super) struct Stacks<'a> {
    crash: &'a Crash,
    /// The frames that are compared. `clues` is in the same order.
    frames: Vec<&'a Frame>,
    clues: Vec<Clue>,
    places: HashMap<&'a str, usize>,
    /// Replies to a report that the archive lacks, which may have its trace as a quote.
    orphans: RoaringBitmap,
}

impl<'a> Stacks<'a> {
    pub(super) fn new(crash: &'a Crash, snapshot: &Snapshot, budget: &Budget) -> Result<Self> {
        let mut kept: Vec<usize> = (0..crash.frames.len()).collect();
        kept.sort_by(|&one, &other| {
            prominence(&crash.frames[other]).total_cmp(&prominence(&crash.frames[one]))
        });
        kept.truncate(MAX_FRAMES);
        kept.sort_unstable();
        let frames: Vec<&Frame> = kept.into_iter().map(|place| &crash.frames[place]).collect();

        let is_all_inline = frames.iter().all(|frame| frame.is_inline);
        let mut clues: Vec<Clue> = Vec::new();
        for frame in &frames {
            budget.check_time()?;
            let spellings = frame::spellings(&frame.name).into_iter();
            let holders = spellings.map(|word| snapshot.with_word_in_prose(&word)).union()?;
            let weight: f32 = rarity(&holders, snapshot).powi(2) * prominence(frame);
            clues.push(Clue { holders, weight, is_optional: frame.is_inline && !is_all_inline });
        }
        let places = frames.iter().enumerate().map(|(place, frame)| (frame.name.as_str(), place));
        Ok(Self {
            crash,
            places: places.collect(),
            orphans: orphans(crash, snapshot)?,
            frames,
            clues,
        })
    }

    /// The score of `other`, whether it is close, and which of our frames it has.
    fn likeness(&self, other: &Crash) -> (f32, bool, Vec<usize>) {
        let shared: Vec<(usize, &Frame)> = (other.frames.iter())
            .filter_map(|theirs| Some((*self.places.get(theirs.name.as_str())?, theirs)))
            .collect();
        let mut places: Vec<usize> = shared.iter().map(|&(place, _)| place).collect();
        let weigh = |&(place, theirs): &(usize, &Frame)| {
            let is_moved = theirs.is_history != self.frames[place].is_history;
            self.clues[place].weight * if is_moved { IN_OTHER_PART } else { 1.0 }
        };
        let weights: Vec<f32> = shared.iter().map(weigh).collect();
        let found: f32 = OUT_OF_ORDER * weights.iter().sum::<f32>()
            + (1.0 - OUT_OF_ORDER) * heaviest_ascent(&places, &weights);
        places.sort_unstable();

        // A trace that was not symbolized cannot show inline frames, and loses nothing by that.
        let they_inline = other.frames.iter().any(|frame| frame.is_inline);
        let due = self.clues.iter().enumerate().filter(|(place, clue)| {
            they_inline || !clue.is_optional || places.binary_search(place).is_ok()
        });
        let ours = found / due.map(|(_, clue)| clue.weight).sum::<f32>();
        let is_plain = |frame: &&Frame| !frame.is_inline && !frame.is_history;
        let theirs: f32 =
            shared.iter().map(|&(_, frame)| frame).filter(is_plain).map(prominence).sum::<f32>()
                / other.frames.iter().filter(is_plain).map(prominence).sum::<f32>().max(1.0);

        // Two inline frames don't count: the same helper tops many unrelated stacks.
        let is_same_site = shared.iter().any(|&(place, theirs)| {
            let ours = self.frames[place];
            is_site(ours) && is_site(theirs) && !(ours.is_inline && theirs.is_inline)
        });
        let kinds: f32 = match self.crash.kind.zip(other.kind) {
            Some((ours, theirs)) if ours == theirs => 1.0,
            Some((ours, theirs)) if !ours.is_akin_to(theirs) => IS_OF_OTHER_KIND,
            None if self.crash.kind.is_none() => 1.0,
            _ => IS_AKIN,
        };
        let score: f32 = ours
            * (SHARES_LITTLE_OF_ITS_OWN + (1.0 - SHARES_LITTLE_OF_ITS_OWN) * theirs)
            * if is_same_site { kinds } else { kinds * FAILS_ELSEWHERE };
        let may_be_same = is_same_site
            && kinds > IS_OF_OTHER_KIND
            && !(self.crash.is_doubtful || other.is_doubtful);
        (score, may_be_same && score >= CLOSE_SCORE, places)
    }
}

impl Needle for Stacks<'_> {
    const AS_GOOD: f32 = 0.95;

    fn clues(&self) -> &[Clue] {
        &self.clues
    }

    fn suspects(&self) -> &RoaringBitmap {
        &self.orphans
    }

    fn likeliest(&self, snapshot: &Snapshot) -> Result<RoaringBitmap> {
        ["trace", "backtrace"].into_iter().map(|word| snapshot.with_word_in_prose(word)).union()
    }

    fn compare(&self, message: Arc<Message>, budget: &Budget) -> Option<Sighting> {
        let mail: &Mail = &message.mail;
        let crashes: Vec<Crash> = if self.orphans.contains(message.doc.0) {
            trace::crashes([(0, mail.text.as_str())], budget)
        } else {
            trace::crashes(mail.prose_runs(), budget)
        };
        // Reversed, because `max_by` takes the last of equal elements and we want the first.
        let compared = budget.each_cheap(crashes.iter().rev()).filter(|crash| crash.has_stack());
        let (crash, (score, is_close, places)) = compared
            .map(|crash| (crash, self.likeness(crash)))
            .filter(|(_, (.., places))| !places.is_empty())
            .max_by(|(_, one), (_, other)| one.0.total_cmp(&other.0))?;
        let standing: f32 = match (mail.is_backport(), mail.is_patch() || mail.is_cover()) {
            (true, _) => IS_IN_BACKPORT,
            (_, true) => IS_IN_PATCH,
            _ => 1.0,
        };
        Some(Sighting {
            score: score * standing,
            is_close,
            shared: places.into_iter().map(|place| self.frames[place].name.clone()).collect(),
            kind: crash.kind,
            has_same_patch_id: false,
            files: Vec::new(),
            is_by_words: false,
            place: lines_from(&mail.text, crash.start),
            message,
        })
    }
}

fn prominence(frame: &Frame) -> f32 {
    let inline: f32 = if frame.is_inline { INLINE } else { 1.0 };
    let history: f32 = if frame.is_history { IN_HISTORY } else { 1.0 };
    inline * history * HALF_DEPTH / (HALF_DEPTH + frame.depth as f32)
}

/// Whether it is where the crash happened.
fn is_site(frame: &Frame) -> bool {
    frame.depth == 0 && !frame.is_history
}

/// The weight of the heaviest ascending subsequence of `places`.
fn heaviest_ascent(places: &[usize], weights: &[f32]) -> f32 {
    let mut ending_at: Vec<f32> = Vec::with_capacity(places.len());
    for (place, weight) in places.iter().zip(weights) {
        let before = places.iter().zip(&ending_at).filter(|(earlier, _)| *earlier < place);
        ending_at.push(weight + before.map(|(_, &sum)| sum).fold(0.0, f32::max));
    }
    ending_at.into_iter().fold(0.0, f32::max)
}

/// Replies whose report is not in the archive. They may quote its trace, but quotes are not
/// indexed, so they are found by the crash site in their subject.
fn orphans(crash: &Crash, snapshot: &Snapshot) -> Result<RoaringBitmap> {
    /// There can be several sites: lockdep's reports have one for each lock.
    const MAX_SITES: usize = 4;
    let index = snapshot.metadata();
    let sites = crash.frames.iter().filter(|frame| is_site(frame)).take(MAX_SITES);
    let titled = sites.map(|frame| snapshot.with_word_in_subject(&frame.name)).union()?;
    let openers = index.whole_threads(&titled)? - index.lookup(&Lookup::Kind(Kind::Reply))?;
    Ok(titled - index.whole_threads(&openers)?)
}
