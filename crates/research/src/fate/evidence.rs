//! What shows a patch's state, and how far each kind of it can be trusted.

use std::sync::Arc;

use klmcp_query_router::Message;

/// A kind of evidence. Of those that show a patch applied, the surest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Sign {
    /// A commit in a git tree has its patch-id, or links to it.
    Tree,
    /// patchwork-bot's reply.
    Patchwork,
    /// tip-bot's notice.
    Tip,
    /// pr-tracker-bot's reply to a pull request.
    PullTracker,
    /// A maintainer's list of commits, as `b4 ty` writes it.
    Thanks,
    /// A commit by its author links to it, but has another title and another diff.
    TreeLink,
    /// A commit in a git tree has its title and author.
    TreeTitle,
    /// A backport of a commit with its title.
    Backport,
    /// patchwork-bot's summary for a list.
    PatchworkSummary,
    /// A maintainer's `patch "TITLE" added to BRANCH`.
    Added,
    /// A notice from the mm tree.
    Mm,
    /// A pull request's shortlog has its title.
    PullRequest,
    /// Later mail names a commit with its title, as a fix or a revert does.
    Citation,
    /// Somebody says so in a reply.
    Words,
    /// patchwork-bot says that its series was applied, but found no commit for this patch.
    Unmatched,
    /// It was taken out of the tree again.
    Dropped,
    /// A later revision has it.
    Revision,
    /// A later revision of its series does not have it, as far as the archive has that.
    LeftOut,
    /// A NAK.
    Nak,
    /// A Reviewed-by or Acked-by.
    Review,
    /// A notice for its series lists other patches only.
    Unlisted,
    /// Another person's reply.
    Reply,
}

/// How sure it is that a patch was applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Confidence {
    /// A git tree has it.
    Certain,
    /// A program said so, or it is in a stable tree.
    High,
    /// It rests on a person's words, or on a title.
    Medium,
    /// It may have been applied in another form.
    Low,
}

impl Sign {
    /// `None` if it does not show that a patch was applied.
    pub fn confidence(self) -> Option<Confidence> {
        match self {
            Self::Tree => Some(Confidence::Certain),
            _ if self <= Self::Mm => Some(Confidence::High),
            _ if self <= Self::Words => Some(Confidence::Medium),
            Self::Unmatched => Some(Confidence::Low),
            _ => None,
        }
    }

    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tree => "git_tree",
            Self::Patchwork => "patchwork_bot",
            Self::Tip => "tip_bot",
            Self::PullTracker => "pr_tracker_bot",
            Self::Thanks => "b4_thanks",
            Self::TreeLink => "git_tree_link",
            Self::TreeTitle => "git_tree_title",
            Self::Backport => "backport",
            Self::PatchworkSummary => "patchwork_summary",
            Self::Added => "added_notice",
            Self::Mm => "mm_commits",
            Self::PullRequest => "pull_request",
            Self::Citation => "cited_as_commit",
            Self::Words => "said_in_reply",
            Self::Unmatched => "patchwork_bot_no_commit",
            Self::Dropped => "dropped",
            Self::Revision => "later_revision",
            Self::LeftOut => "later_revision_without_it",
            Self::Nak => "nak",
            Self::Review => "review",
            Self::Unlisted => "notice_for_other_patches",
            Self::Reply => "reply",
        }
    }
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

/// One piece of evidence. Its texts are from mail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// Its kind.
    pub sign: Sign,
    /// The mail; `None` for a commit in a git tree.
    pub message: Option<Arc<Message>>,
    /// The commit that it names, in lower case and perhaps abbreviated.
    pub commit: Option<String>,
    /// The tree or branch that it names.
    pub tree: Option<String>,
    /// The words that it rests on.
    pub quote: Option<String>,
}

impl Evidence {
    pub(super) fn new(sign: Sign, message: &Arc<Message>) -> Self {
        Self { sign, message: Some(Arc::clone(message)), commit: None, tree: None, quote: None }
    }

    pub(super) fn quoting(self, words: Option<&str>) -> Self {
        let on_one_line = |words: &str| words.split_whitespace().collect::<Vec<&str>>().join(" ");
        Self { quote: words.map(on_one_line), ..self }
    }

    /// The memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let texts = [&self.commit, &self.tree, &self.quote].into_iter().flatten();
        size_of::<Self>() + texts.map(String::len).sum::<usize>()
    }

    /// A commit comes after all mail: a tree shows how things stand now.
    pub(super) fn date(&self) -> u32 {
        self.message.as_ref().map_or(u32::MAX, |message| message.row.date)
    }
}
