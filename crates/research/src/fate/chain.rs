//! What came before a patch and after it: the report, the commit it fixes, fixes, backports, CVEs.

use std::sync::Arc;

use klmcp_mail::{Mail, Subject, message_id_from_url};
use klmcp_metadata::{CommitRole, Direction, Kind, Lookup, Measure};
use klmcp_query_router::{CommitLookup, Message, Result, TreeCommit};
use roaring::{MultiOps, RoaringBitmap};

use super::mention::{self, Mention, Relation, Stage, is_same_commit};
use crate::Research;

/// Of the mail that names a patch, so much is read. A busy fix has some fifty backports.
pub(super) const MOST_MENTIONS: usize = 500;

/// Later work on a commit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sequel {
    /// What it does.
    pub relation: Relation,
    /// The mail that does it; `None` for a commit.
    pub message: Option<Arc<Message>>,
    /// The commit in a git tree that does it; `None` for a mail.
    pub commit: Option<TreeCommit>,
}

/// What a patch says it is about. Its texts are from mail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cause {
    /// The value of the trailer.
    pub named: String,
    /// The report, or the posting of the commit, if the archive has it.
    pub message: Option<Arc<Message>>,
}

/// Mail that was read, and whether there was more.
#[derive(Default)]
pub(super) struct Reading {
    pub(super) messages: Vec<Arc<Message>>,
    pub(super) is_cut: bool,
}

impl Research<'_> {
    /// The mail from `since` on that may name a commit with one of `titles`.
    pub(super) fn naming(&self, titles: &[String], since: u32) -> Result<RoaringBitmap> {
        let mut docs: RoaringBitmap = RoaringBitmap::new();
        for title in titles {
            let (in_subject, in_prose) = self.snapshot.maybe_with_phrase(title)?;
            let cves: RoaringBitmap = &in_subject & self.snapshot.with_word_in_subject("cve")?;
            docs |= in_prose | cves | (in_subject - self.of_kind(Kind::Reply)?);
        }
        Ok(self.index().in_range(
            Measure::Date,
            &(since..=u32::MAX),
            &(docs - self.of_kind(Kind::Cover)?),
        )?)
    }

    /// The oldest of `docs`.
    pub(super) fn reading(&self, docs: &RoaringBitmap) -> Result<Reading> {
        let oldest: RoaringBitmap = self.first(MOST_MENTIONS, Direction::Oldest, docs);
        let mut messages: Vec<Arc<Message>> = self.messages(&oldest)?;
        messages.sort_by_key(|message| (message.row.date, message.row.key));
        Ok(Reading { is_cut: docs.len() > messages.len() as u64, messages })
    }

    /// What builds on a commit that is known by these ids, and by a title and date that `titled` takes.
    /// Its ids differ from tree to tree and change with a rebase, so a title counts alone.
    pub(super) fn sequels(
        &self,
        ids: &[String],
        titled: impl Fn(&str, u32) -> bool,
        mut docs: RoaringBitmap,
    ) -> Result<(Vec<Sequel>, bool)> {
        for id in ids {
            let roles = [CommitRole::Fixes, CommitRole::Cherry];
            docs |=
                roles.map(|role| self.index().lookup(&Lookup::Commit(role, id.clone()))).union()?;
        }
        let Reading { messages, is_cut } = self.reading(&docs)?;
        let mut sequels: Vec<Sequel> = Vec::new();
        for message in messages {
            for Mention { relation, commit, title, .. } in &self.says(&message).mentions {
                let is_ours: bool = titled(title, message.row.date)
                    || commit
                        .as_ref()
                        .is_some_and(|commit| ids.iter().any(|id| is_same_commit(id, commit)));
                // A reviewer who suggests a Fixes line has fixed nothing.
                let is_done: bool = *relation != Relation::Fix || message.mail.has_patch();
                let is_new: bool = sequels.iter().all(|known| !has_said(&known.relation, relation));
                if is_ours && is_done && is_new {
                    if let Relation::Cve { id, is_rejected: true } = relation {
                        sequels.retain(|known| !matches!(&known.relation, Relation::Cve { id: other, .. } if other == id));
                    }
                    sequels.push(Sequel {
                        relation: relation.clone(),
                        message: Some(Arc::clone(&message)),
                        commit: None,
                    });
                }
            }
        }
        for id in ids {
            let backport: Relation = Relation::Backport { branch: None, stage: Stage::Committed };
            for (lookup, relation) in [
                (CommitLookup::Reverts(id.clone()), Relation::Revert),
                (CommitLookup::Fixes(id.clone()), Relation::Fix),
                (CommitLookup::Backports(id.clone()), backport),
            ] {
                for commit in self.snapshot.commits(&lookup)?.into_iter().map(Some) {
                    if sequels.iter().all(|known| known.commit != commit) {
                        sequels.push(Sequel { relation: relation.clone(), message: None, commit });
                    }
                }
            }
        }
        Ok((sequels, is_cut))
    }

    /// The reports that a patch closes. Before `Closes:`, a `Link:` under `Reported-by:` said that.
    pub(super) fn reports(&self, patch: &Mail) -> Result<Vec<Cause>> {
        let mut reports: Vec<Cause> = Vec::new();
        let mut above: &str = "";
        for trailer in &patch.trailers {
            let name: &str = &trailer.name;
            let is_under_report: bool = std::mem::replace(&mut above, name) == "reported-by";
            if ["closes", "buglink", "bugzilla", "resolves"].contains(&name)
                || (name == "link" && is_under_report)
            {
                let docs: RoaringBitmap = match message_id_from_url(&trailer.value) {
                    Some(id) => self.snapshot.named(&id)?.docs,
                    None => RoaringBitmap::new(),
                };
                let message: Option<Arc<Message>> = self.messages(&docs)?.pop();
                reports.push(Cause { named: trailer.value.clone(), message });
            }
        }
        Ok(reports)
    }

    /// The commits that a patch fixes, each with its last posting before that.
    pub(super) fn culprits(&self, patch: &Message) -> Result<Vec<Cause>> {
        let culprit = |Mention { commit, subject, .. }: Mention| {
            let id: String = commit.unwrap_or_default();
            let known: Option<TreeCommit> =
                self.snapshot.commits(&CommitLookup::Id(id.clone()))?.pop();
            let subject: Subject = known.map_or(subject, |commit| Subject::parse(&commit.subject));
            let message = self.last_titled(&subject.title_words(), patch.row.date)?;
            Ok(Cause { named: format!("{id} {}", subject.title).trim_end().to_owned(), message })
        };
        mention::fixes(&patch.mail).map(culprit).collect()
    }

    /// The last patch with this title that was sent before `date`.
    pub(super) fn last_titled(&self, title: &str, date: u32) -> Result<Option<Arc<Message>>> {
        if title.is_empty() {
            return Ok(None);
        }
        let docs: RoaringBitmap = self
            .originals(self.index().lookup(&Lookup::Title(title.to_owned()))?)?
            & self.of_kind(Kind::Patch)?;
        let docs: RoaringBitmap = self.index().in_range(Measure::Date, &(0..=date), &docs)?;
        Ok(self.messages(&self.first(1, Direction::Newest, &docs))?.pop())
    }
}

/// Whether `known` leaves nothing new in the news of a CVE.
fn has_said(known: &Relation, news: &Relation) -> bool {
    match (known, news) {
        (Relation::Cve { id, is_rejected }, Relation::Cve { id: other, is_rejected: is_news }) => {
            id == other && is_rejected >= is_news
        }
        _ => false,
    }
}
