//! Which words may stand around each verb for it to give a verdict.

use super::Verb;
use super::grammar::{DOUBTS, OPENERS, PASSIVES, PLACES, SPEAKERS, is_among};
use super::places::names_tree;
use crate::facts::scope::{DEVICE_TREE_WORDS, is_numbers};
use crate::facts::version_named;

const PATCHES: &str = "this that these those it them both all everything the a one two three four five first \
                       last whole entire your patch patches series patchset set fix fixes fixup fixups";
const AFTER_APPLIED: &str = "up out with as too here pending except along together";
const NOT_DONE: &str = "not never would should could may might must you which that thought";
const BEFORE_DROPPED: &str = "i'm am i'll will let me need to going had they got";
const BEFORE_NAK: &str = "it's that's is gets hard strong big fat definite definitely firm formal instant \
                          clear still honestly will basically";
const AFTER_NAK: &str =
    "on to for from this it that both again right until unless as because since in by at with";

/// A word that may be the verb of a verdict, in its clause.
struct Phrase<'a> {
    before: &'a [&'a str],
    verb: &'a str,
    after: &'a [&'a str],
    /// How many of the words after it name the patches that it speaks of.
    object: usize,
    /// Whether its sentence has thanks in it.
    thanks: bool,
}

/// The verdict that the word at `at` gives, if the rest of its clause allows that. Its sentence may
/// have `thanks` in it.
pub(super) fn verdict(clause: &[&str], at: usize, thanks: bool) -> Option<Verb> {
    let (before, after): (&[&str], &[&str]) = (&clause[..at], &clause[at + 1..]);
    let object = after.iter().take_while(|word| picks_patches(word) || is_among(word, &[PATCHES]));
    let phrase = Phrase { before, verb: clause[at], after, object: object.count(), thanks };
    (phrase.takes().then_some(Verb::Applied))
        .or_else(|| phrase.drops().then_some(Verb::Dropped))
        .or_else(|| phrase.refuses().then_some(Verb::Nak))
        .or_else(|| phrase.replaces().then_some(Verb::Superseded))
}

/// Whether the words before a verb are like "the PR was". Some projects review a series on their
/// list, and merge it on a forge.
pub(super) fn is_pull_request(before: &[&str]) -> bool {
    matches!(before, ["the", "pr", "was" | "is"] | ["pr", "was" | "is"] | ["pr"])
}

pub(super) fn is_folding(verb: &str) -> bool {
    matches!(verb, "squashed" | "squished" | "folded")
}

/// Whether the words after a verb end like "in the original patch".
pub(super) fn goes_into_commit(after: &[&str]) -> bool {
    let after: &[&str] = after.strip_suffix(&["itself"]).unwrap_or(after);
    matches!(after, [.., "in" | "into", "the", "original", "patch" | "commit"])
}

/// Whether `word` can be a part of `1 and 3`, `v2` or `the DTS patches`.
fn picks_patches(word: &str) -> bool {
    word == "and" || is_numbers(word.trim_start_matches('v')) || DEVICE_TREE_WORDS.contains(&word)
}

fn is_denial(word: &str) -> bool {
    word.ends_with("n't") || is_among(word, &[NOT_DONE, DOUBTS])
}

/// Whether `words` start like "a v2" or "out the new version".
fn is_revision(words: &[&str]) -> bool {
    match words {
        ["a" | "an" | "the" | "out", rest @ ..] => is_revision(rest),
        ["new" | "updated", "version" | "revision", ..] => true,
        [first, ..] => version_named(first).is_some(),
        [] => false,
    }
}

