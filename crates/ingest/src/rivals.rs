//! A list's inbox decides what the text of a mail is. A file of that list may be from before an
//! edit, so its copy may not say more than the inbox's, whichever of the two comes first.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_store::{NewCopy, StoredCopy};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::before::Before;
use crate::parsed::Parsed;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, compare};

/// What a file's copy has beyond the inbox's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Excess {
    Nothing,
    Fields,
    Text,
}

/// Takes the copies from files that the inbox contradicts out of `batch`, and removes the stored
/// ones that `batch` contradicts. Returns the Message-IDs of those whose text was left out.
pub(crate) fn settle(
    before: &Before,
    list: &str,
    batch: &mut Batch,
    parsed: &mut Vec<Parsed>,
) -> Result<Vec<String>> {
    let is_from_files = batch.copies.iter().any(|copy| copy.place.epoch == FILE_EPOCH);
    // Each id once, as thousands of mails may share one.
    let ids: HashSet<&str> = parsed.iter().map(|parsed| parsed.mail.message_id.as_str()).collect();
    let rivals = Vec::from_iter(ids).into_par_iter().map(|id| {
        let mut copies = before.copies_with_id(list, id)?;
        copies.retain(|copy| (copy.place.epoch == FILE_EPOCH) != is_from_files);
        Ok((id, copies))
    });
    let rivals: HashMap<&str, Vec<StoredCopy<'_>>> = rivals.collect::<Result<_>>()?;
    let rivals_of = |parsed: &Parsed| &rivals[parsed.mail.message_id.as_str()];

    let new = batch.copies.par_iter().zip(&parsed[..]);
    if !is_from_files {
        let found = new.map(|(copy, new)| contradicted(before, rivals_of(new), copy, &new.mail));
        for (parsed, found) in parsed.iter().zip(found.collect::<Result<Vec<_>>>()?) {
            if found.iter().any(|&(_, excess)| excess == Excess::Text) {
                batch.overruled.push(parsed.mail.message_id.clone());
            }
            batch.removals.extend(found.iter().map(|(copy, _)| (copy.blob, copy.place)));
        }
        return Ok(Vec::new());
    }
    let found = new.map(|(copy, new)| excess_of(before, rivals_of(new), copy, &new.mail));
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

/// Those of the stored copies from `files` that say more than the inbox's new `copy`.
fn contradicted<'a>(
    before: &Before,
    files: &[StoredCopy<'a>],
    copy: &NewCopy,
    mail: &Mail,
) -> Result<Vec<(StoredCopy<'a>, Excess)>> {
    let mut found = Vec::new();
    let mut reader = before.store.reader();
    for stored in files.iter().filter(|stored| stored.blob != copy.blob) {
        let raw = reader.read(stored.id)?;
        let excess = excess((raw, &Mail::parse(raw)), (&copy.raw, mail));
        found.extend(excess.filter(|&it| it != Excess::Nothing).map(|excess| (*stored, excess)));
    }
    Ok(found)
}

/// What a file's new `copy` has beyond that of the stored copies in the `inbox` that is most like it.
fn excess_of(
    before: &Before,
    inbox: &[StoredCopy<'_>],
    copy: &NewCopy,
    mail: &Mail,
) -> Result<Excess> {
    let mut excesses = Vec::new();
    let mut reader = before.store.reader();
    for stored in inbox {
        let raw = reader.read(stored.id)?;
        excesses.extend(excess((&copy.raw, mail), (raw, &Mail::parse(raw))));
    }
    Ok(excesses.into_iter().min().unwrap_or(Excess::Nothing))
}

/// `None` for two mails that only share their Message-ID, as senders do reuse one.
fn excess((file_raw, file): (&[u8], &Mail), (inbox_raw, inbox): (&[u8], &Mail)) -> Option<Excess> {
    if file.date != inbox.date && file.received.is_none_or(|time| Some(time) != inbox.received) {
        return None;
    }
    // The index shows the whole one of the two. An edit may take off a mail's end as well, so the
    // inbox's counts as cut only if it breaks off in a diff or an attachment.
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
