//! What came before a patch and after it: the report, the commit it fixes, fixes, backports, CVEs.

use std::sync::Arc;

use klmcp_mail::{Mail, Subject, message_id_from_url};
use klmcp_metadata::{CommitRole, Direction, Kind, Lookup, Measure};
use klmcp_query_router::{Cap, CommitLookup, Message, Result, TreeCommit};
use roaring::{MultiOps, RoaringBitmap};

use super::mention::{self, Mention, Relation, Stage, is_same_commit};
use crate::Research;

/// Of the mail that names a patch, so much is read. A busy fix has some fifty backports.
pub(crate) const MAX_MENTIONS: usize = 500;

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

impl Research<'_> {
    /// The mail from `since` on that may name a commit with one of `titles`.
    pub(super) fn naming(&self, titles: &[String], since: u32) -> Result<RoaringBitmap> {
        let mut docs: RoaringBitmap = RoaringBitmap::new();
        for title in titles {
            self.budget.check_time()?;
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

    /// The oldest of `docs`, which name what is asked about.
    pub(super) fn reading(&self, docs: &RoaringBitmap) -> Result<Vec<Arc<Message>>> {
        let oldest: RoaringBitmap = self.first(MAX_MENTIONS, Direction::Oldest, docs);
        if oldest.len() < docs.len() {
            self.budget.cut(Cap::Mentions, None);
        }
        let mut messages: Vec<Arc<Message>> = self.messages(&oldest)?;
        messages.sort_by_key(|message| (message.row.date, message.row.key));
        Ok(messages)
    }

    /// What builds on a commit that is known by these ids, and by a title and date that `titled` takes.
    /// Its ids differ from tree to tree and change with a rebase, so a title counts alone.
    pub(super) fn sequels(
        &self,
        ids: &[String],
        titled: impl Fn(&str, u32) -> bool,
        mut docs: RoaringBitmap,
    ) -> Result<Vec<Sequel>> {
        for id in ids {
            self.budget.check_time()?;
            let roles = [CommitRole::Fixes, CommitRole::Cherry];
            docs |=
                roles.map(|role| self.index().lookup(&Lookup::Commit(role, id.clone()))).union()?;
        }
        let mut sequels: Vec<Sequel> = Vec::new();
        for message in self.reading(&docs)? {
            for Mention { relation, commit, title, .. } in &self.says(&message)?.mentions {
                self.budget.check_time()?;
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
            self.budget.check_time()?;
            let backport: Relation = Relation::Backport { branch: None, stage: Stage::Committed };
            for (lookup, relation) in [
                (CommitLookup::Reverts(id.clone()), Relation::Revert),
                (CommitLookup::Fixes(id.clone()), Relation::Fix),
                (CommitLookup::Backports(id.clone()), backport),
            ] {
                for commit in self.snapshot.commits(&lookup)?.into_iter().map(Some) {
                    self.budget.check_time()?;
                    if sequels.iter().all(|known| known.commit != commit) {
                        sequels.push(Sequel { relation: relation.clone(), message: None, commit });
                    }
                }
            }
        }
        self.budget.check_time().map(|()| sequels)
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
                let message: Option<Arc<Message>> =
                    self.messages(&docs.max().into_iter().collect())?.pop();
                reports.push(Cause { named: trailer.value.clone(), message });
            }
        }
        Ok(reports)
    }

    /// The commits that a patch fixes, each with its last posting before that.
    pub(super) fn culprits(&self, patch: &Message) -> Result<Vec<Cause>> {
        let culprit = |Mention { commit, subject, .. }: Mention| {
            self.budget.check_time()?;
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
