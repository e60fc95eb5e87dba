//! Finds messages that are truncated copies of another message.
//!
//! A plain mbox has no end marker, so an interrupted download ends in a mail that looks whole. It
//! can only be detected next to a mail with the same Message-ID and a longer body.

use std::collections::BTreeSet;

use foldhash::HashMap;
use klmcp_datadir::{DocId, RecordId};
use klmcp_mail::Mail;
use klmcp_metadata::CiteKey;
use klmcp_store::Store;
use sha2::{Digest, Sha256};

use crate::compare::is_damaged;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, compare};

/// A message, with its copies. The shown one is first.
pub(crate) type Candidate = (DocId, Vec<RecordId>);

/// What a truncated mail shares with the whole one: date, title and a digest of the body's start.
type Likeness = (Option<i64>, String, [u8; 32]);

/// Pairs each truncated candidate with the longest candidate that it is a prefix of. All have the
/// same Message-ID. There may be thousands, so each is read twice and none is kept in memory.
pub(crate) fn find(store: &Store, candidates: &[Candidate]) -> Result<Vec<(DocId, DocId)>> {
    let mut reader = store.reader();
    // Each possibly truncated message, and whether its whole version must be undamaged.
    let mut suspects: HashMap<Likeness, Vec<(DocId, bool)>> = HashMap::default();
    let mut lengths = BTreeSet::new();
    let mut cut_in_header = Vec::new();
    for (doc, records) in candidates {
        let mut is_from_files = true;
        for &record in records {
            is_from_files &= store.copy(record)?.place.epoch == FILE_EPOCH;
        }
        let raw = reader.skim(records[0])?;
        let mail = Mail::parse(raw);
        match compare::printing_body(raw) {
            None if is_from_files => cut_in_header.push(*doc),
            // Mail from a list's inbox is assumed to be whole, unless it has a defect.
            Some(body) if is_from_files || is_damaged(&mail) => {
                lengths.insert(body.len());
                let likeness = (mail.date, mail.subject.title, Sha256::digest(&body).into());
                suspects.entry(likeness).or_default().push((*doc, !is_from_files));
            }
            _ => {}
        }
    }
    if suspects.is_empty() && cut_in_header.is_empty() {
        return Ok(Vec::new());
    }

    // Ties are broken by cite key, so that the result does not depend on the order of ingest.
    let mut wholes: HashMap<DocId, (usize, CiteKey, DocId)> = HashMap::default();
    let mut longest = None;
    for (doc, records) in candidates {
        let raw = reader.skim(records[0])?;
        let Some(body) = compare::printing_body(raw) else { continue };
        let mail = Mail::parse(raw);
        let whole = (body.len(), CiteKey::of(&mail), *doc);
        longest = longest.max(Some(whole));
        let is_damaged = is_damaged(&mail);
        let mut likeness = (mail.date, mail.subject.title, [0; 32]);
        let (mut hasher, mut hashed) = (Sha256::new(), 0);
        for &length in lengths.range(..body.len()) {
            hasher.update(&body[hashed..length]);
            (likeness.2, hashed) = (hasher.clone().finalize().into(), length);
            for &(cut, needs_sound) in suspects.get(&likeness).into_iter().flatten() {
                if !(needs_sound && is_damaged) {
                    wholes.entry(cut).and_modify(|best| *best = whole.max(*best)).or_insert(whole);
                }
            }
        }
    }
    wholes.extend(cut_in_header.into_iter().filter_map(|cut| Some((cut, longest?))));
    let mut pairs: Vec<_> = wholes.iter().map(|(&cut, &(.., whole))| (cut, whole)).collect();
    pairs.retain(|(_, whole)| !wholes.contains_key(whole));
    pairs.sort();
    Ok(pairs)
}
