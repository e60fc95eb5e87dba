//! Runs a plan against one segment's posting lists.
//!
//! Any term of an AND may be skipped, since the result need only be a superset. So the rarest lists
//! are read first, and the rest are skipped once confirming the candidates is cheaper.

use klmcp_datadir::{Postings, Terms};
use roaring::RoaringBitmap;

use crate::Result;
use crate::plan::Plan;

/// Decoding about this many ids takes as long as decompressing and searching one chunk.
const IDS_PER_CHUNK: u64 = 2048;

/// Stop intersecting after this many consecutive terms that barely narrow an AND.
const MAX_IDLE_TERMS: u32 = 16;

/// A term barely narrows an AND if it removes at most 1/N of the chunks.
const IDLE_SHARE: u64 = 64;

/// A superset of the chunks that satisfy `plan`, ascending; `None` stands for all chunks.
pub(crate) fn chunks(plan: &Plan, trigrams: &Terms) -> Result<Option<Vec<u32>>> {
    Node::resolve(plan, trigrams)?.narrow(None)
}

/// A plan whose trigrams are looked up, but not yet decoded.
struct Node<'a> {
    step: Step<'a>,
    /// An upper bound on the number of chunks that satisfy the node.
    max_matches: u64,
}

enum Step<'a> {
    List(Postings<'a>),
    And(Vec<Node<'a>>),
    Or(Vec<Node<'a>>),
}

impl<'a> Node<'a> {
    const NOTHING: Self = Self { step: Step::Or(Vec::new()), max_matches: 0 };

    fn resolve(plan: &Plan, trigrams: &'a Terms) -> Result<Self> {
        let mut nodes: Vec<Self> = Vec::new();
        Ok(match plan {
            Plan::Has(trigram) => match trigrams.get(&trigram.key())? {
                Some(list) => Self { max_matches: list.count()?, step: Step::List(list) },
                None => Self::NOTHING,
            },
            Plan::And(terms) => {
                for term in terms {
                    match Self::resolve(term, trigrams)? {
                        Self { max_matches: 0, .. } => return Ok(Self::NOTHING),
                        node => nodes.push(node),
                    }
                }
                nodes.sort_by_key(|node| node.max_matches);
                let max_matches = nodes.first().map_or(u64::MAX, |rarest| rarest.max_matches);
                Self { step: Step::And(nodes), max_matches }
            }
            Plan::Or(terms) => {
                for term in terms {
                    nodes.push(Self::resolve(term, trigrams)?);
                }
                let max_matches: u64 =
                    nodes.iter().map(|node| node.max_matches).fold(0, u64::saturating_add);
                Self { step: Step::Or(nodes), max_matches }
            }
        })
    }

    /// The chunks of `within` that may satisfy this node. `None` stands for all chunks.
    fn narrow(&self, within: Option<Vec<u32>>) -> Result<Option<Vec<u32>>> {
        match (&self.step, within) {
            (Step::List(list), Some(mut chunks)) => {
                list.retain_in(&mut chunks)?;
                Ok(Some(chunks))
            }
            (Step::List(list), None) => {
                let mut chunks: Vec<u32> = Vec::new();
                list.for_each(|chunk| chunks.push(chunk))?;
                Ok(Some(chunks))
            }
            (Step::And(nodes), within) => intersect(nodes, within),
            (Step::Or(nodes), within) => {
                let mut union = RoaringBitmap::new();
                for node in nodes {
                    let Some(chunks) = node.narrow(within.clone())? else { return Ok(None) };
                    union |= RoaringBitmap::from_iter(chunks);
                }
                Ok(Some(union.into_iter().collect::<Vec<_>>()))
            }
        }
    }
}

fn intersect(rarest_first: &[Node<'_>], mut chunks: Option<Vec<u32>>) -> Result<Option<Vec<u32>>> {
    let count =
        |chunks: &Option<Vec<u32>>| chunks.as_ref().map_or(u64::MAX, |all| all.len() as u64);
    let mut idle_terms: u32 = 0;
    for node in rarest_first {
        let before = count(&chunks);
        if node.max_matches > before.saturating_mul(IDS_PER_CHUNK) || idle_terms == MAX_IDLE_TERMS {
            break;
        }
        chunks = node.narrow(chunks)?;
        let is_idle = before - count(&chunks) <= before / IDLE_SHARE;
        idle_terms = if is_idle { idle_terms + 1 } else { 0 };
    }
    Ok(chunks)
}
