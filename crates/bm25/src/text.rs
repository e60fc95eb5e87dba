//! One term of a query, and what it means for a text to match it.

use std::ops::Range;

use crate::compound::compounds;
use crate::term::{self, Lookup};
use crate::words::{Word, Words, folded, without_emphasis};

/// What a user typed for one term: a word, an address, a CVE id or a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    /// The term of an address or a CVE id.
    Compound(String),
    /// Words in lower case. Only a lone word also matches a part of an identifier.
    Words { leading: Vec<String>, last: String, last_is_prefix: bool },
}

impl Text {
    /// Reads `typed`, or returns `None` if it holds no word.
    ///
    /// A `*` at the end makes a prefix of the word that it touches; the one in `struct page *`
    /// touches none. All other punctuation only separates words.
    pub fn parse(typed: &str) -> Option<Self> {
        let words: Vec<Word<'_>> = Words::new(typed).collect();
        let (last, leading) = words.split_last()?;
        let span = words.first()?.start..last.range().end;
        let tail = typed[span.end..].trim_end();
        let last_is_prefix = !tail.is_empty() && tail.bytes().all(|byte| byte == b'*');
        if !leading.is_empty()
            && !last_is_prefix
            && let Some(compound) = compounds(typed).find(|compound| compound.range == span)
        {
            return Some(Self(Kind::Compound(compound.term)));
        }
        let leading: Vec<String> = leading.iter().map(|word| folded(word.text)).collect();
        Some(Self(Kind::Words { leading, last: folded(last.text), last_is_prefix }))
    }

    /// Whether the index alone cannot decide, so that its candidates need [`find`](Self::find).
    /// That is so for several words in order, and for a prefix of more than 128 bytes.
    pub fn is_phrase(&self) -> bool {
        match &self.0 {
            Kind::Compound(_) => false,
            Kind::Words { leading, last, last_is_prefix } => {
                !leading.is_empty() || (*last_is_prefix && !term::is_whole(last))
            }
        }
    }

    /// The first match in one run of text, in bytes. This defines matching: the index finds the
    /// documents where this succeeds on the subject or on a run of prose.
    ///
    /// ```
    /// let phrase = klmcp_bm25::Text::parse("use-after-free").ok_or("no word")?;
    /// assert_eq!(phrase.find("a Use after\nfree bug"), Some(2..16));
    /// # Ok::<(), &str>(())
    /// ```
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        match &self.0 {
            Kind::Compound(term) => {
                compounds(text).find(|compound| compound.term == *term).map(|found| found.range)
            }
            Kind::Words { leading, last, last_is_prefix } => match leading.split_first() {
                None => find_word(text, |word| word.matches(last, *last_is_prefix)),
                Some((first, middle)) => find_phrase(text, first, middle, |word| {
                    word.matches_in_phrase(last, *last_is_prefix)
                }),
            },
        }
    }

    /// The look-ups that a matching field must all satisfy.
    pub(crate) fn lookups(&self) -> Vec<Lookup> {
        match &self.0 {
            Kind::Compound(term) => vec![Lookup::new(term, false)],
            Kind::Words { leading, last, last_is_prefix } => (leading.iter())
                .map(|word| Lookup::new(word, false))
                .chain([Lookup::new(last, *last_is_prefix)])
                .collect(),
        }
    }

    /// The consecutive words that a match contains in full, which excludes a trailing prefix.
    pub(crate) fn whole_words(&self) -> Vec<&str> {
        match &self.0 {
            Kind::Compound(_) => Vec::new(),
            Kind::Words { leading, last, last_is_prefix } => leading
                .iter()
                .chain((!last_is_prefix).then_some(last))
                .map(|word| without_emphasis(word))
                .collect(),
        }
    }
}

fn find_word(text: &str, is_wanted: impl Fn(&Word<'_>) -> bool) -> Option<Range<usize>> {
    for word in Words::new(text) {
        if is_wanted(&word) {
            return Some(word.range());
        }
        if word.has_parts()
            && let Some(part) = word.parts().find(&is_wanted)
        {
            return Some(part.range());
        }
    }
    None
}

fn find_phrase(
    text: &str,
    first: &str,
    middle: &[String],
    is_last: impl Fn(&Word<'_>) -> bool,
) -> Option<Range<usize>> {
    let mut words = Words::new(text);
    loop {
        let start = words.find(|word| word.matches_in_phrase(first, false))?.start;
        let mut rest = words.clone();
        if middle
            .iter()
            .all(|wanted| rest.next().is_some_and(|word| word.matches_in_phrase(wanted, false)))
            && let Some(last) = rest.next().filter(&is_last)
        {
            return Some(start..last.range().end);
        }
    }
}
