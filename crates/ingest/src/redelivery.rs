//! Finds mail from files that differs from the version an earlier file gave the same list.
//!
//! One of the two files predates an edit, and files do not show which. So the stored version stays,
//! unless the operator says that the new one is current.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_store::{NewCopy, StoredCopy};
use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::batch::Batch;
use crate::parsed::Parsed;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, compare};

/// Caps the stored copies compared per Message-ID. Real mail has a few on one list; more means that
/// a sender reuses the id, and comparing all pairs would take quadratic time.
const MAX_COMPARED: usize = 16;

/// Removes conflicting mail from `batch` and returns its Message-IDs. With `accepts_edits` the new
/// mail stays, and the stored versions are removed instead.
pub(crate) fn settle(
    baseline: &Baseline,
    list: &str,
    accepts_edits: bool,
    batch: &mut Batch,
    parsed: &mut Vec<Parsed>,
) -> Result<Vec<String>> {
    if batch.copies.iter().all(|copy| copy.place.epoch != FILE_EPOCH) {
        return Ok(Vec::new());
    }
    let ids: HashSet<&str> = parsed.iter().map(|parsed| parsed.mail.message_id.as_str()).collect();
    let mut stored: HashMap<&str, Vec<StoredCopy<'_>>> = HashMap::default();
    for id in ids {
        let mut copies = baseline.copies_with_id(list, id)?;
        copies.retain(|copy| copy.place.epoch == FILE_EPOCH);
        copies.truncate(MAX_COMPARED);
        stored.insert(id, copies);
    }
    let found = batch.copies.par_iter().zip(&parsed[..]).map(|(copy, Parsed { mail, .. })| {
        other_texts(baseline, &stored[mail.message_id.as_str()], copy, mail)
    });
    let found: Vec<Vec<StoredCopy<'_>>> = found.collect::<Result<_>>()?;
    if accepts_edits {
        batch.removals.extend(found.iter().flatten().map(|copy| (copy.blob, copy.place)));
        return Ok(Vec::new());
    }
    let mut disputes = found.iter().map(|others| !others.is_empty());
    batch.copies.retain(|_| disputes.next() == Some(false));
    let mut disputes = found.iter().map(|others| !others.is_empty());
    let left_out = parsed.extract_if(.., |_| disputes.next() == Some(true));
    Ok(left_out.map(|parsed| parsed.mail.message_id).collect())
}

/// The `stored` copies that came from the same delivery as `copy` but have different text.
fn other_texts<'a>(
    baseline: &Baseline,
    stored: &[StoredCopy<'a>],
    copy: &NewCopy,
    mail: &Mail,
) -> Result<Vec<StoredCopy<'a>>> {
    let mut found = Vec::new();
    let mut reader = baseline.store.reader();
    for other in stored {
        let raw = reader.read(other.id)?;
        let is_cut =
            || compare::is_start_of(raw, &copy.raw) || compare::is_start_of(&copy.raw, raw);
        if compare::is_same_delivery(raw, &copy.raw) && !is_cut() {
            let old = Mail::parse(raw);
            if compare::adds_text(&old, mail) || compare::adds_text(mail, &old) {
                found.push(*other);
            }
        }
    }
    Ok(found)
}
