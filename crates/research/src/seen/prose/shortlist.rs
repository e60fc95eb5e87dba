//! The mail that is worth reading for a description, by the indexes alone.

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_graph::Label;
use klmcp_metadata::{CiteKey, Kind, Lookup, ThreadId};
use klmcp_query_router::Result;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::description::Sought;
use super::features::{Feature, Features};
use super::{Method, weights};
use crate::Research;

/// Each index proposes so many messages.
const PROPOSED: usize = 400;
/// So many names in a description are looked up as functions. One that has had more patches than
/// [`PROPOSED_BY_NAME`] proposes none of them.
const MAX_NAMES: usize = 12;
const PROPOSED_BY_NAME: u64 = 100;
/// So many are read, and no more than [`READ_OF_THREAD`] of one thread and
/// [`READ_OF_TITLE`] with one title.
const READ: usize = 96;
const READ_OF_THREAD: usize = 2;
const READ_OF_TITLE: usize = 3;
/// About the size of a short mail with its header.
const USUAL_BYTES: f32 = 8000.0;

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
        let named =
            if method == Method::Whole { self.patching_named(sought, within)? } else { Vec::new() };
        named
            .iter()
            .filter(|(own, _)| own.len() <= PROPOSED_BY_NAME)
            .for_each(|(own, _)| docs |= own);
        let clues = if method == Method::Vectors { Vec::new() } else { sought.clues() };
        let words: Vec<(&str, f32)> = clues.iter().flat_map(|word| word.forms()).collect();
        let scored = self.snapshot.words().best_for_any(&words, within, &docs, PROPOSED, &stop)?;
        let scores: HashMap<DocId, f32> = scored.into_iter().collect();
        budget.check_time()?;
        docs.extend(scores.keys().map(|doc| doc.0));
        let mut cosines: Vec<(Feature, Vec<f32>)> = Vec::new();
        for (feature, vector) in
            [(Feature::Vector, &sought.vector), (Feature::TitleVector, &sought.title_vector)]
        {
            if let Some(((index, _), vector)) = vectors.zip(vector.as_ref()) {
                cosines.push((feature, index.likenesses(vector, &docs)?));
            }
        }

        let full_score: f32 = clues.iter().map(|word| word.weight()).sum::<f32>().max(1.0);
        let best_score: f32 = scores.values().copied().fold(1.0, f32::max);
        let (kinds, graph, index) = (self.kinds_for_ranking(&docs)?, self.graph()?, self.index());
        let reports: RoaringBitmap = graph.labelled(&Label::Report)? & &docs;
        let list = |(at, doc): (usize, DocId)| -> Result<Listed> {
            let (row, score) = (index.row(doc)?, scores.get(&doc).copied().unwrap_or(0.0));
            let mut features = Features::default();
            features[Feature::Bias] = 1.0;
            features[Feature::Bm25] = score / full_score;
            features[Feature::Bm25OfBest] = score / best_score;
            features[Feature::Size] = (row.size as f32 / USUAL_BYTES).ln_1p();
            cosines.iter().for_each(|(feature, cosines)| features[*feature] = cosines[at]);
            let rarities =
                named.iter().filter(|(own, _)| own.contains(doc.0)).map(|(_, rarity)| rarity);
            features[Feature::PatchesNamed] = rarities.sum::<f32>().sqrt();
            features[Feature::IsReport] =
                (reports.contains(doc.0) && graph.looks_like_report(doc)?).into();
            features[Feature::IsDiscussion] = graph.place(doc)?.is_none().into();
            kinds
                .iter()
                .for_each(|(feature, docs)| features[*feature] = docs.contains(doc.0).into());
            Ok(Listed { doc, thread: row.thread, features, key: row.key })
        };
        let docs: Vec<DocId> = docs.iter().map(DocId).collect();
        let mut listed: Vec<Listed> =
            docs.into_par_iter().enumerate().map(list).collect::<Result<_>>()?;
        let mut sizes: HashMap<ThreadId, f32> = HashMap::default();
        listed.iter().for_each(|one| *sizes.entry(one.thread).or_default() += 1.0);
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

    /// For each function that `sought` names, the patches among `within` that touch it, and its rarity
    /// as a share of the greatest possible. BM25 knows only the names that a changelog repeats.
    fn patching_named(
        &self,
        sought: &Sought<'_>,
        within: &RoaringBitmap,
    ) -> Result<Vec<(RoaringBitmap, f32)>> {
        let rarity = |holders: u64| (1.0 + sought.messages as f32 / (holders as f32 + 2.0)).ln();
        let names = sought.words.iter().filter(|word| word.text.contains('_')).take(MAX_NAMES);
        names
            .map(|word| {
                let patches = self.index().lookup(&Lookup::Function(word.text.clone()))?;
                Ok((&patches & within, rarity(patches.len()) / rarity(0)))
            })
            .collect()
    }

    /// Those of `docs` for which each of these features is 1.
    fn kinds_for_ranking(&self, docs: &RoaringBitmap) -> Result<[(Feature, RoaringBitmap); 6]> {
        let patches = self.of_kind(Kind::Patch)? & docs;
        let with = |name: &str| {
            let lookup = Lookup::Trailer { name: name.to_owned(), value: "*".to_owned() };
            self.index().lookup(&lookup).map(|found| &patches & found)
        };
        Ok([
            (Feature::IsBackport, self.of_kind(Kind::Backport)? & docs),
            (Feature::IsDigest, (self.of_kind(Kind::Cover)? | self.of_kind(Kind::Pull)?) & docs),
            (Feature::AnswersReport, with("reported-by")? | with("closes")?),
            (Feature::HasLink, with("link")?),
            (Feature::IsFix, with("fixes")?),
            (Feature::IsReply, self.of_kind(Kind::Reply)? & docs),
        ])
    }

    /// The first of `proposed`, from enough threads. The revisions of a patch are many threads with one
    /// title.
    pub(super) fn shortlist(&self, proposed: Vec<Listed>) -> Result<Vec<Listed>> {
        let graph = self.graph()?;
        let (mut threads, mut titles): (HashMap<ThreadId, usize>, HashMap<u64, usize>) =
            Default::default();
        let mut listed: Vec<Listed> = Vec::new();
        for one in proposed {
            let of_thread = threads.entry(one.thread).or_default();
            let of_title = titles.entry(graph.title(one.doc)?).or_default();
            if *of_thread < READ_OF_THREAD && *of_title < READ_OF_TITLE {
                (*of_thread, *of_title) = (*of_thread + 1, *of_title + 1);
                listed.push(one);
            }
            if listed.len() == READ {
                break;
            }
        }
        Ok(listed)
    }
}
