//! What shows a patch's state, and how far each kind of evidence can be trusted.

use klmcp_datadir::DocId;
use serde::{Deserialize, Serialize};

/// How sure it is that a patch was applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Confidence {
    /// A git tree has it.
    Certain,
    /// A program said so, or a commit is much like it.
    High,
    /// It rests on a person's words, or on a title.
    Medium,
    /// It is inferred, and may have been applied in another form.
    Low,
}

impl Confidence {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Certain => "certain",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

/// Defines [`Sign`] from one row for each kind: its name in replies, and its confidence.
macro_rules! signs {
    ($($(#[$doc:meta])+ $sign:ident = $name:literal, $confidence:expr;)+) => {
        /// A kind of evidence. Of those that show a patch applied, the surest come first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Sign {
            $($(#[$doc])+ $sign,)+
        }

        impl Sign {
            /// Its name in replies.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$sign => $name,)+
                }
            }

            /// `None` if it does not show that a patch was applied.
            pub fn confidence(self) -> Option<Confidence> {
                use Confidence::*;
                match self {
                    $(Self::$sign => $confidence,)+
                }
            }
        }
    };
}

signs! {
    /// A commit in a git tree has its patch-id, or has its title and links to it.
    Tree = "git_tree", Some(Certain);
    /// patchwork-bot's reply.
    Patchwork = "patchwork_bot", Some(High);
    /// The notice of tip-bot, or of another tree that uses its program.
    Tip = "tip_bot", Some(High);
    /// pr-tracker-bot's reply to a pull request.
    PullTracker = "pr_tracker_bot", Some(High);
    /// A maintainer's list of commits, as `b4 ty` writes it.
    Thanks = "b4_thanks", Some(High);
    /// A commit links to it, but has another title and another diff.
    TreeLink = "git_tree_link", Some(High);
    /// A commit has its title and author.
    TreeTitle = "git_tree_title", Some(High);
    /// A commit has most of its changed lines, or is a large part of it.
    TreeContent = "git_tree_content", Some(High);
    /// A backport of a commit with its title.
    Backport = "backport", Some(High);
    /// patchwork-bot's summary for a list.
    PatchworkSummary = "patchwork_summary", Some(High);
    /// A maintainer's script says that it was added to a branch.
    Added = "added_notice", Some(High);
    /// A notice from the mm tree.
    Mm = "mm_commits", Some(High);
    /// A pull request's shortlog has its title.
    PullRequest = "pull_request", Some(Medium);
    /// So has the shortlog in the announcement of a project's release.
    Announced = "release_shortlog", Some(Medium);
    /// Later mail names a commit with its title, as a fix or a revert does.
    Citation = "cited_as_commit", Some(Medium);
    /// Somebody says so in a reply.
    Words = "said_in_reply", Some(Medium);
    /// The announcement of a release of linux-next or of the mm tree has its title, or the keeper
    /// of linux-next has made it for a release.
    Release = "in_linux_next", Some(Medium);
    /// A later patch was made against a tree that has its new lines.
    LaterPatch = "base_of_later_patch", Some(Low);
    /// A shortlog has its author, and its title with a few words changed.
    Retitled = "like_title_in_shortlog", Some(Low);
    /// Other patches of its series were applied, and nothing says that only those were.
    Siblings = "rest_of_series_applied", Some(Low);
    /// The revision before it was applied, and this one repeats it or has probably replaced it.
    EarlierRevision = "earlier_revision_applied", Some(Low);
    /// patchwork-bot says that its series was applied, but found no commit for this patch.
    Unmatched = "patchwork_bot_no_commit", Some(Low);
    /// It was put on a branch where patches wait for review.
    Staged = "staged", None;
    /// It was taken out of the tree again.
    Dropped = "dropped", None;
    /// A later revision has it.
    Revision = "later_revision", None;
    /// Its author sent its lines again, split or squashed.
    Reworked = "split_or_squashed", None;
    /// A later patch, which is not linked to it otherwise, seems to do its work anew.
    Rewritten = "rewritten", None;
    /// Another patch, which was applied, edits the same lines to the same end.
    Overtaken = "overtaken", None;
    /// A later revision of its series does not have it, as far as the archive has that.
    LeftOut = "later_revision_without_it", None;
    /// A reply says that it was sent again or replaced, or that another patch has done the same.
    Replaced = "said_to_be_replaced", None;
    /// Its author has asked for it to be ignored.
    Withdrawn = "withdrawn", None;
    /// A NAK.
    Nak = "nak", None;
    /// A Reviewed-by, Acked-by or Tested-by.
    Review = "review", None;
    /// A notice for its series lists other patches only.
    Unlisted = "notice_for_other_patches", None;
    /// Another person's reply.
    Reply = "reply", None;
}

impl Sign {
    /// Whether a shortlog has the patch's very title.
    pub(crate) fn is_shortlog(self) -> bool {
        matches!(self, Self::PullRequest | Self::Announced)
    }

    /// Whether it is an entry in a list of what some tree has.
    pub(crate) fn is_listing(self) -> bool {
        self.is_shortlog() || self == Self::Release
    }
}

/// One piece of evidence. Its texts are from mail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// Its kind.
    pub sign: Sign,
    /// The mail; `None` for a commit in a git tree.
    pub mail: Option<DocId>,
    /// The commit that it names, in lower case and perhaps abbreviated.
    pub commit: Option<String>,
    /// The tree or branch that it names.
    pub tree: Option<String>,
    /// The words that it rests on.
    pub quote: Option<String>,
}

impl Evidence {
    pub(crate) fn new(sign: Sign, mail: DocId) -> Self {
        Self { sign, mail: Some(mail), commit: None, tree: None, quote: None }
    }

    /// The mail that it holds text of, which must go when that mail is erased.
    pub(crate) fn quoted_mail(&self) -> Option<DocId> {
        self.mail.filter(|_| self.commit.is_some() || self.tree.is_some() || self.quote.is_some())
    }
}
