//! Cuts a query into tokens. Its hard part is telling syntax from pasted text.

use super::prefix::{Name, classify};
use super::{Dialect, Form, Meaning, Prefix, Term, lore};
use crate::Result;
use crate::error::malformed;

#[derive(Debug)]
pub(super) enum Token {
    Term(Term),
    /// `(`, or `prefix:(`.
    Open(Option<Head>),
    /// `thread:{`.
    OpenThread,
    /// `hunk:{`.
    OpenHunk,
    Close,
    And,
    Or,
    Not,
}

/// The prefix before a group, which applies to each term in it that has none.
#[derive(Debug)]
pub(super) struct Head {
    pub(super) prefix: &'static Prefix,
    /// The `NAME:` of `trailer:NAME:`; empty after any other prefix.
    pub(super) name: String,
}

/// The tokens of `query`, each with its column. Fails unless all brackets are matched.
pub(super) fn tokens(query: &str, dialect: Dialect) -> Result<Vec<(usize, Token)>> {
    let mut lexer = Lexer { dialect, rest: query, column: 1, groups: Vec::new(), pasted_parens: 0 };
    let mut tokens: Vec<(usize, Token)> = Vec::new();
    loop {
        lexer.take(lexer.rest.len() - lexer.rest.trim_start().len());
        if lexer.rest.is_empty() {
            break;
        }
        tokens.push((lexer.column, lexer.token()?));
    }
    match lexer.groups.pop() {
        Some((column, closer)) => malformed(
            column,
            "this group is never closed",
            format!("add `{closer}`, and quote any term that has a bracket of its own"),
        ),
        None => Ok(tokens),
    }
}

struct Lexer<'a> {
    dialect: Dialect,
    rest: &'a str,
    column: usize,
    /// Where each open group began, and what closes it.
    groups: Vec<(usize, &'static str)>,
    /// Parentheses that opened inside a word, as in `kmalloc(size, flags)`.
    pasted_parens: usize,
}

