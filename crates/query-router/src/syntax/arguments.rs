//! A query from a command line, where the shell has eaten the quotes.

use super::lexer::{Token, tokens};
use super::{Form, Meaning, Prefix, Term};

/// Joins a command's arguments into one query.
///
/// As in lei, an argument with spaces among others is a phrase: the user typed `b:"two words"`.
/// One that has syntax of its own is left alone, and so is a query that is a single argument.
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
    let tokens: Vec<(usize, Token)> = tokens(argument).ok()?;
    let unsigned: &[(usize, Token)] = match tokens.as_slice() {
        [(_, Token::Not), rest @ ..] if argument.starts_with('-') => rest,
        all => all,
    };
    let [(_, Token::Term(first)), rest @ ..] = unsigned else { return None };
    let is_text = |term: &Term| matches!(term.form, Form::Plain | Form::Bracketed);
    let is_word = |(_, token): &(usize, Token)| matches!(token, Token::Term(term) if term.prefix.is_none() && is_text(term));
    let takes_spaces: bool = first.prefix.is_none_or(|Prefix { meaning, .. }| {
        matches!(
            meaning,
            Meaning::Words(_)
                | Meaning::People(_)
                | Meaning::Diff(..)
                | Meaning::Trailer
                | Meaning::Tag
        )
    });
    if rest.is_empty() || !takes_spaces || !is_text(first) || !rest.iter().all(is_word) {
        return None;
    }
    let (prefix, value): (&str, &str) =
        argument.split_at(argument.char_indices().nth(first.column - 1)?.0);
    Some(format!("{prefix}\"{}\"", value.replace('"', "\\\"")))
}
