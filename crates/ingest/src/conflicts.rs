//! Resolves conflicts between a list's inbox and its files; the inbox wins. A file may predate an
//! edit, so its copy may not contain more than the inbox's, whichever is ingested first.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_store::{NewCopy, StoredCopy};
use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::batch::Batch;
use crate::parsed::Parsed;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, compare};

/// What a file's copy contains that the inbox's does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Excess {
    Nothing,
    Fields,
    Text,
}

/// Takes the copies from files that the inbox contradicts out of `batch`, and removes the stored
/// ones that `batch` contradicts. Returns the Message-IDs of those whose text was left out.
pub(crate) fn settle(
    baseline: &Baseline,
    list: &str,
    batch: &mut Batch,
    parsed: &mut Vec<Parsed>,
) -> Result<Vec<String>> {
    let is_from_files = batch.copies.iter().any(|copy| copy.place.epoch == FILE_EPOCH);
    // Look each id up once, as thousands of mails may share one.
    let ids: HashSet<&str> = parsed.iter().map(|parsed| parsed.mail.message_id.as_str()).collect();
    let conflicts = ids.into_iter().collect::<Vec<_>>().into_par_iter().map(|id| {
        let mut copies = baseline.copies_with_id(list, id)?;
        copies.retain(|copy| (copy.place.epoch == FILE_EPOCH) != is_from_files);
        Ok((id, copies))
    });
    let conflicts: HashMap<&str, Vec<StoredCopy<'_>>> = conflicts.collect::<Result<_>>()?;
    let rivals_of = |parsed: &Parsed| &conflicts[parsed.mail.message_id.as_str()];

    let new = batch.copies.par_iter().zip(&parsed[..]);
    if !is_from_files {
        let found = new.map(|(copy, new)| contradicted(baseline, rivals_of(new), copy, &new.mail));
        for (parsed, found) in parsed.iter().zip(found.collect::<Result<Vec<_>>>()?) {
            if found.iter().any(|&(_, excess)| excess == Excess::Text) {
                batch.overruled.push(parsed.mail.message_id.clone());
            }
            batch.removals.extend(found.iter().map(|(copy, _)| (copy.blob, copy.place)));
        }
        return Ok(Vec::new());
    }
    let found = new.map(|(copy, new)| excess_of(baseline, rivals_of(new), copy, &new.mail));
    let excesses: Vec<Excess> = found.collect::<Result<_>>()?;
    let with_other_text = parsed.iter().zip(&excesses).filter(|(_, it)| **it == Excess::Text);
    let ids = with_other_text.map(|(parsed, _)| parsed.mail.message_id.clone()).collect();
    keep_agreeing(&mut batch.copies, &excesses);
    keep_agreeing(parsed, &excesses);
    Ok(ids)
}

fn keep_agreeing<T>(items: &mut Vec<T>, excesses: &[Excess]) {
    let mut excesses = excesses.iter();
    items.retain(|_| excesses.next() == Some(&Excess::Nothing));
}

/// The stored copies from `files` that contain more than the inbox's new `copy`.
fn contradicted<'a>(
    baseline: &Baseline,
    files: &[StoredCopy<'a>],
    copy: &NewCopy,
    mail: &Mail,
) -> Result<Vec<(StoredCopy<'a>, Excess)>> {
    let mut found = Vec::new();
    let mut reader = baseline.store.reader();
    for stored in files.iter().filter(|stored| stored.blob != copy.blob) {
        let raw = reader.read(stored.id)?;
        let excess = excess((raw, &Mail::parse(raw)), (&copy.raw, mail));
        found.extend(excess.filter(|&it| it != Excess::Nothing).map(|excess| (*stored, excess)));
    }
    Ok(found)
}

/// What a file's new `copy` contains beyond the most similar stored copy from the `inbox`.
fn excess_of(
    baseline: &Baseline,
    inbox: &[StoredCopy<'_>],
    copy: &NewCopy,
    mail: &Mail,
) -> Result<Excess> {
    let mut excesses = Vec::new();
    let mut reader = baseline.store.reader();
    for stored in inbox {
        let raw = reader.read(stored.id)?;
        excesses.extend(excess((&copy.raw, mail), (raw, &Mail::parse(raw))));
    }
    Ok(excesses.into_iter().min().unwrap_or(Excess::Nothing))
}

/// What the file's copy contains beyond the inbox's. `None` for unrelated mails that only share a
/// Message-ID, which senders sometimes reuse.
fn excess((file_raw, file): (&[u8], &Mail), (inbox_raw, inbox): (&[u8], &Mail)) -> Option<Excess> {
    if file.date != inbox.date && file.received.is_none_or(|time| Some(time) != inbox.received) {
        return None;
    }
    // Truncation is no conflict: the index shows the whole copy. But an edit may also remove a
    // mail's end, so the inbox's counts as truncated only if it stops in a diff or an attachment.
    let is_inbox_cut = compare::is_damaged(inbox)
        && !compare::is_damaged(file)
        && compare::is_start_of(inbox_raw, file_raw);
    if file.subject.title == inbox.subject.title
        && (is_inbox_cut || compare::is_start_of(file_raw, inbox_raw))
    {
        return Some(Excess::Nothing);
    }
    Some(if compare::adds_text(file, inbox) {
        Excess::Text
    } else if compare::adds_fields(file_raw, inbox_raw) {
        Excess::Fields
    } else {
        Excess::Nothing
    })
}
