//! How words become the terms of the dictionary.
//!
//! A term is its word in lower case. A very long word is truncated, so that prefixes still match,
//! and gets a digest of the whole word, so that it stays unique. No word is dropped.

use sha2::{Digest, Sha256};

/// Longer than any identifier or digest that people search for.
const MAX_HEAD_BYTES: usize = 128;

/// Truncates the term at `terms[start..]` and appends its digest, if it is too long.
#[inline]
pub(crate) fn bound(terms: &mut String, start: usize) {
    if !is_whole(&terms[start..]) {
        let digest: [u8; 32] = Sha256::digest(&terms[start..]).into();
        terms.truncate(start + head(&terms[start..]).len());
        terms.push('#');
        terms.push_str(&data_encoding::HEXLOWER.encode(&digest[..16]));
    }
}

/// Whether the dictionary keeps all of `folded`.
pub(crate) fn is_whole(folded: &str) -> bool {
    folded.len() <= MAX_HEAD_BYTES
}

fn head(folded: &str) -> &str {
    &folded[..folded.floor_char_boundary(MAX_HEAD_BYTES)]
}

/// What to look up in a dictionary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Term(String),
    Prefix(String),
}

impl Lookup {
    /// The look-up for a word. A prefix that [is not kept whole](is_whole) finds a superset.
    pub(crate) fn new(folded: &str, is_prefix: bool) -> Self {
        if is_prefix {
            return Self::Prefix(head(folded).to_owned());
        }
        let mut term = folded.to_owned();
        bound(&mut term, 0);
        Self::Term(term)
    }
}
