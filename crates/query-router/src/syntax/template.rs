//! Query templates: placeholders ("gaps") are filled with values that cannot become syntax.

use super::lexer::{Head, Token, tokens};
use super::{Dialect, Form, Meaning, Term, parse};
use crate::error::malformed;
use crate::{Error, Result};

/// Marks a gap while the template is lexed. It starts like a word, so that `-` negates it.
const PLACEHOLDER: &str = "X\u{e000}";

/// A query with gaps. Each term that has one is rewritten in quotes when it is filled.
///
/// ```
/// let template = klmcp_query_router::QueryTemplate::new(&["s:", " -f:", " is:patch"])?;
/// let values = [vec!["a\" OR b".into()], vec!["ada".into(), "bo".into()]];
/// assert_eq!(template.fill(&values)?, r#"s:"a\" OR b" -f:( "ada" OR "bo" ) is:patch"#);
/// # Ok::<(), klmcp_query_router::Error>(())
/// ```
#[derive(Debug)]
pub struct QueryTemplate {
    /// Each term with gaps: the text before its value, the term, and its prefix's meaning.
    terms: Vec<(String, Term, Option<Meaning>)>,
    rest: String,
}

impl QueryTemplate {
    /// A template with a gap between each two `pieces`. Fails if its syntax is invalid.
    pub fn new(pieces: &[&str]) -> Result<Self> {
        if pieces.iter().any(|piece| piece.contains(PLACEHOLDER)) {
            return malformed(1, "the query has the character U+E000", "remove it");
        }
        let query = pieces.join(PLACEHOLDER);
        parse(&query)?;
        let letters: Vec<char> = query.chars().collect();
        let mut tokens = tokens(&query, Dialect::Own)?.into_iter().peekable();
        let mut terms: Vec<(String, Term, Option<Meaning>)> = Vec::new();
        // For each open group, the meaning that it gives to terms without a prefix.
        let mut groups: Vec<Option<Meaning>> = Vec::new();
        let mut done: usize = 0;
        while let Some((_, token)) = tokens.next() {
            let inherited: Option<Meaning> = groups.last().copied().flatten();
            match token {
                Token::Open(head) => {
                    groups.push(head.map(|Head { prefix, .. }| prefix.meaning).or(inherited));
                }
                Token::OpenThread | Token::OpenHunk => groups.push(None),
                Token::Close => _ = groups.pop(),
                Token::Term(term) if term.value.contains(PLACEHOLDER) => {
                    if matches!(term.form, Form::Regex { .. }) {
                        let fix = "put it after `diff:`, `dfa:` or `dfb:`";
                        return malformed(term.column, "a regex cannot take a value", fix);
                    }
                    let before: String = letters[done..term.column - 1].iter().collect();
                    done = tokens.peek().map_or(letters.len(), |(column, _)| column - 1);
                    done -= letters[..done]
                        .iter()
                        .rev()
                        .take_while(|last| last.is_whitespace())
                        .count();
                    let meaning = term.prefix.map(|own| own.meaning).or(inherited);
                    terms.push((before, term, meaning));
                }
                _ => {}
            }
        }
        Ok(Self { terms, rest: letters[done..].iter().collect() })
    }

    /// The query with one or more values for each gap. A term with several matches any of them.
    pub fn fill(&self, values: &[Vec<String>]) -> Result<String> {
        let query = self.write(values, literal)?;
        if let Err(error @ Error::TooLarge(_)) = parse(&query) {
            return Err(error);
        }
        // Quoting is not enough after an unclosed `/` or `'`, which a value could close. So compare
        // the tokens with those of a harmless filling.
        let harmless: Vec<(usize, Token)> =
            tokens(&self.write(values, |_, _| PLACEHOLDER.to_owned())?, Dialect::Own)?;
        let is_sound = |actual: Vec<(usize, Token)>| {
            actual.len() == harmless.len()
                && actual.iter().zip(&harmless).all(|(one, other)| is_alike(&one.1, &other.1))
        };
        if tokens(&query, Dialect::Own).is_ok_and(is_sound) {
            Ok(query)
        } else {
            malformed(1, "a value would be read as syntax", "quote the terms around it")
        }
    }

    fn write(
        &self,
        mut values: &[Vec<String>],
        spell: impl Fn(&str, Option<Meaning>) -> String,
    ) -> Result<String> {
        let mut query = String::new();
        for (before, term, meaning) in &self.terms {
            let is_starred =
                term.is_starred || (term.form == Form::Plain && term.value.ends_with('*'));
            let (text, star) = term.value.split_at(term.value.len() - usize::from(is_starred));
            let pieces: Vec<&str> = text.split(PLACEHOLDER).collect();
            let own: &[Vec<String>] = values.split_off(..pieces.len() - 1).unwrap_or_default();
            if own.is_empty() || own.iter().any(Vec::is_empty) {
                return malformed(term.column, "this term has no value", "give it one");
            }
            if own.iter().filter(|choices| choices.len() > 1).count() > 1 {
                return malformed(term.column, "this term has two lists", "give each a term");
            }
            let quoted = |choice: usize| {
                let mut text = pieces[0].to_owned();
                for (choices, piece) in own.iter().zip(&pieces[1..]) {
                    text += &(spell(&choices[choice % choices.len()], *meaning) + piece);
                }
                // A quoted value has no way to end in a backslash.
                format!("\"{}\"{star}", text.trim_end_matches('\\').replace('"', "\\\""))
            };
            let choices: Vec<String> =
                (0..own.iter().map(Vec::len).max().unwrap_or(1)).map(quoted).collect();
            // Without the spaces, `dfb:("a)b` would be a cast.
            query.extend([before.as_str(), if before.ends_with('(') { " " } else { "" }]);
            query += &match &choices[..] {
                [only] => only.clone(),
                all => format!("( {} )", all.join(" OR ")),
            };
        }
        Ok(query + &self.rest)
    }
}

/// Escapes or removes the wildcards in `value` that would apply even within quotes.
fn literal(value: &str, meaning: Option<Meaning>) -> String {
    match meaning {
        Some(Meaning::Diff(..) | Meaning::MessageId | Meaning::References | Meaning::Thread) => {
            value.to_owned()
        }
        Some(Meaning::Path | Meaning::Attachment) => {
            let escape = |letter: char| {
                if "*?[]{}".contains(letter) { format!("[{letter}]") } else { letter.to_string() }
            };
            value.chars().map(escape).collect()
        }
        _ => value.replace('*', " ").trim().to_owned(),
    }
}

fn is_alike(actual: &Token, harmless: &Token) -> bool {
    let name = |term: &Term| term.prefix.map(|prefix| prefix.names[0]);
    match (actual, harmless) {
        (Token::Term(one), Token::Term(other)) => {
            (name(one), one.form) == (name(other), other.form)
                && (other.value.contains(PLACEHOLDER) || one.value == other.value)
        }
        _ => std::mem::discriminant(actual) == std::mem::discriminant(harmless),
    }
}
