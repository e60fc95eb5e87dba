//! Pairs deleted files with added ones as git does by default. A patch-id covers the pairs and
//! even their similarity index, so a better pairing would be a wrong one.

use std::cmp::Reverse;

use foldhash::HashMap;
use gix::{ObjectId, Repository};

use super::changes::{Change, File, is_binary};
use crate::Result;

const FULL_SCORE: u64 = 60_000;
const MIN_SCORE: u64 = FULL_SCORE / 2;
/// A file that keeps its name needs this score to be paired ahead of all others.
const MIN_NAMESAKE_SCORE: u64 = FULL_SCORE * 3 / 4;
/// `diff.renameLimit`, squared.
const MAX_PAIRS: usize = 1000 * 1000;
const CANDIDATES_EACH: usize = 4;
const MAX_SPAN: u64 = 64;
const SPAN_HASHES: u32 = 107_927;

/// The files that are not yet paired, and the renames so far.
struct Pairing<'a> {
    repository: &'a Repository,
    deleted: Vec<Option<File>>,
    added: Vec<Option<File>>,
    renames: Vec<Change>,
}

/// Returns a change for each rename and each unpaired file. Both inputs must be sorted by path.
pub(super) fn pair(
    repository: &Repository,
    deleted: Vec<File>,
    added: Vec<File>,
) -> Result<Vec<Change>> {
    let [deleted, added] = [deleted, added].map(|files| files.into_iter().map(Some).collect());
    let mut pairing = Pairing { repository, deleted, added, renames: Vec::new() };
    if !pairing.deleted.is_empty() && !pairing.added.is_empty() {
        pairing.pair_equals();
        pairing.pair_namesakes()?;
        pairing.pair_the_rest()?;
    }
    let Pairing { deleted, added, renames: mut changes, .. } = pairing;
    let sides = deleted.into_iter().flatten().map(|file| (Some(file), None));
    let sides = sides.chain(added.into_iter().flatten().map(|file| (None, Some(file))));
    changes.extend(sides.map(|(old, new)| Change { old, new, similarity: None }));
    Ok(changes)
}

impl Pairing<'_> {
    fn rename(&mut self, from: usize, to: usize, score: u64) {
        if self.deleted[from].is_some() && self.added[to].is_some() {
            let (old, new) = (self.deleted[from].take(), self.added[to].take());
            self.renames.push(Change { old, new, similarity: Some(score * 100 / FULL_SCORE) });
        }
    }

    fn pair_equals(&mut self) {
        let mut by_id: HashMap<ObjectId, Vec<usize>> = HashMap::default();
        left(&self.deleted).for_each(|(from, old)| by_id.entry(old.id).or_default().push(from));
        for to in 0..self.added.len() {
            let Some(new) = &self.added[to] else { continue };
            let equals = by_id.get(&new.id).into_iter().flatten();
            let best: Option<(usize, &File)> = equals
                .filter_map(|&from| Some((from, self.deleted[from].as_ref()?)))
                .filter(|(_, old)| old.kind == new.kind || (old.is_regular() && new.is_regular()))
                .take(100)
                .min_by_key(|(_, old)| old.base_name() != new.base_name());
            if let Some((from, _)) = best {
                self.rename(from, to, FULL_SCORE);
            }
        }
    }

    fn pair_namesakes(&mut self) -> Result<()> {
        type Side<'a> = Vec<(usize, &'a File)>;
        let mut by_name: HashMap<&[u8], [Side<'_>; 2]> = HashMap::default();
        for (side, files) in [&self.deleted, &self.added].into_iter().enumerate() {
            left(files)
                .for_each(|one| by_name.entry(one.1.base_name()).or_default()[side].push(one));
        }
        let mut found: Vec<(usize, usize, u64)> = Vec::new();
        for [old, new] in by_name.values() {
            if let (&[(from, old)], &[(to, new)]) = (&old[..], &new[..]) {
                found.push((from, to, self.spans(old)?.score(&self.spans(new)?)));
            }
        }
        found.retain(|&(.., score)| score >= MIN_NAMESAKE_SCORE);
        found.into_iter().for_each(|(from, to, score)| self.rename(from, to, score));
        Ok(())
    }

    fn pair_the_rest(&mut self) -> Result<()> {
        if !(1..=MAX_PAIRS).contains(&(left(&self.deleted).count() * left(&self.added).count())) {
            return Ok(());
        }
        let sources = left(&self.deleted).map(|(from, old)| Ok((from, old, self.spans(old)?)));
        let sources: Vec<(usize, &File, Spans)> = sources.collect::<Result<_>>()?;
        // The best first: by score, by having the same name, and then in order of path.
        let mut candidates: Vec<(Reverse<u64>, bool, usize, usize)> = Vec::new();
        for (to, new) in left(&self.added) {
            let spans = self.spans(new)?;
            let start = candidates.len();
            for (from, old, old_spans) in &sources {
                let score = old_spans.score(&spans);
                if score >= MIN_SCORE {
                    candidates.push((
                        Reverse(score),
                        old.base_name() != new.base_name(),
                        to,
                        *from,
                    ));
                }
            }
            candidates[start..].sort_unstable();
            candidates.truncate(start + CANDIDATES_EACH);
        }
        candidates.sort_unstable();
        candidates.into_iter().for_each(|(score, _, to, from)| self.rename(from, to, score.0));
        Ok(())
    }

    /// The spans of `file`. Empty unless it is a regular file: others are paired only if identical.
    fn spans(&self, file: &File) -> Result<Spans> {
        Ok(if file.is_regular() {
            Spans::of(&file.content(self.repository)?)
        } else {
            Spans::default()
        })
    }
}

fn left(files: &[Option<File>]) -> impl Iterator<Item = (usize, &File)> {
    files.iter().enumerate().filter_map(|(place, file)| Some((place, file.as_ref()?)))
}

/// A file's fingerprint: it is cut into spans (lines of up to 64 bytes), counting bytes per hash.
#[derive(Default)]
struct Spans {
    size: u64,
    bytes: HashMap<u32, u64>,
}

impl Spans {
    fn of(content: &[u8]) -> Self {
        let is_text = !is_binary(content);
        let mut bytes: HashMap<u32, u64> = HashMap::default();
        let (mut state, mut length): (u64, u64) = (0, 0);
        for (place, &byte) in content.iter().enumerate() {
            let next: Option<&u8> = content.get(place + 1);
            if is_text && byte == b'\r' && next == Some(&b'\n') {
                continue;
            }
            state = state.rotate_left(7);
            let (high, low) = ((state >> 32) as u32, state as u32);
            let low: u32 = low.wrapping_add(byte.into());
            (state, length) = (u64::from(high) << 32 | u64::from(low), length + 1);
            if byte == b'\n' || length == MAX_SPAN || next.is_none() {
                let hash: u32 = low.wrapping_add(high.wrapping_mul(0x61)) % SPAN_HASHES;
                *bytes.entry(hash).or_default() += length;
                (state, length) = (0, 0);
            }
        }
        Self { size: content.len() as u64, bytes }
    }

    /// The similarity: shared bytes as a fraction of the larger file, scaled to `FULL_SCORE`.
    fn score(&self, other: &Self) -> u64 {
        let larger = self.size.max(other.size);
        if larger == 0 || self.size.min(other.size) * FULL_SCORE < larger * MIN_SCORE {
            return 0;
        }
        let shared =
            self.bytes.iter().filter_map(|(hash, own)| other.bytes.get(hash).min(Some(own)));
        shared.sum::<u64>() * FULL_SCORE / larger
    }
}
