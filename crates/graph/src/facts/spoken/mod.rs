//! Verdicts in people's own words: "Applied, thanks", "I dropped it", "NAK".
//!
//! The same words fill ordinary talk ("with this applied, it crashes"). So a verdict is a clause
//! that holds nothing else: only known words may stand before its verb, and directly after it.

mod assent;
mod grammar;
mod needless;
mod places;
#[cfg(test)]
mod tests;
mod verbs;

use klmcp_mail::Mail;
use serde::{Deserialize, Serialize};

pub(super) use self::assent::{assents, speaks_for_series};
use self::grammar::{DOUBTS, OPENERS, PASSIVES, PLACES, SPEAKERS, clauses, is_among};
pub(super) use self::grammar::{sentences, sentences_near};
use self::places::names_tree;
use self::verbs::{goes_into_commit, is_folding, is_pull_request, verdict};
use super::pattern::Pattern;
use super::scope::{Scope, is_numbers, with_ranges};
use super::{Identity, NAKS, clipped};

/// A verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Verb {
    Applied,
    Dropped,
    Nak,
    Superseded,
    /// Another patch has done the same already.
    Duplicate,
    /// It is to be ignored, which counts if its author says so.
    Withdrawn,
}

/// A sentence that gives a verdict.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub(crate) verb: Verb,
    pub(crate) sentence: String,
    pub(crate) scope: Scope,
    /// It undoes what the same mail has said before.
    #[serde(skip)]
    takes_all_back: bool,
    /// It names a tree, a branch or a release.
    pub(crate) names_tree: bool,
    /// It is worded as a tester might: "I applied this".
    pub(crate) has_subject: bool,
    /// It says that a fix went into another patch, as authors do of suggestions.
    pub(crate) is_folding: bool,
    /// It is a reminder: "this was applied already".
    pub(crate) is_reminder: bool,
    /// It does not say what it is about, and so counts only in a direct reply to a patch.
    pub(crate) needs_direct_reply: bool,
}

/// The word of a sentence that gives a verdict.
#[derive(Clone, Copy)]
struct VerdictWord {
    /// The index of its clause in the sentence.
    clause: usize,
    /// Its index in that clause.
    at: usize,
    verb: Verb,
}

/// No more verdicts are taken from one mail.
const MAX_STATEMENTS: usize = 32;
/// Each verdict has one of these in it. The test for them spares most text the rest of the work.
static VERB: Pattern = Pattern::new(
    "appl(ied|y)|merg(e|ing)|committed|queu|pick|pushed|added|squ[ai]shed|folded|pulled|unpulling|taken|updated|
    drop|reverted|removed|rejected|nac?k|now\\s+in\\b|super[sc]eded|obsolete|
    (this|these|series|patchset)\\s+(is|are|has\\s+been)\\s+(on|in)\\s|
    (sent|posted|submitted)(\\s+\\w+){0,2}\\s+(v\\d|new|updated)|\\bv\\d+(\\s+\\w+){0,3}\\s+(sent|posted|submitted)",
);
/// "The patch [1] has been applied" points to a footnote, and so to other work.
static OF_FOOTNOTE: Pattern = Pattern::new(
    r"\b(the|this|that|my|your)\s+(patch(es|set)?|series|fix)\s*\[\d+\]\s+(has|have|is|are|was|were)\b",
);
/// How a tester starts, whatever tree they name.
static TO_TRY: Pattern = Pattern::new(r"^(for\s+(a\s+)?test|to\s+(test|reproduce|verify)\b)");
/// Words that mark a tester's report or the output of `git am`, unless the sentence names a tree.
static TRIAL: Pattern = Pattern::new(
    r"\b(i|we)\b.*\bapplied\b(?s:.*)\b(on\s+top\s+of|(and|then)\s+(ran|compiled|booted)|no\s+longer)\b|
    \bon\s+next-20\d|,\s+ran\b|^applying:|\b(in|on|to)\s+my\s+(platform|board|machine|system|setup|laptop)",
);
/// What runs on for longer is code or a log.
const MAX_SENTENCE_BYTES: usize = 400;
const MAX_CURT_BYTES: usize = 60;

/// The verdicts in a mail: its sender's own `Nacked-by`, and then its sentences in order.
pub(super) fn statements(mail: &Mail, sender: Identity) -> Vec<Statement> {
    let nak = mail.trailers.iter().find(|trailer| {
        // Without an address it is a figure of speech: "Nacked-by: me".
        let is_own = |person| Identity::of(person).is(sender) || !trailer.value.contains('@');
        // Some put more words before it: "Hard-NAKed-by".
        let is_nak = |name: &str| {
            trailer
                .name
                .strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('-'))
        };
        NAKS.into_iter().any(is_nak) && trailer.person.as_ref().is_none_or(is_own)
    });
    let nak =
        nak.map(|trailer| Statement::bare(Verb::Nak, clipped(&mail.text[trailer.span.clone()])));
    let sentences = mail.own_runs().flat_map(|(_, run)| sentences_near(run, &VERB));
    let all = nak
        .into_iter()
        .chain(sentences.filter_map(Statement::read))
        .chain(needless::statements(mail));
    let mut all: Vec<Statement> = all.take(MAX_STATEMENTS).collect();
    if let Some(last) = all.iter().rposition(|statement| statement.takes_all_back) {
        all.extract_if(..last, |earlier| earlier.verb == Verb::Applied).for_each(drop);
    }
    all
}

