//! Compiles terms with lore's meaning, where that matches more than our own.
//!
//! In our dialect a note says that a word is only a tag, or only in diffs. A mailbox cannot carry
//! notes, so here the term matches that mail too.

use klmcp_bm25::{Scope, Text};
use klmcp_mail::Subject;
use klmcp_metadata::{Kind, Lookup, Role};
use klmcp_trigram::Pattern;

use super::Predicate;
use super::compile::{Compiler, is_object_id, pattern};
use crate::Result;
use crate::syntax::{Form, Meaning, Term};

/// Up to this many leading words of a phrase are tried as a subject's bracketed tags.
const MAX_TAGS: usize = 5;

impl Compiler<'_> {
    /// The predicates for a term in lore's dialect. Empty if the term is to be ignored.
    pub(super) fn as_on_lore(&mut self, term: &Term) -> Result<Vec<Predicate>> {
        match term.prefix.map(|prefix| prefix.meaning) {
            _ if matches!(term.form, Form::Regex { .. }) => self.meaning(term),
            None => self.text(term, Scope::Both),
            Some(Meaning::Words(scope)) => self.text(term, scope),
            Some(Meaning::People([Role::From])) => self.sender(term),
            Some(Meaning::People(_)) => self.addressed(term),
            Some(Meaning::Path) => {
                let by_words: Predicate = self.find(Lookup::PathWords(term.value.clone()), term)?;
                Ok(self.meaning(term)?.into_iter().chain([by_words]).collect())
            }
            Some(Meaning::Diff(markers, _)) => self.diff(term, markers),
            Some(Meaning::Received) => {
                self.meaning(&Term { value: with_long_seconds(&term.value), ..*term })
            }
            Some(_) => self.meaning(term),
        }
    }

    fn text(&mut self, term: &Term, scope: Scope) -> Result<Vec<Predicate>> {
        // b4 sends any subject as it is, even one without words.
        let Some(text) = Text::parse(&term.value) else { return Ok(Vec::new()) };
        // A `change-id:` line is often in a signature, which is not prose, so look it up too.
        // This rare phrase is matched even where phrases are refused, or b4 would find no
        // other revision.
        if let Some(id) = change_id(&term.value).filter(|_| scope != Scope::Subject) {
            let own: Predicate = self.find(Lookup::ChangeId(id.to_owned()), term)?;
            return Ok(vec![own, Predicate::Words(text, scope)]);
        }
        let mut any_of: Vec<Predicate> = self.meaning(term)?;
        if scope != Scope::Prose {
            any_of.extend(self.before_title(term)?);
            any_of.push(self.starting_before_title(term, text)?);
        }
        if scope != Scope::Subject {
            any_of.push(pattern(in_diffs(&term.value, b""), term)?);
            if term.value.is_ascii() {
                any_of.push(self.find(Lookup::Function(term.value.clone()), term)?);
            }
        }
        if term.prefix.is_none() {
            any_of.push(self.find(Lookup::Person(Role::From, term.value.clone()), term)?);
        }
        Ok(any_of)
    }

    /// Predicates for `Re:` and for whole tags, which lore treats as words of the subject.
    fn before_title(&self, term: &Term) -> Result<Vec<Predicate>> {
        if term.value.trim_end_matches([':', ' ']).eq_ignore_ascii_case("re") {
            return Ok(vec![self.find(Lookup::Kind(Kind::Reply), term)?]);
        }
        let words: Vec<&str> = term.value.split_whitespace().collect();
        let mut any_of: Vec<Predicate> = Vec::new();
        for (tags, title) in (1..=MAX_TAGS).filter_map(|count| words.split_at_checked(count)) {
            let value = format!("[{}] {}", tags.join(" "), title.join(" "));
            if !Subject::parse(&value).tags.is_empty() {
                any_of.extend(self.pasted_subject(&Term { value, ..*term })?);
            }
        }
        Ok(any_of)
    }

    /// Matches text that starts in the tags but is not whole tags: `PULL fscrypt`, `next`, `0/6`.
    fn starting_before_title(&self, term: &Term, text: Text) -> Result<Predicate> {
        let metadata: &klmcp_metadata::Index = &self.snapshot.metadata;
        if !text.is_phrase() {
            return self.find(Lookup::TagWords(term.value.clone()), term);
        }
        let has_counter = term.value.split([' ', '[', ']']).any(|word| {
            word.split_once('/').is_some_and(|(index, total)| is_number(index) && is_number(total))
        });
        let mut docs = metadata.live().clone();
        for (place, (_, word)) in klmcp_bm25::words(&term.value).enumerate() {
            // A counter is not indexed, and so narrows nothing.
            if docs.is_empty() || (has_counter && is_number(word)) {
                continue;
            }
            let is_open =
                term.value.trim_end_matches('*').ends_with(word) && term.value.ends_with('*');
            let word = format!("{word}{}", if is_open { "*" } else { "" });
            let mut holders =
                self.snapshot.look_up(&Lookup::TagWords(word.clone()), self.budget)?;
            if Subject::parse(&format!("{word}: [")).is_reply {
                holders |= metadata.lookup(&Lookup::Kind(Kind::Reply))?;
            }
            if let Some(word) = Text::parse(&word).filter(|_| place > 0) {
                holders |= self.snapshot.matching(&word, Scope::Subject, self.budget)?;
            }
            docs &= holders;
        }
        Ok(Predicate::WholeSubject(text, docs))
    }

    /// Matches an address. To lore it is a phrase, and so also matches within a longer address.
    fn addressed(&mut self, term: &Term) -> Result<Vec<Predicate>> {
        let mut any_of: Vec<Predicate> = self.meaning(term)?;
        if term.value.contains('@') {
            any_of.extend(self.meaning(&Term { value: term.value.replace('@', "."), ..*term })?);
        }
        Ok(any_of)
    }

    /// Matches a diff term. To lore the value is words, with any punctuation between them.
    fn diff(&mut self, term: &Term, markers: &[u8]) -> Result<Vec<Predicate>> {
        let mut any_of: Vec<Predicate> = self.meaning(term)?;
        if Text::parse(&term.value).is_some() && !is_object_id(&term.value) {
            any_of.push(pattern(in_diffs(&term.value, markers), term)?);
        }
        Ok(any_of)
    }

    /// Matches a sender. b4 asks for the raw From header, where a list may have put
    /// its own address.
    fn sender(&mut self, term: &Term) -> Result<Vec<Predicate>> {
        if term.value.trim().is_empty() {
            return Ok(Vec::new());
        }
        let mut any_of: Vec<Predicate> = self.addressed(term)?;
        if term.value.contains('@') {
            match self.snapshot.metadata.lookup(&Lookup::List(term.value.clone())) {
                Ok(docs) => any_of.push(Predicate::StatedSender(term.value.to_lowercase(), docs)),
                Err(klmcp_metadata::Error::UnknownList(_)) => {}
                Err(other) => return Err(other.into()),
            }
        }
        Ok(any_of)
    }
}

