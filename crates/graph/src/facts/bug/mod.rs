//! What one mail says about a bug: that it reports one, fixes one, or tells what became of one.

mod commands;
mod commits;
mod fix;
mod outcomes;
mod report;
mod words;

use klmcp_mail::{Mail, Ticket, stable_hash};
use klmcp_trees::{CommitKey, CommitLookup};
use serde::{Deserialize, Serialize};

use super::{Facts, Identity, Title, clipped, title_of};
use crate::{Confidence, FixSign, Reporter};

/// No more of each kind are taken from one mail.
const MAX_SAYINGS: usize = 32;

/// Message-IDs and [tickets](Ticket) are hashed alike, and both are called *ids* here.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BugFacts {
    /// Set if it has the form of a report, or is a reply that keeps the subject of one.
    pub(crate) reporter: Option<Reporter>,
    /// The bugs in trackers that it is about.
    pub(crate) tickets: Vec<u64>,
    pub(crate) has_reproducer: bool,
    /// It is a reply with a stack trace in its own words.
    pub(crate) has_trace: bool,
    /// For a reply to a person's report, the first person in `To:`, who wrote the mail that it answers.
    pub(crate) addressee: Option<Identity>,
    /// In the order of the text.
    pub(crate) sayings: Vec<Saying>,
    /// For a report, the keys of the commits that link to it.
    pub(crate) commit_keys: Vec<CommitKey>,
    /// For a patch or a copy of a commit, the ids that it names as what it fixes.
    pub(crate) closes: Vec<(u64, FixSign, Confidence)>,
    /// Likewise, the people in its `Reported-by:` trailers.
    pub(crate) credits: Vec<Identity>,
    /// Likewise, those in `Tested-by:`.
    pub(crate) testers: Vec<Identity>,
    /// For a copy of a commit, the commits in its `Fixes:` trailers.
    pub(crate) mends: Vec<String>,
}

/// A commit, or a patch that is to become one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Named {
    pub(crate) commit: Option<String>,
    /// Its title as written, which may be empty.
    pub(crate) subject: String,
    pub(crate) title: Title,
}

impl Named {
    fn new(commit: Option<String>, subject: &str) -> Self {
        let subject = clipped(subject);
        Self { commit, title: title_of(&subject), subject }
    }
}

/// A command to a tracker, or words to that effect.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Saying {
    /// It asks regzbot to track this mail, or else the one that it answers.
    Tracks {
        is_parent: bool,
    },
    Culprit(Named, Confidence),
    /// It repeats a culprit from the mail that it answers.
    QuotedCulprit(Named, Confidence),
    Fix(Named, FixSign, Confidence),
    /// It links to the mail with this id, which may be a fix.
    PointsTo(u64, Pointer),
    /// What it answers makes the bug go away.
    Confirms,
    /// What it answers does not.
    Denies,
    Closes(Resolution, Confidence, String),
    /// It takes back the last `#syz fix`.
    Unfix,
    /// It takes back all that has closed the bug without a fix.
    Reopens,
}

impl Saying {
    /// The commit that it blames.
    pub(crate) fn culprit(&self) -> Option<&Named> {
        match self {
            Self::Culprit(named, _) | Self::QuotedCulprit(named, _) => Some(named),
            _ => None,
        }
    }

    /// Whether it is what people say who have the bug and try things on it.
    pub(crate) fn is_of_trial(&self) -> bool {
        matches!(
            self,
            Self::Confirms
                | Self::Denies
                | Self::Closes(Resolution::PatchWorks, ..)
                | Self::Culprit(_, Confidence::High)
        )
    }
}

/// What a reply means by a link.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) enum Pointer {
    /// It says that a fix was posted there.
    PostedFix,
    /// It speaks of a fix, or says hardly more than the link.
    Fix,
    Aside,
}

/// How a bug is closed without naming a fix.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Resolution {
    Fixed,
    /// Its sender has fixed something, which counts if they answer the report and not a review.
    Mended,
    /// Its sender has posted a fix.
    FixSent,
    /// Of the report with this id, or with this [title](Title).
    Duplicate(Option<u64>),
    Invalid,
    /// Some patch helps, which counts if its sender reported the bug.
    PatchWorks,
    /// Its sender takes it back, which counts if they reported it.
    Withdrawn,
    /// Nobody follows it any more, though it may still be a bug.
    GivenUp,
}

impl BugFacts {
    /// `facts` has all else that is known of `mail`. `None` if it says nothing about bugs.
    pub(super) fn of(mail: &Mail, facts: &Facts) -> Option<Box<Self>> {
        let mut own = Self { reporter: report::reporter(mail, facts), ..Self::default() };
        let is_fix = facts.is_offer() || facts.is_backport || facts.notice.is_some();
        if is_fix && (!facts.is_bot || facts.notice.is_some()) {
            own.closes = fix::closes(mail);
            own.credits = fix::people(mail, "reported-by");
            own.testers = fix::people(mail, "tested-by");
            own.mends = fix::mends(mail, facts);
        }
        let mut tickets: Vec<Ticket> = Vec::new();
        if !facts.is_backport && facts.notice.is_none() {
            own.sayings = commands::read(mail, facts, &mut tickets);
        }
        if own.reporter.is_some() || (mail.parent.is_some() && !facts.is_patch && !is_fix) {
            own.sayings.extend(words::read(mail, facts, own.reporter).take(MAX_SAYINGS));
            own.has_reproducer = report::has_reproducer(mail);
            own.has_trace = facts.is_reply && report::has_trace(mail);
        }
        if facts.is_reply && own.reporter == Some(Reporter::Person) {
            // So many patches credit the test robot that its name ties none of them to this bug.
            let person = mail.to.iter().next().filter(|it| !report::is_test_robot(it));
            own.addressee = person.map(Identity::of);
        }
        if own.reporter.is_some() || !own.sayings.is_empty() {
            tickets.extend(report::tickets(mail, own.reporter));
        }
        let mut ids: Vec<String> = tickets.iter().map(Ticket::to_string).collect();
        ids.sort_unstable();
        ids.dedup();
        own.tickets = ids.iter().map(stable_hash).collect();
        if own.reporter.is_some() {
            let root = mail.references.first().filter(|_| facts.is_reply);
            ids.extend([&mail.message_id].into_iter().chain(root).cloned());
            own.commit_keys =
                ids.into_iter().filter_map(|id| CommitLookup::Link(id).key()).collect();
        }
        (own != Self::default()).then(|| Box::new(own))
    }
}
