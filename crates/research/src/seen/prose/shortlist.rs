//! The mail that is worth reading for a description, by the indexes alone.

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_graph::Label;
use klmcp_metadata::{CiteKey, Kind, Lookup, ThreadId};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use super::description::Sought;
use super::features::{Feature, Features};
use super::{Method, weights};
use crate::Research;

/// Each index proposes so many messages.
const PROPOSED: usize = 400;
/// So many are read, and no more than [`READ_OF_THREAD`] of one thread.
const READ: usize = 64;
const READ_OF_THREAD: usize = 2;

/// A message, with the features that the indexes give.
pub(super) struct Listed {
    pub(super) doc: DocId,
    pub(super) thread: ThreadId,
    pub(super) features: Features,
    key: CiteKey,
}

impl Research<'_> {
    /// All that the indexes propose among `within`, the likeliest first.
    pub(super) fn proposed(
        &self,
        sought: &Sought<'_>,
        within: &RoaringBitmap,
        method: Method,
    ) -> Result<Vec<Listed>> {
        let budget = self.budget;
        let stop = || budget.is_out_of_time();
        let vectors = self.snapshot.vectors().map(|(_, index)| index).zip(sought.vector.as_ref());
        let mut docs = RoaringBitmap::new();
        if let Some((index, vector)) = vectors.filter(|_| method != Method::Words) {
            docs.extend(
                index.nearest(vector, within, PROPOSED, &stop)?.into_iter().map(|(doc, _)| doc.0),
            );
        }
        let clues = if method == Method::Vectors { Vec::new() } else { sought.clues() };
        let words: Vec<(&str, f32)> = clues.iter().flat_map(|word| word.forms()).collect();
        let scored = self.snapshot.words().best_for_any(&words, within, &docs, PROPOSED, &stop)?;
        let scores: HashMap<DocId, f32> = scored.into_iter().collect();
        budget.check_time()?;
        docs.extend(scores.keys().map(|doc| doc.0));
        let cosines = vectors.map(|(index, vector)| index.likenesses(vector, &docs)).transpose()?;

        let full_score: f32 = clues.iter().map(|word| word.weight()).sum::<f32>().max(1.0);
        let best_score: f32 = scores.values().copied().fold(1.0, f32::max);
        let kinds = self.kinds_for_ranking()?;
        let mut listed: Vec<Listed> = Vec::new();
        let mut sizes: HashMap<ThreadId, f32> = HashMap::default();
        for (at, doc) in docs.iter().map(DocId).enumerate() {
            let (row, score) = (self.index().row(doc)?, scores.get(&doc).copied().unwrap_or(0.0));
            let mut features = Features::default();
            features[Feature::Bias] = 1.0;
            features[Feature::Bm25] = score / full_score;
            features[Feature::Bm25OfBest] = score / best_score;
            features[Feature::Vector] = cosines.as_ref().map_or(0.0, |cosines| cosines[at]);
            kinds
                .iter()
                .for_each(|(feature, docs)| features[*feature] = docs.contains(doc.0).into());
            *sizes.entry(row.thread).or_default() += 1.0;
            listed.push(Listed { doc, thread: row.thread, features, key: row.key });
        }
        listed
            .iter_mut()
            .for_each(|one| one.features[Feature::ProposedOfThread] = sizes[&one.thread].ln());
        let rank = |one: &Listed| match method {
            Method::Words => one.features[Feature::Bm25],
            Method::Vectors => one.features[Feature::Vector],
            Method::Whole => one.features.weighed(weights::SHORTLIST),
        };
        listed
            .sort_by(|one, other| rank(other).total_cmp(&rank(one)).then(one.key.cmp(&other.key)));
        Ok(listed)
    }

    /// The mail for which each of these features is 1.
    fn kinds_for_ranking(&self) -> Result<[(Feature, RoaringBitmap); 4]> {
        let with = |name: &str| {
            self.index().lookup(&Lookup::Trailer { name: name.to_owned(), value: "*".to_owned() })
        };
        let answering = (with("reported-by")? | with("closes")?) & self.of_kind(Kind::Patch)?;
        Ok([
            (Feature::IsReport, self.graph()?.labelled(&Label::Report)?),
            (Feature::IsBackport, self.of_kind(Kind::Backport)?),
            (Feature::IsDigest, self.of_kind(Kind::Cover)? | self.of_kind(Kind::Pull)?),
            (Feature::AnswersReport, answering),
        ])
    }
}

/// The first of `proposed`, from enough threads.
pub(super) fn shortlist(proposed: Vec<Listed>) -> Vec<Listed> {
    let mut taken: HashMap<ThreadId, usize> = HashMap::default();
    let has_room = |one: &Listed| {
        let count = taken.entry(one.thread).or_default();
        *count += 1;
        *count <= READ_OF_THREAD
    };
    proposed.into_iter().filter(has_room).take(READ).collect()
}
