//! Gathers what says that a patch was applied or dropped, and to which of its postings each applies.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_mail::Mail;
use klmcp_metadata::{Kind, Lookup, Measure, Role};
use klmcp_query_router::{Message, Reservation, Result};
use roaring::RoaringBitmap;

use super::lineage::{Lineage, Sending};
use super::mention::{Mention, Relation};
use super::notice::{Entry, Notice};
use super::spoken::{Statement, Verb};
use super::{Evidence, Says, Sign, trees};
use crate::person::is_same_person;
use crate::{DAY, Member, Posting, Research};

/// A patch that is in no pull request within a year is not the one that a later one lists.
const YEAR: u32 = 365 * DAY;
/// How long an id is in most mail.
const USUAL_DIGITS: usize = 12;

/// Evidence, and the postings that it can be about.
pub(super) struct Claim {
    pub(super) evidence: Evidence,
    /// Places in the lineage, ascending; never empty. One, if it answers or links to a posting.
    pub(super) about: Vec<usize>,
}

pub(super) struct Claims<'a> {
    research: &'a Research<'a>,
    lineage: &'a Lineage<'a>,
    titles: Vec<String>,
    found: Vec<Claim>,
    memory: Reservation,
}

impl<'a> Claims<'a> {
    /// From the git trees, the replies, and `elsewhere`: the mail that may name the patch.
    pub(super) fn gather(
        research: &'a Research<'a>,
        lineage: &'a Lineage<'a>,
        elsewhere: &[Arc<Message>],
    ) -> Result<Vec<Claim>> {
        let mut claims: Self = Self {
            research,
            lineage,
            titles: lineage.titles(),
            found: trees::claims(research, lineage)?,
            memory: research.budget.reservation(),
        };
        for message in elsewhere {
            let says: Arc<Says> = research.says(message)?;
            match &says.notice {
                Some(notice) => claims.read_notice(message, notice)?,
                None => claims.read_mentions(message, &says)?,
            }
        }
        for (place, sending) in research.budget.each(&lineage.sendings).enumerate() {
            for member in sending.posting.members() {
                for reply in &member.replies {
                    claims.read_words(place, member, reply)?;
                }
            }
        }
        research.budget.check_time().map(|()| claims.found)
    }

    fn push(&mut self, evidence: Evidence, about: Vec<usize>) -> Result<()> {
        if !about.is_empty() {
            self.memory.grow(evidence.bytes() + size_of::<Claim>() + size_of_val(&about[..]))?;
            self.found.push(Claim { evidence, about });
        }
        self.research.budget.check_time()
    }

    fn read_notice(&mut self, message: &Arc<Message>, notice: &Notice) -> Result<()> {
        let mail: &Mail = &message.mail;
        let answered: Option<Arc<Posting>> =
            if mail.is_reply() { self.research.posting(message.doc)? } else { None };
        let links: HashSet<String> = if mail.is_reply() {
            HashSet::default()
        } else {
            mail.linked_ids().into_iter().collect()
        };
        let is_answered = |one: &Sending| {
            let is_named = |id: &String| mail.parent.as_ref() == Some(id) || links.contains(id);
            let mut patches = answered.iter().flat_map(|posting| &posting.patches);
            patches.any(|patch| patch.message.doc == one.message().doc)
                || one.posting.members().any(|member| is_named(&member.mail().message_id))
                // A cover that the archive lacks.
                || (answered.is_none() && mail.is_reply() && mail.parent.is_some() && mail.parent == one.patch().mail().parent)
        };
        let places: Vec<usize> = self.lineage.places(is_answered);
        // A cover stands for a series of which the archive has no patch.
        if let [place] = places[..]
            && self.lineage.sendings[place].message().row.is_cover
        {
            let total: u32 = self.lineage.sendings[place].patch().mail().subject.total.unwrap_or(1);
            if notice.entries.len() >= total as usize {
                self.push(
                    Evidence { tree: notice.tree.clone(), ..Evidence::new(notice.sign, message) },
                    places,
                )?;
            }
            return Ok(());
        }
        for entry in &notice.entries {
            self.research.budget.check_time()?;
            let about: Vec<usize> = if places.is_empty() && answered.is_none() {
                self.lineage.titled(&entry.title, message.row.date)
            } else {
                Vec::from_iter(
                    self.research
                        .budget
                        .each(places.iter().copied().rev())
                        .find(|&place| names(entry, &self.lineage.sendings[place], mail)),
                )
            };
            let is_unmatched: bool = notice.sign == Sign::Patchwork && entry.commit.is_none();
            let sign: Sign = if is_unmatched { Sign::Unmatched } else { notice.sign };
            if !about.is_empty() {
                let (commit, tree): (Option<String>, Option<String>) =
                    (entry.commit.clone(), notice.tree.clone());
                self.push(Evidence { commit, tree, ..Evidence::new(sign, message) }, about)?;
            }
        }
        Ok(())
    }

    /// Takes evidence that goes by a title, unless its commit is older than the patch.
    fn push_titled(&mut self, evidence: Evidence, about: Vec<usize>) -> Result<()> {
        if let Some(id) = evidence.commit.as_ref().filter(|_| !about.is_empty()) {
            let start: String = format!("{}*", &id[..id.len().min(USUAL_DIGITS)]);
            let naming: RoaringBitmap = self.research.snapshot.with_word_in_prose(&start)?;
            let sent: u32 = self.lineage.sendings[0].message().row.date;
            if !self
                .research
                .index()
                .in_range(Measure::Date, &(0..=sent.saturating_sub(1)), &naming)?
                .is_empty()
            {
                return self.research.budget.check_time();
            }
        }
        self.push(evidence, about)
    }

