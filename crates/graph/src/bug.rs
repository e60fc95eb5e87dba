//! What is derived for a report of a bug.

use klmcp_datadir::DocId;
use serde::{Deserialize, Serialize};

use crate::{Confidence, Label};

/// What became of a bug. The first variant that applies is its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BugState {
    /// A fix is in a tree.
    Fixed,
    /// It was marked as the same bug as another.
    Duplicate,
    /// It was marked as no bug, or its reporter withdrew it.
    Invalid,
    /// A fix was posted, and is not known to be applied.
    FixPosted,
    /// None of these is known.
    #[default]
    Open,
}

impl BugState {
    /// Every state, in order.
    pub const ALL: &[Self] =
        &[Self::Fixed, Self::Duplicate, Self::Invalid, Self::FixPosted, Self::Open];

    /// Its name, in queries and replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Duplicate => "duplicate",
            Self::Invalid => "invalid",
            Self::FixPosted => "fix_posted",
            Self::Open => "open",
        }
    }

    /// The state with this name, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace('-', "_");
        Self::ALL.iter().copied().find(|state| state.name().eq_ignore_ascii_case(&name))
    }
}

/// Who reports a bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reporter {
    /// A person, by mail.
    Person,
    /// The fuzzer syzbot.
    Syzbot,
    /// Intel's kernel test robot.
    TestRobot,
    /// A person, through the mail gateway of a Bugzilla.
    Bugzilla,
}

impl Reporter {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Syzbot => "syzbot",
            Self::TestRobot => "kernel_test_robot",
            Self::Bugzilla => "bugzilla",
        }
    }
}

/// Why a patch or a commit is taken for the fix of a bug. The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FixSign {
    /// Somebody named it with `#syz fix`.
    SyzFix,
    /// Somebody named it with `#regzbot fix`.
    RegzbotFix,
    /// It says that it closes the report.
    Closes,
    /// A trailer of it has the report's syzbot id.
    SyzbotId,
    /// It links to the report or its thread.
    Links,
    /// Its `Reported-by:` names the reporter.
    CreditsReporter,
    /// A mail in the report's thread names it as the fix.
    Named,
    /// It has [overtaken](crate::Sign::Overtaken) a patch that is taken for the fix.
    Overtakes,
    /// It reverts the commit that the bug was traced to.
    RevertsCulprit,
    /// It has much the same trace. The tier itself never gives this sign.
    CarriesTrace,
    /// It was sent in the report's thread.
    Answers,
    /// Its `Fixes:` names the commit that the bug was traced to.
    FixesCulprit,
    /// It names somebody who has tried things on the bug, and its author has answered the report.
    CreditsTester,
    /// syzbot's bisection found that the crash stops with it.
    Bisected,
}

impl FixSign {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::SyzFix => "syz_fix",
            Self::RegzbotFix => "regzbot_fix",
            Self::Closes => "closes",
            Self::SyzbotId => "syzbot_id",
            Self::Links => "links",
            Self::CreditsReporter => "credits_reporter",
            Self::Named => "named_in_thread",
            Self::Overtakes => "overtakes_fix",
            Self::RevertsCulprit => "reverts_culprit",
            Self::CarriesTrace => "carries_trace",
            Self::Answers => "answers",
            Self::FixesCulprit => "fixes_culprit",
            Self::CreditsTester => "credits_tester",
            Self::Bisected => "fix_bisection",
        }
    }

    /// Whether it rests only on people's names or on a `Fixes:`, which another bug may have too.
    pub(crate) fn is_circumstantial(self) -> bool {
        use FixSign::*;
        matches!(self, CreditsReporter | FixesCulprit | CreditsTester)
    }
}

/// A bug, as one report and the mail about it show it. Its texts are from mail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bug {
    /// The first state that holds.
    pub state: BugState,
    /// How sure that is; `None` for an open bug.
    pub confidence: Option<Confidence>,
    /// Who reported it.
    pub reporter: Reporter,
    /// The other reports of the same bug in a tracker, oldest first.
    pub other_reports: Vec<DocId>,
    /// The surest first. One of low confidence leaves the state as it is.
    pub fixes: Vec<Fix>,
    /// The commits that it was traced to, the surest first.
    pub culprits: Vec<Culprit>,
    /// The last words or command that closed it without naming a fix, or gave up on it.
    pub closing: Option<Closing>,
    /// The first mail with a reproducer.
    pub reproducer: Option<DocId>,
}

/// A patch or a commit that is said to fix a bug.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// How sure it is that it fixes this bug.
    pub confidence: Confidence,
    /// The strongest reason to think so.
    pub sign: FixSign,
    /// The mail that gives that reason; `None` for a commit in a git tree.
    pub mail: Option<DocId>,
    /// Its posting that was applied, or else its latest, if the archive has one.
    pub patch: Option<DocId>,
    /// Its commit, if that was named or is in a git tree.
    pub commit: Option<String>,
    /// The mail that names the commit, if that is not [`mail`](Self::mail).
    pub commit_from: Option<DocId>,
    /// Its title, if it was named by that.
    pub title: Option<String>,
    /// Whether it is known to be in a tree.
    pub is_applied: bool,
}

/// A commit that is said to have brought a bug in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Culprit {
    /// High for a bisection or a command, medium for other words, and low if the report only names it.
    pub confidence: Confidence,
    /// Its id, in lower case and perhaps abbreviated.
    pub commit: String,
    /// Its title as written; empty if none is given.
    pub title: String,
    /// The mail that says so.
    pub mail: DocId,
}

/// What somebody said to close a bug.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Closing {
    /// The mail.
    pub mail: DocId,
    /// Its words.
    pub quote: String,
    /// For a duplicate, the hash of what names the other report.
    pub(crate) original: Option<u64>,
}

impl Bug {
    /// The labels of its report.
    pub(crate) fn labels(&self) -> impl Iterator<Item = Label> {
        let counted = || self.fixes.iter().filter(|fix| fix.confidence < Confidence::Low);
        let commits = counted().filter_map(|fix| fix.commit.as_ref()?.get(..7));
        [Label::Report, Label::Bug(self.state)]
            .into_iter()
            .chain(self.reproducer.map(|_| Label::Reproducer))
            .chain(counted().filter_map(|fix| fix.patch).map(Label::FixedByPatch))
            .chain(commits.map(|digits| Label::FixedByCommit(digits.to_owned())))
    }

    /// The mail that it holds text of, which must go when that mail is erased.
    pub(crate) fn quoted_mail(&self) -> impl Iterator<Item = DocId> {
        let named = self.fixes.iter().filter(|fix| fix.commit.is_some() || fix.title.is_some());
        (named.flat_map(|fix| fix.mail.into_iter().chain(fix.commit_from)))
            .chain(self.culprits.iter().map(|culprit| culprit.mail))
            .chain(self.closing.iter().map(|closing| closing.mail))
    }
}
