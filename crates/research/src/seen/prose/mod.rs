//! Finds mail by its likeness to a description.
//!
//! BM25 over any of the words and the vectors each propose some hundred messages. The likeliest of
//! those are read, and ranked by a weighted sum of [features](Feature).

mod description;
mod features;
mod scan;
mod shared;
mod shortlist;
mod weights;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use klmcp_query_router::{Message, Result};
use rayon::prelude::*;
use roaring::RoaringBitmap;

pub use self::description::Description;
use self::description::Sought;
pub use self::features::{Feature, Features};
use self::shortlist::Listed;
use super::{Seen, Sighting};
use crate::Research;

/// From this score on, a hit is [close](Sighting::is_close).
const CLOSE_SCORE: f32 = 0.5;
/// So much of a raw mail is parsed to rank it. The features read only the start of its text.
const RANKED_BYTES: usize = 48 << 10;

/// A mail that was read, after its weighted sum.
type Ranked = (f32, Message, Features);

/// What ranks the mail. The first two are there to be compared with the third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// BM25 over any of the words.
    Words,
    /// The cosine of the vectors.
    Vectors,
    /// All features together.
    Whole,
}

impl Research<'_> {
    /// The `limit` threads that are most like `description`. Only the shortlist of 96 mails is ranked.
    pub fn seen_description(&self, description: &Description, limit: usize) -> Result<Seen> {
        let sought = Sought::new(description, self.snapshot)?;
        let closeness =
            if sought.vector.is_some() { weights::CLOSE } else { weights::CLOSE_BY_WORDS };
        let mut read: Vec<Ranked> = self
            .read(&sought)?
            .into_iter()
            .map(|(message, features)| (features.weighed(weights::RANKING), message, features))
            .collect();
        read.sort_by(|one, other| {
            other.0.total_cmp(&one.0).then(one.1.row.key.cmp(&other.1.row.key))
        });
        let mut threads: HashSet<ThreadId> = HashSet::default();
        read.retain(|(_, message, _)| threads.insert(message.row.thread));
        let mut read = one_of_each_title_first(read);
        read.truncate(limit);

        let (snapshot, budget) = (self.snapshot, self.budget);
        let sighting = |(_, mut message, features): Ranked| -> Result<Sighting> {
            // The start of a mail would give the wrong size for its diff.
            if message.is_large() {
                message = snapshot.header_of(message.doc, budget)?;
            } else if message.row.size as usize > RANKED_BYTES {
                message = snapshot.message_within(message.doc, budget)?;
            }
            let score = 1.0 / (1.0 + (-features.weighed(closeness)).exp());
            let (shared, files) = shared::words_and_files(&sought, &message.mail);
            let place = shared::place(&sought, &message.mail);
            let (message, is_close) = (Arc::new(message), score >= CLOSE_SCORE);
            Ok(Sighting {
                message,
                score,
                is_close,
                shared,
                files,
                kind: None,
                has_same_patch_id: false,
                is_by_words: true,
                place,
            })
        };
        let sightings: Vec<Sighting> = read.into_par_iter().map(sighting).collect::<Result<_>>()?;
        self.budget.check_time()?;
        Ok(Seen { sightings, unread: 0, best_unread: 0.0, close_patches: Vec::new() })
    }

    /// Each message that the indexes propose for `description`, the best by `method` first, with the
    /// features that they give. It serves to measure and to fit the ranking.
    pub fn proposed_for(
        &self,
        description: &Description,
        method: Method,
    ) -> Result<Vec<(DocId, Features)>> {
        let proposed =
            self.proposed(&Sought::new(description, self.snapshot)?, self.allowed(), method)?;
        Ok(proposed.into_iter().map(|one| (one.doc, one.features)).collect())
    }

    /// Likewise each message that is then read, with all its features.
    pub fn read_for(&self, description: &Description) -> Result<Vec<(DocId, Features)>> {
        let read = self.read(&Sought::new(description, self.snapshot)?)?;
        Ok(read.into_iter().map(|(message, features)| (message.doc, features)).collect())
    }

    fn read(&self, sought: &Sought<'_>) -> Result<Vec<(Message, Features)>> {
        let listed: Vec<Listed> =
            self.shortlist(self.proposed(sought, self.allowed(), Method::Whole)?)?;
        let known: HashMap<DocId, Features> =
            listed.into_iter().map(|one| (one.doc, one.features)).collect();
        let docs: RoaringBitmap = known.keys().map(|doc| doc.0).collect();
        let (model, budget) = (self.snapshot.vectors().map(|(model, _)| model), self.budget);
        self.snapshot.starts_of_messages(&docs, RANKED_BYTES, budget, |message| {
            budget.check_time()?;
            let mut features: Features = known[&message.doc];
            features.compare(sought, &message.mail, model)?;
            Ok((message, features))
        })
    }
}

/// A patch's many revisions must not fill the page. So one hit stands for each title, in the place of the
/// best, and the others follow all of those. For a patch it is the highest version, whose state is the
/// one that matters.
fn one_of_each_title_first(ranked: Vec<Ranked>) -> Vec<Ranked> {
    let version = |(_, message, _): &Ranked| {
        let mail = &message.mail;
        (mail.is_patch() && !mail.is_backport()).then(|| mail.subject.version.unwrap_or(1))
    };
    let mut places: HashMap<String, usize> = HashMap::default();
    let (mut first, mut repeats): (Vec<Ranked>, Vec<Ranked>) = Default::default();
    for mut hit in ranked {
        let place = *places.entry(hit.1.mail.subject.title_words()).or_insert(first.len());
        let Some(shown) = first.get_mut(place) else {
            first.push(hit);
            continue;
        };
        if version(shown).is_some() && version(shown) < version(&hit) {
            std::mem::swap(shown, &mut hit);
        }
        repeats.push(hit);
    }
    first.extend(repeats);
    first
}
