//! Verdicts in people's own words: "Applied, thanks", "I dropped it", "NAK".
//!
//! The same words fill ordinary talk ("with this applied, it crashes"). So a verdict is a clause
//! that holds nothing else: only known words may stand before its verb, and directly after it.

use std::collections::BTreeSet;

use klmcp_mail::Mail;
use serde::{Deserialize, Serialize};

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
}

/// No more verdicts are taken from one mail.
const MAX_STATEMENTS: usize = 32;
/// Each verdict has one of these in it. The test for them spares most text the rest of the work.
static VERB: Pattern = Pattern::new(
    "appl(ied|y)|merg(e|ing)|committed|queu|pick|pushed|added|squ[ai]shed|folded|pulled|taken|updated|
    drop|reverted|removed|rejected|nac?k|now\\s+in\\b",
);
/// Words that may open any verdict.
const OPENERS: &str = "ok okay yes yeah yep sure right great sorry anyway fyi now just also already \
                       again thanks thank you thx cheers hand tentatively directly manually finally";
const SPEAKERS: &str = "i i've ive we we've have has";
const PATCHES: &str = "this that these those it them both all everything the a one two three four five first \
                       last whole entire your patch patches series patchset set fix fixes";
const PASSIVES: &str = "it's is are was were been";
const PLACES: &str = "to into for in on onto";
const AFTER_APPLIED: &str = "up out with as too here pending except";
const NOT_DONE: &str = "not never would should could may might must you which that thought";
const BEFORE_DROPPED: &str = "i'll will let me need to going had they got";
const BEFORE_NAK: &str = "it's that's is gets hard strong big definite firm still honestly will";
const AFTER_NAK: &str =
    "on to for from this it that again right until unless as because in by at with";
/// What runs on for longer is code or a log.
const MAX_SENTENCE_BYTES: usize = 400;
/// After one of these, the rest of the sentence states nothing.
const DOUBTS: &str = "if when once after until unless before whether assuming maybe";

fn is_among(word: &str, lists: &[&str]) -> bool {
    lists.iter().flat_map(|list| list.split(' ')).any(|known| known == word)
}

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
    });
    let paragraphs = mail.own_runs().flat_map(|(_, run)| run.split("\n\n"));
    let sentences = paragraphs.filter(|text| VERB.is_in(text)).flat_map(sentences);
    let all = nak.into_iter().chain(sentences.filter_map(Statement::read));
    let mut all: Vec<Statement> = all.take(MAX_STATEMENTS).collect();
    if let Some(last) = all.iter().rposition(|statement| statement.takes_all_back) {
        all.extract_if(..last, |earlier| earlier.verb == Verb::Applied).for_each(drop);
    }
    all
}

/// Whether a mail gives its tags "for the whole series".
pub(super) fn speaks_for_series(mail: &Mail) -> bool {
    const PHRASES: [&str; 5] = [
        "for the series",
        "for the whole series",
        "for the entire series",
        "for whole series",
        "for all patches",
    ];
    let is_for_all = |line: &str| {
        let line = line.to_lowercase();
        let line = line.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != '?');
        PHRASES.iter().any(|phrase| line.ends_with(phrase)) && !line.contains("thank")
    };
    mail.own_runs().flat_map(|(_, run)| run.lines()).any(is_for_all)
}

/// A line break ends a sentence too, if it is after a trailer or a greeting and before a capital.
pub(super) fn sentences(paragraph: &str) -> impl Iterator<Item = &str> {
    let mut start: usize = 0;
    let ends = paragraph.char_indices().filter(|&(at, letter)| {
        let (before, after): (&str, &str) =
            (&paragraph[..at], &paragraph[at + letter.len_utf8()..]);
        match letter {
            // Some sign their name right after the full stop: "Applied.--b."
            '.' | '!' | '?' => after.starts_with(char::is_whitespace) || after.starts_with("--"),
            '\n' => before.ends_with(['>', ',', ':']) && after.starts_with(char::is_uppercase),
            _ => false,
        }
    });
    let ends = ends.map(|(at, _)| at + 1).chain([paragraph.len()]);
    ends.map(move |end| paragraph[std::mem::replace(&mut start, end)..end].trim())
}

