//! What a mail has of a description anywhere: also in its quotes, its logs and its diff.

use foldhash::HashSet;
use klmcp_mail::Mail;
use klmcp_vectors::{Term, each_part, each_word};

use super::description::{Sought, Word};

/// So much of a mail is scanned. Most mail is shorter.
const MAX_SCANNED_BYTES: usize = 16 << 10;

pub(super) struct Scanned<'a> {
    pub(super) words: Vec<&'a Word>,
    /// The sum of the weights of the pairs of words that it has.
    pub(super) pairs_weight: f32,
}

impl<'a> Scanned<'a> {
    pub(super) fn of(mail: &Mail, sought: &'a Sought<'_>) -> Self {
        let mut is_met: Vec<bool> = vec![false; sought.words.len()];
        let mut meet = |term: Term| sought.word_index.get(&term).inspect(|&&at| is_met[at] = true);
        let (mut pairs, mut pairs_weight): (HashSet<[Term; 2]>, f32) = Default::default();
        let mut previous: Option<Term> = None;
        each_word(pieces(mail), usize::MAX, |word| {
            each_part(word, |part| _ = meet(part));
            let term = Some(Term::of(word)).filter(|&term| meet(term).is_some());
            if let Some(pair) = std::mem::replace(&mut previous, term).zip(term).map(Into::into) {
                pairs_weight +=
                    sought.pairs.get(&pair).filter(|_| pairs.insert(pair)).unwrap_or(&0.0);
            }
        });
        let words = sought.words.iter().zip(is_met).filter(|(_, is_met)| *is_met);
        Self { words: words.map(|(word, _)| word).collect(), pairs_weight }
    }
}

/// The [numbers] of `sought` that `mail` has.
pub(super) fn shared_numbers<'a>(mail: &Mail, sought: &Sought<'a>) -> Vec<&'a str> {
    let has = |number: &&str| pieces(mail).iter().any(|piece| has_number(piece, number));
    sought.numbers.iter().copied().filter(has).collect()
}

fn pieces(mail: &Mail) -> [&str; 2] {
    [&mail.subject.title, &mail.text[..mail.text.floor_char_boundary(MAX_SCANNED_BYTES)]]
}

/// The runs of `text` that have a digit and are no words: the names of tests, options with their
/// values, error codes, versions and commits.
pub(super) fn numbers(text: &str) -> impl Iterator<Item = &str> {
    const BYTES: std::ops::RangeInclusive<usize> = 3..=64;
    let is_no_word = |run: &&str| {
        !run.starts_with(char::is_alphabetic)
            || run.contains(['/', '='])
            || klmcp_mail::is_object_id(run)
    };
    (text.split(|letter: char| letter.is_whitespace() || "()[],;\"'`".contains(letter)))
        .map(|run| run.trim_matches(['.', ':', '!', '?']))
        .filter(|run| BYTES.contains(&run.len()) && run.bytes().any(|byte| byte.is_ascii_digit()))
        .filter(is_no_word)
}

/// Whether `text` has `number`, and not only as a part of a longer one.
fn has_number(text: &str, number: &str) -> bool {
    let goes_on = |side: &mut dyn Iterator<Item = char>| match (side.next(), side.next()) {
        (Some('.'), next) => next.is_some_and(|next| next.is_ascii_digit()),
        (first, _) => first.is_some_and(char::is_alphanumeric),
    };
    // `contains` uses vector instructions, and `match_indices` does not.
    text.contains(number)
        && text.match_indices(number).any(|(at, _)| {
            !goes_on(&mut text[..at].chars().rev())
                && !goes_on(&mut text[at + number.len()..].chars())
        })
}
