//! Notes on terms that are answered as typed, though they may have been meant otherwise.

use klmcp_bm25::Scope;
use klmcp_metadata::Lookup;

use super::compile::Compiler;
use crate::syntax::{Form, Meaning, PREFIXES, Term};
use crate::{Note, Result};

impl Compiler<'_> {
    pub(super) fn note(&mut self, note: Note) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn note_lookalikes(&mut self, term: &Term) -> Result<()> {
        let meaning = term.prefix.map(|prefix| prefix.meaning);
        let value: &str = &term.value;
        // Warn even if there are hits: some titles have the word too, so the answer looks complete.
        if matches!(meaning, Some(Meaning::Words(Scope::Subject))) {
            if value.trim_end_matches([':', ' ']).eq_ignore_ascii_case("re") {
                self.note(Note::ReplyMarker);
            } else if !self.snapshot.metadata.lookup(&Lookup::Tag(value.to_owned()))?.is_empty() {
                self.note(Note::OnlyATag(value.to_owned()));
            }
        }
        if term.form != Form::Plain {
            return Ok(());
        }
        let is_prefix = |name: &str| PREFIXES.iter().any(|prefix| prefix.names.contains(&name));
        match meaning {
            None if ["or", "not"].contains(&value) => {
                self.note(Note::LowerCaseOperator(value.to_owned()));
            }
            None if ["|", "||"].contains(&value) => self.note(Note::ForeignOperator("|", "OR")),
            None if value.strip_prefix('!').is_some_and(starts_word) => {
                self.note(Note::ForeignOperator("!", "NOT"));
            }
            None if value.strip_suffix(':').is_some_and(is_prefix) => {
                self.note(Note::DetachedPrefix(value.to_owned()));
            }
            Some(Meaning::Diff(..)) if is_slashed(value) || is_pattern(value) => {
                self.note(Note::NoPattern(term.to_string()));
            }
            // `struct sock *sk` is pasted code.
            None if value.starts_with('*') && !value.ends_with('*') => {}
            None | Some(Meaning::Words(_) | Meaning::Function) if is_pattern(value) => {
                self.note(Note::NoPattern(term.to_string()));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether `value` looks like `/kfree/` or `/kfree/i`, and not like a path such as `/sys/fs/`.
fn is_slashed(value: &str) -> bool {
    let value = value.strip_suffix('i').unwrap_or(value);
    let inside = value.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
    inside.is_some_and(|inside| !inside.is_empty() && !inside.contains('/'))
}

/// Whether `value` has the marks of a regex, or a `*` before the end of a word.
fn is_pattern(value: &str) -> bool {
    value.starts_with('^')
        || [".*", ".+", r"\(", r"\b", r"\s", r"\w"].iter().any(|mark| value.contains(mark))
        || value.split('*').skip(1).any(starts_word)
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}
