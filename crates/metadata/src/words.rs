//! Matching by words, for values that are not prose: names, addresses, URLs and file names.

/// The runs of letters and digits in `text`. Ideographs are words by themselves, as a Chinese or
/// Japanese name has no spaces.
pub(crate) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let is_ideograph = |letter: char| ('\u{3040}'..='\u{9fff}').contains(&letter);
    std::iter::from_fn(move || {
        text = &text[text.find(char::is_alphanumeric)?..];
        let first = text.chars().next()?;
        let end = if is_ideograph(first) {
            first.len_utf8()
        } else {
            text.find(|letter: char| !letter.is_alphanumeric() || is_ideograph(letter))
                .unwrap_or(text.len())
        };
        let word: &str;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

/// Query words that must be adjacent. A trailing `*` makes the last one a prefix.
#[derive(Debug)]
pub(crate) struct Sequence {
    words: Vec<String>,
    is_open: bool,
}

impl Sequence {
    pub(crate) fn new(typed: &str) -> Self {
        let words: Vec<String> = words(&typed.to_lowercase()).map(str::to_owned).collect();
        Self { words, is_open: typed.ends_with('*') }
    }

    /// Each word, and whether it is only a prefix.
    pub(crate) fn words(&self) -> impl Iterator<Item = (&str, bool)> {
        let open = self.words.len().checked_sub(1).filter(|_| self.is_open);
        self.words.iter().enumerate().map(move |(at, word)| (word.as_str(), Some(at) == open))
    }

    /// Whether `text`, which is in lower case, holds the sequence.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        // Use one substring search, which takes linear time even if words repeat.
        let held: String = words(text).flat_map(|word| [" ", word]).chain([" "]).collect();
        let wanted = self.words.iter().flat_map(|word| [" ", word]);
        let wanted: String = wanted.chain((!self.is_open).then_some(" ")).collect();
        held.contains(&wanted)
    }
}