impl Statement {
    fn read(sentence: &str) -> Option<Self> {
        if sentence.ends_with('?') || sentence.len() > MAX_SENTENCE_BYTES || !VERB.is_in(sentence) {
            return None;
        }
        let lower = sentence.to_lowercase().replace('’', "'");
        let lower = with_ranges(&lower);
        let clauses: Vec<Vec<&str>> = clauses(&lower);
        let is_stated = |clause: &&Vec<&str>| !is_among(clause[0], &[DOUBTS]);
        let mut verdicts =
            clauses.iter().take_while(is_stated).enumerate().filter_map(|(number, clause)| {
                let verb =
                    |at: usize| Some((number, at, verdict(clause, at, lower.contains("thank"))?));
                (0..clause.len().min(12)).find_map(verb)
            });
        let first = verdicts.next()?;
        // "I added them, but they fail, so they got removed again."
        let taken_back = verdicts.find(|&(number, _, verb)| {
            first.2 == Verb::Applied && takes_all_back(verb, &clauses[number])
        });
        let (number, at, verb) = taken_back.unwrap_or(first);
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
        Some(Self {
            verb,
            sentence: clipped(sentence),
            scope: Scope::read(&lower, before, clause),
            takes_all_back: takes_all_back(verb, clause),
            names_tree: is_on_forge || (!is_on && names_tree(&clause[at..])),
            has_subject: is_on
                || clause[..at].iter().any(|word| is_among(word, &[SPEAKERS, PASSIVES])),
        })
    }
}

/// Whether the words before a verb are like "we will not be".
fn is_refusal(before: &[&str]) -> bool {
    let before: &[&str] = before.strip_suffix(&["be"]).unwrap_or(before);
    matches!(before, ["i" | "we", "will", "not"] | ["i" | "we", "won't"])
}

/// Whether the words before a verb are like "the PR was". Some projects review a series on their
/// list, and merge it on a forge.
fn is_pull_request(before: &[&str]) -> bool {
    matches!(before, ["the", "pr", "was" | "is"] | ["pr", "was" | "is"] | ["pr"])
}

/// Whether `clause` is like "so I dropped them again", which names no patch.
fn takes_all_back(verb: Verb, clause: &[&str]) -> bool {
    verb == Verb::Dropped
        && clause.contains(&"again")
        && !clause.iter().any(|word| is_numbers(word))
}

/// The words of each clause, without punctuation. None is empty.
fn clauses(sentence: &str) -> Vec<Vec<&str>> {
    let mut clauses: Vec<Vec<&str>> = vec![Vec::new()];
    let mut words = sentence.split_whitespace().peekable();
    while let Some(written) = words.next() {
        let word = written.trim_matches(|letter: char| !letter.is_alphanumeric());
        // "Applied 3-9 (the first two were in already)" is two clauses.
        if written.starts_with('(') && !is_numbers(word) {
            clauses.push(Vec::new());
        }
        let is_joint = word.is_empty() || is_among(word, &["and but so then"]);
        let is_in_list = words.peek().is_some_and(|next| is_numbers(next));
        if let Some(clause) = clauses.last_mut().filter(|_| !is_joint || is_in_list) {
            clause.extend((!word.is_empty()).then_some(word));
        }
        if (is_joint || written.ends_with([',', ';', ':'])) && !is_in_list {
            clauses.push(Vec::new());
        }
    }
    clauses.retain(|clause| !clause.is_empty());
    clauses
}

