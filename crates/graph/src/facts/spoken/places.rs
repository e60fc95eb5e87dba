//! Tells a maintainer's tree from the other places that things are applied, added or pushed to.

use super::grammar::{PLACES, is_among};
use crate::facts::scope::is_numbers;

const BRANCHES: &str = "tree branch queue master mainline upstream dev devel dev-test fixes";
const PARTS_OF_BRANCHES: [&str; 7] =
    [".git", "next", "for-", "-devel", "-testing", "-fixes", "-unstable"];
const POSTINGS: &str = "version revision rev spin round iteration patch patchset series posting";
const PLACES_OF_ONES_OWN: &str = "local locally test testing top working";

/// Whether the words after a verb say where patches went: `to foo.git#next`, `for 6.1`.
pub(super) fn names_tree(words: &[&str]) -> bool {
    // "As 6.9 material" is how one maintainer names the release.
    if words.windows(3).any(|it| it[0] == "as" && is_release(it[1]) && it[2] == "material") {
        return true;
    }
    let Some(start) = words.iter().position(|word| is_among(word, &[PLACES])) else { return false };
    let length = words[start..].iter().take(6).take_while(|word| **word != "it").count();
    let place: &[&str] = &words[start..start + length];
    let is_for_release = match place {
        ["for", rest @ ..] if rest.windows(2).any(is_way_upstream) => true,
        ["for", release, ..] | ["in" | "to" | "into", _, "for", release, ..]
            if is_release(release) =>
        {
            true
        }
        [_, release, ..] => release.starts_with('v') && is_release(release),
        _ => false,
    };
    let is_private = place[1..].iter().take(2).any(|word| is_among(word, &[PLACES_OF_ONES_OWN]));
    // The "next" of "added to the next version" is no branch.
    let is_revision = |pair: &[&str]| pair[0] == "next" && is_among(pair[1], &[POSTINGS]);
    let is_for_revision = words[start..].windows(2).take(4).any(is_revision);
    (is_for_release || place[1..].iter().any(|word| is_branch(word)))
        && !is_private
        && !is_for_revision
}

fn is_branch(word: &str) -> bool {
    is_among(word, &[BRANCHES])
        || PARTS_OF_BRANCHES.iter().any(|part| word.contains(part))
        || (word.contains('/') && !is_file(word) && !is_numbers(word))
}

/// A branch such as `lark/stable-6.7` has a dot too.
fn is_file(path: &str) -> bool {
    path.contains('.') && !path.rsplit_once('-').is_some_and(|(_, ending)| is_release(ending))
}

fn is_release(word: &str) -> bool {
    matches!(word.trim_start_matches('v').as_bytes(), [b'2'..=b'9', b'.', b'0'..=b'9', ..])
}

fn is_way_upstream(pair: &[&str]) -> bool {
    matches!(pair, ["pull", "request"] | ["merge", "window"])
}
