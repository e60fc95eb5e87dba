//! Whether one posting is a revision of another.
//!
//! No one sign decides, except a change-id. Titles recur ("fixes for 6.1"), patches move between
//! series, and links point at prerequisites; so each sign needs a second.

use super::patches::{ALIKE_LINES, FORTNIGHT, Kinship, SEASON, kinship};
use crate::derive::posting::{Part, Posting, with_key};
use crate::facts::{Citation, Diff, NO_TITLE};
use crate::{DAY, Link};

/// Within this time a higher version is taken on less evidence.
pub(super) const SOON: u32 = 60 * DAY;
/// The share of their words at which the titles that lead two postings are alike.
const ALIKE_LEADS: f32 = 0.6;
/// The share of changed lines that links two series which have no other sign.
const SAME_LINES: f32 = 0.6;
/// A rewrite is recognised by so many of the first patches of each posting.
const MAX_REWRITTEN: usize = 4;

/// Shorter series are of like length by chance.
const MIN_TELLING_SIZE: u32 = 5;

/// A possible link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tie {
    /// It holds only if nothing better links either posting to the other's version.
    pub(super) is_guess: bool,
    pub(super) link: Link,
}

/// Two postings, in the order in which they were sent.
#[derive(Clone, Copy)]
pub(super) struct Succession<'a> {
    pub(super) earlier: &'a Posting,
    pub(super) later: &'a Posting,
}