impl<'a> Lexer<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let taken: &str;
        (taken, self.rest) = self.rest.split_at(bytes);
        self.column += taken.chars().count();
        taken
    }

    fn open(&mut self, opener: &str, closer: &'static str) -> bool {
        let is_here = self.rest.starts_with(opener);
        if is_here {
            self.groups.push((self.column, closer));
            self.take(opener.len());
        }
        is_here
    }

    fn token(&mut self) -> Result<Token> {
        if let Some((_, closer)) = self.groups.pop_if(|(_, closer)| self.rest.starts_with(*closer))
        {
            self.take(closer.len());
            return Ok(Token::Close);
        }
        if self.rest.starts_with(')') && self.pasted_parens == 0 {
            return malformed(
                self.column,
                "this `)` closes nothing",
                "remove it, or quote the text",
            );
        }
        if self.open("(", ")") {
            return Ok(Token::Open(None));
        }
        for (operator, token) in [("AND", Token::And), ("OR", Token::Or), ("NOT", Token::Not)] {
            if self
                .rest
                .strip_prefix(operator)
                .is_some_and(|after| ends_token(after) || after.starts_with('('))
            {
                self.take(operator.len());
                return Ok(token);
            }
        }
        if self.dialect == Dialect::Lore {
            lore::check_token(self.rest, self.column)?;
            // On lore `+` makes a term required, which all terms are here, so skip it.
            if self.rest.strip_prefix('+').is_some_and(|term| {
                term.starts_with(|first: char| first.is_alphanumeric() || first == '"')
            }) {
                self.take(1);
            }
        }
        if is_negation(self.rest) {
            self.take(1);
            return Ok(Token::Not);
        }
        if let Some(regex) = self.regex()? {
            return Ok(Token::Term(regex));
        }
        let prefix = self.prefix()?;
        let is_thread = matches!(prefix, Some(Prefix { meaning: Meaning::Thread, .. }));
        // lei needs the quoted form, `thread:"{...}"`.
        if is_thread && (self.open("{", "}") || self.open("\"{", "}\"")) {
            return Ok(Token::OpenThread);
        }
        if matches!(prefix, Some(Prefix { meaning: Meaning::Hunk, .. })) && self.open("{", "}") {
            return Ok(Token::OpenHunk);
        }
        let column = self.column;
        let name = self.trailer_name(prefix).to_owned();
        if let Some(prefix) = prefix
            && !(matches!(prefix.meaning, Meaning::Diff(..)) && is_cast(self.rest))
            && self.open("(", ")")
        {
            return Ok(Token::Open(Some(Head { prefix, name })));
        }
        self.value(prefix, name, column).map(Token::Term)
    }

    /// Takes the `NAME:` after `trailer:`.
    fn trailer_name(&mut self, prefix: Option<&Prefix>) -> &'a str {
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
        match (prefix, self.rest.trim_start_matches(is_name).strip_prefix(':')) {
            (Some(Prefix { meaning: Meaning::AnyTrailer, .. }), Some(value)) => {
                self.take(self.rest.len() - value.len())
            }
            _ => "",
        }
    }

    fn prefix(&mut self) -> Result<Option<&'static Prefix>> {
        let is_name = |letter: char| letter.is_ascii_alphabetic() || letter == '-' || letter == '_';
        let after_name = self.rest.trim_start_matches(is_name);
        let name: &str = &self.rest[..self.rest.len() - after_name.len()];
        let touches_value = |value: &str| !ends_token(value) && !value.starts_with(':');
        let Some(value) = after_name.strip_prefix(':').filter(|value| touches_value(value)) else {
            return Ok(None);
        };
        let is_list_id = self.dialect == Dialect::Lore && name == "lid";
        match classify(if is_list_id { "l" } else { name }, value) {
            Name::Known(prefix) => {
                self.take(name.len() + 1);
                Ok(Some(prefix))
            }
            Name::Mistaken(problem, fix) => malformed(self.column, problem, fix),
            Name::Word => Ok(None),
        }
    }

    /// Reads the rest of a term. `value` is what was already read of its value, from `column`.
    fn value(
        &mut self,
        prefix: Option<&'static Prefix>,
        mut value: String,
        column: usize,
    ) -> Result<Term> {
        let form = if let Some(quoted) = self.quoted()? {
            value.push_str(&quoted);
            Form::Quoted
        } else if let Some(length) = bracket_group(self.rest).filter(|_| prefix.is_none()) {
            value.push_str(self.take(length));
            Form::Bracketed
        } else {
            value.push_str(self.word(prefix.is_none()));
            Form::Plain
        };
        let is_starred = form == Form::Quoted && self.rest.starts_with('*');
        if is_starred {
            value.push_str(self.take(1));
        }
        Ok(Term { prefix, value, form, is_starred, column })
    }

    fn quoted(&mut self) -> Result<Option<String>> {
        let mut letters = self.rest.chars();
        let (opener, inside) = (letters.next(), letters.as_str());
        // lore has no escapes, so b4 sends a subject that ends in a backslash as it is.
        let has_escapes = self.dialect == Dialect::Own;
        let closing = |closers: &[char]| {
            let mut ends = inside.match_indices(closers);
            ends.find(|&(at, _)| !(has_escapes && inside[..at].ends_with('\\')))
                .map(|(at, closer)| (at, closer.len()))
        };
        let (length, closer): (usize, usize) = match opener {
            Some('"') => closing(&['"']),
            // Typographic quotes, from word processors and chat programs.
            Some('“' | '„') => closing(&['”', '“', '"']),
            // Single quotes count only around several words: `'\0'` is code.
            Some('\'') => match closing(&['\'']) {
                Some((at, _))
                    if inside[..at].trim().contains(' ') && ends_token(&inside[at + 1..]) =>
                {
                    Some((at, 1))
                }
                _ => return Ok(None),
            },
            _ => return Ok(None),
        }
        .map_or_else(
            || malformed(self.column, "this quote is never closed", "add the closing `\"`"),
            Ok,
        )?;
        let value = inside[..length].replace("\\\"", "\"");
        self.take(self.rest.len() - inside.len() + length + closer);
        Ok(Some(value))
    }

    /// Reads up to white space, or up to a bracket that closes a group.
    fn word(&mut self, is_bare: bool) -> &'a str {
        let mut parens: usize = if is_bare { self.pasted_parens } else { 0 };
        let mut braces: usize = 0;
        let mut length = self.rest.len();
        let closer = self.groups.last().map(|&(_, closer)| closer);
        for (at, letter) in self.rest.char_indices() {
            let is_stray = || {
                self.rest[at..]
                    .split_whitespace()
                    .next()
                    .is_some_and(|tail| tail.bytes().all(|byte| byte == b')'))
            };
            let ends_word = match letter {
                ')' if parens == 0 => closer == Some(")") || (is_bare && is_stray()),
                '}' if braces == 0 => {
                    closer.is_some_and(|closer| self.rest[at..].starts_with(closer))
                }
                _ => letter.is_whitespace(),
            };
            match letter {
                _ if ends_word => {
                    length = at;
                    break;
                }
                '(' => parens += 1,
                ')' => parens = parens.saturating_sub(1),
                '{' => braces += 1,
                '}' => braces = braces.saturating_sub(1),
                _ => {}
            }
        }
        if is_bare {
            self.pasted_parens = parens;
        }
        self.take(length)
    }

    fn regex(&mut self) -> Result<Option<Term>> {
        // `/*` and `//` start C comments, not regexes.
        let Some(inside) =
            self.rest.strip_prefix('/').filter(|inside| !inside.starts_with(['*', '/']))
        else {
            return Ok(None);
        };
        let first_word: &str = inside.split(char::is_whitespace).next().unwrap_or_default();
        for (at, _) in inside.match_indices('/') {
            let source: &str = &inside[..at];
            if (source.len() - source.trim_end_matches('\\').len()) % 2 == 1 {
                continue;
            }
            let after: &str = &inside[at + 1..];
            let ignore_case = after.starts_with('i');
            // In `a / b / c` the slashes divide.
            let divides = source.starts_with(' ') && source.ends_with(' ');
            if ends_token(&after[usize::from(ignore_case)..]) && !divides {
                let column: usize = self.column + 1;
                self.take(at + 2 + usize::from(ignore_case));
                let form = Form::Regex { ignore_case };
                let value = source.to_owned();
                return Ok(Some(Term { prefix: None, value, form, is_starred: false, column }));
            }
            // A slash in the middle makes it a path, unless it has regex syntax.
            if !has_regex_syntax(first_word) {
                break;
            }
        }
        if has_regex_syntax(first_word) {
            return malformed(
                self.column,
                "this regex is never closed",
                "end it with `/` or `/i`, or quote the text",
            );
        }
        Ok(None)
    }
}

