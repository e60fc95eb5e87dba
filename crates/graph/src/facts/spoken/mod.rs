//! Verdicts in people's own words: "Applied, thanks", "I dropped it", "NAK".
//!
//! The same words fill ordinary talk ("with this applied, it crashes"). So a verdict is a clause
//! that holds nothing else: only known words may stand before its verb, and directly after it.

mod assent;
mod grammar;
mod verbs;

use klmcp_mail::Mail;
use serde::{Deserialize, Serialize};

pub(super) use self::assent::{assents, speaks_for_series};
use self::grammar::{DOUBTS, OPENERS, PASSIVES, PLACES, SPEAKERS, clauses, is_among};
pub(super) use self::grammar::{sentences, sentences_near};
use self::verbs::{is_pull_request, names_tree, verdict};
use super::pattern::Pattern;
use super::scope::{Scope, is_numbers, with_ranges};
use super::{Identity, NAKS, clipped};

/// A verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Verb {
    Applied,
    Dropped,
    Nak,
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
    /// It is a reminder: "this was applied already".
    pub(crate) is_reminder: bool,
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
    "appl(ied|y)|merg(e|ing)|committed|queu|pick|pushed|added|squ[ai]shed|folded|pulled|taken|updated|
    drop|reverted|removed|rejected|nac?k|now\\s+in\\b",
);
/// "The patch [1] has been applied" points to a footnote, and so to other work.
static OF_FOOTNOTE: Pattern = Pattern::new(
    r"\b(the|this|that|my|your)\s+(patch(es|set)?|series|fix)\s*\[\d+\]\s+(has|have|is|are|was|were)\b",
);
/// What runs on for longer is code or a log.
const MAX_SENTENCE_BYTES: usize = 400;

/// The verdicts in a mail: its sender's own `Nacked-by`, and then its sentences in order.
pub(super) fn statements(mail: &Mail, sender: Identity) -> Vec<Statement> {
    let nak = mail.trailers.iter().find(|trailer| {
        // Without an address it is a figure of speech: "Nacked-by: me".
        let is_own = |person| Identity::of(person).is(sender) || !trailer.value.contains('@');
        NAKS.contains(&&*trailer.name) && trailer.person.as_ref().is_none_or(is_own)
    });
    let nak = nak.map(|trailer| Statement {
        verb: Verb::Nak,
        sentence: clipped(&mail.text[trailer.span.clone()]),
        scope: Scope::default(),
        takes_all_back: false,
        names_tree: false,
        has_subject: false,
        is_reminder: false,
    });
    let sentences = mail.own_runs().flat_map(|(_, run)| sentences_near(run, &VERB));
    let all = nak.into_iter().chain(sentences.filter_map(Statement::read));
    let mut all: Vec<Statement> = all.take(MAX_STATEMENTS).collect();
    if let Some(last) = all.iter().rposition(|statement| statement.takes_all_back) {
        all.extract_if(..last, |earlier| earlier.verb == Verb::Applied).for_each(drop);
    }
    all
}

impl Statement {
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
                    Some(VerdictWord { clause: number, at, verb })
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
        Some(Self {
            verb,
            sentence: clipped(sentence),
            scope: Scope::read(&lower, before, clause),
            takes_all_back: takes_all_back(verb, clause),
            names_tree: is_on_forge || (!is_on && verdicts.iter().any(is_to_tree)),
            has_subject: is_on
                || clause[..at].iter().any(|word| is_among(word, &[SPEAKERS, PASSIVES])),
            is_reminder: verb == Verb::Applied && clause.contains(&"already"),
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
        Verb::Nak => false,
    };
    Some(later.iter().copied().find(overrides).unwrap_or(first))
}

/// Whether `clause` is like "so I dropped them again", which names no patch.
fn takes_all_back(verb: Verb, clause: &[&str]) -> bool {
    verb == Verb::Dropped
        && clause.contains(&"again")
        && !clause.iter().any(|word| is_numbers(word))
}

#[cfg(test)]
mod tests {
    use super::{Statement, Verb, sentences};
    use crate::facts::{Facts, hash_word};

    fn verb(text: &str) -> Option<Verb> {
        sentences(text).find_map(Statement::read).map(|statement| statement.verb)
    }

