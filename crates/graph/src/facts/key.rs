//! The keys under which mail is found by other mail.

use std::ops::RangeInclusive;

use klmcp_mail::stable_hash;

use super::{BugFacts, Facts, Identity, NO_TITLE, Resolution, Saying, Statement, Title, Verb};
use crate::{DAY, Relation, Reporter, Sign};

/// The length of the periods in keys.
pub(crate) const SENT_PERIOD: u32 = 64 * DAY;

/// [`Key::Touches`] counts time in periods of this length, so that an author who works on one file
/// for years stays below the limit on the mails with one key.
pub(crate) const ERA: u32 = 540 * DAY;

/// A patch is found under so many of its files.
const MAX_FILE_KEYS: usize = 3;

/// Something that a mail has or says, and that another may look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    /// It has this Message-ID, and may be a cover or a patch.
    Id(u64),
    /// It links to this Message-ID, perhaps as its earlier revision.
    Cites(u64),
    /// It is a notice or a backport that links to this Message-ID.
    Announces(u64),
    /// It may be a cover or a patch, and has this title.
    Title(Title),
    /// It names a commit or a patch with this title.
    Names(Title),
    /// It names a commit whose id starts with these seven digits.
    Commit(u32),
    PatchId(u64),
    ChangeId(u64),
    /// This is one of the [leading](klmcp_mail::Sketch::leading) lines that it changes.
    Changes(u32),
    /// It adds this line to a file, or produces this blob.
    Adds(u64),
    /// It starts from a file with this line, or from this blob.
    Needs(u64),
    /// It may open a revision. The values are its sender's address, its version and its period.
    Sent(u32, u32, u32),
    /// It is part of a series, but answers no mail. The values are its sender's address, its
    /// version and its total.
    Unthreaded(u32, u32, u32),
    /// It shows that the sender with this address has a tree.
    HasTree(u32),
    /// It has words of this sender that count only if they have a tree.
    NeedsTree(u32),
    /// It is a patch. The values are its author's name, a file that it changes, and its [era](ERA).
    Touches(u32, u32, u32),
    /// It is a small patch that edits this [spot](super::Edit::spot).
    Edits(u32),
    /// It is a patch by the author with this name, in this period.
    Authored(u32, u32),
    /// It has a shortlog with the author of this name, and is of this period.
    Lists(u32, u32),
    /// It is a patch that renames a file.
    Renames,

    /// It announces or rejects the CVE whose id has this hash.
    Cve(u64),
    /// It announces a CVE that the commit with these seven digits fixes.
    Assigns(u32),
    /// It announces a CVE that the commit with these digits brought in.
    Caused(u32),
    /// It is a backport of the commit with these digits, or reports on one.
    Backports(u32),

    /// It is a reply with this Message-ID, or stands for the absent report with it.
    Reply(u64),
    /// It is about this bug in a tracker.
    Ticket(u64),
    /// It is a report by syzbot with this title.
    Crash(Title),
    /// It is a person's report. The values are that person's name or address, and its period.
    ReportedBy(u32, u32),
    /// It has this person among its [correspondents](Facts::correspondents). The values are the same.
    Corresponds(u32, u32),
    /// It is a patch that names a person as a reporter or a tester. The values are the same.
    Credits(u32, u32),
    /// It is a patch that links to this Message-ID or ticket.
    Closes(u64),
    /// It traces a bug to the commit with these digits.
    Blames(u32),
    /// It is a copy of a commit that fixes the one with these digits.
    Mends(u32),
    /// It names the fix or the culprit of a bug by this title.
    Awaits(Title),
    /// It is a reply that links to this Message-ID.
    PointsTo(u64),
    /// It marks a bug as a duplicate of the one with this id or title.
    Duplicates(u64),
}

impl Key {
    /// The bits of a [`hash`](Self::hash). Among all of lore's keys, one look-up in 5,000 then meets
    /// another key by chance.
    pub(crate) const BITS: u32 = 40;

    /// The key of the commit `id`, if that has enough digits.
    pub(crate) fn commit(id: &str) -> Option<Self> {
        Self::digits(id).map(Self::Commit)
    }