/// The X of `change-id: X`.
fn change_id(phrase: &str) -> Option<&str> {
    let (name, id) = phrase.split_once(':')?;
    Some(id.trim()).filter(|id| name.eq_ignore_ascii_case("change-id") && !id.is_empty())
}

fn is_number(word: &str) -> bool {
    word.parse::<u32>().is_ok()
}

/// A pattern for the whole, consecutive words of `phrase` within one line of a diff. If there are
/// `markers`, the line must start with one.
fn in_diffs(phrase: &str, markers: &[u8]) -> klmcp_trigram::Result<Pattern> {
    // `\b` in our regexes is ASCII only, so use a substring for other text.
    if !phrase.is_ascii() {
        return Pattern::substring(phrase.trim_end_matches('*'), markers);
    }
    let words: Vec<&str> = klmcp_bm25::words(phrase).map(|(_, word)| word).collect();
    let end = if phrase.ends_with('*') { "" } else { r"\b" };
    let class: String = markers.iter().map(|marker| format!(r"\x{marker:02x}")).collect();
    let start = if markers.is_empty() { class } else { format!("^[{class}].*") };
    Pattern::regex(&format!(r"{start}\b{}{end}", words.join(r"\W+")), true)
}

/// Pads each Unix time in `range` to the nine digits that our parser needs to recognise one. A year
/// (4 digits) and a day (8) are unchanged.
fn with_long_seconds(range: &str) -> String {
    let widen = |end: &str| match end.parse::<u32>() {
        Ok(second) if !matches!(end.len(), 4 | 8) => format!("{second:09}"),
        _ => end.to_owned(),
    };
    range.split("..").map(widen).collect::<Vec<String>>().join("..")
}
