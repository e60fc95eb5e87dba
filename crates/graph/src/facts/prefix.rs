//! The subsystems that a title starts with: the `fs: lark` of `fs: lark: mend`.

use klmcp_mail::{Sketch, Subject};
use serde::{Deserialize, Serialize};

use super::hash_word;

/// The prefix of a title, which may be empty.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Prefix {
    /// How many words it has.
    pub(crate) length: usize,
    /// The last of them, which mostly names the driver.
    last_word: Option<u32>,
}

impl Prefix {
    pub(super) fn of(title: &str) -> Self {
        let Some((prefix, _)) = title.rsplit_once(": ") else { return Self::default() };
        let words: String = Subject::parse(prefix).title_words();
        let words = || words.split_whitespace();
        Self { length: words().count(), last_word: words().next_back().map(hash_word) }
    }

    /// Whether the title with these `words` seems to be for the same driver. `None` if it is empty.
    pub(crate) fn is_in(self, words: &Sketch) -> Option<bool> {
        self.last_word.map(|word| words.has(word))
    }
}