    fn read_mentions(&mut self, message: &Arc<Message>, says: &Says) -> Result<()> {
        let (mail, date): (&Mail, u32) = (&message.mail, message.row.date);
        let ours = |one: &&Sending| one.message().row.thread == message.row.thread;
        let inside: Option<&Sending> = self.lineage.sendings.iter().find(ours);
        // Within its own threads, its author cites a patch by an id from their own tree.
        if mail.is_bot()
            || inside.is_some_and(|one| is_same_person(&one.patch().mail().sender, &mail.sender))
        {
            return Ok(());
        }
        for (commit, subject) in &says.cited {
            let evidence: Evidence =
                Evidence { commit: Some(commit.clone()), ..Evidence::new(Sign::Citation, message) };
            self.push_titled(evidence, self.lineage.titled(&subject.title_words(), date))?;
        }
        // There, a Fixes line is for a commit that may be yet to come.
        if inside.is_some() {
            return Ok(());
        }
        for title in self
            .titles
            .iter()
            .filter(|title| says.shortlog.contains(*title))
            .cloned()
            .collect::<Vec<_>>()
        {
            let mut about: Vec<usize> = self.lineage.titled(&title, date);
            about.retain(|&place| date - self.lineage.sendings[place].message().row.date < YEAR);
            self.push(Evidence::new(Sign::PullRequest, message), about)?;
        }
        for Mention { relation, commit, title, .. } in &says.mentions {
            self.research.budget.check_time()?;
            let mut about: Vec<usize> = self.lineage.titled(title, date);
            let is_backport: bool = matches!(relation, Relation::Backport { .. });
            if is_backport && commit.is_some() {
                let copy: Member = Member::alone(Arc::clone(message));
                let is_twin = |&place: &usize| {
                    !self.research.budget.is_out_of_time()
                        && copy.patch_id().is_some()
                        && self.lineage.sendings[place].patch().patch_id() == copy.patch_id()
                };
                if about.len() > 1 && about.iter().any(is_twin) {
                    about.retain(is_twin);
                }
            }
            // Without a commit, it may be a patch for an old kernel that mainline never had.
            if commit.is_some() || !is_backport {
                let sign: Sign = if is_backport { Sign::Backport } else { Sign::Citation };
                self.push_titled(
                    Evidence { commit: commit.clone(), ..Evidence::new(sign, message) },
                    about,
                )?;
            }
        }
        Ok(())
    }

    /// Reads a reply to `member`, which is in the same posting as the sending at `place`.
    fn read_words(&mut self, place: usize, member: &Member, reply: &Arc<Message>) -> Result<()> {
        let (sending, mail): (&Sending, &Mail) = (&self.lineage.sendings[place], &reply.mail);
        let says: Arc<Says> = self.research.says(reply)?;
        let is_proposal = |other: &Arc<Message>| {
            other.mail.has_patch() && mail.parent.as_ref() == Some(&other.mail.message_id)
        };
        if says.statements.is_empty() || member.replies.iter().any(is_proposal) {
            return Ok(());
        }
        let is_own: bool = is_same_person(&mail.sender, &member.mail().sender);
        let is_direct: bool = mail.parent.as_ref() == Some(&member.mail().message_id);
        let is_tester: bool = mail.trailers.iter().any(|trailer| trailer.name == "tested-by");
        // The list in a notice says more exactly what its greeting does.
        let is_notice: bool = says.notice.is_some();
        for &Statement { verb, ref sentence, ref scope, names_tree, has_subject } in
            &says.statements
        {
            self.research.budget.check_time()?;
            let sign: Sign = match verb {
                Verb::Dropped => Sign::Dropped,
                Verb::Applied if is_notice => continue,
                Verb::Applied if names_tree && !(has_subject && is_tester) => Sign::Words,
                // Authors apply suggestions, and testers patches.
                Verb::Applied if is_own && !is_direct => continue,
                Verb::Applied if !has_subject && !is_tester => Sign::Words,
                Verb::Applied if self.sends_pulls(mail)? => Sign::Words,
                Verb::Applied | Verb::Nak => continue,
            };
            if scope.covers(sending.patch().index, member.index) {
                let about: Vec<usize> = match scope.version {
                    Some(version) => self.lineage.places(|one| one.posting.version == version),
                    None => vec![place],
                };
                self.push(Evidence::new(sign, reply).quoting(Some(sentence)), about)?;
            }
        }
        Ok(())
    }

    /// Whether the sender has a tree, which the archive tells without a MAINTAINERS file.
    fn sends_pulls(&self, mail: &Mail) -> Result<bool> {
        let sent: Lookup = Lookup::Person(Role::From, format!("<{}>", mail.sender.address));
        let index: &klmcp_metadata::Index = self.research.index();
        Ok(!index.lookup(&sent)?.is_disjoint(&index.lookup(&Lookup::Kind(Kind::Pull))?))
    }
}

/// Whether an entry of a notice that answers the posting of `sending` is about that patch.
fn names(entry: &Entry, sending: &Sending, notice: &Mail) -> bool {
    let (posting, patch): (&Posting, &Member) = (&sending.posting, sending.patch());
    let namesakes = || posting.features().titles.iter().filter(|own| **own == entry.title).count();
    let is_same_place: bool = if notice.is_reply() {
        (entry.subject.index.unwrap_or(1), entry.subject.total.unwrap_or(1))
            == (patch.index, posting.total)
    } else {
        notice.parent.as_ref() == Some(&patch.mail().message_id)
    };
    if sending.is_titled(&entry.title) {
        is_same_place || namesakes() <= 1
    } else {
        is_same_place && namesakes() == 0
    }
}
