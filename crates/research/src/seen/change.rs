//! How alike two diffs are: by patch-id, else by the rare lines that they share.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_mail::{FileDiff, Mail};
use klmcp_metadata::{CommitRole, Lookup};
use klmcp_query_router::{Budget, Message, Result, Snapshot};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use super::rank::{CLOSE_SCORE, Clue, Needle, rarity};
use super::{Sighting, lines_from};
use crate::likeness::Changes;

/// The maximum number of lines looked up. A change with fewer is padded with context lines, without
/// which a small change would match many others.
const MAX_PROBES: usize = 24;
/// Shorter needles are not selective enough in the trigram tier.
const MIN_NEEDLE_BYTES: usize = 5;
const MAX_NEEDLE_BYTES: usize = 80;
/// The maximum total weight of the context lines, relative to the changed lines.
const CONTEXT: f32 = 0.5;
// Score multipliers for ways in which the other diff differs.
const HAS_OTHER_PATCH_ID: f32 = 0.99;
const CHANGES_MUCH_ELSE: f32 = 0.5;
const IS_OF_OTHER_FILES: f32 = 0.6;

/// A diff that somebody pasted.
#[derive(Clone, Debug)]
pub struct Change(pub(super) Box<Mail>);

impl Change {
    pub(crate) fn of(patch: Mail) -> Self {
        Self(Box::new(patch))
    }

    /// Whether it changes a line that can be looked up. If not, it is found only by patch-id.
    pub fn has_telling_lines(&self) -> bool {
        !telling(&self.0, &['+', '-']).is_empty()
    }
}

/// The change being searched for, as a sample of its lines.
pub(super) struct Probes<'a> {
    /// The sampled lines, changed ones first. `clues` is in the same order.
    lines: Vec<&'a str>,
    clues: Vec<Clue>,
    changed: usize,
    places: HashMap<String, usize>,
    changes: Changes,
    files: HashSet<&'a str>,
    same_patch_id: RoaringBitmap,
}

impl<'a> Probes<'a> {
    pub(super) fn new(
        Change(mail): &'a Change,
        snapshot: &Snapshot,
        budget: &Budget,
    ) -> Result<Self> {
        let mut lines = spread(&telling(mail, &['+', '-']), MAX_PROBES);
        let changed = lines.len();
        if changed > 0 {
            lines.extend(spread(&telling(mail, &[' ']), MAX_PROBES - changed));
        }
        let clue = |line: &&str| -> Result<Clue> {
            budget.check_time()?;
            let holders = snapshot.maybe_with_code(needle(line))?;
            Ok(Clue { weight: rarity(&holders, snapshot), holders, is_optional: false })
        };
        let mut clues: Vec<Clue> = lines.par_iter().map(clue).collect::<Result<_>>()?;
        let weight = |clues: &[Clue]| clues.iter().map(|clue| clue.weight).sum::<f32>();
        let scale: f32 = CONTEXT * (weight(&clues[..changed]) / weight(&clues[changed..])).min(1.0);
        clues[changed..].iter_mut().for_each(|clue| clue.weight *= scale);

        let posted =
            |id: String| snapshot.metadata().lookup(&Lookup::Commit(CommitRole::PatchId, id));
        Ok(Self {
            places: lines.iter().enumerate().map(|(place, line)| (squeezed(line), place)).collect(),
            lines,
            clues,
            changed,
            changes: Changes::of([&**mail], budget),
            files: file_names(mail).collect(),
            same_patch_id: budget.each(mail.patch_ids()).map(posted).union()?,
        })
    }
}

