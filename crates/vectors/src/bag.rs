//! A text as its words and their counts.

use klmcp_mail::{is_object_id, stable_hash};

/// Anything longer is encoded data.
const MAX_WORD_BYTES: usize = 64;
/// From here on the scripts leave no spaces between words, so each letter counts as one.
const FIRST_CJK: char = '\u{2E80}';

/// The hash of a word in lower case, without its English ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) u32);

impl Term {
    /// The term of `word`, which is in lower case.
    ///
    /// ```
    /// use klmcp_vectors::Term;
    /// for (one, other) in [("freezes", "freezing"), ("stopped", "stop"), ("crashes", "crash")] {
    ///     assert_eq!(Term::of(one), Term::of(other));
    /// }
    /// assert_ne!(Term::of("nfs"), Term::of("nf"));
    /// ```
    pub fn of(word: &str) -> Self {
        Self(stable_hash(stem(word.as_bytes())) as u32)
    }
}

/// It need only be the same for the forms of a word. Short words and identifiers stay as they are.
fn stem(word: &[u8]) -> &[u8] {
    const MIN_BYTES: usize = 4;
    let cut = |word: &[u8], endings: &[&[u8]]| {
        let left = endings.iter().find_map(|ending| word.strip_suffix(*ending)).map(<[u8]>::len);
        left.filter(|&left| left >= MIN_BYTES).unwrap_or(word.len())
    };
    if word.len() <= MIN_BYTES || !word.iter().all(u8::is_ascii_lowercase) {
        return word;
    }
    let word = &word[..cut(word, &[b"ing", b"ed", b"es", b"s", b"e"])];
    match word {
        [.., one, other] if one == other && word.len() > MIN_BYTES => &word[..word.len() - 1],
        _ => word,
    }
}

/// Each term of a text once, in ascending order, with its weight. That is its count, unless the bag
/// was [mixed](Self::mixed).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bag(pub(crate) Vec<(Term, f32)>);

impl Bag {
    /// The words of `text`, and the parts of its identifiers.
    pub fn of(text: &str) -> Self {
        Self::of_pieces([text], usize::MAX)
    }

    /// The first `limit` words of `pieces`, and their parts.
    pub(crate) fn of_pieces<'a>(pieces: impl IntoIterator<Item = &'a str>, limit: usize) -> Self {
        let mut terms: Vec<(Term, f32)> = Vec::new();
        each_word(pieces, limit, |word| {
            terms.push((Term::of(word), 1.0));
            each_part(word, |part| terms.push((part, 1.0)));
        });
        Self::summed(terms)
    }

    /// All terms of `bags`, the weights of each bag multiplied by its factor.
    pub fn mixed(bags: &[(&Self, f32)]) -> Self {
        let scaled = |&(bag, factor): &(&Self, f32)| -> Vec<(Term, f32)> {
            bag.iter().map(|(term, weight)| (term, weight * factor)).collect()
        };
        Self::summed(bags.iter().flat_map(scaled).collect())
    }

    fn summed(mut terms: Vec<(Term, f32)>) -> Self {
        terms.sort_unstable_by_key(|&(term, _)| term);
        terms.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        terms.shrink_to_fit();
        Self(terms)
    }

    /// Its terms and their weights.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Term, f32)> + Clone {
        self.0.iter().copied()
    }

    /// The weight of `term`; `None` if the bag lacks it.
    pub fn weight(&self, term: Term) -> Option<f32> {
        self.0.binary_search_by_key(&term, |&(term, _)| term).ok().map(|at| self.0[at].1)
    }
}

/// Calls `visit` with the first `limit` words of `pieces`, each in lower case. Numbers, addresses in
/// memory and commits' ids are no words: they say nothing of the topic.
///
/// ```
/// let mut words = Vec::new();
/// klmcp_vectors::each_word(["RIP: 0010:skb_put+0x1b/0x70 内核"], 9, |word| words.push(word.to_owned()));
/// assert_eq!(words, ["rip", "skb_put", "内", "核"]);
/// ```
pub fn each_word<'a>(
    pieces: impl IntoIterator<Item = &'a str>,
    limit: usize,
    mut visit: impl FnMut(&str),
) {
    let (mut folded, mut left): (String, usize) = (String::new(), limit);
    for run in pieces.into_iter().flat_map(Runs) {
        if left == 0 {
            return;
        }
        if !run.is_ascii() {
            for word in beyond_ascii(run).filter(|word| is_telling(word)).take(left) {
                visit(&word.chars().flat_map(char::to_lowercase).collect::<String>());
                left -= 1;
            }
        } else if is_telling(run) {
            run.clone_into(&mut folded);
            folded.make_ascii_lowercase();
            visit(&folded);
            left -= 1;
        }
    }
}

/// The runs of a text between its ASCII spaces and punctuation. Most are words, and bytes are quicker
/// to tell apart than letters.
struct Runs<'a>(&'a str);

impl<'a> Iterator for Runs<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let is_inside = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        let rest: &str = &self.0[self.0.bytes().position(is_inside)?..];
        let run: &str;
        (run, self.0) =
            rest.split_at(rest.bytes().position(|byte| !is_inside(byte)).unwrap_or(rest.len()));
        Some(run)
    }
}

fn beyond_ascii(run: &str) -> impl Iterator<Item = &str> {
    let words = run.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.flat_map(|word| word.split_inclusive(|letter: char| letter >= FIRST_CJK))
}

/// Calls `visit` with the term of each part of `word`, if that is an identifier with underscores.
pub fn each_part(word: &str, visit: impl FnMut(Term)) {
    if word.contains('_') {
        word.split('_').filter(|part| part.len() > 1).map(Term::of).for_each(visit);
    }
}

fn is_telling(word: &str) -> bool {
    let is_number = word.starts_with("0x") || !word.contains(char::is_alphabetic);
    (2..=MAX_WORD_BYTES).contains(&word.len()) && !is_number && !is_object_id(word)
}