impl Succession<'_> {
    /// The surest link that needs no knowledge of other postings.
    pub(super) fn tie(self) -> Option<Tie> {
        let Self { earlier, later } = self;
        if earlier.features().is_backport || later.features().is_backport {
            return None;
        }
        let sure = |link: Link| Some(Tie { is_guess: false, link });
        if earlier.change_id().is_some() && earlier.change_id() == later.change_id() {
            return sure(Link::ChangeId);
        }
        let shared = self.shared_patches();
        let is_reply = later.lead.references.iter().any(|id| self.is_earlier(*id));
        let is_cited = self.is_cited(shared);
        let has_same_title =
            earlier.lead.title != NO_TITLE && earlier.lead.title == later.lead.title;
        if is_cited && (shared > 0 || has_same_title || self.has_like_changes()) {
            sure(Link::Url)
        } else if has_same_title && self.is_same_work(shared, is_reply) {
            sure(Link::Title)
        } else if self.is_mostly_shared(shared) {
            sure(Link::SharedPatches(shared))
        } else if is_reply && self.is_same_person() && self.rises() && self.has_common_file() {
            sure(Link::Reply)
        } else if self.is_same_content() {
            sure(Link::Content)
        } else if is_cited {
            Some(Tie { is_guess: true, link: Link::Url })
        } else {
            self.is_next_and_alike().then_some(Tie { is_guess: true, link: Link::Alike })
        }
    }

    /// Whether `id` is that of a member of the earlier posting.
    fn is_earlier(self, id: u64) -> bool {
        self.earlier.features().ids.binary_search(&id).is_ok()
    }

    fn is_cited(self, shared: usize) -> bool {
        let Self { earlier, later } = self;
        let is_revision = |citation: &Citation| {
            if citation.names(earlier.version) {
                (self.rises() || self.is_mostly_shared(shared))
                    && (self.is_same_person() || shared > 0 || self.has_like_changes())
            } else {
                self.rises()
                    && self.is_same_person()
                    && (self.has_like_title() || self.has_like_changes())
            }
        };
        // A part that is split off links to the series that it came from, and that one may go on.
        let is_next = later.version == earlier.version + 1;
        let [fewer, more] = self.sizes();
        (is_next || fewer * 3 >= more || later.lead.title == earlier.lead.title)
            && later.lead.citations.iter().filter(|one| self.is_earlier(one.id)).any(is_revision)
    }

    /// For two postings with the same title.
    fn is_same_work(self, shared: usize, is_reply: bool) -> bool {
        // A lone patch shares its title with itself, which is no second sign.
        let has_second_sign =
            || is_reply || (shared > 0 && self.later.cover.is_some()) || self.has_like_changes();
        self.has_common_file()
            && match (self.is_same_person(), self.rises()) {
                (true, true) => self.gap() <= SEASON || has_second_sign(),
                (true, false) => {
                    (self.gap() <= FORTNIGHT && self.later.cover.is_none()) || has_second_sign()
                }
                // Two people often send the same small fix.
                (false, rises) => rises && has_second_sign(),
            }
    }

    fn is_mostly_shared(self, shared: usize) -> bool {
        let mut sizes = [self.earlier, self.later].map(|posting| posting.patches.len());
        sizes.sort_unstable();
        let [fewer, more] = sizes;
        let is_next = self.is_next_soon() || self.is_next_of_like_size();
        let is_enough = match (self.is_same_person(), self.rises()) {
            (true, true) => shared * 2 >= more || (shared * 2 >= fewer && is_next),
            (true, false) => shared * 3 >= more * 2,
            (false, rises) => rises && shared * 2 > more,
        };
        is_enough && (shared > 1 || (shared == 1 && (is_next || self.has_like_changes())))
    }

    /// Whether the changed lines alone show it, as when a patch comes back retitled or split.
    fn is_same_content(self) -> bool {
        if let ([earlier], [later]) = (&self.earlier.patches[..], &self.later.patches[..]) {
            return matches!(kinship(&earlier.node, &later.node), Some(Kinship::Same(_)))
                && self.earlier.total == self.later.total;
        }
        let lines = self.earlier.features().changes.overlap(&self.later.features().changes);
        let files = self.earlier.features().files.overlap(&self.later.features().files);
        self.is_same_person()
            && self.gap() <= SEASON
            && self.later.version >= self.earlier.version
            && lines.shared >= 4
            && lines.likeness().min(files.likeness()) >= SAME_LINES
    }

    /// Whether they look like neighbouring revisions that share no title.
    fn is_next_and_alike(self) -> bool {
        let (old, new) = (self.earlier.features(), self.later.features());
        let files = old.files.overlap(&new.files);
        // A review often leads to a quick rewrite, in which little stays but the place.
        let is_rewritten = || {
            fn diffs(posting: &Posting) -> impl Iterator<Item = &Diff> {
                posting.patches.iter().take(MAX_REWRITTEN).flat_map(|patch| &patch.node.diff)
            }
            let pairs =
                || diffs(self.earlier).flat_map(|old| diffs(self.later).map(move |new| (old, new)));
            self.gap() <= FORTNIGHT
                && files.likeness() >= 0.5
                && old.changes.overlap(&new.changes).shared > 0
                && pairs().any(|(old, new)| old.is_at_same_place(new))
                && !pairs().any(|(old, new)| new.builds_on(old))
        };
        self.is_next_soon()
            && files.shared > 0
            && (self.has_like_changes() || self.has_like_title() || is_rewritten())
    }

    /// How many patches of the shorter posting have a title or a patch-id that the other has.
    fn shared_patches(self) -> usize {
        let Self { earlier, later } = self;
        let is_shorter = earlier.patches.len() < later.patches.len();
        let (short, long) = if is_shorter { (earlier, later) } else { (later, earlier) };
        let long = long.features();
        let is_shared = |patch: &&Part| {
            !with_key(&long.titles, patch.node.title).is_empty()
                || patch.node.patch_id().is_some_and(|id| !with_key(&long.patch_ids, id).is_empty())
        };
        short.patches.iter().filter(is_shared).count()
    }

    /// How many patches they announce, the smaller number first.
    fn sizes(self) -> [u32; 2] {
        let (one, other) = (self.earlier.total.max(1), self.later.total.max(1));
        [one.min(other), one.max(other)]
    }

    fn rises(self) -> bool {
        let Self { earlier, later } = self;
        later.version > earlier.version || (earlier.lead.is_rfc && !later.lead.is_rfc)
    }

    fn is_next_soon(self) -> bool {
        self.later.version == self.earlier.version + 1
            && self.gap() <= SOON
            && self.is_same_person()
    }

    /// Whether they announce series of like length, of which the archive may have only a few patches.
    fn is_next_of_like_size(self) -> bool {
        let [fewer, more] = self.sizes();
        self.later.version == self.earlier.version + 1
            && self.is_same_person()
            && fewer >= MIN_TELLING_SIZE
            && fewer * 2 >= more
    }

    fn gap(self) -> u32 {
        self.later.lead.row.date.saturating_sub(self.earlier.lead.row.date)
    }

    /// Whether they share a sender or an author.
    fn is_same_person(self) -> bool {
        let theirs = &self.later.features().people;
        self.earlier.features().people.iter().any(|one| theirs.iter().any(|other| one.is(*other)))
    }

    /// A cover whose patches all went to other lists has no files to disagree by.
    fn has_common_file(self) -> bool {
        let (old, new) = (&self.earlier.features().files, &self.later.features().files);
        old.hashes().is_empty() || new.hashes().is_empty() || old.overlap(new).shared > 0
    }

    fn has_like_title(self) -> bool {
        self.earlier.lead.words.overlap(&self.later.lead.words).likeness() >= ALIKE_LEADS
    }

    fn has_like_changes(self) -> bool {
        let (old, new) = (self.earlier.features(), self.later.features());
        old.changes.overlap(&new.changes).likeness() >= ALIKE_LINES
    }
}
