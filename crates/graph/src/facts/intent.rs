//! What a reply is for: whether it asks something of the author, or of anybody.

use klmcp_mail::Mail;
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::{Facts, Verb, lines_of_substance};

/// How the reports of robots and AI reviewers start, where they come from a person's address.
static RELAYED: Pattern = Pattern::new(
    r"(?m)^\W{0,3}(my bot found|kernel test robot noticed|(new )?smatch warnings:|ai reviewed your|
    running 'make [\w -]+' with the schema in this patch|
    this is (an?|the) (friendly |semi-?)*(automat(ed|ic) (e-?mail|review|message|patch-bot)|patch-bot)|
    (this is an |an )?ai[- ]generated review)",
);
static BY_AI: Pattern = Pattern::new(r"\bai\b");
static FAILURE: Pattern =
    Pattern::new(r"\b(errors?|warnings?|fail(s|ed|ures?)?|regression)\b|something to improve");
static PING: Pattern = Pattern::new(
    r"^bump\W*$|\bping(ing)?([^-\w]|$)|\b(reminder|through the cracks|
    any (further |more |other )?(updates?|news|comments?|feedback|thoughts))\b",
);
static PROMISE: Pattern = Pattern::new(
    r"\b(will|(i|we)('|’)ll|going to|let me)( \w+){0,2} (fix|(re)?send|respin|(re)?post|update|address|
    change|do|add|remove|drop|rework|rebase|split|use|move|rename|correct|(re)?submit|create|make|prepare)\b|
    \b(ignore|disregard|withdraw) (this|the|my) (patch|series)|
    \b(in|for) (the )?(next (version|revision|spin|round|patch ?set|iteration)|v\d\d?([^.\w]|\.\s|\.?$))",
);
/// A mail with more words of its own than this is no mere ping.
const MAX_PING_BYTES: usize = 600;

/// What a mail is for. The first variant that applies is its intent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Intent {
    /// It submits a patch or a cover, or opens a thread.
    #[default]
    Posting,
    /// It is a program's notice that patches were applied.
    Notice,
    /// A robot reports an error or a warning.
    Failure,
    /// It is any other mail of a robot, such as the review of an AI.
    Report,
    /// Its sender gives a Reviewed-by, an Acked-by or a Tested-by.
    Approval,
    /// Its sender says that they have applied the patch.
    Acceptance,
    /// It asks for attention.
    Ping,
    /// Its sender says that they will change something or send it again, or withdraws it.
    Promise,
    /// It says anything else of substance.
    Remark,
    /// It has thanks or assent at most.
    Courtesy,
}

impl Intent {
    /// `facts` has all else that is known of `mail`.
    pub(super) fn of(mail: &Mail, facts: &Facts) -> Self {
        let runs = || mail.own_runs().map(|(_, run)| run);
        let says = |pattern: &Pattern| runs().any(|run| pattern.is_in(run));
        let lines = || lines_of_substance(mail);
        if facts.notice.is_some() {
            Self::Notice
        } else if facts.is_bot {
            if says(&FAILURE) && !says(&BY_AI) { Self::Failure } else { Self::Report }
        } else if facts.is_patch || mail.is_cover() || (mail.parent.is_none() && !facts.is_reply) {
            Self::Posting
        } else if facts.approves || facts.has_tested {
            Self::Approval
        } else if facts.statements.iter().any(|one| one.verb == Verb::Applied) {
            Self::Acceptance
        } else if runs().map(str::len).sum::<usize>() <= MAX_PING_BYTES
            && lines().any(|line| PING.is_in(line))
        {
            Self::Ping
        } else if says(&PROMISE) {
            Self::Promise
        } else if lines().next().is_some() {
            Self::Remark
        } else {
            Self::Courtesy
        }
    }

    /// Whether a program wrote the mail.
    pub fn is_automated(self) -> bool {
        matches!(self, Self::Notice | Self::Failure | Self::Report)
    }
}

/// Whether a robot or an AI wrote `mail`, whoever has sent it.
pub(super) fn is_by_robot(mail: &Mail) -> bool {
    mail.is_bot() || (mail.is_reply() && mail.own_runs().any(|(_, run)| RELAYED.is_in(run)))
}

#[test]
fn each_reply_has_the_first_intent_that_applies() {
    for (sender, text, expected) in [
        ("lkp", "kernel test robot noticed the following build errors:", Intent::Failure),
        ("bo", "My bot found errors running 'make check' on your patch:", Intent::Failure),
        (
            "bo",
            "Running 'make dtbs_check' with the schema in this patch gives warnings.",
            Intent::Failure,
        ),
        ("review-bot", "This AI review found an error.", Intent::Report),
        ("bo", "AI reviewed your patch. Please fix the bug.", Intent::Report),
        ("bo", "I see that my bot found errors, too.", Intent::Remark),
        ("bo", "One nit.\n\nAcked-by: Bo <bo@example.org>", Intent::Approval),
        ("bo", "Applied, thanks.", Intent::Acceptance),
        ("bo", "Gentle ping.", Intent::Ping),
        ("bo", "Hi Ping,\n\nAs Ping-Yu says, bump the count.", Intent::Remark),
        ("bo", "Please ignore this patch.", Intent::Promise),
        ("bo", "Right, I'll fix that.", Intent::Promise),
        ("bo", "Done in v3.", Intent::Promise),
        ("bo", "It broke in v6.1 already.", Intent::Remark),
        ("bo", "Hi Ada,\n\n> It leaks.\n\nThanks!\nBo", Intent::Courtesy),
    ] {
        let raw = format!(
            "From: {sender}@example.org\nSubject: Re: x\nIn-Reply-To: <p@example.org>\n\n{text}\n"
        );
        assert_eq!(Facts::of(&Mail::parse(raw.as_bytes()), None).intent, expected, "{text}");
    }
}
