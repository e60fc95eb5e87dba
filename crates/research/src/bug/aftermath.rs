//! What came of a fix: its CVEs, the stable branches that have it, and the fixes that it needed.

use std::sync::Arc;

use klmcp_graph::{Announcement, CveStanding, Release, is_same_commit};
use klmcp_query_router::{Message, Result, State};

use super::{Fix, Story};
use crate::{FollowUp, Relation, Research, Stage};

/// So many of a bug's fixes are followed, and so many CVEs are read for each.
const MAX_FOLLOWED: usize = 8;
const MAX_CVES: usize = 64;

/// A CVE.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cve {
    /// Whether it holds.
    pub standing: CveStanding,
    /// Its rejection if it is rejected, and else its announcement.
    pub message: Arc<Message>,
    /// What its latest announcement says or, if the archive has none, its rejection.
    pub announcement: Announcement,
}

/// A fix on one branch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OnBranch {
    /// As `6.6`, or `mainline`; `None` for a stable branch that is not named.
    pub branch: Option<String>,
    /// The first release that has it.
    pub version: Option<String>,
    /// Its commit there.
    pub commit: Option<String>,
    /// How far it has come, if that is not from the announcement of a CVE.
    pub stage: Option<Stage>,
    /// The mail that says so, unless that is an announcement.
    pub message: Option<Arc<Message>>,
}

impl OnBranch {
    fn announced(release: &Release) -> Self {
        Self {
            branch: if release.is_mainline {
                Some("mainline".to_owned())
            } else {
                release.branch()
            },
            version: release.version.clone(),
            commit: Some(release.commit.clone()),
            stage: None,
            message: None,
        }
    }
}

impl Research<'_> {
    /// The CVE `id`, which is in upper case. `None` if the archive has no mail on it.
    pub(super) fn cve(&self, id: &str) -> Result<Option<Cve>> {
        let Some(mail) = self.graph()?.cve(id, self.index())? else { return Ok(None) };
        let Some(read) = mail.announcement.or(mail.rejection) else { return Ok(None) };
        let Some(announcement) = Announcement::read(&self.message(read)?.mail) else {
            return Ok(None);
        };
        let shown =
            mail.rejection.filter(|_| mail.standing == CveStanding::Rejected).unwrap_or(read);
        Ok(Some(Cve { standing: mail.standing, message: self.message(shown)?, announcement }))
    }

    /// Adds what came of the fixes of `story`. Only the first of them gives the branches.
    pub(super) fn add_aftermath(&self, story: &mut Story) -> Result<()> {
        let applied =
            story.fixes.iter().filter(|fix| fix.counts() && fix.state == Some(State::Applied));
        let applied: Vec<Fix> = applied.take(MAX_FOLLOWED).cloned().collect();
        for (number, fix) in applied.iter().enumerate() {
            let graph = self.graph()?;
            let verdict =
                fix.posting.as_ref().map(|it| graph.verdict(it.doc)).transpose()?.flatten();
            let follow_ups = self.follow_ups(&fix.commits, verdict.as_ref())?;
            for FollowUp { relation, .. } in &follow_ups {
                if let Relation::Cve { id, .. } = relation {
                    self.add_cve(id, &mut story.cves)?;
                }
            }
            let announced = story.cves.iter().flat_map(|cve| &cve.announcement.fixed);
            let ids: Vec<&String> =
                fix.commits.iter().chain(announced.map(|it| &it.commit)).collect();
            for id in ids {
                for cve in self.graph()?.cves_caused_by(id, self.index())? {
                    self.add_cve(&cve, &mut story.caused)?;
                }
            }
            if number == 0 {
                self.add_branches(&follow_ups, story)?;
            }
            let later = follow_ups.into_iter();
            story
                .later
                .extend(later.filter(|it| matches!(it.relation, Relation::Fix | Relation::Revert)));
        }
        // A stable branch may have had half of a fix first.
        let Story { cves, caused, .. } = story;
        caused.retain(|cve| cves.iter().all(|own| own.announcement.id != cve.announcement.id));
        Ok(())
    }

    fn add_cve(&self, id: &str, cves: &mut Vec<Cve>) -> Result<()> {
        if cves.len() < MAX_CVES && cves.iter().all(|known| known.announcement.id != id) {
            cves.extend(self.cve(id)?);
        }
        Ok(())
    }

    /// An announcement knows the releases, a git tree the commits, and a backport only the branch.
    fn add_branches(&self, follow_ups: &[FollowUp], story: &mut Story) -> Result<()> {
        let announced = story.cves.iter().take(1).flat_map(|cve| &cve.announcement.fixed);
        let mut fixed: Vec<OnBranch> = announced.map(OnBranch::announced).collect();
        let mut mailed: Vec<(bool, OnBranch)> = Vec::new();
        for FollowUp { relation, message, commit } in follow_ups {
            let Relation::Backport { branch, stage } = relation else { continue };
            let (stage, message) = (Some(*stage), message.clone());
            let mut on =
                OnBranch { branch: branch.clone(), version: None, commit: None, stage, message };
            match (commit, &on.message) {
                (Some(commit), _) => {
                    on.branch =
                        self.snapshot.branch_of_tree(&commit.tree).or(Some(commit.tree.clone()));
                    on.commit = Some(commit.id.clone());
                    let is_known =
                        |it: &OnBranch| it.commit.iter().any(|id| is_same_commit(id, &commit.id));
                    match fixed.iter_mut().find(|known| is_known(known)) {
                        Some(known) => known.branch = known.branch.take().or(on.branch),
                        None => fixed.push(on),
                    }
                }
                (None, Some(message)) => {
                    let mentions = self.graph()?.mentions(message.doc)?;
                    let is_shipped = mentions
                        .iter()
                        .any(|it| it.shipped_in.is_some() && it.shipped_in == on.branch);
                    mailed.push((is_shipped, on));
                }
                (None, None) => {}
            }
        }
        // The last word on each branch counts, unless it is known to have the fix.
        mailed.reverse();
        mailed.sort_by_key(|(is_shipped, _)| !is_shipped);
        for (is_shipped, on) in mailed {
            if fixed.iter().chain(&story.not_in).all(|known| known.branch != on.branch) {
                if is_shipped { &mut fixed } else { &mut story.not_in }.push(on);
            }
        }
        for list in [&mut fixed, &mut story.not_in] {
            list.sort_by_cached_key(|on| std::cmp::Reverse(newness(on.branch.as_deref())));
        }
        story.fixed_in = fixed;
        Ok(())
    }
}

/// Orders branches by age, with mainline as the newest.
fn newness(branch: Option<&str>) -> Vec<u32> {
    let numbers = branch.into_iter().flat_map(|name| name.split(['.', '-']));
    numbers.map(|number| number.parse().unwrap_or(u32::MAX)).collect()
}
