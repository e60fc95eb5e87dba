//! Rebuilds a query from command line arguments, whose quotes the shell has removed.

use super::lexer::{Token, tokens};
use super::{Dialect, Form, Meaning, PREFIXES, Prefix, Term};

/// Joins a command's arguments into one query.
///
/// As in lei, if there are several arguments, one with spaces is a phrase: the user typed
/// `b:"two words"`. An argument that has query syntax of its own is left alone.
///
/// ```
/// use klmcp_query_router::join_arguments;
///
/// assert_eq!(join_arguments(&["b:two words", "is:patch"]), "b:\"two words\" is:patch");
/// assert_eq!(join_arguments(&["two OR words", "is:patch"]), "two OR words is:patch");
/// assert_eq!(join_arguments(&["two words"]), "two words");
/// ```
pub fn join_arguments(arguments: &[impl AsRef<str>]) -> String {
    let restored = arguments.iter().map(|argument| argument.as_ref().trim()).map(|argument| {
        requote(argument).filter(|_| arguments.len() > 1).unwrap_or_else(|| argument.to_owned())
    });
    restored.collect::<Vec<String>>().join(" ")
}

fn requote(argument: &str) -> Option<String> {
    let (prefix, value) = split_code(argument).or_else(|| split_words(argument))?;
    Some(format!("{prefix}\"{}\"", value.replace('"', "\\\"")))
}

/// Splits code such as `dfb:if (x < -1)` into prefix and value. Code is full of punctuation, so
/// only an operator, another prefix, or a leading quote or `(` makes it a query instead.
fn split_code(argument: &str) -> Option<(&str, &str)> {
    let meaning = |word: &str| {
        let (name, _) = word.trim_start_matches(['-', '(']).split_once(':')?;
        PREFIXES.iter().find(|prefix| prefix.names.contains(&name)).map(|prefix| prefix.meaning)
    };
    let (first, rest) = argument.split_once(char::is_whitespace)?;
    let (prefix, value) = argument.split_at(first.find(':')? + 1);
    let is_syntax = |word: &str| ["AND", "OR", "NOT"].contains(&word) || meaning(word).is_some();
    let is_code = matches!(meaning(first), Some(Meaning::Diff(..)))
        && !first.starts_with('(')
        && !value.starts_with(['"', '“', '\'', '('])
        && !rest.split_whitespace().any(is_syntax);
    is_code.then_some((prefix, value))
}

/// The prefix, if any, and the value of an argument that is nothing but words.
fn split_words(argument: &str) -> Option<(&str, &str)> {
    let tokens: Vec<(usize, Token)> = tokens(argument, Dialect::Own).ok()?;
    let unsigned: &[(usize, Token)] = match tokens.as_slice() {
        [(_, Token::Not), rest @ ..] if argument.starts_with('-') => rest,
        all => all,
    };
    let [(_, Token::Term(first)), rest @ ..] = unsigned else { return None };
    let is_text = |term: &Term| matches!(term.form, Form::Plain | Form::Bracketed);
    let is_word = |(_, token): &(usize, Token)| matches!(token, Token::Term(term) if term.prefix.is_none() && is_text(term));
    let takes_spaces = first.prefix.is_none_or(|Prefix { meaning, .. }| {
        matches!(
            meaning,
            Meaning::Words(_)
                | Meaning::People(_)
                | Meaning::Function
                | Meaning::Attachment
                | Meaning::Trailer
                | Meaning::Tag
        )
    });
    if rest.is_empty() || !takes_spaces || !is_text(first) || !rest.iter().all(is_word) {
        return None;
    }
    Some(argument.split_at(argument.char_indices().nth(first.column - 1)?.0))
}
