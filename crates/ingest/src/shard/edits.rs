//! Finds the mails whose text differs between a history and the store.
//!
//! An edit swaps a mail's blob, and is not allowed to change its Message-ID. It leaves no other
//! trace, so it does not show which version is newer.

use std::collections::BTreeMap;

use klmcp_mail::Mail;
use klmcp_store::BlobId;

use super::align::{Aliases, Alignment};
use super::feed::Feed;
use super::history::History;
use super::stored::StoredShard;
use crate::{Result, compare};

/// Two versions of a mail; more if a Message-ID was reused or a list was imported twice.
#[derive(Default)]
pub(super) struct Edit {
    /// Empty if the versions were paired by position, because one could not be read.
    pub(super) message_id: String,
    /// What the store has, and the history lacks.
    pub(super) stored: Vec<BlobId>,
    /// What the history has instead.
    pub(super) offered: Vec<BlobId>,
    /// Whether an offered version contains all of a stored one, and more. A history from before an
    /// edit that only deleted text looks like this.
    pub(super) only_adds: bool,
}

/// Pairs the `absent` blobs, by Message-ID, with those of `history` that the store lacks
/// or has taken out.
///
/// If the history `may_be_foreign`, such as another subscriber's, all its blobs differ from ours. A
/// pair then counts only if it has the same date and different text.
pub(super) fn by_message_id(
    feed: &mut Feed<'_>,
    history: &History,
    past: &StoredShard<'_>,
    absent: &[BlobId],
    may_be_foreign: bool,
) -> Result<Vec<Edit>> {
    let offered: Vec<BlobId> = offered(history, past).map(|(_, blob)| blob).collect();
    if offered.is_empty() || absent.is_empty() {
        return Ok(Vec::new());
    }
    let id_of = |raw: &[u8]| Mail::parse(compare::header(raw)).message_id;
    let mut reader = feed.baseline.store.reader();
    let record_of = |blob| past.copies(blob).iter().find(|copy| !copy.is_erased).map(|it| it.id);
    let mut edits: BTreeMap<String, Edit> = BTreeMap::new();
    for (blob, record) in absent.iter().filter_map(|&blob| Some((blob, record_of(blob)?))) {
        edits.entry(id_of(reader.skim(record)?)).or_default().stored.push(blob);
    }
    for blob in offered {
        let Ok(raw) = feed.repository.mail(blob) else { continue };
        let Some(edit) = edits.get_mut(&id_of(raw)) else { continue };
        let mut is_edit = true;
        if may_be_foreign {
            let new = Mail::parse(raw);
            is_edit = false;
            for record in edit.stored.iter().filter_map(|&blob| record_of(blob)) {
                let old = Mail::parse(reader.skim(record)?);
                let differs = compare::adds_text(&old, &new) || compare::adds_text(&new, &old);
                is_edit |= old.date == new.date && differs;
            }
        }
        if is_edit {
            edit.offered.push(blob);
            for record in edit.stored.iter().filter_map(|&blob| record_of(blob)) {
                edit.only_adds |= compare::is_excerpt_of(reader.read(record)?, raw);
            }
        }
    }
    edits.retain(|_, edit| !edit.offered.is_empty());
    Ok(edits.into_iter().map(|(message_id, edit)| Edit { message_id, ..edit }).collect())
}

/// Pairs blobs by position where no Message-ID is available: the stored text is erased, or the
/// offered one cannot be read.
pub(super) fn by_position(
    feed: &mut Feed<'_>,
    history: &History,
    past: &StoredShard<'_>,
    absent: &[BlobId],
    alignment: &Alignment,
) -> Vec<Edit> {
    let copies = absent.iter().flat_map(|&blob| past.standing(blob));
    let mut vacated: BTreeMap<u32, _> = copies.map(|copy| (copy.place.position, copy)).collect();
    let mut edits = Vec::new();
    for (index, blob) in offered(history, past) {
        if let Some(old) = vacated.remove(&alignment.positions[index])
            && (old.is_erased || feed.repository.mail(blob).is_err())
        {
            edits.push(Edit { stored: vec![old.blob], offered: vec![blob], ..Edit::default() });
        }
    }
    edits
}

pub(super) fn aliases(edits: &[Edit], past: &StoredShard<'_>) -> Aliases {
    let mut aliases = Aliases::default();
    for Edit { stored, offered, .. } in edits {
        let positions: Vec<u32> = stored.iter().flat_map(|&blob| past.positions(blob)).collect();
        aliases.extend(offered.iter().map(|&blob| (blob, positions.clone())));
    }
    aliases
}

fn offered(history: &History, past: &StoredShard<'_>) -> impl Iterator<Item = (usize, BlobId)> {
    history.additions().filter(|&(_, blob)| past.standing(blob).next().is_none())
}
