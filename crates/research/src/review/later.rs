//! Whether the place that a comment is about has changed in later revisions.

use std::cell::OnceCell;

use klmcp_query_router::{Result, State};

use super::content::Content;
use super::sought::Sought;
use super::{Place, file_name};
use crate::{Member, Posting, Research};

/// What has happened to a place since a comment on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Since {
    /// The latest revision has it as it was, or it was applied so.
    Unchanged,
    /// It has been different, or gone, since this version.
    ChangedIn(u32),
    /// The archive lacks the later patches that would show it.
    Unknown,
}

impl Since {
    /// `None` if that is not known.
    pub fn has_changed(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self != Self::Unchanged)
    }
}

/// The revisions of a series, oldest first, ready to be searched.
pub struct Later<'a> {
    revisions: Vec<(&'a Posting, OnceCell<Content<'a>>)>,
}

impl<'a> Later<'a> {
    /// Nothing is read until a comment needs it.
    pub fn new(postings: &[&'a Posting]) -> Self {
        Self { revisions: postings.iter().map(|&posting| (posting, OnceCell::new())).collect() }
    }

    /// The revision numbered `at`.
    pub(super) fn posting(&self, at: usize) -> &'a Posting {
        self.revisions[at].0
    }

    /// What the revisions after the one numbered `at` show of `place`, which is in its `member` and
    /// got the comment `text`.
    pub(super) fn since(
        &self,
        research: &Research<'_>,
        at: usize,
        member: &Member,
        place: &Place<'_>,
        text: &str,
    ) -> Result<Since> {
        let (graph, budget) = (research.graph()?, research.budget);
        let revisions = self.revisions.get(at + 1..).unwrap_or_default();
        let title = &member.mail().subject.title;
        let mut is_applied = graph.state(member.message.doc)? == Some(State::Applied);
        let Some((posting, own)) = self.revisions.get(at).filter(|_| !revisions.is_empty()) else {
            return Ok(Since::Unchanged);
        };
        let own = own.get_or_init(|| Content::of(posting, budget));
        let (sought, mut since) =
            (Sought::new((posting, member), own, place, text), Since::Unknown);
        // A series that was split has several postings under one version.
        for parts in revisions.chunk_by(|one, next| one.0.version == next.0.version) {
            budget.check_time()?;
            let contents = || {
                parts.iter().map(|(it, content)| content.get_or_init(|| Content::of(it, budget)))
            };
            let members = || parts.iter().flat_map(|(posting, _)| posting.members());
            let namesake = members().find(|later| later.mail().subject.title == *title);
            let has_file = |content: &Content<'_>| match place {
                Place::Code { path, .. } => content.files.contains(file_name(path)),
                _ => member.index == 0,
            };
            let is_whole = parts.iter().all(|(posting, _)| posting.missing().next().is_none());
            let only = members().find(|later| later.index > 0).filter(|_| parts[0].0.total == 1);
            let successor = namesake.or(only.filter(|_| posting.total == 1));
            if sought.is_in(contents, namesake.map(Member::mail), successor.map(Member::mail)) {
                since = Since::Unchanged;
            } else if is_applied && namesake.is_none() {
                // Its author has left it out because it was taken.
                return Ok(if since == Since::Unknown { Since::Unchanged } else { since });
            } else if (is_whole || namesake.is_some() || contents().any(has_file))
                && !matches!(since, Since::ChangedIn(_))
            {
                since = Since::ChangedIn(parts[0].0.version);
            }
            if let Some(later) = namesake {
                is_applied |= graph.state(later.message.doc)? == Some(State::Applied);
            }
        }
        budget.check_time().map(|()| since)
    }
}
