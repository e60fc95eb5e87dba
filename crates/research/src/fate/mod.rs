//! What became of a patch.
//!
//! Notices, words and later mail are gathered for all postings of the patch together, since a
//! title cannot tell them apart. Then one posting at most is found applied. Silence is no verdict:
//! a patch that nothing is known of may well be in a tree.

mod about;
mod chain;
mod claims;
mod commit;
mod evidence;
mod lineage;
mod mention;
mod notice;
mod prefix;
mod says;
mod scope;
mod spoken;
mod trees;
mod verdict;
mod whole;

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::Lookup;
use klmcp_query_router::{Budget, Message, Result, State};
use roaring::RoaringBitmap;

pub use chain::{Cause, Sequel};
pub use commit::Resolved;
pub use evidence::{Confidence, Evidence, Sign};
pub use mention::{Relation, Stage};
pub use prefix::Verdicts;
pub(crate) use {chain::MAX_MENTIONS, says::Says};

use crate::{Posting, Research};
use claims::Claims;
use lineage::{Lineage, Sending};
use verdict::Outcome;

/// What is known of one posting of a patch, or of a pull request.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Fate {
    /// `None` for a commit whose posting the archive lacks.
    pub patch: Option<Arc<Message>>,
    /// The first state that holds.
    pub state: State,
    /// What shows that, the surest first.
    pub evidence: Vec<Evidence>,
    /// What was said of it and no longer holds, and NAKs that its state passes over.
    pub history: Vec<Evidence>,
    /// The ids that it was applied as, the surest first. A rebase gives a commit a new one.
    pub commits: Vec<String>,
    /// The other posting of this patch that was applied.
    pub applied_instead: Option<Arc<Message>>,
    /// Its Reviewed-by, Acked-by and Tested-by trailers.
    pub reviews: Vec<Evidence>,
    /// The reports that it closes.
    pub reports: Vec<Cause>,
    /// The commits that it fixes.
    pub culprits: Vec<Cause>,
    /// The fixes, reverts, backports and CVEs of its commit.
    pub sequels: Vec<Sequel>,
    /// For a cover letter, the fates of its patches, without what came before and after them.
    pub parts: Vec<Fate>,
    /// How many more patches the cover letter announces.
    pub absent: usize,
}

impl Fate {
    /// How sure it is that it was applied; a series no more than its least sure patch.
    pub fn confidence(&self) -> Option<Confidence> {
        let own: Option<Confidence> = self.evidence.first()?.sign.confidence();
        self.parts
            .iter()
            .map(Self::confidence)
            .fold(own, Option::max)
            .filter(|_| self.state == State::Applied)
    }
}

