//! Classifies queries by the index that they use, for metrics.

use klmcp_datadir::Tier;

use crate::syntax::{Form, Meaning, Term, Tree, parse};

/// The most expensive tier that a query uses: trigram, then BM25, then metadata. A term without a
/// prefix counts as prose. It needs no archive, and returns `None` if the query does not parse.
pub fn most_expensive_tier(query: &str) -> Option<Tier> {
    let tree = parse(query).ok()?;
    let dear: Option<Tier> = [Tier::Trigram, Tier::Bm25].into_iter().find(|&it| names(&tree, it));
    Some(dear.unwrap_or(Tier::Metadata))
}

fn names(tree: &Tree<Term>, tier: Tier) -> bool {
    match tree {
        Tree::Leaf(term) => tier_of(term) == tier,
        Tree::And(children) | Tree::Or(children) => children.iter().any(|tree| names(tree, tier)),
        Tree::Not(inner) | Tree::Thread(inner) | Tree::Hunk(inner) => names(inner, tier),
    }
}

fn tier_of(term: &Term) -> Tier {
    match (term.prefix.map(|prefix| prefix.meaning), term.form) {
        (Some(Meaning::Diff(..)), _) | (None, Form::Regex { .. }) => Tier::Trigram,
        (Some(Meaning::Words(_)) | None, _) => Tier::Bm25,
        _ => Tier::Metadata,
    }
}

#[test]
fn the_dearest_term_decides() {
    let queries = ["f:ada rt:all", "f:ada leak", "s:leak -dfb:kfree", "thread:{/a.b/}", "from:ada"];
    let tiers = queries.map(|query| most_expensive_tier(query).map_or("", Tier::name));
    assert_eq!(tiers, ["metadata", "bm25", "trigram", "trigram", ""]);
}
