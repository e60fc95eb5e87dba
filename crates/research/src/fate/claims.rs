//! Gathers what says that a patch was applied or dropped, and to which of its postings each applies.

use std::sync::Arc;

use klmcp_mail::{Mail, Subject};
use klmcp_metadata::{Kind, Lookup, Role};
use klmcp_query_router::{CommitLookup, Message, Result, TreeCommit};

use super::lineage::{Lineage, Sending};
use super::mention::{self, Mention, Relation};
use super::notice::{Entry, Notice};
use super::spoken::{Statement, Verb, statements};
use super::{Evidence, Sign};
use crate::credit::is_same_person;
use crate::{Member, Posting, Research};

/// A patch that is in no pull request within a year is not the one that a later one lists.
const YEAR: u32 = 365 * 86_400;

/// Evidence, and the postings that it can be about.
pub(super) struct Claim {
    pub(super) evidence: Evidence,
    /// Places in the lineage, ascending; never empty. One, if it answers or links to a posting.
    pub(super) about: Vec<usize>,
}

pub(super) struct Claims<'a> {
    research: &'a Research<'a>,
    lineage: &'a Lineage,
    titles: Vec<String>,
    found: Vec<Claim>,
}

impl<'a> Claims<'a> {
    /// From the git trees, the replies, and `elsewhere`: the mail that may name the patch.
    pub(super) fn gather(
        research: &'a Research<'a>,
        lineage: &'a Lineage,
        elsewhere: &[Arc<Message>],
    ) -> Result<Vec<Claim>> {
        let mut claims: Self =
            Self { research, lineage, titles: lineage.titles(), found: Vec::new() };
        claims.read_trees()?;
        for message in elsewhere {
            match Notice::read(&message.mail) {
                Some(notice) => claims.read_notice(message, &notice)?,
                None => claims.read_mentions(message),
            }
        }
        for (place, sending) in lineage.sendings.iter().enumerate() {
            for member in sending.posting.members() {
                for reply in member.replies.iter().filter(|reply| !reply.mail.is_bot()) {
                    claims.read_words(place, member, reply)?;
                }
            }
        }
        Ok(claims.found)
    }

    fn push(&mut self, evidence: Evidence, about: Vec<usize>) {
        self.found.extend((!about.is_empty()).then_some(Claim { evidence, about }));
    }

    fn read_trees(&mut self) -> Result<()> {
        let mut commits: Vec<TreeCommit> = Vec::new();
        for sending in &self.lineage.sendings {
            let id = sending.patch().patch_id().map(|id| CommitLookup::PatchId(id.to_owned()));
            let link: CommitLookup = CommitLookup::Link(sending.patch().mail().message_id.clone());
            for lookup in sending.titles().map(CommitLookup::Title).chain(id).chain([link]) {
                let found: Vec<TreeCommit> = self.research.snapshot.commits(&lookup)?;
                commits
                    .extend(Vec::from_iter(found.into_iter().filter(|one| !commits.contains(one))));
            }
        }
        // The original goes before its backports.
        commits.sort_by_key(|commit| (!commit.upstream.is_empty(), commit.time));
        for TreeCommit { tree, id, time, author, subject, patch_id, links, upstream, .. } in commits
        {
            let title: String = Subject::parse(&subject).title_words();
            let is_twin =
                |one: &Sending| patch_id.is_some() && one.patch().patch_id() == patch_id.as_deref();
            let is_by = |one: &Sending| one.patch().author().address == author;
            // A commit also links to the patch that it fixes, or that it is an alternative to.
            let is_like = |one: &Sending| is_twin(one) || one.titles().any(|own| own == title);
            let linked: Vec<usize> = self
                .lineage
                .places(|one| links.contains(&one.patch().mail().message_id) && is_like(one));
            let twins: Vec<usize> =
                self.lineage.places(|one| is_twin(one) && (is_by(one) || links.is_empty()));
            let (sign, about): (Sign, Vec<usize>) = match (linked.is_empty(), twins.is_empty()) {
                (false, _) => (Sign::Tree, linked),
                (true, false) => (Sign::Tree, twins),
                (true, true) => {
                    let mut titled: Vec<usize> =
                        self.lineage.titled(&title, u32::try_from(time).unwrap_or(0));
                    titled.retain(|&place| is_by(&self.lineage.sendings[place]));
                    (Sign::TreeTitle, titled)
                }
            };
            let commit: Option<String> = upstream.into_iter().next().or(Some(id));
            self.push(
                Evidence { sign, message: None, commit, tree: Some(tree), quote: None },
                about,
            );
        }
        Ok(())
    }