impl Needle for Probes<'_> {
    const AS_GOOD: f32 = 1.0;

    fn clues(&self) -> &[Clue] {
        &self.clues
    }

    fn suspects(&self) -> &RoaringBitmap {
        &self.same_patch_id
    }

    fn likeliest(&self, _: &Snapshot) -> Result<RoaringBitmap> {
        Ok(self.same_patch_id.clone())
    }

    fn compare(&self, message: Arc<Message>, budget: &Budget) -> Option<Sighting> {
        let mail: &Mail = &message.mail;
        // For each of our lines, the offset of its first occurrence in the mail.
        let mut offsets: Vec<Option<usize>> = vec![None; self.lines.len()];
        for (offset, line) in budget.each_cheap(mail.diff_lines()) {
            if let Some(&place) = self.places.get(&squeezed(line)) {
                offsets[place].get_or_insert(offset);
            }
        }
        let has_same_patch_id = self.same_patch_id.contains(message.doc.0);
        let first = offsets[..self.changed].iter().flatten().min().copied();
        let (score, start): (f32, usize) = if has_same_patch_id {
            (1.0, first.or(mail.patches.first().map(|patch| patch.span.start))?)
        } else {
            let start = first?;
            let held = self.clues.iter().zip(&offsets).filter(|(_, offset)| offset.is_some());
            let ours = held.map(|(clue, _)| clue.weight).sum::<f32>()
                / self.clues.iter().map(|clue| clue.weight).sum::<f32>();
            let whole = self.changes.likeness(&Changes::of([mail], budget));
            let is_same_file =
                self.files.is_empty() || file_names(mail).any(|name| self.files.contains(name));
            let score: f32 = ours
                * HAS_OTHER_PATCH_ID
                * (CHANGES_MUCH_ELSE + (1.0 - CHANGES_MUCH_ELSE) * whole)
                * if is_same_file { 1.0 } else { IS_OF_OTHER_FILES };
            (score, start)
        };
        let shared = self.lines[..self.changed].iter().zip(&offsets).filter(|(_, at)| at.is_some());
        Some(Sighting {
            score,
            is_close: score >= CLOSE_SCORE,
            shared: shared.map(|(&line, _)| line.to_owned()).collect(),
            kind: None,
            has_same_patch_id,
            files: Vec::new(),
            is_by_words: false,
            place: lines_from(&mail.text, start),
            message,
        })
    }
}

/// The distinct lines with one of `markers` that can be looked up.
fn telling<'a>(mail: &'a Mail, markers: &[char]) -> Vec<&'a str> {
    let mut known: HashSet<String> = HashSet::default();
    let lines = mail.diff_lines().map(|(_, line)| line).filter(|line| line.starts_with(markers));
    lines
        .filter(|line| needle(line).len() >= MIN_NEEDLE_BYTES && known.insert(squeezed(line)))
        .collect()
}

/// Samples at most `limit` of `lines`: the longest of each chunk, so that the whole
/// diff is covered.
fn spread<'a>(lines: &[&'a str], limit: usize) -> Vec<&'a str> {
    let stretches = lines.chunks(lines.len().div_ceil(limit.max(1)).max(1)).take(limit);
    stretches
        .filter_map(|lines| lines.iter().copied().max_by_key(|line| needle(line).len()))
        .collect()
}

/// The longest piece of a line that is the same whether or not its tabs have become spaces.
fn needle(line: &str) -> &str {
    let pieces = line[1..].split('\t').flat_map(|piece| piece.split("  ")).map(str::trim);
    let longest: &str = pieces.max_by_key(|piece| piece.len()).unwrap_or_default();
    &longest[..longest.floor_char_boundary(MAX_NEEDLE_BYTES)]
}

/// A line's marker, and its code without white space.
fn squeezed(line: &str) -> String {
    let mut squeezed = String::with_capacity(line.len());
    squeezed.extend([&line[..1]].into_iter().chain(line[1..].split_whitespace()));
    squeezed
}

/// The names of the changed files, without their directories, which change more often.
fn file_names(mail: &Mail) -> impl Iterator<Item = &str> {
    mail.files().flat_map(FileDiff::paths).filter_map(|path| path.rsplit('/').next())
}
