//! The differences between lore's grammar and ours.

use super::parser::join;
use super::{Meaning, Prefix, Term, Tree};
use crate::Result;
use crate::error::malformed;

/// Which grammar and semantics a query is read with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Own,
    /// For programs written against lore, which receive only hits and no notes.
    Lore,
}

/// Fails if `text` starts with lore syntax that we lack. Read as an ordinary term, it would
/// silently find nothing.
pub(super) fn check_token(text: &str, column: usize) -> Result<()> {
    let word: &str = text.split([' ', '(', ')']).next().unwrap_or_default();
    let operator = word.split_once('/').map_or(word, |(operator, _)| operator);
    if ["NEAR", "ADJ", "XOR"].contains(&operator) {
        let problem = format!("this server has no `{operator}`");
        return malformed(column, problem, "use AND, OR and NOT, or quote a phrase");
    }
    if word.strip_prefix("m:").is_some_and(|id| !id.is_empty() && !id.contains('@')) {
        let fix = "give the whole id, or `thread:ID` for a series";
        return malformed(column, "this server does not find a part of a Message-ID", fix);
    }
    Ok(())
}

/// ORs adjacent terms that have the same id or range prefix, as lore does with
/// `patchid:A patchid:B`.
pub(super) fn or_same_prefix_terms(adjacent: Vec<Tree<Term>>) -> Vec<Tree<Term>> {
    let mut groups: Vec<(Option<&str>, Vec<Tree<Term>>)> = Vec::new();
    for tree in adjacent {
        let name: Option<&str> = match &tree {
            Tree::Leaf(term) => term.prefix.filter(|it| is_filter(it)).map(|it| it.names[0]),
            _ => None,
        };
        match groups.iter_mut().find(|(other, _)| name.is_some() && *other == name) {
            Some((_, group)) => group.push(tree),
            None => groups.push((name, vec![tree])),
        }
    }
    groups.into_iter().map(|(_, group)| join(group, Tree::Or)).collect()
}

fn is_filter(prefix: &Prefix) -> bool {
    use Meaning as M;
    matches!(
        prefix.meaning,
        M::MessageId
            | M::Object(_)
            | M::Diff(_, Some(_))
            | M::Day
            | M::Date
            | M::Received
            | M::Size
    )
}
