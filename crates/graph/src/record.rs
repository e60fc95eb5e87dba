//! What is derived and stored for one message.

use std::fmt;

use klmcp_datadir::DocId;
use serde::{Deserialize, Serialize};

use crate::{Bug, Confidence, Evidence, Label, State};

/// All that is derived for one message. A revision is named by its *lead*: its cover, or else its
/// first patch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// These two come first, so that they can be read alone.
    pub(crate) upkeep: Upkeep,
    pub(crate) reported: Reported,
    /// Its CVEs and its stable branches.
    pub(crate) labels: Vec<Label>,
    pub(crate) place: Option<Place>,
    pub(crate) verdict: Option<Verdict>,
    /// Whether `state:` finds it, as it does every patch but the backports.
    pub(crate) is_listed: bool,
    /// For a lead, its revision.
    pub(crate) revision: Option<Revision>,
    /// For the first lead of a series with several revisions, all of its leads.
    pub(crate) series: Vec<DocId>,
    /// For the [head of a family](Upkeep::family_head), all leads of its threads.
    pub(crate) family: Vec<DocId>,
}

/// What tells whether a change elsewhere can affect a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Upkeep {
    /// For a patch, what later patches show of it. New mail that leaves this as it is causes no
    /// other work.
    pub(crate) witness: Option<Witness>,
    /// For a patch, whether it is applied by more than a guess, and so may have overtaken others.
    pub(crate) is_surely_applied: bool,
    /// For a patch, whether no evidence has settled it, so that its verdict may depend on a rewrite of
    /// it, on a rival, or on a like title in a shortlog.
    pub(crate) is_guessed_at: bool,
    /// For such a patch, the mail with that shortlog.
    pub(crate) shortlog: Option<DocId>,
    /// Likewise, that rival.
    pub(crate) rival: Option<DocId>,
    /// For a lead, the first lead of the threads that were derived together, if there are several.
    pub(crate) family_head: Option<DocId>,
}

/// What a message has to do with a bug.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reported {
    /// The report that it is, or that it is about.
    pub(crate) report: Option<DocId>,
    /// For a report, its bug.
    pub(crate) bug: Option<Box<Bug>>,
}

/// Where a message stands in a revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The lead of the revision.
    pub revision: DocId,
    /// The cover or patch that the message is, or that it is a reply to.
    pub member: DocId,
}

/// The later patch that shows a patch to be in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub(crate) patch: DocId,
    pub(crate) date: u32,
    pub(crate) basis: Basis,
}

/// What a [`Witness`] has of the patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Basis {
    /// Such a line is often elsewhere in the file too.
    OneLine,
    Lines,
    /// It starts from the very file that the patch produced.
    Blob,
}

/// One posting of a series: a cover letter and its patches, or a lone patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revision {
    /// The cover letter, if there is one and the archive has it.
    pub cover: Option<Member>,
    /// The patches that were sent with it and that the archive has, in order.
    pub patches: Vec<Member>,
    /// The cover's version, else the patches', else 1.
    pub version: u32,
    /// How many patches were announced.
    pub total: u32,
    /// If only some patches were sent anew, the lead of the revision that has the others.
    pub amends: Option<DocId>,
    /// The first lead of its series.
    pub series: DocId,
    /// Its surest link to an earlier revision or, having none, to a later one.
    pub link: Option<(Link, DocId)>,
    /// The lead of the revision that it revises. A resend revises what the original did.
    pub revises: Option<DocId>,
}

/// A cover letter or a patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// The mail.
    pub doc: DocId,
    /// Its number in the series; 0 for the cover.
    pub index: u32,
    /// The discussion below it, in reading order.
    pub replies: Vec<DocId>,
}

impl Revision {
    /// The cover, then the patches.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.cover.iter().chain(&self.patches)
    }

    /// Its members and their replies.
    pub fn docs(&self) -> impl Iterator<Item = DocId> {
        self.members().flat_map(|member| [member.doc].into_iter().chain(member.replies.clone()))
    }
}

/// Why two revisions are taken for one series. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// The same person changes mostly the same lines.
    Content,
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
            Self::Content => write!(out, "same author, and mostly the same changed lines"),
            Self::Alike => {
                write!(out, "next version of a like change by the same sender (a guess)")
            }
        }
    }
}

/// What became of a patch, a pull request or a cover letter's series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The first state that holds.
    pub state: State,
    /// How sure it is that it was applied. A series is no surer than its least sure patch.
    pub confidence: Option<Confidence>,
    /// What shows the state, the surest first, apart from the [`reviews`](Self::reviews).
    pub evidence: Vec<Evidence>,
    /// What was said of it and no longer holds, and NAKs that its state passes over.
    pub history: Vec<Evidence>,
    /// The ids that it was applied as, the likeliest to be mainline's first.
    pub commits: Vec<String>,
    /// Another revision of this patch, which was applied.
    pub applied_instead: Option<DocId>,
    /// The replies whose senders reviewed, acked or tested it, or the same diff before.
    pub reviews: Vec<DocId>,
    /// The mail that names its commit by its title, each with the number of the
    /// [mention](crate::Graph::mentions).
    pub(crate) follow_ups: Vec<(DocId, u32)>,
}

impl Verdict {
    /// Every id that leads to it, also those of a commit that was dropped or replaced.
    pub(crate) fn all_commits(&self) -> impl Iterator<Item = &String> {
        self.commits.iter().chain(self.history.iter().flat_map(|one| &one.commit))
    }
}
