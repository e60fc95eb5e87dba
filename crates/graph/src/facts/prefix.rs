//! The subsystems that a title starts with: the `fs: lark` of `fs: lark: mend`.

use klmcp_mail::{Sketch, Subject};
use serde::{Deserialize, Serialize};

use super::hash_word;

/// No real prefix has more words.
const MAX_WORDS: usize = 16;

/// The hashes of the words in the prefix of a title, the last first. There may be none.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Prefix(Vec<u32>);

impl Prefix {
    pub(super) fn of(title: &str) -> Self {
        let Some((prefix, _)) = title.rsplit_once(": ") else { return Self::default() };
        let words: String = Subject::parse(prefix).title_words();
        Self(words.split_whitespace().rev().take(MAX_WORDS).map(hash_word).collect())
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.0
    }

    /// Whether the title with these `words` has the prefix's last word, which mostly names the
    /// driver. `None` if there is no prefix.
    pub(crate) fn is_in(&self, words: &Sketch) -> Option<bool> {
        self.0.first().map(|&driver| words.has(driver))
    }
}
