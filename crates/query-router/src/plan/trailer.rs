//! Compiles trailer terms.

use klmcp_bm25::{Scope, Text};
use klmcp_mail::{Mail, Trailer, message_id_from_url};
use klmcp_metadata::{CommitRole, Lookup, Role};
use roaring::RoaringBitmap;

use super::Predicate;
use super::compile::{Compiler, is_object_id};
use super::words::spellings;
use crate::error::malformed;
use crate::find::find_in_runs;
use crate::syntax::Term;
use crate::{Budget, Result, Snapshot};

/// A line of prose that reads `name: value`.
#[derive(Debug)]
pub(crate) struct Line {
    name: String,
    name_words: Text,
    /// `None` matches any value.
    value: Option<Text>,
}

impl Line {
    pub(super) fn words(&self) -> impl Iterator<Item = &Text> {
        std::iter::once(&self.name_words).chain(&self.value)
    }

    pub(super) fn candidates(
        &self,
        snapshot: &Snapshot,
        within: &RoaringBitmap,
        budget: &Budget,
    ) -> Result<RoaringBitmap> {
        let narrow = |docs: RoaringBitmap, text| {
            snapshot.phrase_candidates(text, Scope::Prose, &docs, budget)
        };
        self.words().try_fold(within.clone(), narrow)
    }

    pub(super) fn is_in(&self, mail: &Mail, budget: &Budget) -> Result<bool> {
        let lines = mail.own_runs().flat_map(|(_, run)| run.lines());
        let mut values =
            lines.filter_map(|line| line.split_once(':')).filter_map(|(name, value)| {
                (name.eq_ignore_ascii_case(&self.name) && !value.trim().is_empty())
                    .then_some((0, value))
            });
        match &self.value {
            Some(wanted) => Ok(find_in_runs(wanted, values, budget)?.is_some()),
            None => Ok(values.next().is_some()),
        }
    }
}

impl Compiler<'_> {
    /// The predicates for a trailer term. `name` must be in lower case.
    pub(super) fn trailer(
        &mut self,
        name: &str,
        value: &str,
        term: &Term,
    ) -> Result<Vec<Predicate>> {
        if !matches!(value, "" | "*") && !value.contains(char::is_alphanumeric) {
            return malformed(
                term.column,
                "there is no word in this term",
                "`*` matches any value",
            );
        }
        // The rest of a pasted `Fixes:` line is the title, which the id implies.
        let first = value.split_once(" (").map_or(value, |(id, _)| id).trim_end_matches('*');
        let is_short_id = value.bytes().all(|byte| byte.is_ascii_hexdigit())
            && value.bytes().any(|byte| byte.is_ascii_digit());
        if name == "fixes" && (is_short_id || is_object_id(first)) {
            let id = Term { value: first.to_owned(), ..*term };
            return Ok(vec![self.object(CommitRole::Fixes, &id)?]);
        }
        self.lifts_window |= message_id_from_url(value).is_some() || is_object_id(value);
        let mut any_of: Vec<Predicate> = vec![
            self.find(Lookup::Person(Role::Trailer(name.to_owned()), value.to_owned()), term)?,
            self.find(Lookup::Trailer { name: name.to_owned(), value: value.to_owned() }, term)?,
        ];
        if let Some(name_words) = Text::parse(name).filter(|_| !Trailer::is_known(name)) {
            any_of.extend(spellings(value).iter().map(|value| {
                let value = Text::parse(value);
                Predicate::Line(Line {
                    name: name.to_owned(),
                    name_words: name_words.clone(),
                    value,
                })
            }));
        }
        Ok(any_of)
    }
}
