//! All postings of one patch: its like in each revision of its series, and in other series.

use std::cell::LazyCell;
use std::sync::Arc;

use klmcp_mail::{Mail, Subject};
use klmcp_metadata::{CommitRole, Lookup};
use klmcp_query_router::{Budget, Message, Result};
use roaring::RoaringBitmap;

use crate::likeness::{Changes, SAME_PATCH};
use crate::person::is_same_person;
use crate::{Member, Posting, Research, Series};

/// One posting of a patch.
#[derive(Clone)]
pub(super) struct Sending {
    pub(super) posting: Arc<Posting>,
    /// Its place among the posting's patches.
    at: usize,
    /// The words of its title, and of others that its commit may have.
    pub(super) titles: Vec<String>,
}

impl Sending {
    pub(super) fn new(posting: &Arc<Posting>, at: usize) -> Self {
        let mail: &Mail = posting.patches[at].mail();
        let attached: Option<&str> = mail.patches.first().and_then(|patch| patch.title.as_deref());
        // Maintainers cut `fs: lark: ...` down to `lark: ...`.
        let is_prefixed =
            |rest: &&str| rest.split(' ').next().is_some_and(|word| word.ends_with(':'));
        let shorter: Option<&str> =
            mail.subject.title.split_once(": ").map(|(_, rest)| rest).filter(is_prefixed);
        let others =
            attached.into_iter().chain(shorter).map(|title| Subject::parse(title).title_words());
        // A shortened title may be that of a sibling.
        let others = others.filter(|title| !posting.features().titles.contains(title));
        let titles = others.chain([mail.subject.title_words()]).filter(|title| !title.is_empty());
        Self { titles: titles.collect(), posting: Arc::clone(posting), at }
    }

    pub(super) fn patch(&self) -> &Member {
        &self.posting.patches[self.at]
    }

    pub(super) fn message(&self) -> &Arc<Message> {
        &self.patch().message
    }

    /// The replies to it and to its cover, each with the number of what it answers.
    pub(super) fn replies(&self) -> impl Iterator<Item = (u32, &Arc<Message>)> + Clone {
        let members = self.posting.cover.iter().chain([self.patch()]);
        members.flat_map(|member| member.replies.iter().map(|reply| (member.index, reply)))
    }

    pub(super) fn is_titled(&self, title: &str) -> bool {
        self.titles.iter().any(|own| own == title)
    }

    /// The same patch in another revision of its series.
    fn counterpart(&self, other: &Arc<Posting>, budget: &Budget) -> Option<Self> {
        let (ours, title): (&Member, String) =
            (self.patch(), self.patch().mail().subject.title_words());
        let titles: &[String] = &other.features().titles;
        // Those that have a namesake here are taken.
        let free = || {
            let taken: &[String] = &self.posting.features().titles;
            budget.each(&other.patches).enumerate().filter(|&(at, _)| !taken.contains(&titles[at]))
        };
        let changes: LazyCell<Changes, _> = LazyCell::new(|| Changes::of([ours.mail()], budget));
        let likest = || {
            let rated = free()
                .map(|(at, patch)| (changes.likeness(&Changes::of([patch.mail()], budget)), at));
            let (likeness, at): (f32, usize) =
                rated.max_by(|one, other| one.0.total_cmp(&other.0))?;
            (likeness >= SAME_PATCH || (self.posting.total, other.total) == (1, 1)).then_some(at)
        };
        let namesakes = (0..titles.len()).filter(|&at| titles[at] == title);
        let nearest = namesakes.min_by_key(|&at| other.patches[at].index.abs_diff(ours.index));
        nearest.or_else(likest).map(|at| Self::new(other, at))
    }
}

/// The postings of one patch.
pub(super) struct Lineage<'a> {
    /// Once its time is up, [`places`](Self::places) and [`titled`](Self::titled) give too few.
    pub(super) budget: &'a Budget,
    /// Oldest first.
    pub(super) sendings: Vec<Sending>,
    /// Which of them was asked about.
    pub(super) asked: usize,
    pub(super) series: Arc<Series>,
    /// Other work under one of its titles, such as the last release's "update the version".
    /// Each is a date and the words of a title.
    namesakes: Vec<(u32, String)>,
}

