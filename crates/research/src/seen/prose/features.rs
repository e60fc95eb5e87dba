//! What speaks for a mail being about the same thing as a description.
//!
//! Each feature comes from the description and that one mail, or from other mail that the filter
//! allows. None comes from a date, or from what became of a patch or a bug.

use std::ops::{Index, IndexMut};

use klmcp_mail::Mail;
use klmcp_query_router::Result;
use klmcp_vectors::{Bag, Model, Passages};

use super::description::{Sought, Word};
use super::scan::{Scanned, shared_numbers};

/// One measure of a mail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    /// Always 1.
    Bias,
    /// It has the form of a bug report. That a patch names it as one does not count.
    IsReport,
    /// It is a backport.
    IsBackport,
    /// It is a cover or a pull request, and so about many things.
    IsDigest,
    /// It is a patch with a `Reported-by:` or `Closes:`, so somebody has reported its bug.
    AnswersReport,
    /// It is a patch with a `Link:`, which mostly leads to a report or a discussion.
    HasLink,
    /// It is a patch with a `Fixes:`.
    IsFix,
    /// It is a reply.
    IsReply,
    /// It is neither a patch nor part of the review of one.
    IsDiscussion,
    /// The logarithm of its size. It makes up for the low BM25 score of a mail with a log.
    Size,
    /// Its BM25 score, as a share of the weight of the words that were looked up.
    Bm25,
    /// The same, as a share of the best mail's.
    Bm25OfBest,
    /// The cosine of the two vectors.
    Vector,
    /// The cosine of its vector and that of the description's title.
    TitleVector,
    /// The rarity of the functions that it patches and the description names.
    PatchesNamed,
    /// The logarithm of how many mails of its thread were proposed.
    ProposedOfThread,
    /// The cosine of the description's words, and the names of the files and functions that it patches.
    PlaceWords,
    /// The share of the description's title that it has anywhere.
    TitleCovered,
    /// The share of its own title that the description has.
    OwnTitleCovered,
    /// The share of the description's words that it has, also in quotes, logs and the context of its
    /// diff. Mostly the rare ones count.
    RareCovered,
    /// The rarity of the rarest word that both have, as a share of the greatest possible.
    Rarest,
    /// The root of the share of the description's pairs of words that it has, also in quotes and logs.
    Pairs,
    /// The logarithm of how many of the description's numbers it has, such as `generic/013` or `-24`.
    Numbers,
}

impl Feature {
    /// Every feature, in order.
    pub const ALL: [Self; 23] = [
        Self::Bias,
        Self::IsReport,
        Self::IsBackport,
        Self::IsDigest,
        Self::AnswersReport,
        Self::HasLink,
        Self::IsFix,
        Self::IsReply,
        Self::IsDiscussion,
        Self::Size,
        Self::Bm25,
        Self::Bm25OfBest,
        Self::Vector,
        Self::TitleVector,
        Self::PatchesNamed,
        Self::ProposedOfThread,
        Self::PlaceWords,
        Self::TitleCovered,
        Self::OwnTitleCovered,
        Self::RareCovered,
        Self::Rarest,
        Self::Pairs,
        Self::Numbers,
    ];

    /// Whether it compares the mail with the description, and is not of the mail alone.
    pub fn is_likeness(self) -> bool {
        self >= Self::Bm25
    }

    /// Whether it is 0 in an archive without word vectors.
    pub fn needs_vectors(self) -> bool {
        matches!(self, Self::Vector | Self::TitleVector)
    }

    /// Whether the indexes do not give it.
    pub fn needs_mail(self) -> bool {
        self >= Self::PlaceWords
    }
}

/// The value of each [`Feature`] for one mail.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features([f32; Feature::ALL.len()]);

impl Index<Feature> for Features {
    type Output = f32;

    fn index(&self, feature: Feature) -> &f32 {
        &self.0[feature as usize]
    }
}

impl IndexMut<Feature> for Features {
    fn index_mut(&mut self, feature: Feature) -> &mut f32 {
        &mut self.0[feature as usize]
    }
}

impl Features {
    /// The sum of the features in `weights`, each times its weight.
    pub fn weighed(&self, weights: &[(Feature, f32)]) -> f32 {
        weights.iter().map(|&(feature, weight)| self[feature] * weight).sum()
    }

    /// Adds the features that need `mail` itself.
    pub(super) fn compare(
        &mut self,
        sought: &Sought<'_>,
        mail: &Mail,
        model: Option<&Model>,
    ) -> Result<()> {
        let Passages { title, prose, places, code, .. } = &Passages::of(mail);
        let scanned = Scanned::of(mail, sought);
        let has = |word: &&Word| {
            [title, prose, places, code].iter().any(|bag| bag.weight(word.term).is_some())
        };
        let shared: Vec<&Word> = sought.words.iter().filter(has).collect();
        let share = |words: &[&Word], weight: fn(&Word) -> f32| {
            words.iter().copied().map(weight).sum::<f32>()
                / sought.words.iter().map(weight).sum::<f32>().max(1.0)
        };
        self[Feature::TitleCovered] =
            share(&shared, |word| if word.is_in_title { word.weight() } else { 0.0 });
        self[Feature::RareCovered] =
            share(&scanned.words, |word| word.count_root * word.rarity.powi(3));
        let greatest = (2.0 + sought.messages as f32).ln();
        self[Feature::Rarest] =
            shared.iter().map(|word| word.rarity / greatest).fold(0.0, f32::max);

        // Only a model knows how rare the mail's other words are. Without one, all count as middling.
        let rarities = |bag: &Bag| {
            model.map_or(Ok(vec![greatest / 2.0; bag.iter().len()]), |it| it.rarities(bag))
        };
        let (mut covered, mut all): (f32, f32) = (0.0, 0.0);
        for ((term, _), rarity) in title.iter().zip(rarities(title)?) {
            covered += if shared.iter().any(|word| word.term == term) { rarity } else { 0.0 };
            all += rarity;
        }
        self[Feature::OwnTitleCovered] = covered / all.max(1.0);
        self[Feature::PlaceWords] = cosine(sought, places, &rarities(places)?);

        self[Feature::Pairs] = (scanned.pairs_weight / sought.pairs_weight.max(1.0)).sqrt();
        self[Feature::Numbers] = (shared_numbers(mail, sought).len() as f32).ln_1p();
        Ok(())
    }
}

fn cosine(sought: &Sought<'_>, bag: &Bag, rarities: &[f32]) -> f32 {
    let own: f32 =
        bag.iter().zip(rarities).map(|((_, count), rarity)| count * rarity * rarity).sum();
    let other: f32 = sought.words.iter().map(|word| word.weight() * word.weight()).sum();
    let product = |word: &Word| Some(word.weight() * bag.weight(word.term)?.sqrt() * word.rarity);
    let dot: f32 = sought.words.iter().filter_map(product).sum();
    (dot / (own * other).sqrt().max(1.0)).min(1.0)
}
