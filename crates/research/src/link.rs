//! Whether one posting is a revision of another.
//!
//! No one sign decides, except a change-id. Titles recur ("fixes for 6.1"), patches move between
//! series, and links point at prerequisites; so each sign needs a second.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;

use foldhash::HashSet;
use klmcp_query_router::Budget;

use crate::citation::Citation;
use crate::features::Features;
use crate::likeness::{Changes, overlap};
use crate::{DAY, Member, Posting};

/// Within this time a higher version is taken on less evidence.
pub(crate) const SOON: u32 = 60 * DAY;
const SEASON: u32 = 180 * DAY;
/// Within this time the same title is the same work, even under the same version.
const FORTNIGHT: u32 = 14 * DAY;
/// The share of changed lines, and of a title's words, that makes two postings alike.
const ALIKE_LINES: f32 = 0.4;
const ALIKE_WORDS: f32 = 0.6;

/// Why two postings are taken for revisions of one series. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Link {
    /// They have the same b4 change-id.
    ChangeId,
    /// The later links to the earlier.
    Url,
    /// They have the same title.
    Title,
    /// This many patches have the same title or patch-id.
    SharedPatches(usize),
    /// The later was sent in reply, by the same person and with a higher version.
    Reply,
    /// The same person soon sent the next version of a like change, and nothing else claims either.
    Alike,
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ChangeId => write!(out, "same change-id"),
            Self::Url => write!(out, "link to the earlier revision"),
            Self::Title => write!(out, "same title"),
            Self::SharedPatches(count) => {
                write!(out, "patches with the same title or patch-id: {count}")
            }
            Self::Reply => write!(out, "sent in reply with a higher version"),
            Self::Alike => {
                write!(out, "next version of a like change by the same sender (a guess)")
            }
        }
    }
}

/// Two postings, in the order in which they were sent. Once the time is up, no answer on them holds.
pub(crate) struct Succession<'a> {
    pub(crate) earlier: &'a Posting,
    pub(crate) later: &'a Posting,
    budget: &'a Budget,
}

impl<'a> Succession<'a> {
    pub(crate) fn of(one: &'a Posting, other: &'a Posting, budget: &'a Budget) -> Self {
        let sent =
            |posting: &Posting| (posting.lead().row.date, posting.version, posting.lead().row.key);
        if sent(one) <= sent(other) {
            Self { earlier: one, later: other, budget }
        } else {
            Self { earlier: other, later: one, budget }
        }
    }

    /// The surest link that needs no knowledge of other postings.
    pub(crate) fn link(&self) -> Option<Link> {
        let Self { earlier, later, budget } = *self;
        if earlier.features().is_backport || later.features().is_backport {
            return None;
        }
        if earlier.change_id().is_some() && earlier.change_id() == later.change_id() {
            return Some(Link::ChangeId);
        }
        let shared: usize = self.shared_patches();
        let is_reply = budget
            .each_cheap(earlier.sent())
            .any(|member| later.lead().mail.references.contains(&member.mail().message_id));
        if self.is_cited(shared) {
            Some(Link::Url)
        } else if self.is_same_title(shared, is_reply) {
            Some(Link::Title)
        } else if self.is_mostly_shared(shared) {
            Some(Link::SharedPatches(shared))
        } else {
            (is_reply && self.is_same_hand() && self.rises() && self.has_common_file())
                .then_some(Link::Reply)
        }
    }

    /// Whether they look like neighbouring revisions that share no title.
    pub(crate) fn is_next_and_alike(&self) -> bool {
        let (old, new): (&Features, &Features) = (self.earlier.features(), self.later.features());
        let [old_words, new_words] =
            [old, new].map(|features| features.title.split(' ').collect::<HashSet<&str>>());
        self.is_next_soon()
            && !self.earlier.is_backport()
            && !self.later.is_backport()
            && self.has_common_file()
            && (self.has_like_changes() || overlap(&old_words, &new_words) >= ALIKE_WORDS)
    }

