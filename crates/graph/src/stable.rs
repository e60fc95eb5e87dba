//! CVEs and stable branches: which mail announces them, and how their commits lead to mainline's.

use klmcp_datadir::DocId;
use klmcp_mail::stable_hash;
use klmcp_metadata::Index;
use klmcp_trees::{CommitLookup, Trees};

use crate::facts::{Key, stable_branch};
use crate::{Graph, Result, is_same_commit};

/// So many of the latest announcements and rejections of one CVE count. Few have more than two.
pub(crate) const MAX_CVE_MAILS: usize = 16;
/// So many announcements that name one commit are read.
const MAX_ANNOUNCEMENTS: usize = 1000;

/// Whether a CVE holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CveStanding {
    /// It was announced, and never rejected.
    Published,
    /// It was taken back.
    Rejected,
    /// It was rejected, and then announced again.
    Reissued,
}

impl CveStanding {
    /// Its name in replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Published => "published",
            Self::Rejected => "rejected",
            Self::Reissued => "reissued",
        }
    }

    /// From the Date of each of a CVE's mails, and whether it is a rejection. Of two with the same
    /// date or none, the rejection is the later.
    pub(crate) fn of(mails: impl Iterator<Item = (u32, bool)> + Clone) -> Self {
        match mails.clone().max() {
            Some((_, true)) => Self::Rejected,
            _ if mails.into_iter().any(|(_, is_rejection)| is_rejection) => Self::Reissued,
            _ => Self::Published,
        }
    }
}

/// What the archive has of one CVE.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CveMail {
    /// Whether it holds.
    pub standing: CveStanding,
    /// Its latest announcement.
    pub announcement: Option<DocId>,
    /// Its latest rejection.
    pub rejection: Option<DocId>,
}

/// The stable branch that the git tree `name` follows, as `6.6` for `linux-6.6.y`.
pub fn branch_of_tree(trees: &Trees, name: &str) -> Option<String> {
    let (tree, _) = trees.catalog().get(name)?;
    let mut names = [&tree.branch, &tree.name].into_iter().filter(|name| name.ends_with(".y"));
    names.find_map(|name| stable_branch(name))
}

impl Graph {
    /// The mail on the CVE `id`, which is in upper case. `None` if the archive has none.
    pub fn cve(&self, id: &str, metadata: &Index) -> Result<Option<CveMail>> {
        let mut mails: Vec<(u32, bool, DocId)> = Vec::new();
        let docs = self.in_order(Key::Cve(stable_hash(id)), metadata)?;
        for &doc in docs.iter().rev().take(MAX_CVE_MAILS).rev() {
            let facts = self.facts(doc)?;
            let is_it = facts.announced_cve() == Some(id);
            mails.extend(is_it.then(|| (facts.stated_date, facts.rejects_cve(), doc)));
        }
        let latest =
            |is_rejection: bool| mails.iter().rfind(|it| it.1 == is_rejection).map(|it| it.2);
        Ok((!mails.is_empty()).then(|| CveMail {
            standing: CveStanding::of(
                mails.iter().map(|&(date, is_rejection, _)| (date, is_rejection)),
            ),
            announcement: latest(false),
            rejection: latest(true),
        }))
    }

    /// The ids of the CVEs that the commit `id` has brought in, on any branch.
    pub fn cves_caused_by(&self, id: &str, metadata: &Index) -> Result<Vec<String>> {
        let Some(digits) = Key::digits(id) else { return Ok(Vec::new()) };
        let mut cves: Vec<String> = Vec::new();
        for doc in self.in_order(Key::Caused(digits), metadata)?.into_iter().take(MAX_ANNOUNCEMENTS)
        {
            let facts = self.facts(doc)?;
            let is_it = facts.introduced.iter().any(|(own, _)| is_same_commit(own, id));
            cves.extend(facts.announced_cve().filter(|_| is_it).map(str::to_owned));
        }
        Ok(cves)
    }

    /// The commit in mainline that the commit `id` of a stable branch is a backport of, as a git
    /// tree or an announcement tells it.
    pub fn upstream_of(&self, id: &str, metadata: &Index, trees: &Trees) -> Result<Option<String>> {
        let commits = trees.commits(&CommitLookup::Id(id.to_owned()))?;
        if let Some(commit) = commits.first() {
            return Ok(commit.original().map(str::to_owned));
        }
        let Some(digits) = Key::digits(id) else { return Ok(None) };
        let mut docs = self.in_order(Key::Assigns(digits), metadata)?;
        docs.extend(self.in_order(Key::Caused(digits), metadata)?);
        for doc in docs.into_iter().take(MAX_ANNOUNCEMENTS) {
            let facts = self.facts(doc)?;
            let fixes =
                facts.mentions.iter().filter_map(|it| it.commit.clone().zip(it.is_mainline));
            for commits in [fixes.collect(), facts.introduced] {
                let (mainline, stable): (Vec<_>, Vec<_>) = commits.into_iter().partition(|it| it.1);
                // Of a fix in several commits, the announcement does not say which is which.
                if let [(upstream, _)] = &mainline[..]
                    && stable.iter().any(|(own, _)| is_same_commit(own, id))
                {
                    return Ok(Some(upstream.clone()));
                }
            }
        }
        Ok(None)
    }
}
