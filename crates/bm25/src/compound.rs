//! Finds the names that span several words but are one term: addresses and CVE ids.
//!
//! An address (or Message-ID) is words joined by single `.`, `-` or `+`, then `@`, then words
//! joined by single `.` or `-` with at least one dot. Any other character ends it, even one that is
//! legal in an address, because `/` and `=` more often precede one (`/r/a@b.org`, `--to=a@b.org`).
//! A query for an address with such a character is run as a phrase, so it still matches.
//!
//! A CVE id is `CVE`, a year and a number with any punctuation or space between them. Its term thus
//! finds everything that the phrase would, including an id wrapped across lines.

use std::ops::Range;

use crate::words::{folded, joins};

/// Starts every compound's term, so that no prefix search for a word matches it.
const SIGIL: char = '@';

pub(crate) struct Compound {
    pub(crate) range: Range<usize>,
    pub(crate) term: String,
}

/// The addresses of `text` from left to right, and then its CVE ids.
pub(crate) fn compounds(text: &str) -> impl Iterator<Item = Compound> {
    let addresses = memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| address(text, at));
    // `v` is the rarest of the three letters.
    let cves = memchr::memchr2_iter(b'v', b'V', text.as_bytes())
        .filter_map(|at| cve(text, at.checked_sub(1)?));
    addresses.chain(cves)
}

fn address(text: &str, at_sign: usize) -> Option<Compound> {
    let local = chain_len(text[..at_sign].chars().rev(), &['.', '-', '+']);
    let domain: usize = chain_len(text[at_sign + 1..].chars(), &['.', '-']);
    let range: Range<usize> = at_sign - local..at_sign + 1 + domain;
    (local > 0 && text[at_sign..range.end].contains('.'))
        .then(|| Compound { term: format!("{SIGIL}{}", folded(&text[range.clone()])), range })
}

/// The length in bytes of the leading words of `letters` that are joined by single `links`.
fn chain_len(letters: impl Iterator<Item = char>, links: &[char]) -> usize {
    let (mut read, mut len): (usize, usize) = (0, 0);
    for letter in letters {
        let follows_word = len > 0 && read == len;
        read += letter.len_utf8();
        if joins(letter) {
            len = read;
        } else if !(follows_word && links.contains(&letter)) {
            break;
        }
    }
    len
}

fn cve(text: &str, start: usize) -> Option<Compound> {
    text.get(start..start + 3).filter(|name| name.eq_ignore_ascii_case("cve"))?;
    let (year, rest) = next_number(&text[start + 3..])?;
    let (number, rest) = next_number(rest)?;
    (year.len() == 4 && number.len() >= 4).then(|| Compound {
        range: start..text.len() - rest.len(),
        term: format!("{SIGIL}cve-{year}-{number}"),
    })
}

/// Splits off the digits that follow the separators at the start of `text`.
fn next_number(text: &str) -> Option<(&str, &str)> {
    let text: &str = &text[text.find(char::is_alphanumeric)?..];
    Some(text.split_at(text.bytes().take_while(u8::is_ascii_digit).count()))
}