impl Phrase<'_> {
    /// Whether it says that patches went into a tree.
    fn takes(&self) -> bool {
        let Self { before, verb, after, thanks, .. } = *self;
        let (is_passive, is_placed) = (self.is_passive(), self.is_placed());
        match verb {
            "applied" | "merged" | "picked" | "pushed" | "queued" if self.is_in_first_person() => {
                true
            }
            "applied" | "merged" if goes_into_commit(after) => {
                self.opens_with(&[SPEAKERS, PATCHES])
            }
            "on" | "in" => self.names_its_branch(),
            "applied" => {
                (self.is_plain() && (!is_passive || !is_placed || self.is_near_tree()))
                    || self.is_to_tree()
                    || self.is_with_edit()
            }
            "committed" if before.contains(&"patches") && after.is_empty() => self.is_plain(),
            "committed" => self.is_plain() && (!(is_passive || is_placed) || self.is_near_tree()),
            "applying" | "queuing" | "queueing" | "picking" => {
                let is_bare =
                    self.next().is_none() && (thanks || self.object == 0) && verb != "picking";
                self.opens_with(&["i'm am i"])
                    && self.is_firm()
                    && (is_bare || (names_tree(after) && after.len() <= 8))
            }
            "merged" if is_pull_request(before) => self.goes_on_with(&[OPENERS]),
            "merged" | "queued" => {
                let is_joined = verb == "merged" && self.next() == Some("with");
                let is_for_release = self.rest().contains(&"material") && names_tree(after);
                self.is_plain()
                    && (!(is_passive || is_placed || is_joined)
                        || self.is_near_tree()
                        || is_for_release)
            }
            // "Added, thanks" takes a patch, and "Added: a test" lists changes.
            "added" | "updated" if before.is_empty() && after.is_empty() => thanks,
            _ if is_folding(verb) => self.folds(),
            "pulled" => {
                self.is_plain()
                    && !is_passive
                    && self.next() != Some("out")
                    && (!is_placed || self.is_near_tree())
            }
            "taken" => self.is_plain() && self.is_near_tree(),
            "picked" => self.is_plain() && (self.next() == Some("up") || self.is_near_tree()),
            // "Will queue in lark-devel for v6.9" is how some maintainers take a patch.
            "queue" => {
                before.iter().any(|word| is_among(word, &["will i'll"]))
                    && self.opens_with(&["i.e i will i'll go"])
                    && self.is_firm()
                    && (self.is_near_tree() || after.ends_with(&["up", "now"]))
            }
            // Some maintainers call the branch from which they feed linux-next their review queue.
            "pushed" if after.starts_with(&["to", "my", "review"]) => self.is_plain(),
            "pushed" if matches!(self.rest(), [] | ["upstream"]) => {
                let is_curt = self.opens_with(&[PATCHES]) && thanks;
                let is_specific = self.next().is_some() || after.contains(&"series");
                is_curt || (is_specific && self.opens_with(&[SPEAKERS, PATCHES]))
            }
            // "It is added in the devel branch" tells where a function comes from.
            "added" if is_passive && self.next() == Some("in") => false,
            "pushed" | "added" => {
                (self.is_plain() && is_placed && self.is_near_tree()) || self.is_to_tree()
            }
            _ => false,
        }
    }

    /// Whether it is like "the series is now in lark-next", or "this is on for-next".
    fn names_its_branch(&self) -> bool {
        let Self { before, verb, after, thanks, .. } = *self;
        let is_located = match (before, verb, after) {
            // "This" may as well be the fault, so its branch must be a maintainer's.
            (["this", "is"] | ["these", "are"], _, [branch]) => {
                branch.starts_with("for-") || (*branch == "fixes" && thanks)
            }
            ([.., "series" | "patchset" | "patch", "is", "now"], "in", _) => true,
            (["now"], "in", _) => thanks,
            // A series is "on" the branch that it was made against.
            (
                [.., "series" | "patchset", "is"] | [.., "series" | "patchset", "has", "been"],
                "in",
                [branch, ..],
            ) => branch.ends_with("-next"),
            _ => false,
        };
        is_located
            && self
                .opens_with(&["the this these whole entire series patchset patch is are has been"])
            && names_tree(&[&[verb], after].concat())
    }

    /// Whether it is like "Applied after fixing the title". Testers mend the code, and not its message.
    fn is_with_edit(&self) -> bool {
        self.opens_with(&[])
            && matches!(self.after, ["after" | "under", ..])
            && self.after.iter().any(|word| is_among(word, &["subject title tag changelog"]))
    }

    /// Whether it says that a fix went into the commit that it mends.
    fn folds(&self) -> bool {
        let rest: &[&str] = self.rest().strip_prefix(&["change"]).unwrap_or(self.rest());
        let has_target = match rest {
            // Without a target it must be short, as in "Folded." or "Fixup folded, thanks".
            [] | ["in"] => self.thanks || self.object > 0 || self.before.is_empty(),
            // "Squashed into one" joins two patches.
            ["in" | "into" | "to" | "against" | "with", "one", ..] => false,
            // Code is folded into other code, too.
            ["in" | "into" | "to" | "against" | "with", target @ ..] => {
                self.thanks
                    || !self.before.is_empty()
                    || self.verb != "folded"
                    || self.is_near_tree()
                    || target.iter().any(|word| is_among(word, &["patch patches commit original"]))
            }
            _ => self.is_near_tree(),
        };
        let is_into_commit = self.is_near_tree() || rest.contains(&"commit");
        has_target
            && self.opens_with(&[SPEAKERS, PATCHES, PASSIVES, "change"])
            && (!self.is_passive() || is_into_commit)
    }

    /// Whether it says that patches were taken out of a tree.
    fn drops(&self) -> bool {
        if self.verb == "unpulling" {
            return self.before.ends_with(&["ended", "up"]);
        }
        let is_done = match self.verb {
            // Code is removed far more often than a patch.
            "removed" => matches!(self.next(), Some("again" | "from")),
            // A bare "drop this" asks the author to.
            "drop" => self.before.iter().any(|word| is_among(word, &["i i'll me"])),
            verb => matches!(verb, "dropped" | "dropping" | "reverted" | "unpulled"),
        };
        is_done
            && self.goes_on_with(&["for from again now as since until because"])
            && self.opens_with(&[SPEAKERS, PATCHES, PASSIVES, BEFORE_DROPPED])
    }

    /// Whether it is a NAK.
    fn refuses(&self) -> bool {
        let Self { before, after, .. } = *self;
        let ends_with_patch = self.object > 0 && self.next().is_none();
        match self.verb {
            // With more words, it is only put off or left to another tree.
            "apply" | "applying" | "merge" | "merging" => {
                let before: &[&str] = before.strip_suffix(&["be"]).unwrap_or(before);
                matches!(before, ["i" | "we", "will", "not"] | ["i" | "we", "won't"])
                    && ends_with_patch
            }
            "nak-ed" | "nack-ed" | "naked" | "nacked" | "nak'ed" | "nack'ed" => {
                let is_own = before.contains(&"i") && self.opens_with(&["i have"]);
                (is_own && ends_with_patch)
                    || (self.opens_with(&[PATCHES]) && matches!(after, [] | ["until", ..]))
            }
            "rejected" => self.sets_state(),
            "nak" | "nack" => {
                let is_given = matches!(before, ["here's", "my"] | ["here", "is", "my"]);
                let is_obliged = before.ends_with(&["i", "have", "to"]);
                let is_stated = self.opens_with(&["i here", PATCHES, BEFORE_NAK])
                    || before == ["consider", "this", "a"];
                after.first().is_none_or(|next| is_among(next, &[AFTER_NAK]))
                    && (is_given || is_obliged || is_stated)
            }
            _ => false,
        }
    }

    /// Whether it says that another posting has taken the place of this one.
    fn replaces(&self) -> bool {
        match self.verb {
            "superseded" | "superceded" | "obsoleted" | "obsolete" => {
                // "It is obsolete" is mostly said of code.
                let is_of_patch =
                    self.before.iter().any(|it| is_among(it, &["this patch series patchset"]));
                self.sets_state()
                    || (is_of_patch
                        && self.opens_with(&[PATCHES, PASSIVES, "has note"])
                        && matches!(self.after, [] | ["by", ..]))
            }
            "sent" | "posted" | "submitted" => {
                (is_revision(self.before) && self.opens_with(&[PASSIVES, "has"]))
                    || (is_revision(self.after)
                        && self.opens_with(&["i i've have"])
                        && !self.before.contains(&"you"))
            }
            _ => false,
        }
    }

    /// What a maintainer's script says when it sets the state in Patchwork.
    fn sets_state(&self) -> bool {
        self.before.ends_with(&["set", "to"]) && self.after.is_empty()
    }

    /// Whether it has only words around it that fit "I applied these to lark-next".
    fn is_plain(&self) -> bool {
        let rest: &[&str] = self.rest();
        // "Applied the fix in the second patch" is about a suggestion.
        let is_suggestion = rest.contains(&"patch") && !rest.contains(&"with");
        // "Patch applied to timer.c" is a tester's report.
        let is_to_file = rest.iter().take(3).any(|it| it.ends_with(".c") || it.ends_with(".h"));
        // So is "applied with patch", since maintainers use git.
        let is_by_hand = rest == ["with", "patch"];
        // "I have queued up a couple" is about other patches.
        let is_of_others = matches!(rest, ["up", "a" | "some" | "another", ..]);
        let is_astray = is_by_hand
            || is_of_others
            || (self.is_placed() && !names_tree(self.after) && (is_suggestion || is_to_file));
        let is_all_but = self.next() == Some("but")
            && matches!(self.after[..self.object].last(), Some(&("all" | "everything")));
        self.opens_with(&[SPEAKERS, PATCHES, PASSIVES, "in of"])
            && !is_astray
            && (self.goes_on_with(&[PLACES, AFTER_APPLIED, OPENERS])
                || self.is_near_tree()
                || is_all_but)
    }

    /// "With a new changelog added to for-next" has other words before its verb, but leaves no doubt.
    fn is_to_tree(&self) -> bool {
        let is_denied = |word: &&str| is_denial(word) || is_among(word, &[PASSIVES]);
        let is_done = match self.before {
            // "With this applied to lark-next" is how a tester starts.
            ["with", change @ ..] => {
                self.verb == "added"
                    && !change.iter().any(|word| {
                        is_among(word, &["this that these patch patches series patchset"])
                    })
            }
            [.., last] => self.verb == "applied" && is_among(last, &["an i have i've otherwise"]),
            [] => false,
        };
        is_done
            && self.after.first() == Some(&"to")
            && names_tree(self.after)
            && !self.before.iter().any(is_denied)
    }

    /// Whether it ends like "I picked it up" or "I pushed the series to lark-next", after words that
    /// do not put that in doubt.
    fn is_in_first_person(&self) -> bool {
        let mut before = self.before.iter().rev().skip_while(|word| is_among(word, &[OPENERS]));
        before.next().is_some_and(|word| is_among(word, &["i i've"]))
            && !before.any(|word| is_denial(word))
            && self.object > 0
            && (self.rest() == ["up"] || (self.next() == Some("to") && self.is_near_tree()))
            // Maintainers apply to branches of their own.
            && !self.rest().iter().any(|word| is_among(word, &["mainline linux-next"]))
    }

    /// Whether all words before the verb are in `lists`, or may open any verdict.
    fn opens_with(&self, lists: &[&str]) -> bool {
        let is_known = |word: &&str| is_among(word, lists) || is_among(word, &[OPENERS]);
        self.before.iter().all(|word| is_known(word) || picks_patches(word))
    }

    /// What stands after the patches that it speaks of.
    fn rest(&self) -> &[&str] {
        &self.after[self.object..]
    }

    fn next(&self) -> Option<&str> {
        self.rest().first().copied()
    }

    fn goes_on_with(&self, lists: &[&str]) -> bool {
        self.next().is_none_or(|next| is_among(next, lists))
    }

    fn is_passive(&self) -> bool {
        self.before.iter().any(|word| is_among(word, &[PASSIVES]))
    }

    fn is_placed(&self) -> bool {
        self.rest().iter().take(2).any(|word| is_among(word, &[PLACES]))
    }

    fn is_near_tree(&self) -> bool {
        self.rest().iter().take(3).any(|word| is_among(word, &[PLACES])) && names_tree(self.after)
    }

    fn is_firm(&self) -> bool {
        !self.after.iter().any(|word| is_among(word, &[DOUBTS]))
    }
}
