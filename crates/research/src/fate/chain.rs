//! What came before a patch and after it: the report, the commit it fixes, fixes, backports, CVEs.

use std::sync::Arc;

use klmcp_graph::{Verdict, fixed_commits};
use klmcp_mail::{Mail, message_id_from_url};
use klmcp_query_router::{Cap, CommitLookup, Message, Result, TreeCommit};
use roaring::RoaringBitmap;

use crate::{Relation, Research, Stage};

/// Of the mail that fixes or backports a commit, so much is read. A busy fix has some fifty
/// backports.
const MAX_MENTIONS: usize = 500;

/// Later work on a commit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FollowUp {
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
    /// What builds on the commit that is known by `ids`. With the `verdict` on its patch, that
    /// includes the mail that names only its title.
    pub(crate) fn follow_ups(
        &self,
        ids: &[String],
        verdict: Option<&Verdict>,
    ) -> Result<Vec<FollowUp>> {
        let mut found = self.graph()?.follow_ups(ids, verdict, self.index())?;
        if found.len() > MAX_MENTIONS {
            self.budget.cut(Cap::Mentions, None);
            // Reverts and CVEs are few, and matter most.
            found.sort_by_key(|(_, relation)| {
                matches!(relation, Relation::Fix | Relation::Backport { .. })
            });
            found.truncate(MAX_MENTIONS);
        }
        self.messages(&found.iter().map(|(doc, _)| doc.0).collect())?;
        let mut follow_ups: Vec<FollowUp> = Vec::new();
        for (doc, relation) in found {
            if follow_ups.iter().all(|known| !has_said(&known.relation, &relation)) {
                if let Relation::Cve { id, is_rejected: true } = &relation {
                    follow_ups.retain(|known| !matches!(&known.relation, Relation::Cve { id: other, .. } if other == id));
                }
                follow_ups.push(FollowUp {
                    relation,
                    message: Some(self.message(doc)?),
                    commit: None,
                });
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
                    if follow_ups.iter().all(|known| known.commit != commit) {
                        follow_ups.push(FollowUp {
                            relation: relation.clone(),
                            message: None,
                            commit,
                        });
                    }
                }
            }
        }
        self.budget.check_time().map(|()| follow_ups)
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
        let culprit = |(id, title): (&str, &str)| {
            let known = self.snapshot.commits(&CommitLookup::Id(id.to_owned()))?.pop();
            let title = known.as_ref().map_or(title, |commit| &commit.subject);
            let posting = self.graph()?.last_titled(title, patch.row.date, self.index())?;
            let message = posting.map(|doc| self.message(doc)).transpose()?;
            Ok(Cause { named: format!("{id} {title}").trim_end().to_owned(), message })
        };
        fixed_commits(&patch.mail).map(culprit).collect()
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
