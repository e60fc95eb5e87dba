//! Where lore's grammar is not ours.

use super::parser::join;
use super::{Meaning, Prefix, Term, Tree};

/// Whose reading of a query is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Own,
    /// For programs that were written against lore, and can be told nothing but the hits.
    Lore,
}

/// Of terms that stand side by side, lore takes those with the same id or range prefix for
/// alternatives: `patchid:A patchid:B`.
pub(super) fn or_repeated(adjacent: Vec<Tree<Term>>) -> Vec<Tree<Term>> {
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