/// The verdict that the word at `at` gives, if the rest of its clause allows that. Its sentence may
/// have `thanks` in it.
fn verdict(clause: &[&str], at: usize, thanks: bool) -> Option<Verb> {
    let (before, after): (&[&str], &[&str]) = (&clause[..at], &clause[at + 1..]);
    let counts = |word: &str| is_numbers(word) || is_numbers(word.trim_start_matches('v'));
    let opens_with = |lists: &[&str]| {
        before
            .iter()
            .all(|word| is_among(word, lists) || is_among(word, &[OPENERS, "and"]) || counts(word))
    };
    // What stands after the patches that it speaks of.
    let object =
        after.iter().take_while(|word| is_among(word, &[PATCHES, "and"]) || counts(word)).count();
    let next: Option<&str> = after.get(object).copied();
    let goes_on_with = |lists: &[&str]| next.is_none_or(|next| is_among(next, lists));
    let is_passive = before.iter().any(|word| is_among(word, &[PASSIVES]));
    let is_placed = after[object..].iter().take(2).any(|word| is_among(word, &[PLACES]));
    // "Applied the fix in the original patch" is about a suggestion.
    let is_suggestion = after[object..].contains(&"patch");
    // "Patch applied to timer.c" is a tester's report.
    let is_to_file =
        after[object..].iter().take(3).any(|word| word.ends_with(".c") || word.ends_with(".h"));
    // So is "applied with patch", since maintainers use git.
    let is_by_hand = after[object..] == ["with", "patch"];
    let is_astray =
        is_by_hand || (is_placed && !names_tree(after) && (is_suggestion || is_to_file));
    let is_near_tree =
        names_tree(after) && after[object..].iter().take(3).any(|word| is_among(word, &[PLACES]));
    let is_all_but =
        next == Some("but") && matches!(after[..object].last(), Some(&("all" | "everything")));
    let is_taken = || {
        opens_with(&[SPEAKERS, PATCHES, PASSIVES, "in of"])
            && !is_astray
            && (goes_on_with(&[PLACES, AFTER_APPLIED, OPENERS]) || is_near_tree || is_all_but)
    };
    // "Reworded a bit and applied to for-next" has other words before its verb, but leaves no doubt.
    let is_to_tree = || {
        let is_denied =
            |word: &&str| word.ends_with("n't") || is_among(word, &[NOT_DONE, PASSIVES, DOUBTS]);
        after.first() == Some(&"to")
            && names_tree(after)
            && before.last().is_some_and(|last| is_among(last, &["an i have i've"]))
            && !before.iter().any(is_denied)
    };
    // The verdict that the word can give, and whether its clause allows that.
    let holds: Option<(Verb, bool)> = match clause[at] {
        // With more words, it is only put off or left to another tree.
        "apply" | "applying" | "merge" | "merging" if is_refusal(before) => {
            Some((Verb::Nak, object > 0 && next.is_none()))
        }
        "nak-ed" | "nack-ed" | "naked" | "nacked" => Some((
            Verb::Nak,
            before.contains(&"i") && opens_with(&["i have"]) && object > 0 && next.is_none(),
        )),
        "applied" => Some((
            Verb::Applied,
            (is_taken() && (!is_passive || !is_placed || is_near_tree)) || is_to_tree(),
        )),
        "committed" => {
            Some((Verb::Applied, is_taken() && (!(is_passive || is_placed) || is_near_tree)))
        }
        "applying" | "queuing" | "queueing" | "picking" => {
            let is_own =
                opens_with(&["i'm am i"]) && !after.iter().any(|word| is_among(word, &[DOUBTS]));
            let is_bare =
                after[object..].is_empty() && (thanks || object == 0) && clause[at] != "picking";
            Some((Verb::Applied, is_own && (is_bare || (names_tree(after) && after.len() <= 8))))
        }
        "merged" if is_pull_request(before) => Some((Verb::Applied, goes_on_with(&[OPENERS]))),
        "merged" | "queued" => {
            let is_joined = (is_passive || is_placed || next == Some("with")) && !is_near_tree;
            Some((Verb::Applied, is_taken() && !is_joined))
        }
        // "Added, thanks" takes a patch, and "Added: a test" lists changes.
        "added" | "updated" | "folded" if clause.len() == 1 => Some((Verb::Applied, thanks)),
        "squashed" | "squished" | "folded" => {
            let is_into_commit = is_placed && after.contains(&"commit");
            let is_done = opens_with(&[SPEAKERS, PATCHES, PASSIVES]);
            // "Squashed into the original" has no object, so it speaks of the patch that it answers.
            let is_of_patch = opens_with(&["i i've have"])
                && after
                    .iter()
                    .find(|word| !is_among(word, &["this it"]))
                    .is_some_and(|next| is_among(next, &["into to against"]))
                && (before.is_empty() || after.contains(&"original"))
                && (clause[at] != "folded" || thanks)
                && !after.contains(&"one");
            Some((Verb::Applied, is_done && (is_near_tree || is_into_commit || is_of_patch)))
        }
        "pulled" => {
            Some((Verb::Applied, is_taken() && !is_passive && (!is_placed || is_near_tree)))
        }
        "taken" => Some((Verb::Applied, is_taken() && is_near_tree)),
        "picked" => Some((Verb::Applied, is_taken() && (next == Some("up") || is_near_tree))),
        // "Will queue in lark-devel for v6.9" is how some maintainers take a patch.
        "queue" => {
            let is_promise = before.iter().any(|word| is_among(word, &["will i'll"]));
            let is_firm = !after.iter().any(|word| is_among(word, &[DOUBTS]));
            Some((
                Verb::Applied,
                is_promise
                    && is_firm
                    && (is_near_tree || after.ends_with(&["up", "now"]))
                    && opens_with(&["i.e i will i'll go"]),
            ))
        }
        // Some maintainers call the branch from which they feed linux-next their review queue.
        "pushed" if after.starts_with(&["to", "my", "review"]) => Some((Verb::Applied, is_taken())),
        "pushed" | "added" => Some((Verb::Applied, is_taken() && is_placed && is_near_tree)),
        "now" if matches!(before, [.., "series" | "patchset", "is"]) => {
            let is_there = after.first() == Some(&"in") && names_tree(after);
            Some((
                Verb::Applied,
                is_there && opens_with(&["the this whole entire series patchset is"]),
            ))
        }
        // What a maintainer's script says when it sets the state in Patchwork.
        "rejected" => Some((Verb::Nak, before.ends_with(&["set", "to"]) && after.is_empty())),
        // Code is removed far more often than a patch.
        "removed" if !matches!(next, Some("again" | "from")) => None,
        "dropped" | "dropping" | "drop" | "reverted" | "removed" => {
            // A bare "drop this" asks the author to.
            let is_own =
                clause[at] != "drop" || before.iter().any(|word| is_among(word, &["i i'll me"]));
            let is_of_patch = goes_on_with(&["for from again now as since until because"]);
            Some((
                Verb::Dropped,
                is_own && is_of_patch && opens_with(&[SPEAKERS, PATCHES, PASSIVES, BEFORE_DROPPED]),
            ))
        }
        "nak" | "nack" => {
            let is_bare = after.first().is_none_or(|next| is_among(next, &[AFTER_NAK]));
            Some((Verb::Nak, is_bare && opens_with(&["i", PATCHES, BEFORE_NAK])))
        }
        _ => None,
    };
    holds.filter(|&(_, holds)| holds).map(|(verb, _)| verb)
}