    fn read_notice(&mut self, message: &Arc<Message>, notice: &Notice<'_>) -> Result<()> {
        let mail: &Mail = &message.mail;
        let answered: Option<Arc<Posting>> = match mail.is_reply() {
            true => self.research.posting(message.doc)?,
            false => None,
        };
        let links: Vec<String> = if mail.is_reply() { Vec::new() } else { mail.linked_ids() };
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
            let tree: Option<String> = notice.tree.map(str::to_owned);
            self.push(Evidence { tree, ..Evidence::new(notice.sign, message) }, places);
            return Ok(());
        }
        for entry in &notice.entries {
            let title: String = entry.subject.title_words();
            let about: Vec<usize> = match places.is_empty() {
                true if answered.is_none() => self.lineage.titled(&title, message.row.date),
                _ => Vec::from_iter(places.iter().copied().rfind(|&place| {
                    names(entry, &title, &self.lineage.sendings[place], mail.is_reply())
                })),
            };
            let is_unmatched: bool = notice.sign == Sign::Patchwork && entry.commit.is_none();
            let sign: Sign = if is_unmatched { Sign::Unmatched } else { notice.sign };
            let (commit, tree) = (entry.commit.clone(), notice.tree.map(str::to_owned));
            self.push(Evidence { commit, tree, ..Evidence::new(sign, message) }, about);
        }
        Ok(())
    }

    fn read_mentions(&mut self, message: &Arc<Message>) {
        let (mail, date): (&Mail, u32) = (&message.mail, message.row.date);
        let ours = |one: &&Sending| one.message().row.thread == message.row.thread;
        let inside: Option<&Sending> = self.lineage.sendings.iter().find(ours);
        // Within its own threads, its author cites a patch by an id from their own tree.
        if mail.is_bot()
            || inside.is_some_and(|one| is_same_person(&one.patch().mail().sender, &mail.sender))
        {
            return;
        }
        for (commit, subject) in mention::cited(mail) {
            let evidence: Evidence =
                Evidence { commit: Some(commit), ..Evidence::new(Sign::Citation, message) };
            self.push(evidence, self.lineage.titled(&subject.title_words(), date));
        }
        // There, a Fixes line is for a commit that may be yet to come.
        if inside.is_some() {
            return;
        }
        for title in
            self.titles.clone().iter().filter(|title| mail.is_pull() && mention::lists(mail, title))
        {
            let mut about: Vec<usize> = self.lineage.titled(title, date);
            about.retain(|&place| date - self.lineage.sendings[place].message().row.date < YEAR);
            self.push(Evidence::new(Sign::PullRequest, message), about);
        }
        for Mention { relation, commit, subject } in Mention::all(mail) {
            let mut about: Vec<usize> = self.lineage.titled(&subject.title_words(), date);
            let is_backport: bool = matches!(relation, Relation::Backport { .. });
            if is_backport && commit.is_some() {
                let copy: Member = Member::alone(Arc::clone(message));
                let is_twin = |&place: &usize| {
                    copy.patch_id().is_some()
                        && self.lineage.sendings[place].patch().patch_id() == copy.patch_id()
                };
                if about.len() > 1 && about.iter().any(is_twin) {
                    about.retain(is_twin);
                }
            }
            // Without a commit, it may be a patch for an old kernel that mainline never had.
            if commit.is_some() || !is_backport {
                let sign: Sign = if is_backport { Sign::Backport } else { Sign::Citation };
                self.push(Evidence { commit, ..Evidence::new(sign, message) }, about);
            }
        }
    }

    /// Reads a reply to `member`, which is in the same posting as the sending at `place`.
    fn read_words(&mut self, place: usize, member: &Member, reply: &Arc<Message>) -> Result<()> {
        let (sending, mail): (&Sending, &Mail) = (&self.lineage.sendings[place], &reply.mail);
        let said: Vec<Statement<'_>> = statements(mail);
        let is_proposal = |other: &Arc<Message>| {
            other.mail.has_patch() && mail.parent.as_ref() == Some(&other.mail.message_id)
        };
        if said.is_empty() || member.replies.iter().any(is_proposal) {
            return Ok(());
        }
        let is_own: bool = is_same_person(&mail.sender, &member.mail().sender);
        let is_direct: bool = mail.parent.as_ref() == Some(&member.mail().message_id);
        let is_tester: bool = mail.trailers.iter().any(|trailer| trailer.name == "tested-by");
        // The list in a notice says more exactly what its greeting does.
        let is_notice: bool = Notice::read(mail).is_some();
        for Statement { verb, sentence, scope, names_tree, has_subject } in said {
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
                self.push(Evidence::new(sign, reply).quoting(Some(sentence)), about);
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
fn names(entry: &Entry, title: &str, sending: &Sending, is_reply: bool) -> bool {
    let (posting, index): (&Posting, u32) = (&sending.posting, sending.patch().index);
    let namesakes: usize = posting.features().titles.iter().filter(|own| *own == title).count();
    let is_same_number: bool = (entry.subject.index.unwrap_or(1), entry.subject.total.unwrap_or(1))
        == (index, posting.total);
    match sending.titles().any(|own| own == title) {
        true => namesakes <= 1 || is_same_number,
        // The maintainer may have edited the title.
        false => namesakes == 0 && is_same_number && is_reply,
    }
}