impl<'a> Lineage<'a> {
    pub(super) fn of(research: &Research<'a>, asked: &Sending) -> Result<Self> {
        let budget: &Budget = research.budget;
        let series: Arc<Series> = research.series(&asked.posting)?;
        let postings: Vec<&Arc<Posting>> =
            series.revisions.iter().map(|one| &one.posting).collect();
        let is_own = |posting: &&Arc<Posting>| posting.lead().doc == asked.posting.lead().doc;
        let (earlier, later) = postings.split_at(postings.iter().position(is_own).unwrap_or(0));
        let mut sendings: Vec<Sending> = vec![asked.clone()];
        // Step by step, as a patch drifts from one revision to the next.
        for side in
            [earlier.iter().rev().collect::<Vec<_>>(), later.iter().skip(1).collect::<Vec<_>>()]
        {
            let mut last: Sending = asked.clone();
            for posting in side {
                budget.check_time()?;
                if let Some(found) = last.counterpart(posting, budget) {
                    sendings.extend(found.patch().carried_from.is_none().then(|| found.clone()));
                    last = found;
                }
            }
        }
        let namesakes: Vec<Arc<Message>> = if asked.posting.is_backport() {
            Vec::new()
        } else {
            add_strays(research, &mut sendings)?
        };
        budget.check_time()?;
        let namesakes = namesakes.iter().map(|one| (one.row.date, one.mail.subject.title_words()));
        let order =
            |one: &Sending| (one.message().row.date, one.posting.version, one.message().row.key);
        sendings.sort_by_key(order);
        sendings.dedup_by_key(|one| one.message().doc);
        let asked: usize = sendings.partition_point(|one| order(one) < order(asked));
        Ok(Self {
            asked: asked.min(sendings.len() - 1),
            sendings,
            series,
            namesakes: namesakes.collect(),
            budget,
        })
    }

    pub(super) fn titles(&self) -> Vec<String> {
        let mut titles: Vec<String> =
            self.sendings.iter().flat_map(|one| one.titles.clone()).collect();
        titles.sort();
        titles.dedup();
        titles
    }

    pub(super) fn places(&self, is_it: impl Fn(&Sending) -> bool) -> Vec<usize> {
        let sendings = self.budget.each(&self.sendings).enumerate();
        sendings.filter(|(_, sending)| is_it(sending)).map(|(place, _)| place).collect()
    }

    /// The postings that a title can mean at `date`, unless other work has taken it since.
    pub(super) fn titled(&self, title: &str, date: u32) -> Vec<usize> {
        let mut places: Vec<usize> =
            self.places(|one| one.message().row.date <= date && one.is_titled(title));
        let last: u32 = places.last().map_or(0, |&last| self.sendings[last].message().row.date);
        if self.namesakes.iter().any(|(sent, own)| (last..=date).contains(sent) && own == title) {
            places.clear();
        }
        places
    }

    /// The lead of a later revision of its series, if that does not have the very same mail.
    pub(super) fn left_out_of(&self) -> Result<Option<&Arc<Message>>> {
        let asked: &Sending = &self.sendings[self.asked];
        let is_later = |other: &&Arc<Posting>| {
            other.version > asked.posting.version
                && other.lead().row.date > asked.message().row.date
        };
        let has_it = |posting: &Posting| posting.member_for(asked.message().doc).is_some();
        // Long series are split and joined, so only the one that revises this says anything of it.
        for next in self.series.revisions.iter().map(|one| &one.posting).filter(is_later) {
            self.budget.check_time()?;
            if !has_it(next)
                && self.series.before(next, self.budget)?.is_some_and(|basis| has_it(basis))
            {
                return Ok(next.sent().next().map(|first| &first.message));
            }
        }
        Ok(None)
    }
}

/// Adds what the same author sent outside the series, and returns the other mail with its titles.
fn add_strays(research: &Research<'_>, sendings: &mut Vec<Sending>) -> Result<Vec<Arc<Message>>> {
    let budget: &Budget = research.budget;
    let mut docs: RoaringBitmap = RoaringBitmap::new();
    for sending in sendings.iter() {
        budget.check_time()?;
        let id: Option<&str> = sending.patch().patch_id();
        let ids = id.map(|id| Lookup::Commit(CommitRole::PatchId, id.to_owned()));
        for sign in sending.titles.iter().cloned().map(Lookup::Title).chain(ids) {
            docs |= research.index().lookup(&sign)?;
        }
    }
    docs -= sendings.iter().map(|known| known.message().doc.0).collect::<RoaringBitmap>();
    let docs: RoaringBitmap = docs & research.original_submissions()?;
    let mut namesakes: Vec<Arc<Message>> = Vec::new();
    for message in research.messages(&research.comparable(&sendings[0].posting, docs))? {
        budget.check_time()?;
        let stray: Member = Member::alone(Arc::clone(&message));
        let changes: Changes = Changes::of([stray.mail()], budget);
        let is_same = |known: &Sending| {
            is_same_person(known.patch().author(), stray.author())
                && changes.likeness(&Changes::of([known.patch().mail()], budget)) >= SAME_PATCH
        };
        let posting: Option<Arc<Posting>> = if budget.each(sendings.iter()).any(is_same) {
            research.posting(message.doc)?
        } else {
            None
        };
        let place = |posting: &Arc<Posting>| {
            let at = posting.patches.iter().position(|patch| patch.message.doc == message.doc)?;
            Some(Sending::new(posting, at))
        };
        match posting.as_ref().and_then(place) {
            // A series may have two patches of one title.
            Some(new)
                if sendings
                    .iter()
                    .any(|known| known.posting.lead().doc == new.posting.lead().doc) => {}
            Some(new) => sendings.push(new),
            None => namesakes.extend(message.mail.is_patch().then_some(message)),
        }
    }
    Ok(namesakes)
}
