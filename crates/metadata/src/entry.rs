//! What is indexed from one copy of a message.

use klmcp_mail::{Attachment, Defect, Mail, Times, identifiers};

use crate::lookup::trailer_text;
use crate::parquet_file::Record;
use crate::term::{Field, KeyList, digest, leading};
use crate::words::words;
use crate::{CiteKey, Kind, Rank, Role, Term, paths};

/// One copy of a message, ready for a [`SegmentWriter`](crate::SegmentWriter). Making it is most
/// of the work of indexing, and can be done on any thread.
#[derive(Debug)]
pub struct Entry {
    pub(crate) key: CiteKey,
    pub(crate) rank: Rank,
    pub(crate) date: u32,
    pub(crate) received: u32,
    pub(crate) size: u32,
    pub(crate) is_cover: bool,
    /// The terms that count only if this copy is the one shown.
    pub(crate) shown_keys: KeyList,
    /// The terms that a message has from every copy.
    pub(crate) copy_keys: KeyList,
    pub(crate) record: Record,
}

impl Entry {
    /// The entry for `mail`, which was parsed from `raw` and archived by `list` at `archived`.
    pub fn new(mail: &Mail, raw: &[u8], list: &str, archived: u32) -> Self {
        let Times { sent, received, .. } = mail.times(archived.into());
        let (key, date) = (CiteKey::of(mail), sent as u32);
        let record = Record::new(mail, raw, list);
        let mut shown_keys = KeyList::default();
        shown_keys.push_term(Term::key(key));
        push_header_keys(mail, &mut shown_keys);
        push_prose_keys(mail, &mut shown_keys);
        push_diff_keys(mail, &record.patch_ids, &mut shown_keys);
        Self {
            key,
            rank: rank(mail, date, &record.body_sha256, &shown_keys),
            date,
            received: received as u32,
            size: u32::try_from(raw.len()).unwrap_or(u32::MAX),
            is_cover: mail.is_cover(),
            shown_keys,
            copy_keys: copy_keys(mail, list),
            record,
        }
    }

    /// The message that this is a copy of.
    pub fn key(&self) -> CiteKey {
        self.key
    }

    /// The first of its [patch-ids](Mail::patch_ids).
    pub fn patch_id(&self) -> Option<&str> {
        self.record.patch_ids.first().map(String::as_str)
    }

    /// This copy's rank. The copy with the lowest rank is the one shown.
    pub fn rank(&self) -> Rank {
        self.rank
    }

    /// Indexes one more term if this copy is shown.
    pub fn add_term(&mut self, term: Term) {
        self.shown_keys.push_term(term);
    }
}

fn rank(mail: &Mail, date: u32, body_sha256: &[u8], keys: &KeyList) -> Rank {
    let date: [u8; 4] = date.to_le_bytes();
    let parent: &str = mail.parent.as_deref().unwrap_or_default();
    let shown: [&[u8]; 4] = [mail.subject.raw.as_bytes(), parent.as_bytes(), &date, body_sha256];
    let mut rank: [u8; 8] = leading(digest(shown.into_iter().chain(keys.iter())));
    // Only the shown copy's text is indexed, so a copy that a list stripped of an attached patch or
    // log must lose to any copy that kept it, however altered that one is.
    let is_named = |attachment: &Attachment| !attachment.name.is_empty();
    let lacks_files = !mail.attachments.iter().any(is_named);
    rank[0] = u8::from(!mail.has_patch()) << 3 | u8::from(lacks_files) << 2 | mail.alteration();
    // The cite key ignores attachments, so a copy that was truncated inside one is the same
    // message. It ranks below any complete copy.
    if mail.defects.contains(&Defect::UndecodablePart) {
        (rank[0], rank[1]) = (rank[0] | 3, u8::MAX);
    } else if mail.defects.contains(&Defect::DamagedHunk) {
        // The cite key ignores white space too, so a copy may have lost a hunk's final blank lines.
        (rank[0], rank[1]) = (rank[0] | 3, u8::MAX - 1);
    } else {
        rank[1] = rank[1].min(u8::MAX - 2);
    }
    Rank(u64::from_be_bytes(rank))
}

fn copy_keys(mail: &Mail, list: &str) -> KeyList {
    let mut keys = KeyList::default();
    keys.push(Field::List, &[list]);
    if let Some(id) = &mail.list_id {
        keys.push(Field::ListId, &[id, list]);
    }
    for id in std::iter::once(&mail.message_id).chain(&mail.other_ids) {
        keys.push_term(Term::message_id(id));
    }
    for id in &mail.references {
        keys.push_term(Term::reference(id));
    }
    for (role, people) in [(Role::To, &mail.to), (Role::Cc, &mail.cc)] {
        people.iter().for_each(|person| role.push_key(person, &mut keys));
    }
    keys
}

fn push_header_keys(mail: &Mail, keys: &mut KeyList) {
    for person in std::iter::once(&mail.sender).chain(&mail.authors) {
        Role::From.push_key(person, keys);
    }
    if !mail.is_reply() {
        keys.push_term(Term::hashed(Field::Title, &[&mail.subject.title_words()]));
    }
    for tag in &mail.subject.tags {
        keys.push(Field::Tag, &[&tag.to_lowercase()]);
    }
    for attachment in mail.attachments.iter().filter(|attachment| !attachment.name.is_empty()) {
        keys.push(Field::Attachment, &[&attachment.name.to_lowercase()]);
    }
    let kinds: [(Kind, bool); 6] = [
        (Kind::Patch, mail.is_patch()),
        (Kind::Cover, mail.is_cover()),
        (Kind::Reply, mail.is_reply()),
        (Kind::Pull, mail.is_pull()),
        (Kind::Backport, mail.is_backport()),
        (Kind::Bot, mail.is_bot()),
    ];
    for (kind, _) in kinds.into_iter().filter(|&(_, holds)| holds) {
        keys.push(Field::Kind, &[kind.name()]);
    }
}

fn push_prose_keys(mail: &Mail, keys: &mut KeyList) {
    if !mail.trailers.is_empty() {
        keys.push(Field::Trailer, &[]);
    }
    for trailer in &mail.trailers {
        keys.push(Field::Trailer, &[&trailer.name, ""]);
        match &trailer.person {
            Some(person) => Role::Trailer(trailer.name.clone()).push_key(person, keys),
            None => words(&trailer_text(trailer))
                .for_each(|word| keys.push(Field::Trailer, &[&trailer.name, word])),
        }
        trailer.commits.iter().for_each(|commit| keys.push(Field::Fixes, &[commit]));
    }
    mail.upstream_commits.iter().for_each(|commit| keys.push(Field::Cherry, &[commit]));
    if let Some(id) = &mail.change_id {
        keys.push(Field::ChangeId, &[&id.to_lowercase()]);
    }
    for id in mail.linked_ids() {
        keys.push_term(Term::of_id(Field::Linked, &id));
    }
}

fn push_diff_keys(mail: &Mail, patch_ids: &[String], keys: &mut KeyList) {
    patch_ids.iter().for_each(|id| keys.push(Field::PatchId, &[id]));
    for file in mail.files() {
        file.paths().for_each(|path| paths::push_keys(path, keys));
        for (field, blob) in [(Field::OldBlob, &file.old_blob), (Field::NewBlob, &file.new_blob)] {
            blob.iter().for_each(|blob| keys.push(field, &[&blob.to_lowercase()]));
        }
        for hunk in &file.hunks {
            let heading = mail.text[hunk.heading.clone()].to_lowercase();
            identifiers(&heading).for_each(|name| keys.push(Field::Function, &[name]));
        }
    }
}
