//! Compiles terms that search subjects and prose.

use klmcp_bm25::{Scope, Text};
use klmcp_mail::Subject;
use klmcp_metadata::Lookup;
use roaring::MultiOps;

use super::Predicate;
use super::compile::{Compiler, is_object_id};
use crate::error::malformed;
use crate::syntax::{Form, Term};
use crate::{Phrases, Result};

/// The kernel's usual length of a short id. Hex this long is taken as an id, not a word or number.
const USUAL_ID: usize = 12;
const MIN_ID_DIGITS: usize = 7;

impl Compiler<'_> {
    /// The predicates for the words of a term. Empty if it has none.
    pub(super) fn words(&mut self, term: &Term, scope: Scope) -> Result<Vec<Predicate>> {
        let Some(text) = Text::parse(&term.value) else { return Ok(Vec::new()) };
        let id = without_punctuation(&term.value);
        if is_commit_id(id) {
            self.lifts_window = true;
            let texts = spellings(id).into_iter().filter_map(|typed| Text::parse(&typed));
            return Ok(texts.map(|text| Predicate::Words(text, scope)).collect());
        }
        if text.is_phrase() && term.form == Form::Quoted && scope != Scope::Subject {
            self.check_phrases_are_on(term)?;
        }
        let mut any_of = vec![Predicate::Words(text, scope)];
        if scope != Scope::Prose {
            any_of.extend(self.pasted_subject(term)?);
        }
        Ok(any_of)
    }

    fn check_phrases_are_on(&self, term: &Term) -> Result<()> {
        if self.snapshot.settings.phrases != Phrases::Reject {
            return Ok(());
        }
        let words: Vec<&str> = klmcp_bm25::words(&term.value).map(|(_, word)| word).collect();
        let prefix: String =
            term.prefix.map(|prefix| format!("{}:", prefix.names[0])).unwrap_or_default();
        let fix = format!(
            "write `{prefix}({})` for its words in any order",
            words.join(" ").to_lowercase()
        );
        malformed(term.column, "this server does not match phrases in prose", fix)
    }

    /// Matches a subject pasted with its `Re:` and tags, which are not indexed as
    /// part of the title.
    pub(super) fn pasted_subject(&self, term: &Term) -> Result<Option<Predicate>> {
        let subject = Subject::parse(&term.value);
        if subject.title == subject.raw {
            return Ok(None);
        }
        let metadata: &klmcp_metadata::Index = &self.snapshot.metadata;
        let tagged = subject
            .tags
            .iter()
            .map(|tag| self.snapshot.look_up(&Lookup::Tag(tag.clone()), self.budget));
        let docs = if subject.tags.is_empty() {
            metadata.live().clone()
        } else {
            tagged.intersection()?
        };
        Ok(match Text::parse(&subject.title) {
            Some(title) if title.is_phrase() => Some(Predicate::Title(title, docs)),
            Some(word) => Some(Predicate::Set(
                self.snapshot.matching(&word, Scope::Subject, self.budget)? & docs,
            )),
            // A counter or a list's own tag is not indexed, and must not spoil a pasted subject.
            None if subject.tags.is_empty() && term.form != Form::Bracketed => None,
            None => Some(Predicate::Set(docs)),
        })
    }
}

/// Strips the punctuation that prose and Markdown put around a word.
pub(super) fn without_punctuation(word: &str) -> &str {
    let word = word.trim_end_matches([',', '.', ';', ':', '?', '!']);
    let inside = |mark: char| word.strip_prefix(mark)?.strip_suffix(mark);
    inside('`').or_else(|| inside('\'')).unwrap_or(word)
}

/// The forms in which mail may write `typed`: a commit id at any length, anything else unchanged.
pub(super) fn spellings(typed: &str) -> Vec<String> {
    if !is_commit_id(typed) {
        return vec![typed.to_owned()];
    }
    let shorter = (MIN_ID_DIGITS..typed.len()).map(|length| typed[..length].to_owned());
    shorter.chain([format!("{typed}*")]).collect()
}

pub(super) fn is_commit_id(word: &str) -> bool {
    let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    // Traces are full of addresses and register values that start with `ffff` or `0000`.
    let is_register = matches!(word.len(), 8 | 16)
        && ["ffff", "FFFF", "0000"].iter().any(|start| word.starts_with(start));
    is_object_id(word) && (is_mixed || word.len() >= USUAL_ID) && !is_register
}
