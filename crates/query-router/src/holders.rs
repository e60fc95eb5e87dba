//! Index-only look-ups of words and diff text, for callers that do their own ranking.

use klmcp_bm25::{Scope, Text};
use klmcp_metadata::Lookup;
use klmcp_trigram::Pattern;
use roaring::RoaringBitmap;

use crate::{Budget, Error, Result, Snapshot};

impl Snapshot {
    /// The mail of any date that has `word` in its prose. Empty unless `word` is a single word.
    pub fn with_word_in_prose(&self, word: &str) -> Result<RoaringBitmap> {
        self.with_word(word, Scope::Prose)
    }

    /// Like [`with_word_in_prose`](Self::with_word_in_prose), for the subject.
    pub fn with_word_in_subject(&self, word: &str) -> Result<RoaringBitmap> {
        self.with_word(word, Scope::Subject)
    }

    /// Unconfirmed candidates of any date for `phrase`: those in the subject, and
    /// those in the prose.
    pub fn maybe_with_phrase(&self, phrase: &str) -> Result<(RoaringBitmap, RoaringBitmap)> {
        let Some(text) = Text::parse(phrase) else { return Ok(Default::default()) };
        let find = |scope: Scope| self.bm25.phrase_candidates(&text, scope, self.metadata.live());
        Ok((find(Scope::Subject)?, find(Scope::Prose)?))
    }

    /// Unconfirmed candidates of any date for `code` within a line of a diff.
    pub fn maybe_with_code(&self, code: &str) -> Result<RoaringBitmap> {
        let pattern = Pattern::substring(code, b"")?;
        Ok(self.trigram.candidates(&pattern)?.docs() & self.metadata.live())
    }

    pub(crate) fn look_up(&self, lookup: &Lookup, budget: &Budget) -> Result<RoaringBitmap> {
        self.metadata.lookup_until(lookup, &|| budget.is_out_of_time())?.ok_or(Error::OutOfTime)
    }

    pub(crate) fn matching(
        &self,
        text: &Text,
        scope: Scope,
        budget: &Budget,
    ) -> Result<RoaringBitmap> {
        self.bm25.matching_until(text, scope, &|| budget.is_out_of_time())?.ok_or(Error::OutOfTime)
    }

    pub(crate) fn phrase_candidates(
        &self,
        text: &Text,
        scope: Scope,
        within: &RoaringBitmap,
        budget: &Budget,
    ) -> Result<RoaringBitmap> {
        let stop = || budget.is_out_of_time();
        self.bm25.phrase_candidates_until(text, scope, within, &stop)?.ok_or(Error::OutOfTime)
    }

    fn with_word(&self, word: &str, scope: Scope) -> Result<RoaringBitmap> {
        Ok(match Text::parse(word).filter(|text| !text.is_phrase()) {
            Some(text) => self.bm25.matching(&text, scope)? & self.metadata.live(),
            None => RoaringBitmap::new(),
        })
    }
}