    /// The first seven digits of the commit `id`.
    pub(crate) fn digits(id: &str) -> Option<u32> {
        u32::from_str_radix(id.get(..7)?, 16).ok()
    }

    /// The periods that have any of `dates`.
    pub(crate) fn periods(dates: &RangeInclusive<u32>) -> RangeInclusive<u32> {
        dates.start() / SENT_PERIOD..=dates.end() / SENT_PERIOD
    }

    /// The keys of `person` in each of `periods`, of the `kind` [`Self::Credits`],
    /// [`Self::ReportedBy`] or [`Self::Corresponds`].
    pub(crate) fn of_person(
        kind: fn(u32, u32) -> Self,
        person: Identity,
        periods: RangeInclusive<u32>,
    ) -> impl Iterator<Item = Self> {
        let marks = [person.address, person.name].into_iter().filter(|&mark| mark != 0);
        marks.flat_map(move |mark| periods.clone().map(move |period| kind(mark, period)))
    }

    /// What is stored for it.
    pub(crate) fn hash(self) -> u64 {
        let triple = |one: u32, two: u32, three: u32| {
            mix(u64::from(one) << 32 | u64::from(two), three.into())
        };
        let (kind, value): (u64, u64) = match self {
            Self::Id(id) => (1, id),
            Self::Cites(id) => (2, id),
            Self::Announces(id) => (3, id),
            Self::Title(title) => (4, title),
            Self::Names(title) => (5, title),
            Self::Commit(digits) => (6, digits.into()),
            Self::PatchId(id) => (7, id),
            Self::ChangeId(id) => (8, id),
            Self::Changes(line) => (9, line.into()),
            Self::Adds(line) => (10, line),
            Self::Needs(line) => (11, line),
            Self::Sent(sender, version, period) => (12, triple(sender, version, period)),
            Self::Unthreaded(sender, version, total) => (13, triple(sender, version, total)),
            Self::HasTree(sender) => (14, sender.into()),
            Self::NeedsTree(sender) => (15, sender.into()),
            Self::Renames => (16, 0),
            Self::Touches(author, file, era) => (17, triple(author, file, era)),
            Self::Cve(id) => (18, id),
            Self::Assigns(digits) => (19, digits.into()),
            Self::Caused(digits) => (20, digits.into()),
            Self::Backports(digits) => (21, digits.into()),
            Self::Reply(id) => (22, id),
            Self::Ticket(id) => (23, id),
            Self::Crash(title) => (24, title),
            Self::ReportedBy(person, period) => (25, triple(person, period, 0)),
            Self::Credits(person, period) => (26, triple(person, period, 0)),
            Self::Closes(id) => (27, id),
            Self::Blames(digits) => (28, digits.into()),
            Self::Awaits(title) => (29, title),
            Self::PointsTo(id) => (30, id),
            Self::Duplicates(id) => (31, id),
            Self::Authored(author, period) => (32, triple(author, period, 0)),
            Self::Lists(author, period) => (33, triple(author, period, 0)),
            Self::Corresponds(person, period) => (34, triple(person, period, 0)),
            Self::Mends(digits) => (35, digits.into()),
            Self::Edits(spot) => (36, spot.into()),
        };
        mix(value, kind) >> (u64::BITS - Self::BITS)
    }
}