/// Whether `text` has syntax that paths and globs do not.
pub(crate) fn has_regex_syntax(text: &str) -> bool {
    text.contains(['\\', '^', '|', '[']) || text.contains(".*") || text.contains(".+")
}

/// Whether a leading `(` belongs to code such as `(u64)len` or `(*fn)(x)`: text touches its `)`.
fn is_cast(text: &str) -> bool {
    let word: &str = text.split(char::is_whitespace).next().unwrap_or_default();
    let mut depth: usize = 0;
    let close: Option<usize> = word.bytes().position(|byte| {
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        depth == 0
    });
    word.starts_with('(') && close.is_some_and(|close| !ends_token(&word[close + 1..]))
}

fn ends_token(after: &str) -> bool {
    after.chars().next().is_none_or(|next| next.is_whitespace() || next == ')' || next == '}')
}

/// `-term` negates, but `-ENOMEM`, `-Wunused-value`, `-1`, `--force` and `->next` are pasted text.
fn is_negation(text: &str) -> bool {
    let Some(term) = text.strip_prefix('-') else { return false };
    let word: &str =
        term.split(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default();
    let is_errno = word.len() > 2 && word.starts_with('E') && word == word.to_ascii_uppercase();
    let is_warning = word.starts_with('W') && term[word.len()..].starts_with(['-', '=']);
    let is_number = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let starts_term = |first: char| first.is_alphanumeric() || "_\"“(/<[".contains(first);
    term.starts_with(starts_term) && !is_errno && !is_warning && !is_number
}

/// The length of a leading `[...]` that is short enough to be a subject's.
fn bracket_group(text: &str) -> Option<usize> {
    const MAX_BYTES: usize = 100;
    let inside = text.strip_prefix('[')?.as_bytes();
    let end = inside.iter().take(MAX_BYTES).position(|byte| b"[]():\"".contains(byte))?;
    let after: &str = &text[end + 2..];
    (inside[end] == b']' && (ends_token(after) || after.starts_with('['))).then_some(end + 2)
}
