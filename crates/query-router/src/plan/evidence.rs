//! Why a hit matches: for its snippet, and for the tiers that it credits.

use std::collections::BTreeSet;

use klmcp_bm25::{Scope, Text};
use klmcp_datadir::Tier;
use klmcp_metadata::Lookup;
use klmcp_trigram::Pattern;

use super::evaluate::Node;
use super::{Candidate, Compiled, Matches, Predicate};
use crate::Result;
use crate::syntax::Tree;

/// The predicates that hold for one hit.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    pub(crate) tiers: BTreeSet<Tier>,
    pub(crate) patterns: Vec<&'a Pattern>,
    /// The words that may be in the prose; subject-only words are left out.
    pub(crate) words: Vec<&'a Text>,
    pub(crate) lookups: Vec<&'a Lookup>,
    /// What one hunk of it matches.
    pub(crate) hunk: Option<&'a Tree<Compiled>>,
    /// It is a hit only because another message of its thread matches.
    pub(crate) is_by_thread: bool,
}

impl<'a> Matches<'a> {
    /// Gathers the evidence for a message that is known to match.
    pub(crate) fn explain(
        &self,
        hit: &mut Candidate<'_>,
        evidence: &mut Evidence<'a>,
    ) -> Result<()> {
        let tier: Tier = match &self.node {
            Node::All(parts) => {
                return parts.iter().try_for_each(|part| part.explain(hit, evidence));
            }
            Node::Any(choices) => {
                for choice in choices {
                    if choice.confirm(hit)? {
                        choice.explain(hit, evidence)?;
                    }
                }
                return Ok(());
            }
            Node::Thread(inner, _) if inner.confirm(hit)? => return inner.explain(hit, evidence),
            Node::Thread(..) => {
                evidence.is_by_thread = true;
                Tier::Metadata
            }
            Node::Hunk(tree, needed) => {
                evidence.hunk.get_or_insert(tree);
                needed.explain(hit, evidence)?;
                Tier::Trigram
            }
            Node::Diff(pattern, _) => {
                evidence.patterns.push(pattern);
                Tier::Trigram
            }
            Node::Leaf(Predicate::Words(text, scope)) => {
                evidence.words.extend((*scope != Scope::Subject).then_some(text));
                Tier::Bm25
            }
            Node::Leaf(Predicate::Title(..)) => Tier::Bm25,
            Node::Leaf(Predicate::Line(line)) => {
                evidence.words.extend(line.words());
                Tier::Bm25
            }
            Node::Leaf(Predicate::Found(lookup, _)) => {
                evidence.lookups.push(lookup);
                Tier::Metadata
            }
            Node::Leaf(_) | Node::Not(_) => Tier::Metadata,
        };
        evidence.tiers.insert(tier);
        Ok(())
    }
}
