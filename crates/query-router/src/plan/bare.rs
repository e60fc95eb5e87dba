//! What a term without a prefix stands for.

use klmcp_bm25::{Scope, Text};
use klmcp_mail::{Subject, message_id_from_url};
use klmcp_metadata::{CiteKey, CommitRole, Lookup, Role};
use klmcp_trigram::Pattern;
use roaring::{MultiOps, RoaringBitmap};

use super::Predicate;
use super::compile::{Compiler, is_object_id, pattern, without_line};
use crate::syntax::{Form, PREFIXES, Term};
use crate::{Named, Note, Result};

/// How long git abbreviates an id in the kernel, at which no word or number is taken for one.
const USUAL_ID: usize = 12;
const SHORTEST_ID: usize = 7;

impl Compiler<'_> {
    /// Empty if the term is to be left out.
    pub(super) fn bare(&mut self, term: &Term) -> Result<Vec<Predicate>> {
        let words: Option<Predicate> = self.words(term, Scope::Both)?;
        // `Re:` has left the subjects that it is pasted with.
        let is_reply_marker: bool =
            term.form == Form::Plain && term.value.eq_ignore_ascii_case("re:");
        let Some(words) = words.filter(|_| !is_reply_marker) else {
            self.note(Note::Ignored(term.value.clone()));
            return Ok(Vec::new());
        };
        if term.form == Form::Bracketed {
            return Ok(vec![words, self.subject_tags(term)?]);
        }
        if term.value.contains(char::is_whitespace) {
            return Ok(vec![words]);
        }
        self.note_lookalikes(term);

        let core: &str = term.value.trim_end_matches([',', '.', ';', ':']);
        let core: Term = Term { value: core.to_owned(), ..*term };
        if let Some(named) = self.message(&core.value)? {
            self.lifts_window = true;
            // Of an absent message there are still the replies, and the mail that mentions it.
            return Ok(match (named.docs.is_empty(), Text::parse(&named.id)) {
                (true, Some(id)) => {
                    vec![Predicate::Set(named.replies), Predicate::Words(id, Scope::Both)]
                }
                _ => vec![Predicate::Set(named.docs)],
            });
        }
        let mut any_of: Vec<Predicate> = vec![words];
        if is_commit_id(&core.value) {
            any_of.extend(self.commit(&core)?);
        } else if is_address(&core.value) {
            for role in [Role::From, Role::To, Role::Cc] {
                any_of.push(self.find(Lookup::Person(role, core.value.clone()), term)?);
            }
        } else {
            any_of.extend(self.code(&core)?);
        }
        Ok(any_of)
    }

    fn note(&mut self, note: Note) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Points out words that were perhaps meant as syntax.
    fn note_lookalikes(&mut self, term: &Term) {
        let name: Option<&str> = term.value.strip_suffix(':');
        if term.form == Form::Plain && ["or", "not"].contains(&term.value.as_str()) {
            self.note(Note::LowerCaseOperator(term.value.clone()));
        } else if name
            .is_some_and(|name| PREFIXES.iter().any(|prefix| prefix.names.contains(&name)))
        {
            self.note(Note::DetachedPrefix(term.value.clone()));
        }
    }

    /// An address and a Message-ID look alike, so the archive decides.
    fn message(&self, typed: &str) -> Result<Option<Named>> {
        let is_url: bool = message_id_from_url(typed).is_some();
        if !is_url && !typed.contains(['@', '<']) && CiteKey::parse(typed).is_none() {
            return Ok(None);
        }
        let named: Named = self.snapshot.named(typed)?;
        Ok((is_url || !named.docs.is_empty() || !named.replies.is_empty()).then_some(named))
    }

    /// Mail may give a commit's id at any length.
    fn commit(&mut self, id: &Term) -> Result<Vec<Predicate>> {
        let shorter = (SHORTEST_ID..id.value.len()).map(|length| id.value[..length].to_owned());
        let texts =
            shorter.chain([format!("{}*", id.value)]).filter_map(|typed| Text::parse(&typed));
        let mut any_of: Vec<Predicate> =
            texts.map(|text| Predicate::Words(text, Scope::Both)).collect();
        for role in [CommitRole::Fixes, CommitRole::Cherry, CommitRole::PatchId] {
            any_of.push(self.object(role, id)?);
        }
        Ok(any_of)
    }

    /// What a word that looks like code matches in diffs.
    fn code(&self, term: &Term) -> Result<Vec<Predicate>> {
        let code: &str = term.value.trim_end_matches("()");
        let stem: &str = code.trim_end_matches('*');
        let mut any_of: Vec<Predicate> = Vec::new();
        if stem.contains('_')
            && stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            // A whole identifier, as in prose.
            let end: &str = if stem == code { r"\b" } else { "" };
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

    /// The mail that has every tag of a pasted bracket group.
    fn subject_tags(&self, term: &Term) -> Result<Predicate> {
        let tags: Vec<String> = Subject::parse(&format!("{} title", term.value)).tags;
        let tagged =
            tags.iter().map(|tag| self.snapshot.metadata.lookup(&Lookup::Tag(tag.clone())));
        let docs: RoaringBitmap = match tags.is_empty() {
            // A counter or a list's own tag, neither of which is indexed.
            true => self.snapshot.metadata.live().clone(),
            false => tagged.intersection()?,
        };
        Ok(Predicate::Set(docs))
    }
}

fn is_commit_id(word: &str) -> bool {
    let is_mixed: bool = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    is_object_id(word) && (is_mixed || word.len() >= USUAL_ID)
}

fn is_address(word: &str) -> bool {
    word.split_once('@').is_some_and(|(local, host)| !local.is_empty() && host.contains('.'))
}

/// The path in `fs/f2fs/data.c`, `data.c` or `fs/f2fs/data.c:120`.
fn path(word: &str) -> Option<&str> {
    let path: &str = without_line(word);
    let is_source: bool =
        [".c", ".h", ".S", ".rs", ".rst", ".dts", ".dtsi"].iter().any(|end| path.ends_with(end));
    let is_plain: bool =
        path.chars().all(|letter| letter.is_alphanumeric() || "/._-+,".contains(letter));
    (is_plain && (is_source || path.contains('/'))).then_some(path)
}
