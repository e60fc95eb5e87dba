//! Runs the `kernel_prose` analyzer. It needs no segment, and so can run on any thread.

use crate::compound::compounds;
use crate::pairs::{self, Pair, WordHash};
use crate::schema::{Field, TERM_END};
use crate::term;
use crate::words::{Words, push_folded, without_emphasis};

/// An analysed text, ready for a [`SegmentWriter`](crate::SegmentWriter).
#[derive(Clone, Debug)]
pub struct Document {
    /// For each [`Field`] its terms, each followed by [`TERM_END`].
    terms: [String; 2],
    pair_filter: Vec<u8>,
}

impl Document {
    /// Analyses a subject and its prose. No phrase matches across two runs of `prose`.
    pub fn new<'a>(subject: &str, prose: impl IntoIterator<Item = &'a str>) -> Self {
        let mut terms: [String; 2] = Default::default();
        let mut pairs: Vec<Pair> = Vec::new();
        let mut add = |field: Field, run: &str| {
            analyse(field, run, &mut terms[field as usize], &mut pairs);
        };
        add(Field::Subject, subject);
        prose.into_iter().for_each(|run| add(Field::Prose, run));
        Self { terms, pair_filter: pairs::filter(pairs) }
    }

    pub(crate) fn terms(&self, field: Field) -> &str {
        &self.terms[field as usize]
    }

    pub(crate) fn pair_filter(&self) -> &[u8] {
        &self.pair_filter
    }
}

fn analyse(field: Field, run: &str, terms: &mut String, pairs: &mut Vec<Pair>) {
    // Reserve extra, because the parts of identifiers are emitted as well as the words.
    terms.reserve(run.len() + run.len() / 2);
    pairs.reserve(run.len() / 6);
    let mut previous: Option<WordHash> = None;
    for word in Words::new(run) {
        let start = terms.len();
        push_folded(word.text, terms);
        let hash = WordHash::new(without_emphasis(&terms[start..]));
        end_term(terms, start);
        if let Some(previous) = previous.replace(hash) {
            pairs.push(Pair::new(field, previous, hash));
        }
        if word.has_parts() {
            word.parts().for_each(|part| push_term(part.text, terms));
        }
    }
    compounds(run).for_each(|compound| push_term(&compound.term, terms));
}

fn push_term(text: &str, terms: &mut String) {
    let start = terms.len();
    push_folded(text, terms);
    end_term(terms, start);
}

#[inline]
fn end_term(terms: &mut String, start: usize) {
    term::bound(terms, start);
    terms.push(char::from(TERM_END));
}
