//! Cuts a mail's own words into sentences and clauses, and lists the small words in them.

use crate::facts::pattern::Pattern;
use crate::facts::scope::is_numbers;

/// Words that may open any verdict.
pub(super) const OPENERS: &str = "ok okay yes yeah yep sure right great sorry anyway fyi now just also already \
                       again thanks thank you thx cheers hand tentatively directly manually finally \
                       actually reluctantly";
pub(super) const SPEAKERS: &str = "i i've ive we we've have has";
pub(super) const PASSIVES: &str = "it's is are was were been";
pub(super) const PLACES: &str = "to into for in on onto";
/// After one of these, the rest of the sentence states nothing.
pub(super) const DOUBTS: &str = "if when once after until unless before whether assuming maybe";

pub(super) fn is_among(word: &str, lists: &[&str]) -> bool {
    let mut known = lists.iter().flat_map(|list| list.as_bytes().split(|&byte| byte == b' '));
    known.any(|known| known == word.as_bytes())
}

/// The sentences of those paragraphs of `run` that match `pattern`. Most do not, and are never split.
pub(in crate::facts) fn sentences_near<'a>(
    run: &'a str,
    pattern: &'a Pattern,
) -> impl Iterator<Item = &'a str> {
    run.split("\n\n").filter(|paragraph| pattern.is_in(paragraph)).flat_map(sentences)
}

/// A line break ends a sentence too, if it is after a trailer or a greeting and before a capital.
pub(in crate::facts) fn sentences(paragraph: &str) -> impl Iterator<Item = &str> {
    let mut start: usize = 0;
    let marks = paragraph
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'.' | b'!' | b'?' | b'\n'));
    let ends = marks.filter(|&(at, mark)| {
        let (before, after): (&str, &str) = (&paragraph[..at], &paragraph[at + 1..]);
        if mark == b'\n' {
            return before.ends_with(['>', ',', ':']) && after.starts_with(char::is_uppercase);
        }
        // Some sign their name right after the full stop: "Applied.--b."
        after.starts_with(char::is_whitespace) || after.starts_with("--")
    });
    let ends = ends.map(|(at, _)| at + 1).chain([paragraph.len()]);
    ends.map(move |end| paragraph[std::mem::replace(&mut start, end)..end].trim())
}

/// The words of each clause, without punctuation. None is empty.
pub(super) fn clauses(sentence: &str) -> Vec<Vec<&str>> {
    let mut clauses: Vec<Vec<&str>> = vec![Vec::new()];
    let mut words = sentence.split_whitespace().peekable();
    // The clause that an open bracket has interrupted.
    let mut interrupted: Option<usize> = None;
    while let Some(written) = words.next() {
        let word = written.trim_matches(|letter: char| !letter.is_alphanumeric());
        // "Applied 3-9 (the first two were in already)" is two clauses.
        if written.starts_with('(') && !is_numbers(word) {
            interrupted = Some(clauses.len() - 1);
            clauses.push(Vec::new());
        }
        // In "it must be tested and applied", the second verb is no more done than the first.
        let shares_auxiliary = word == "and"
            && words.peek().is_some_and(|next| is_participle(next))
            && clauses.last().is_some_and(|clause| is_still_to_happen(clause));
        let is_joint = (word.is_empty() && written != "/")
            || (is_among(word, &["and but so then"]) && !shares_auxiliary);
        let is_in_list = words.peek().is_some_and(|next| is_numbers(next));
        if let Some(clause) = clauses.last_mut().filter(|_| !is_joint || is_in_list) {
            clause.extend((!word.is_empty()).then_some(word));
        }
        // "I added this (and the fix) to lark-next" goes on after the bracket.
        let is_resumed = written.ends_with(')') && words.peek() == Some(&"to");
        if let Some(at) = interrupted.take_if(|_| written.contains(')')).filter(|_| is_resumed) {
            clauses[at..].rotate_left(1);
        } else if (is_joint || written.ends_with([',', ';', ':'])) && !is_in_list {
            clauses.push(Vec::new());
        }
    }
    clauses.retain(|clause| !clause.is_empty());
    clauses
}

fn is_participle(word: &str) -> bool {
    word.trim_end_matches(|letter: char| !letter.is_alphanumeric()).ends_with("ed")
}

/// Whether `clause` is like "it can be tested" or "wait until it is tested".
fn is_still_to_happen(clause: &[&str]) -> bool {
    let mut doubted = clause.iter().skip_while(|word| !is_among(word, &[DOUBTS]));
    let mut infinitive = clause.iter().skip_while(|word| !is_among(word, &["be get"]));
    doubted.any(|word| is_among(word, &[PASSIVES, "gets"]))
        || infinitive.any(|word| is_participle(word))
}