/// Hashes two numbers, with the finalizer of SplitMix64.
pub(super) fn mix(value: u64, salt: u64) -> u64 {
    let mut value = value ^ salt.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

impl Facts {
    /// Every key of the mail. A key may come twice.
    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        let is_named = !self.is_reply || self.is_offer();
        let ids = std::iter::once(&self.id).chain(&self.other_ids).filter(move |_| is_named);
        let lines = self
            .diff
            .iter()
            .flat_map(|it| it.adds().map(Key::Adds).chain(it.needs().map(Key::Needs)));
        let noticed = self.notice.iter().flat_map(|notice| &notice.entries).map(|one| &one.commit);
        let commits = noticed.chain(self.mentions.iter().map(|one| &one.commit)).flatten();
        let is_unsure = self
            .statements
            .iter()
            .any(|it| it.verb == Verb::Applied && (it.has_subject || !it.names_tree));
        (ids.copied().map(Key::Id))
            .chain(self.work_keys())
            .chain(self.line_keys())
            .chain(self.spot_keys())
            .chain(self.file_keys(0))
            .chain(self.author_keys())
            .chain(self.citations.iter().map(|citation| Key::Cites(citation.id)))
            .chain(self.sent_key(self.version.unwrap_or(1), self.stated_date))
            .chain(self.unthreaded_key())
            .chain(lines)
            .chain(self.links.iter().copied().map(Key::Announces))
            .chain(self.named_titles().map(Key::Names))
            .chain(commits.filter_map(|id| Key::commit(id)))
            .chain(self.shows_tree().then_some(Key::HasTree(self.sender.address)))
            .chain(self.diff.iter().filter(|diff| diff.has_rename).map(|_| Key::Renames))
            .chain(is_unsure.then_some(Key::NeedsTree(self.sender.address)))
            .chain(self.shipment_keys())
            .chain((!is_named).then_some(Key::Reply(self.id)))
            .chain(self.bug.iter().flat_map(|bug| self.bug_keys(bug)))
    }

    /// The keys of an announcement of a CVE, or of a backport.
    fn shipment_keys(&self) -> impl Iterator<Item = Key> {
        let cve = self.announced_cve().map(|id| Key::Cve(stable_hash(id)));
        let named = self.mentions.iter().filter_map(move |mention| {
            let digits = Key::digits(mention.commit.as_ref()?)?;
            match mention.relation {
                Relation::Cve { .. } => cve.map(|_| Key::Assigns(digits)),
                Relation::Backport { .. } => Some(Key::Backports(digits)),
                _ => None,
            }
        });
        let caused = self.introduced.iter().filter_map(|(id, _)| Key::digits(id)).map(Key::Caused);
        cve.into_iter().chain(named).chain(caused)
    }

    fn bug_keys(&self, bug: &BugFacts) -> Vec<Key> {
        let period = self.stated_date / SENT_PERIOD;
        let mut keys: Vec<Key> = bug.tickets.iter().copied().map(Key::Ticket).collect();
        keys.extend(bug.closes.iter().map(|&(id, ..)| Key::Closes(id)));
        for &person in bug.credits.iter().chain(&bug.testers) {
            keys.extend(Key::of_person(Key::Credits, person, period..=period));
        }
        for person in self.correspondents() {
            keys.extend(Key::of_person(Key::Corresponds, person, period..=period));
        }
        keys.extend(bug.mends.iter().filter_map(|id| Key::digits(id)).map(Key::Mends));
        for culprit in bug.sayings.iter().filter_map(Saying::culprit) {
            keys.extend(culprit.commit.as_deref().and_then(Key::digits).map(Key::Blames));
            keys.extend((culprit.title != NO_TITLE).then_some(Key::Awaits(culprit.title)));
        }
        match (bug.reporter, self.is_reply && self.parent.is_some()) {
            (Some(_), true) => keys.extend(self.references.iter().copied().map(Key::Reply)),
            (Some(Reporter::Person), false) => {
                keys.extend(Key::of_person(Key::ReportedBy, self.sender, period..=period));
            }
            _ => {}
        }
        let tracks_parent = bug.sayings.contains(&Saying::Tracks { is_parent: true });
        keys.extend(self.parent.filter(|_| tracks_parent).map(Key::Reply));
        keys.extend((bug.reporter == Some(Reporter::Syzbot)).then_some(Key::Crash(self.title)));
        keys.extend(bug.sayings.iter().filter_map(|saying| match saying {
            Saying::Fix(named, ..) => (named.title != NO_TITLE).then_some(Key::Awaits(named.title)),
            Saying::PointsTo(id, _) => Some(Key::PointsTo(*id)),
            Saying::Closes(Resolution::Duplicate(original), ..) => original.map(Key::Duplicates),
            _ => None,
        }));
        keys
    }

    /// Whether it can be a revision of other mail, or the source of a commit.
    fn is_work(&self) -> bool {
        self.is_offer() || !(self.is_reply || self.is_pull || self.is_bot || self.notice.is_some())
    }

    /// The keys that other postings of the same work have too: titles, patch-id and change-id.
    pub(crate) fn work_keys(&self) -> impl Iterator<Item = Key> {
        let titles = self.titles().map(Key::Title).filter(|_| !self.is_backport);
        // A patch for a stable kernel alone has a commit of its own, but a backport's is the
        // original's.
        let is_copy = self.is_backport && self.mentions.iter().any(|one| one.commit.is_some());
        let patch_id = self.patch_id().filter(|_| !is_copy).map(Key::PatchId);
        titles.chain(patch_id).chain(self.change_id.map(Key::ChangeId)).filter(|_| self.is_work())
    }

    /// The keys that like patches share.
    pub(crate) fn line_keys(&self) -> impl Iterator<Item = Key> {
        let diff = self.diff.iter().filter(|_| self.is_offer() && !self.is_backport);
        diff.flat_map(|diff| diff.changes.leading()).copied().map(Key::Changes)
    }

    /// The keys that its rivals have too.
    pub(crate) fn spot_keys(&self) -> impl Iterator<Item = Key> {
        self.diff.iter().flat_map(|diff| &diff.edits).map(|edit| Key::Edits(edit.spot))
    }

    /// The keys that its author's other patches to the same files have, so many `eras` later.
    pub(crate) fn file_keys(&self, eras: i32) -> impl Iterator<Item = Key> {
        let author = if self.author.name == 0 { self.author.address } else { self.author.name };
        let diff = self.diff.iter().filter(|_| self.is_patch && !self.is_backport);
        let files = diff.flat_map(|diff| diff.files.hashes().iter().take(MAX_FILE_KEYS));
        let era = (self.stated_date / ERA).wrapping_add_signed(eras);
        files.map(move |&file| Key::Touches(author, file, era))
    }

    /// The keys by which an author's patches and the shortlogs with that author meet.
    pub(crate) fn author_keys(&self) -> impl Iterator<Item = Key> {
        let period = self.stated_date / SENT_PERIOD;
        let is_own = self.is_patch && !self.is_backport && self.author.name != 0;
        let entries = self.mentions.iter().filter(|one| one.words.is_some());
        let listed = entries.filter_map(move |one| Some(Key::Lists(one.author?, period)));
        listed.chain(is_own.then_some(Key::Authored(self.author.name, period)))
    }

    /// If it may open a revision, the key of those that its sender sent as `version` around `date`.
    pub(crate) fn sent_key(&self, version: u32, date: u32) -> Option<Key> {
        let opens = self.index == Some(0) || (self.is_patch && self.index.unwrap_or(1) == 1);
        (opens && self.is_work() && !self.is_reply && !self.is_backport).then_some(Key::Sent(
            self.sender.address,
            version,
            date / SENT_PERIOD,
        ))
    }

    pub(crate) fn unthreaded_key(&self) -> Option<Key> {
        let total = self.total.filter(|&total| total > 1 && self.parent.is_none())?;
        let key = Key::Unthreaded(self.sender.address, self.version.unwrap_or(1), total);
        (!self.is_reply && (self.is_patch || self.index == Some(0))).then_some(key)
    }

    /// The titles of the patches and commits that it names.
    pub(crate) fn named_titles(&self) -> impl Iterator<Item = Title> {
        let noticed = self.notice.iter().flat_map(|notice| &notice.entries).map(|one| one.title);
        noticed.chain(self.mentions.iter().map(|one| one.title)).filter(|&it| it != NO_TITLE)
    }

    /// Whether only a person with a tree sends such mail.
    pub(crate) fn shows_tree(&self) -> bool {
        let takes = |it: &Statement| it.verb == Verb::Applied && it.names_tree && !it.has_subject;
        self.is_pull
            || self.notice.as_ref().is_some_and(|notice| notice.sign == Sign::Thanks)
            || self.statements.iter().any(takes)
    }
}
