//! Splits text into words, and compares them without regard to case.

use std::ops::Range;

/// The words of `text` as they are written, each with its offset in bytes.
///
/// ```
/// let words: Vec<_> = klmcp_bm25::words("Fix skb_put(): 内核").collect();
/// assert_eq!(words, [(0, "Fix"), (4, "skb_put"), (15, "内"), (18, "核")]);
/// ```
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    Words::new(text).map(|word| (word.start, word.text))
}

// Byte classes, as bit flags. A word's `kinds` is the union of its bytes' classes.
const SEPARATOR: u8 = 0;
const ALPHANUMERIC: u8 = 1;
const UNDERSCORE: u8 = 2;
const BEYOND_ASCII: u8 = 4;

const KINDS: [u8; 256] = {
    let mut kinds: [u8; 256] = [BEYOND_ASCII; 256];
    let mut byte: u8 = 0;
    while byte.is_ascii() {
        kinds[byte as usize] = if byte.is_ascii_alphanumeric() { ALPHANUMERIC } else { SEPARATOR };
        byte += 1;
    }
    kinds[b'_' as usize] = UNDERSCORE;
    kinds
};

/// A word of a text, or a part of one between underscores.
#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) start: usize,
    pub(crate) text: &'a str,
    kinds: u8,
}

impl<'a> Word<'a> {
    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub(crate) fn has_parts(self) -> bool {
        self.kinds & UNDERSCORE != 0
    }

    /// The pieces between the underscores of an identifier.
    pub(crate) fn parts(self) -> impl Iterator<Item = Self> {
        let mut start = self.start;
        self.text.split('_').filter_map(move |text| {
            let part = Self { start, text, kinds: self.kinds & !UNDERSCORE };
            start += text.len() + 1;
            (!text.is_empty()).then_some(part)
        })
    }

    /// Like [`matches`](Self::matches), but also tries the word [without
    /// emphasis](without_emphasis).
    #[inline]
    pub(crate) fn matches_in_phrase(self, folded: &str, is_prefix: bool) -> bool {
        self.matches(folded, is_prefix)
            || (self.has_parts()
                && Self { text: without_emphasis(self.text), ..self }.matches(folded, is_prefix))
    }

    /// Whether the word in lower case is `folded`, or with `is_prefix` starts with it.
    #[inline]
    pub(crate) fn matches(self, folded: &str, is_prefix: bool) -> bool {
        if self.kinds & BEYOND_ASCII == 0 {
            let bytes = self.text.as_bytes();
            let len = if is_prefix { folded.len().min(bytes.len()) } else { bytes.len() };
            return bytes[..len].eq_ignore_ascii_case(folded.as_bytes());
        }
        let mut own = fold_chars(self.text);
        folded.chars().all(|letter| own.next() == Some(letter))
            && (is_prefix || own.next().is_none())
    }
}

/// Strips emphasis, so that a phrase sees `_not_` as `not`. Other words are unchanged.
#[inline]
pub(crate) fn without_emphasis(word: &str) -> &str {
    let inside = word.strip_prefix('_').and_then(|rest| rest.strip_suffix('_'));
    inside.filter(|inside| !inside.is_empty() && !inside.contains('_')).unwrap_or(word)
}

#[derive(Clone)]
pub(crate) struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Words<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Advances over a run of word characters, and returns the union of their classes.
    #[inline]
    fn skip_run(&mut self) -> u8 {
        let mut kinds: u8 = 0;
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            let kind = KINDS[usize::from(byte)];
            self.at += match kind {
                SEPARATOR => break,
                BEYOND_ASCII => match self.text[self.at..].chars().next() {
                    Some(letter) if joins(letter) => letter.len_utf8(),
                    _ => break,
                },
                _ => 1,
            };
            kinds |= kind;
        }
        kinds
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    #[inline]
    fn next(&mut self) -> Option<Word<'a>> {
        loop {
            let rest: &[u8] = &self.text.as_bytes()[self.at..];
            self.at += rest.iter().position(|&byte| KINDS[usize::from(byte)] != SEPARATOR)?;
            let start = self.at;
            let mut kinds = self.skip_run();
            if self.at == start {
                // A character that joins no other is a CJK word or a separator.
                let lone = self.text[start..].chars().next()?;
                self.at += lone.len_utf8();
                if !lone.is_alphanumeric() {
                    continue;
                }
                kinds = BEYOND_ASCII;
            }
            return Some(Word { start, text: &self.text[start..self.at], kinds });
        }
    }
}

/// Whether `letter` can be part of a multi-character word: `_`, or a non-CJK letter or digit.
pub(crate) fn joins(letter: char) -> bool {
    letter == '_' || (letter.is_alphanumeric() && !is_cjk(letter))
}

/// These scripts leave no spaces between words, or in Korean before their endings.
fn is_cjk(letter: char) -> bool {
    matches!(
        letter,
        '\u{1100}'..='\u{11FF}' // Hangul jamo
        | '\u{2E80}'..='\u{9FFF}' // radicals, kana, bopomofo, Han
        | '\u{A960}'..='\u{A97F}' // more jamo
        | '\u{AC00}'..='\u{D7FF}' // Hangul syllables
        | '\u{F900}'..='\u{FAFF}' // compatibility Han
        | '\u{FF66}'..='\u{FFDC}' // half-width kana and Hangul
        | '\u{1AFF0}'..='\u{1B16F}' // rare kana
        | '\u{20000}'..='\u{3FFFF}' // rare Han
    )
}

/// Appends `text` in lower case.
#[inline]
pub(crate) fn push_folded(text: &str, out: &mut String) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        out[start..].make_ascii_lowercase();
    } else {
        out.extend(fold_chars(text));
    }
}

pub(crate) fn folded(text: &str) -> String {
    fold_chars(text).collect()
}

/// Lower-cases without context, so that a prefix of a word folds to a prefix of the folded word.
/// For that, Greek's final sigma is mapped to the ordinary sigma.
fn fold_chars(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase).map(|letter| if letter == 'ς' { 'σ' } else { letter })
}