    fn is_cited(&self, shared: usize) -> bool {
        let is_ours = |citation: &&Citation| {
            self.earlier.sent().any(|member| member.mail().message_id == citation.id)
        };
        self.budget.each(&self.later.features().citations).filter(is_ours).any(|citation| {
            if citation.names(self.earlier.version) {
                (self.rises() || shared > 0)
                    && (self.is_same_hand() || shared > 0 || self.has_like_changes())
            } else {
                self.rises() && self.is_same_hand() && self.has_like_changes()
            }
        })
    }

    fn is_same_title(&self, shared: usize, is_reply: bool) -> bool {
        let (old, new): (&Features, &Features) = (self.earlier.features(), self.later.features());
        if old.title.is_empty() || old.title != new.title || !self.has_common_file() {
            return false;
        }
        // A lone patch shares its title with itself, which is no second sign.
        let is_same_work =
            || is_reply || (shared > 0 && self.later.cover.is_some()) || self.has_like_changes();
        match (self.is_same_hand(), self.rises()) {
            (true, true) => self.gap() <= SEASON || is_same_work(),
            (true, false) => {
                (self.gap() <= FORTNIGHT && self.later.cover.is_none()) || is_same_work()
            }
            // Two people often send the same small fix.
            (false, rises) => rises && is_same_work(),
        }
    }

    fn is_mostly_shared(&self, shared: usize) -> bool {
        let sizes: [usize; 2] = [self.earlier, self.later].map(|posting| posting.patches.len());
        let (fewer, more): (usize, usize) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
        let is_enough = match (self.is_same_hand(), self.rises()) {
            (true, true) => shared * 2 >= more || (shared * 2 >= fewer && self.is_next_soon()),
            (true, false) => shared * 3 >= more * 2,
            (false, rises) => rises && shared * 2 > more,
        };
        is_enough
            && (shared > 1 || (shared == 1 && (self.is_next_soon() || self.has_like_changes())))
    }

    fn shared_patches(&self) -> usize {
        let titles: &HashSet<String> = &self.earlier.features().patch_titles;
        let ids: LazyCell<HashSet<&str>, _> = LazyCell::new(|| {
            self.budget.each(&self.earlier.patches).filter_map(Member::patch_id).collect()
        });
        let is_shared = |(patch, title): &(&Member, &String)| {
            titles.contains(*title) || patch.patch_id().is_some_and(|id| ids.contains(id))
        };
        self.budget
            .each(&self.later.patches)
            .zip(&self.later.features().titles)
            .filter(is_shared)
            .count()
    }

    fn rises(&self) -> bool {
        let is_rfc = |posting: &Posting| posting.lead().mail.subject.has_tag("rfc");
        self.later.version > self.earlier.version || (is_rfc(self.earlier) && !is_rfc(self.later))
    }

    fn is_next_soon(&self) -> bool {
        self.later.version == self.earlier.version + 1 && self.gap() <= SOON && self.is_same_hand()
    }

    fn gap(&self) -> u32 {
        self.later.lead().row.date - self.earlier.lead().row.date
    }

    fn is_same_hand(&self) -> bool {
        !self.earlier.features().hands.is_disjoint(&self.later.features().hands)
    }

    /// A cover whose patches all went to other lists has no files to disagree by.
    fn has_common_file(&self) -> bool {
        let (old, new): (&BTreeSet<String>, &BTreeSet<String>) =
            (&self.earlier.features().files, &self.later.features().files);
        // By name alone, since directories move between revisions.
        let name = |path: &'a String| path.rsplit('/').next();
        old.is_empty()
            || new.is_empty()
            || !old
                .iter()
                .map(name)
                .collect::<HashSet<_>>()
                .is_disjoint(&new.iter().map(name).collect())
    }

    fn has_like_changes(&self) -> bool {
        let [old, new] = [self.earlier, self.later].map(|posting| {
            let patches = posting.patches.iter().map(Member::mail);
            posting.features().changes.get_or_init(|| Changes::of(patches, self.budget))
        });
        old.likeness(new) >= ALIKE_LINES
    }
}
