//! Compiles a term that has no prefix.

use klmcp_bm25::{Scope, Text};
use klmcp_mail::message_id_from_url;
use klmcp_metadata::{CiteKey, CommitRole, Lookup, Role};
use klmcp_trigram::Pattern;

use super::Predicate;
use super::compile::{Compiler, pattern, without_line};
use super::words::{is_commit_id, without_punctuation};
use crate::syntax::{Form, Term};
use crate::{Named, Note, Result};

impl Compiler<'_> {
    /// The predicates for a term without a prefix. Empty if the term is to be ignored.
    pub(super) fn bare(&mut self, term: &Term) -> Result<Vec<Predicate>> {
        let mut any_of: Vec<Predicate> = self.words(term, Scope::Both)?;
        // Ignore the `Re:` of a pasted subject: subjects are indexed without it.
        if any_of.is_empty() || (term.form == Form::Plain && term.value.eq_ignore_ascii_case("re:"))
        {
            self.note(Note::Ignored(term.value.clone()));
            return Ok(Vec::new());
        }
        if term.form == Form::Bracketed || term.value.contains(char::is_whitespace) {
            return Ok(any_of);
        }

        let core = Term { value: without_punctuation(&term.value).to_owned(), ..*term };
        let people: Vec<Predicate> = self.people(&core)?;
        if let Some(named) = self.message(&core.value)? {
            // Senders confuse addresses and Message-IDs, so a term may be both.
            if people.is_empty() {
                self.lifts_window = true;
                // If the message is absent, match its replies and the mail that mentions it.
                return Ok(match (named.docs.is_empty(), Text::parse(&named.id)) {
                    (true, Some(id)) => {
                        vec![Predicate::Set(named.replies), Predicate::Words(id, Scope::Both)]
                    }
                    _ => vec![Predicate::Set(named.docs)],
                });
            }
            self.lifts_window |= !named.docs.is_empty();
            any_of.push(Predicate::Set(if named.docs.is_empty() {
                named.replies
            } else {
                named.docs
            }));
        }
        if is_commit_id(&core.value) {
            for role in [CommitRole::Fixes, CommitRole::Cherry, CommitRole::PatchId] {
                any_of.push(self.object(role, &core)?);
            }
        } else if is_address(&core.value) {
            any_of.extend(people);
        } else {
            any_of.extend(self.code(&core)?);
        }
        Ok(any_of)
    }

    /// Predicates for the From, To and Cc headers that have the term, if it is an address.
    fn people(&self, term: &Term) -> Result<Vec<Predicate>> {
        let roles = [Role::From, Role::To, Role::Cc].into_iter();
        let found = (roles.filter(|_| is_address(&term.value)))
            .map(|role| self.find(Lookup::Person(role, term.value.clone()), term));
        let mut people: Vec<Predicate> = found.collect::<Result<_>>()?;
        people.retain(|found| !matches!(found, Predicate::Found(_, docs) if docs.is_empty()));
        Ok(people)
    }

    /// Resolves `typed` to a message. An address looks like a Message-ID, so the archive decides.
    fn message(&self, typed: &str) -> Result<Option<Named>> {
        let is_url = message_id_from_url(typed).is_some();
        if !is_url && !typed.contains(['@', '<']) && CiteKey::parse(typed).is_none() {
            return Ok(None);
        }
        let named = self.snapshot.named(typed)?;
        Ok((is_url || !named.docs.is_empty() || !named.replies.is_empty()).then_some(named))
    }

    /// What a word that looks like code matches in diffs.
    fn code(&self, term: &Term) -> Result<Vec<Predicate>> {
        let code = term.value.trim_end_matches("()");
        let stem = code.trim_end_matches('*');
        let mut any_of: Vec<Predicate> = Vec::new();
        if stem.contains('_')
            && stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            // A whole identifier, as in prose.
            let end = if stem == code { r"\b" } else { "" };
            any_of.push(pattern(Pattern::regex(&format!(r"\b{stem}{end}"), true), term)?);
            any_of.push(self.find(Lookup::Function(code.to_owned()), term)?);
        } else if let Some(path) = path(code) {
            any_of.push(pattern(Pattern::substring(path, b"+- "), term)?);
            any_of.push(self.find(Lookup::Path(path.to_owned()), term)?);
        } else if stem.contains('_') || stem.contains("->") {
            any_of.push(pattern(Pattern::substring(stem, b"+- "), term)?);
        }
        Ok(any_of)
    }
}

fn is_address(word: &str) -> bool {
    word.split_once('@').is_some_and(|(local, host)| !local.is_empty() && host.contains('.'))
}

/// The path in `fs/f2fs/data.c`, `data.c` or `fs/f2fs/data.c:120`.
fn path(word: &str) -> Option<&str> {
    let path = without_line(word);
    let is_source =
        [".c", ".h", ".S", ".rs", ".rst", ".dts", ".dtsi"].iter().any(|end| path.ends_with(end));
    let is_plain = path.chars().all(|letter| letter.is_alphanumeric() || "/._-+,".contains(letter));
    (is_plain && (is_source || path.contains('/'))).then_some(path)
}