/// Whether the words after a verb say where patches went: `to foo.git#next`, `for 6.1`.
fn names_tree(words: &[&str]) -> bool {
    const BRANCHES: &str = "tree branch queue master mainline upstream dev devel dev-test fixes";
    const PLACES_OF_ONES_OWN: &str = "local locally test testing top working";
    let Some(start) = words.iter().position(|word| is_among(word, &[PLACES])) else { return false };
    let place: BTreeSet<&str> = words[start + 1..].iter().take(5).copied().collect();
    let is_branch = |word: &&str| {
        is_among(word, &[BRANCHES])
            || [".git", "next", "for-", "-devel", "-testing", "-fixes", "-unstable"]
                .iter()
                .any(|sign| word.contains(sign))
            || (word.contains('/') && !word.contains('.') && !is_numbers(word))
    };
    let is_release = (words[start] == "for"
        || words.get(start + 1).is_some_and(|it| it.starts_with('v')))
        && words.get(start + 1).is_some_and(|word| {
            matches!(word.trim_start_matches('v').as_bytes(), [b'2'..=b'9', b'.', b'0'..=b'9', ..])
        });
    let is_private =
        words[start + 1..].iter().take(2).any(|word| is_among(word, &[PLACES_OF_ONES_OWN]));
    (is_release || place.iter().any(is_branch)) && !is_private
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
              We will not be applying this patch.|I already NAK-ed this.",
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
              The data is committed to disk.|Applying this breaks the build.|I won't apply this until Bo agrees.|Send v3, and I will apply it to lark-fixes.|The wren PR was merged.|Bo's series is now in lark-next.|The PR was merged, so please rebase.|The PR is merged once Bo agrees.|Updated.|The request is rejected.",
            ),
        ];
        for (expected, texts) in table {
            for text in texts.split('|') {
                assert_eq!(verb(text), expected, "{text}");
            }
        }
    }
}
