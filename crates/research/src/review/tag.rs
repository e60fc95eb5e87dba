//! The tags that people gave, and that the latest revision does not carry.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;
use klmcp_mail::{Mail, Trailer};
use klmcp_query_router::{Message, Result, State};

use crate::person::is_same_person;
use crate::{Member, Posting, Research, Series, pair_patches};

const TAGS: [&str; 3] = ["reviewed-by", "acked-by", "tested-by"];

/// Why the latest revision may lack a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TagReason {
    /// The patch changes the same lines as it did, so the tag was probably overlooked.
    SameDiff,
    /// The patch changes other lines now.
    DiffChanged,
    /// The latest revision has no such patch.
    PatchDropped,
    /// It was given after the latest revision was sent.
    GivenSince,
}

impl TagReason {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::SameDiff => "same_diff",
            Self::DiffChanged => "diff_changed",
            Self::PatchDropped => "patch_dropped",
            Self::GivenSince => "given_since",
        }
    }
}

/// A tag that the latest revision does not carry.
#[derive(Debug)]
#[non_exhaustive]
pub struct LooseTag<'a> {
    /// The tag.
    pub trailer: &'a Trailer,
    /// The reply that gave it, or the last patch that carried it.
    pub source: &'a Arc<Message>,
    /// The version that it was for.
    pub version: u32,
    /// The numbers of the patches that it was for, in that version.
    pub patches: Vec<u32>,
    /// Why it may be missing.
    pub reason: TagReason,
}

impl Research<'_> {
    /// The tags for patches of `series` that were not applied, and that its latest revision does not
    /// carry. Those of the latest revision come first.
    pub fn loose_tags<'s>(&self, series: &'s Series) -> Result<Vec<LooseTag<'s>>> {
        let (graph, budget) = (self.graph()?, self.budget);
        let latest = series.latest();
        let mut loose: Vec<LooseTag<'s>> = Vec::new();
        let mut groups: HashMap<(DocId, usize, &str), usize> = HashMap::default();
        // A tag counts once for a patch, however many revisions got it.
        let mut seen: HashSet<(&str, &str, &str)> = HashSet::default();
        for posting in series.revisions.iter().rev().map(|revision| &*revision.posting) {
            let tagged = self.tagged(posting)?;
            if tagged.is_empty() {
                continue;
            }
            let pairs = pair_patches(&posting.patches, &latest.patches, budget)?;
            let successors: HashMap<u32, &Member> =
                pairs.iter().filter_map(|pair| Some((pair.old?.index, pair.new?))).collect();
            for (patch, trailer, source) in budget.each(tagged) {
                let successor = successors.get(&patch.index).copied();
                let now = successor.unwrap_or(patch);
                let Some(person) = &trailer.person else { continue };
                let is_carried = |new: &Member| {
                    // A Reviewed-by takes the place of an Acked-by.
                    let is_as_good = |own: &&Trailer| {
                        own.name == trailer.name
                            || (own.name == "reviewed-by" && trailer.name == "acked-by")
                    };
                    let own = budget.each_cheap(&new.mail().trailers).filter(is_as_good);
                    own.filter_map(|own| own.person.as_ref()).any(|own| is_same_person(own, person))
                };
                let is_applied = |it: &Member| {
                    Ok::<_, klmcp_graph::Error>(
                        graph.state(it.message.doc)? == Some(State::Applied),
                    )
                };
                let is_settled =
                    successor.is_some_and(is_carried) || is_applied(now)? || is_applied(patch)?;
                if !seen.insert((&now.mail().subject.title, &trailer.name, &person.address))
                    || is_settled
                {
                    continue;
                }
                let reason = match successor {
                    None if latest.missing().next().is_some() => continue,
                    None => TagReason::PatchDropped,
                    Some(new) if changes(new.mail()).ne(changes(patch.mail())) => {
                        TagReason::DiffChanged
                    }
                    Some(new) if source.row.date >= new.message.row.date => TagReason::GivenSince,
                    Some(_) => TagReason::SameDiff,
                };
                self.memory.grow(size_of::<LooseTag<'_>>())?;
                let group = (source.doc, trailer.span.start, reason.name());
                let at = *groups.entry(group).or_insert(loose.len());
                if at == loose.len() {
                    let (version, patches) = (posting.version, Vec::new());
                    loose.push(LooseTag { trailer, source, version, patches, reason });
                }
                loose[at].patches.push(patch.index);
            }
        }
        budget.check_time().map(|()| loose)
    }

    /// Each tag of each patch that was sent with `posting`, and the mail that has the tag.
    fn tagged<'s>(
        &self,
        posting: &'s Posting,
    ) -> Result<Vec<(&'s Member, &'s Trailer, &'s Arc<Message>)>> {
        let mut tagged = Vec::new();
        for patch in posting.patches.iter().filter(|patch| patch.carried_from.is_none()) {
            let given =
                posting.credits(patch, self.budget)?.into_iter().map(|it| (it.trailer, it.reply));
            let carried = patch.mail().trailers.iter().map(|trailer| (trailer, &patch.message));
            let tags = given.chain(carried).filter(|(trailer, _)| TAGS.contains(&&*trailer.name));
            tagged.extend(tags.map(|(trailer, source)| (patch, trailer, source)));
        }
        self.memory.grow(size_of_val(&tagged[..])).map(|()| tagged)
    }
}

fn changes(patch: &Mail) -> impl Iterator<Item = &str> {
    patch.diff_lines().map(|(_, line)| line).filter(|line| !line.starts_with(' '))
}