impl Research<'_> {
    /// The fate of a patch, a series or a pull request; `None` for other mail.
    pub fn fate(&self, doc: DocId) -> Result<Option<Fate>> {
        if let Some(posting) = self.posting(doc)?.filter(|posting| !posting.patches.is_empty())
            && let Some(cover) = posting.cover.as_ref().filter(|cover| cover.message.doc == doc)
        {
            let part = |at: usize| {
                let fate: Fate = self.state(&posting, at)?;
                let lists = [&fate.evidence, &fate.history, &fate.reviews].into_iter().flatten();
                self.memory.grow(size_of::<Fate>() + lists.map(Evidence::bytes).sum::<usize>())?;
                Ok(fate)
            };
            let parts: Vec<Fate> = (0..posting.patches.len()).map(part).collect::<Result<_>>()?;
            return Ok(Some(Fate::of_series(&cover.message, posting.missing().count(), parts)));
        }
        let Some(sending) = self.sending(doc)? else { return Ok(None) };
        let lineage: Lineage<'_> = Lineage::of(self, &sending)?;
        let (mut fate, naming): (Fate, RoaringBitmap) = self.judge(&lineage)?;
        fate.reports = self.reports(sending.patch().mail())?;
        fate.culprits = self.culprits(sending.message())?;
        if fate.state == State::Applied && sending.patch().mail().has_patch() {
            let titled = |title: &str, date: u32| !lineage.titled(title, date).is_empty();
            fate.sequels = self.sequels(&fate.commits, titled, naming)?;
        }
        Ok(Some(fate))
    }

    /// The fate of the patch at a place in a posting, without what came before and after it.
    fn state(&self, posting: &Arc<Posting>, at: usize) -> Result<Fate> {
        self.budget.check_time()?;
        Ok(self.judge(&Lineage::of(self, &Sending::new(posting, at))?)?.0)
    }

    fn sending(&self, doc: DocId) -> Result<Option<Sending>> {
        if let Some(posting) = self.posting(doc)?
            && let Some(at) = posting.patches.iter().position(|patch| patch.message.doc == doc)
        {
            return Ok(Some(Sending::new(&posting, at)));
        }
        let thread: Arc<crate::Thread> = self.thread(doc)?;
        let is_offered = |message: &&Arc<Message>| {
            let is_signed = || message.mail.trailers.iter().any(|one| one.name == "signed-off-by");
            message.doc == doc
                && (message.mail.is_pull()
                    || message.row.is_cover
                    || (message.mail.has_patch()
                        && (message.mail.is_reply() || message.mail.is_patch())
                        && is_signed()))
        };
        let Some(message) = thread.messages().find(is_offered) else { return Ok(None) };
        let mut posting: Posting = Posting::alone(Arc::clone(message));
        posting.patches[0].replies = thread.below(doc).cloned().collect();
        Ok(Some(Sending::new(&Arc::new(posting), 0)))
    }

    /// Also gives the mail that may name the patch.
    fn judge(&self, lineage: &Lineage<'_>) -> Result<(Fate, RoaringBitmap)> {
        let asked: &Sending = &lineage.sendings[lineage.asked];
        let mut naming: RoaringBitmap = if asked.patch().mail().is_pull() {
            RoaringBitmap::new()
        } else {
            self.naming(&lineage.titles(), lineage.sendings[0].message().row.date)?
        };
        let mut threads: RoaringBitmap = RoaringBitmap::new();
        for sending in &lineage.sendings {
            self.budget.check_time()?;
            naming |=
                self.index().lookup(&Lookup::Linked(sending.patch().mail().message_id.clone()))?;
            if !threads.contains(sending.message().doc.0) {
                threads |= self.snapshot.thread_of(sending.message().doc)?;
            }
        }
        let mut messages: Vec<Arc<Message>> = self.reading(&(&naming - &threads))?;
        messages.extend(self.messages(&threads)?.into_iter().filter(|one| !one.mail.is_patch()));

        let Outcome { place, mut proof, undone } =
            Outcome::of(lineage, Claims::gather(self, lineage, &messages)?)?;
        let mut fate: Fate = Fate {
            patch: Some(Arc::clone(asked.message())),
            reviews: verdict::reviews(lineage)?,
            history: undone,
            ..Fate::default()
        };
        if place == Some(lineage.asked) {
            fate.commits =
                distinct(proof.iter().filter_map(|one| one.commit.as_ref()), self.budget)?;
            // A CVE announcement names a commit for each tree.
            let source = |one: &Evidence| one.message.as_ref().map(|message| message.doc);
            proof.dedup_by(|one, before| source(one).is_some() && source(one) == source(before));
            (fate.state, fate.evidence) = (State::Applied, proof);
        } else {
            fate.applied_instead = place.map(|place| Arc::clone(lineage.sendings[place].message()));
            (fate.state, fate.evidence) = verdict::short_of_applied(self, lineage, &fate)?;
        }
        if fate.state != State::Rejected {
            fate.history.extend(verdict::naks(self, asked)?);
        }
        Ok((fate, naming))
    }

    /// The fate of a commit whose posting was not found.
    fn fate_unposted(
        &self,
        id: String,
        titles: &[String],
        evidence: Vec<Evidence>,
    ) -> Result<Fate> {
        let commits: Vec<String> = vec![id];
        // With no posting to date it by, a title may be that of another commit.
        let sequels: Vec<Sequel> = self.sequels(&commits, |_, _| false, self.naming(titles, 0)?)?;
        Ok(Fate { state: State::Applied, evidence, commits, sequels, ..Fate::default() })
    }
}

/// Each commit once, in its longest spelling, in the order of their first.
fn distinct<'a>(ids: impl Iterator<Item = &'a String>, budget: &Budget) -> Result<Vec<String>> {
    let mut commits: Vec<String> = Vec::new();
    for id in ids {
        budget.check_time()?;
        match commits.iter_mut().find(|known| mention::is_same_commit(known, id)) {
            Some(known) if known.len() < id.len() => id.clone_into(known),
            Some(_) => {}
            None => commits.push(id.clone()),
        }
    }
    Ok(commits)
}
