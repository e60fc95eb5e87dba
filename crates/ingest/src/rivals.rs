//! A list's inbox decides what the text of a mail is. A file of that list may be from before an
//! edit, so its copy may not say more than the inbox's, whichever of the two comes first.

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
    People,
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
    let new = || batch.copies.par_iter().zip(&parsed[..]);
    if batch.copies.iter().all(|copy| copy.place.epoch != FILE_EPOCH) {
        let found = new().map(|(copy, parsed)| contradicted_by(before, list, copy, &parsed.mail));
        for StoredCopy { blob, place, .. } in found.collect::<Result<Vec<_>>>()?.concat() {
            batch.removals.push((blob, place));
        }
        return Ok(Vec::new());
    }

    let found = new().map(|(copy, parsed)| excess_of(before, list, copy, &parsed.mail));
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

/// The stored copies from files that say more than the inbox's new `copy`.
fn contradicted_by<'a>(
    before: &'a Before,
    list: &str,
    copy: &NewCopy,
    mail: &Mail,
) -> Result<Vec<StoredCopy<'a>>> {
    let mut found = Vec::new();
    let mut reader = before.store.reader();
    for stored in before.copies_with_id(list, &mail.message_id)? {
        if stored.place.epoch == FILE_EPOCH && stored.blob != copy.blob {
            let raw = reader.skim(stored.id)?;
            if excess((raw, &Mail::parse(raw)), (&copy.raw, mail)) > Some(Excess::Nothing) {
                found.push(stored);
            }
        }
    }
    Ok(found)
}

/// What a file's new `copy` has beyond the inbox's copy that is most like it.
fn excess_of(before: &Before, list: &str, copy: &NewCopy, mail: &Mail) -> Result<Excess> {
    let mut excesses = Vec::new();
    let mut reader = before.store.reader();
    for stored in before.copies_with_id(list, &mail.message_id)? {
        if stored.place.epoch != FILE_EPOCH {
            let raw = reader.skim(stored.id)?;
            excesses.extend(excess((&copy.raw, mail), (raw, &Mail::parse(raw))));
        }
    }
    Ok(excesses.into_iter().min().unwrap_or(Excess::Nothing))
}

/// `None` for two mails that only share their Message-ID, as senders do reuse one.
fn excess((file_raw, file): (&[u8], &Mail), (inbox_raw, inbox): (&[u8], &Mail)) -> Option<Excess> {
    if file.date != inbox.date {
        return None;
    }
    // A cut in the middle of an encoded letter decodes to text that the whole mail lacks.
    let is_cut =
        file.subject.title == inbox.subject.title && compare::is_start_of(file_raw, inbox_raw);
    Some(if compare::adds_text(file, inbox) && !is_cut {
        Excess::Text
    } else if compare::adds_people(file, inbox) {
        Excess::People
    } else {
        Excess::Nothing
    })
}