impl VerdictWord {
    /// Whether it only goes on with what the clause before says of something else: "the address is
    /// sent and NACKed", "this belongs in patch 1, squashed with the last".
    fn goes_on_describing(self, sentence: &str, clauses: &[Vec<&str>]) -> bool {
        let (Some(before), [verb, ..]) = (clauses[..self.clause].last(), &clauses[self.clause][..])
        else {
            return false;
        };
        if self.at > 0 || sentence.contains("thank") || names_tree(&clauses[self.clause]) {
            return false;
        }
        let is_joined = |joint: &str| {
            before.last().is_some_and(|last| sentence.contains(&format!("{last} {joint} {verb}")))
        };
        let is_passive = before.iter().any(|word| is_among(word, &["is are was were"]));
        (is_passive && verb.ends_with("ed") && (is_joined("and") || is_joined("but")))
            || (is_folding(verb) && !is_joined("and"))
    }
}

impl Statement {
    /// One that is about the patch which it answers, and says no more than `verb`.
    fn bare(verb: Verb, sentence: String) -> Self {
        Self {
            verb,
            sentence,
            scope: Scope::default(),
            takes_all_back: false,
            names_tree: false,
            has_subject: false,
            is_folding: false,
            is_reminder: false,
            needs_direct_reply: false,
        }
    }

    /// Whether it is as short as "Applied, thanks". A longer sentence that names no tree is often a
    /// tester's: "I found a patch and applied it to try it".
    pub(crate) fn is_curt(&self) -> bool {
        !self.has_subject && self.sentence.len() <= MAX_CURT_BYTES
    }

    fn read(sentence: &str) -> Option<Self> {
        if sentence.ends_with('?') || sentence.len() > MAX_SENTENCE_BYTES || !VERB.is_in(sentence) {
            return None;
        }
        if OF_FOOTNOTE.is_in(sentence) {
            return None;
        }
        let lower = sentence.to_lowercase().replace('’', "'");
        let lower = with_ranges(&lower);
        let clauses: Vec<Vec<&str>> = clauses(&lower);
        let is_stated = |clause: &&Vec<&str>| !is_among(clause[0], &[DOUBTS]);
        let verdicts =
            clauses.iter().take_while(is_stated).enumerate().filter_map(|(number, clause)| {
                (0..clause.len().min(12)).find_map(|at| {
                    let verb = verdict(clause, at, lower.contains("thank"))?;
                    let word = VerdictWord { clause: number, at, verb };
                    (!word.goes_on_describing(&lower, &clauses)).then_some(word)
                })
            });
        let verdicts: Vec<VerdictWord> = verdicts.collect();
        let VerdictWord { clause: number, at, verb } = decisive(&verdicts, &clauses)?;
        let clause: &[&str] = &clauses[number];
        let before: &[&str] = clauses[..number].last().map_or(&[], Vec::as_slice);
        // Maintainers apply to a tree, and testers on one; but not on a maintainer's own branch.
        let is_on = clause[at] == "applied"
            && clause[at..].iter().find(|word| is_among(word, &[PLACES])) == Some(&"on")
            && !clause[at..].iter().any(|word| word.ends_with("-next") && *word != "linux-next");
        let is_on_forge = is_pull_request(&clause[..at]);
        // "The PR was merged, so please rebase" is about another series.
        if is_on_forge
            && clauses.iter().any(|other| other != clause && !is_among(other[0], &[OPENERS]))
        {
            return None;
        }
        // "I applied them all and queued them for 6.9" names the tree only with its second verb.
        let is_to_tree =
            |word: &VerdictWord| word.verb == verb && names_tree(&clauses[word.clause][word.at..]);
        let is_in_review_queue = clause[at..].starts_with(&["pushed", "to", "my", "review"]);
        let names_tree =
            is_on_forge || is_in_review_queue || (!is_on && verdicts.iter().any(is_to_tree));
        let is_trial = || TO_TRY.is_in(sentence) || (!names_tree && TRIAL.is_in(sentence));
        if verb == Verb::Applied && is_trial() {
            return None;
        }
        let subjects: &[&str] = match clause[at..] {
            // No tester says "I have queued it".
            ["queued", "it" | "this" | "them" | "these", ..] => &[PASSIVES],
            _ if verb == Verb::Superseded => &["i i've we we've"],
            _ => &[PASSIVES, SPEAKERS],
        };
        Some(Self {
            verb,
            sentence: clipped(sentence),
            scope: Scope::read(&lower, before, clause),
            takes_all_back: takes_all_back(verb, clause),
            names_tree,
            has_subject: is_on || clause[..at].iter().any(|word| is_among(word, subjects)),
            is_folding: is_folding(clause[at]) || goes_into_commit(&clause[at + 1..]),
            is_reminder: verb == Verb::Applied && clause.contains(&"already"),
            needs_direct_reply: false,
        })
    }
}

/// Of the `verdicts` in one sentence, the one that stands.
fn decisive(verdicts: &[VerdictWord], clauses: &[Vec<&str>]) -> Option<VerdictWord> {
    let (&first, later) = verdicts.split_first()?;
    let overrides = |word: &VerdictWord| match first.verb {
        // "I added them, but they fail, so they got removed again."
        Verb::Applied => takes_all_back(word.verb, &clauses[word.clause]),
        // "That comment is wrong. Dropped it and applied the patch."
        Verb::Dropped => word.verb == Verb::Applied && clauses[first.clause].last() == Some(&"it"),
        Verb::Nak | Verb::Superseded | Verb::Duplicate | Verb::Withdrawn => false,
    };
    Some(later.iter().copied().find(overrides).unwrap_or(first))
}

/// Whether `clause` is like "so I dropped them again", which names no patch.
fn takes_all_back(verb: Verb, clause: &[&str]) -> bool {
    verb == Verb::Dropped
        && clause.iter().any(|word| is_among(word, &["again unpulled unpulling"]))
        && !clause.iter().any(|word| is_numbers(word))
}
