//! The layout of a public-inbox v1 repository: each mail is a file at `xx/` and 38 more hex digits.
//!
//! Its tree holds every mail of the inbox, so a commit's changes are found by diffing its parent.

use gix::ObjectId;
use gix::objs::TreeRef;
use gix::objs::tree::EntryRef;

use super::event::Event;
use crate::git::{blob_id, tree};

/// ssoma, v1's predecessor, puts mails that share a Message-ID in a folder one level deeper.
const MAX_DEPTH: usize = 2;

/// Whether a root tree is that of a v1 inbox. A file beside the folders, such as a README, is no mail.
pub(super) fn is_root(entries: &[EntryRef<'_>]) -> bool {
    entries.iter().any(is_mail_folder)
        && entries.iter().all(|entry| is_mail_folder(entry) || !entry.mode.is_tree())
}

fn is_mail_folder(entry: &EntryRef<'_>) -> bool {
    entry.mode.is_tree()
        && entry.filename.len() == 2
        && entry.filename.iter().all(u8::is_ascii_hexdigit)
}

/// The events that turn the root tree `old` into `new`; at least one. `None` if a tree cannot be
/// read, or holds something other than mail.
pub(super) fn events(
    repository: &gix::Repository,
    old: Option<ObjectId>,
    new: ObjectId,
) -> Option<Vec<Event>> {
    let mut events: Vec<Event> = Vec::new();
    compare(repository, [old, Some(new)], 0, &mut events)?;
    // Removals first, so that a mail that only moved stays.
    events.sort_by_key(|event| matches!(event, Event::Add(_)));
    if events.is_empty() {
        events.push(Event::Nothing);
    }
    Some(events)
}

fn compare(
    repository: &gix::Repository,
    [old, new]: [Option<ObjectId>; 2],
    depth: usize,
    events: &mut Vec<Event>,
) -> Option<()> {
    let (mut old_buffer, mut new_buffer): (Vec<u8>, Vec<u8>) = (Vec::new(), Vec::new());
    let empty = ObjectId::empty_tree(repository.object_hash());
    let old: TreeRef<'_> = tree(repository, old.unwrap_or(empty), &mut old_buffer)?;
    let new: TreeRef<'_> = tree(repository, new.unwrap_or(empty), &mut new_buffer)?;
    let gone = old.entries.iter().filter(|entry| namesake(&new, entry).is_none());
    let kept_or_new =
        new.entries.iter().map(|entry| (entry, namesake(&old, entry), Some(entry.oid)));
    for (entry, was, is) in gone.map(|entry| (entry, Some(entry.oid), None)).chain(kept_or_new) {
        if was == is || (depth == 0 && !is_mail_folder(entry)) {
            continue;
        }
        if entry.mode.is_blob() {
            let mail = |id: Option<&gix::oid>| id.filter(|id| !id.is_empty_blob()).map(blob_id);
            events.extend(mail(was).transpose().ok()?.map(Event::Remove));
            events.extend(mail(is).transpose().ok()?.map(Event::Add));
        } else if entry.mode.is_tree() && depth < MAX_DEPTH {
            compare(repository, [was, is].map(|id| id.map(ObjectId::from)), depth + 1, events)?;
        } else {
            return None;
        }
    }
    Some(())
}

/// The id of the entry in `tree` that has the same name and kind as `entry`.
fn namesake<'a>(tree: &TreeRef<'a>, entry: &EntryRef<'_>) -> Option<&'a gix::oid> {
    tree.bisect_entry(entry.filename, entry.mode.is_tree()).map(|found| found.oid)
}
