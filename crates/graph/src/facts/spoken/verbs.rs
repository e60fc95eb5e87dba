//! Which words may stand around each verb for it to give a verdict.

use std::collections::BTreeSet;

use super::Verb;
use super::grammar::{DOUBTS, OPENERS, PASSIVES, PLACES, SPEAKERS, is_among};
use crate::facts::scope::is_numbers;

const PATCHES: &str = "this that these those it them both all everything the a one two three four five first \
                       last whole entire your patch patches series patchset set fix fixes";
const AFTER_APPLIED: &str = "up out with as too here pending except";
const NOT_DONE: &str = "not never would should could may might must you which that thought";
const BEFORE_DROPPED: &str = "i'll will let me need to going had they got";
const BEFORE_NAK: &str = "it's that's is gets hard strong big definite firm still honestly will";
const AFTER_NAK: &str =
    "on to for from this it that again right until unless as because in by at with";

/// The verdict that the word at `at` gives, if the rest of its clause allows that. Its sentence may
/// have `thanks` in it.
pub(super) fn verdict(clause: &[&str], at: usize, thanks: bool) -> Option<Verb> {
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
        // "It is added in the devel branch" tells where a function comes from.
        "added" if is_passive && next == Some("in") => None,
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
            let is_given = matches!(before, ["here's", "my"] | ["here", "is", "my"]);
            Some((Verb::Nak, is_bare && (is_given || opens_with(&["i", PATCHES, BEFORE_NAK]))))
        }
        _ => None,
    };
    holds.filter(|&(_, holds)| holds).map(|(verb, _)| verb)
}

/// Whether the words after a verb say where patches went: `to foo.git#next`, `for 6.1`.
pub(super) fn names_tree(words: &[&str]) -> bool {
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
    let is_for_upstream = words[start + 1..].windows(2).take(4).any(|pair| {
        words[start] == "for" && matches!(pair, ["pull", "request"] | ["merge", "window"])
    });
    let is_private =
        words[start + 1..].iter().take(2).any(|word| is_among(word, &[PLACES_OF_ONES_OWN]));
    (is_release || is_for_upstream || place.iter().any(is_branch)) && !is_private
}

/// Whether the words before a verb are like "we will not be".
fn is_refusal(before: &[&str]) -> bool {
    let before: &[&str] = before.strip_suffix(&["be"]).unwrap_or(before);
    matches!(before, ["i" | "we", "will", "not"] | ["i" | "we", "won't"])
}

/// Whether the words before a verb are like "the PR was". Some projects review a series on their
/// list, and merge it on a forge.
pub(super) fn is_pull_request(before: &[&str]) -> bool {
    matches!(before, ["the", "pr", "was" | "is"] | ["pr", "was" | "is"] | ["pr"])
}