    #[test]
    fn a_sentence_names_its_patches() {
        for (sentence, answered, expected) in [
            ("Applied.", 0, "1234"),
            ("Applied.", 2, "2"),
            ("Series applied.", 2, "1234"),
            ("The PR was merged.", 2, "1234"),
            ("Applied 1-2 and 4/4.", 3, "124"),
            ("Applied patches 1 to 3, thanks.", 0, "123"),
            ("Applied 2/4 through 3/4.", 0, "23"),
            ("Applied the first two.", 0, "12"),
            ("Applied the first 3 of these to lark-next.", 0, "123"),
            ("Applied all except 0002.", 0, "134"),
            ("Applied to lark-next (except 2).", 0, "134"),
            ("Applied all but 3.", 0, "124"),
            ("Applied everything except the test change to lark/dev.", 0, "124"),
            ("Applied, but not patch 3.", 0, "124"),
            ("Applied all but the last one.", 0, "123"),
            ("Applied all but the last two.", 0, ""),
            ("All 4 patches applied.", 1, "1234"),
            ("4 patches applied to lark-next.", 1, "1234"),
            ("2 patches applied to lark-next.", 1, ""),
            ("Applied to lark-next, except for the DT patch.", 0, "123"),
            ("Applied, except the driver, which needs an ack.", 1, "134"),
            ("Applied all except the big one.", 0, ""),
            ("Applied the rest to lark-next.", 0, ""),
            ("Applied two of these to lark-next.", 0, ""),
            ("Applied to for-next patches 1-2.", 0, "12"),
            ("For patches 1 and 2: applied, thanks.", 0, "12"),
            ("Patch [2] applied.", 0, "2"),
            ("NAK for patch 3.", 0, "3"),
            ("NAK for any code that I'm responsible for.", 0, ""),
            ("NAK for any code that I'm responsible for.", 2, "2"),
            ("NAK on patch 2, the rest is fine.", 0, "2"),
            ("Applied 3-4 (first two already on the tree)", 0, "34"),
            ("Applied for 6.", 0, "1234"),
            ("Applied, but not pushed yet.", 0, "1234"),
            ("Applied them all, but patch 3 needed a fix.", 0, "1234"),
            ("Applied to lark-next with a fix to patch 2.", 0, "1234"),
            ("Patch 2 looks odd, applied anyway.", 0, "1234"),
        ] {
            let scope = Statement::read(sentence).expect(sentence).scope;
            let facts = ["core", "driver", "test", "dts"].map(|word| Facts {
                words: [hash_word(word)].into_iter().collect(),
                ..Facts::default()
            });
            let patches: Vec<_> = (1..).zip(&facts).collect();
            let covered = scope.covered(&patches, answered, 4).into_iter();
            assert_eq!(
                covered.map(|at| (at + 1).to_string()).collect::<String>(),
                expected,
                "{sentence}"
            );
        }
    }

    #[test]
    fn verdicts_are_told_from_talk() {
        let table = [
            (
                Some(Verb::Applied),
                "Applied, thanks.|Thanks, applied!|Looks fine to me, applied|Merged.|\
              tentatively merged into lark.git for-next pending tests|Queued up for 6.9.|Applied 1-3, thanks|\
              I've picked this up.|With no objections, I merged these into lark/next.|Applied and pushed out to the master branch.|\
              Added the tag and pushed to lark-next|Series applied to lark/dev.|Squashed into lark/fixes, thanks!|Squashed into 1a2b3c4d5e6f, thanks.|\
              Added, Thanks|i.e. will queue in lark-devel for v5.9.|Squashed against the code on the branch.|Applied, and I dropped patch 3 again.|Pulled, thanks.|Thanks for testing; applied.--b.|The PR was merged.|The whole patchset is now in devel.|\
              Committed... (tag: lark-2-4)|Folded, thanks.|Updated, thanks.|I'm picking up this patch into lark-for-v6.9.|\
              Series pushed to lark-testing.|Pushed to my review and testing queue, thanks!|I added a tag an applied to for-next.|I squished this into the original patch.|\
              I've actually applied it already.|Dropped it and applied patch.|Queued for the upcoming pull request.|Queued for the merge window.|\
              Fixed the typo before the colon and applied.|It could be simplified, and applied anyway.|\
              Acked-by: Bo <bo@example.org>\nApplied it to #lark-for-next.",
            ),
            (
                Some(Verb::Dropped),
                "I dropped it for now.|It breaks the build, so I'll drop this one.|\
              Dropped from lark-next.|I added them to devel but they fail so they got removed again.",
            ),
            (
                Some(Verb::Nak),
                "NAK.|Sorry, but it's a NAK from me.|No way, nack|Hard NAK on this.|Still NAK with the same reason.|Patch set to Rejected.|\
              We will not be applying this patch.|I already NAK-ed this.|Here's my NAK for this patch.",
            ),
            (
                None,
                "With this applied, it hangs.|Patch applied to lark_timer.c|Squashed the two helpers into one.|Has it been applied?|Not applied.|Once that is in, applied.|\
              Pushed to github for review.|Added to my review list.|Added to the changelog per your review.|\
              This can't be applied.|I thought I had applied this.|The mask is applied to the flags.|\
              Thanks, applied the fix in the original patch.|Both pages are merged into one.|\
              I added this to the comment.|Merged with the one above.|It is sorted, and queued up for execution.|\
              I applied the acks I got to my patches on that branch.|Please drop this.|Drop this.|\
              I'll drop the lock first.|I removed it.|Added:|I will queue it for 6.9 if Bo agrees.|It will queue it in the next slot.|This is not a NAK.|NACK is sent by the device.|I'll get it applied.|\
              The data is committed to disk.|Applying this breaks the build.|I won't apply this until Bo agrees.|Send v3, and I will apply it to lark-fixes.|The wren PR was merged.|Bo's series is now in lark-next.|The PR was merged, so please rebase.|The PR is merged once Bo agrees.|Updated.|The request is rejected.|\
              Hold v3 back before this can be tested and applied.|It needs to be rebased and applied to lark-next.|Wait until it is reviewed and merged.|\
              Bo will get it acked and queued.|It has to be reverted and dropped.|My NAK on v1 was a mistake.|It's added in the devel branch.|It is applied to the pull up resistor.|The patch [1] has been applied to wren/for-next.",
            ),
        ];
        for (expected, texts) in table {
            for text in texts.split('|') {
                assert_eq!(verb(text), expected, "{text}");
            }
        }
    }
}
