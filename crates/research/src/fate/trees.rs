//! The commits in git trees that are a patch.

use klmcp_mail::{Mail, Subject};
use klmcp_metadata::{CommitRole, Lookup};
use klmcp_query_router::{CommitLookup, Result, TreeCommit};
use roaring::RoaringBitmap;

use super::claims::Claim;
use super::lineage::{Lineage, Sending};
use super::mention::is_same_commit;
use super::{Evidence, Sign};
use crate::Research;

pub(super) fn claims(research: &Research<'_>, lineage: &Lineage<'_>) -> Result<Vec<Claim>> {
    let mut commits: Vec<TreeCommit> = Vec::new();
    for sending in &lineage.sendings {
        let id = sending.patch().patch_id().map(|id| CommitLookup::PatchId(id.to_owned()));
        let link: CommitLookup = CommitLookup::Link(sending.patch().mail().message_id.clone());
        for lookup in
            sending.titles.iter().cloned().map(CommitLookup::Title).chain(id).chain([link])
        {
            research.budget.check_time()?;
            let found: Vec<TreeCommit> = research.snapshot.commits(&lookup)?;
            commits
                .extend(found.into_iter().filter(|one| !commits.contains(one)).collect::<Vec<_>>());
        }
    }
    // The original goes before its backports.
    commits.sort_by_key(|commit| (!commit.upstream.is_empty(), commit.time));
    let mut claims: Vec<Claim> = Vec::new();
    for commit in commits {
        research.budget.check_time()?;
        let (sign, mut about): (Sign, Vec<usize>) = postings_of(&commit, research, lineage)?;
        // What is sent after a revert is a new attempt.
        if let Some(revert) =
            research.snapshot.commits(&CommitLookup::Reverts(commit.id.clone()))?.first()
        {
            about.retain(|&place| {
                i64::from(lineage.sendings[place].message().row.date) < revert.time
            });
        }
        let id: String = commit.upstream.into_iter().next().unwrap_or(commit.id);
        let evidence: Evidence = Evidence {
            sign,
            message: None,
            commit: Some(id),
            tree: Some(commit.tree),
            quote: None,
        };
        claims.extend((!about.is_empty()).then_some(Claim { evidence, about }));
    }
    Ok(claims)
}

/// The postings that a commit can have been made from.
fn postings_of(
    commit: &TreeCommit,
    research: &Research<'_>,
    lineage: &Lineage<'_>,
) -> Result<(Sign, Vec<usize>)> {
    let TreeCommit { time, author, subject, patch_id, links, .. } = commit;
    let title: String = Subject::parse(subject).title_words();
    let is_twin =
        |one: &Sending| patch_id.is_some() && one.patch().patch_id() == patch_id.as_deref();
    // A commit also links to the patch that it fixes, or that it is an alternative to.
    let is_like = |one: &Sending| is_twin(one) || one.is_titled(&title);
    let linked: Vec<usize> =
        lineage.places(|one| links.contains(&one.patch().mail().message_id) && is_like(one));
    if !linked.is_empty() {
        return Ok((Sign::Tree, linked));
    }
    // Two people often send the same small fix, and the link tells whose was taken.
    let twins: RoaringBitmap = match patch_id {
        Some(id) => research.index().lookup(&Lookup::Commit(CommitRole::PatchId, id.clone()))?,
        None => RoaringBitmap::new(),
    };
    let mut is_anothers: bool = false;
    for link in links {
        is_anothers |=
            !research.index().lookup(&Lookup::MessageId(link.clone()))?.is_disjoint(&twins);
    }
    let is_by = |one: &Sending| one.patch().author().address == *author;
    let same: Vec<usize> = lineage.places(|one| is_twin(one) && (is_by(one) || !is_anothers));
    if !same.is_empty() {
        return Ok((Sign::Tree, same));
    }
    let mut titled: Vec<usize> = lineage.titled(&title, u32::try_from(*time).unwrap_or(0));
    titled.retain(|&place| is_by(&lineage.sendings[place]));
    let like: RoaringBitmap = twins | research.index().lookup(&Lookup::Title(title))?;
    let has_posting: bool = !(like & research.original_submissions()?).is_empty();
    Ok(if has_posting || !titled.is_empty() {
        (Sign::TreeTitle, titled)
    } else {
        (Sign::TreeLink, lineage.places(|one| is_by(one) && is_source(one, commit)))
    })
}

/// Whether a commit that was both edited and retitled gives this posting as its source. Whoever
/// applies a patch adds the last link; a follow-up or a revert names a commit that the patch does not.
fn is_source(sending: &Sending, commit: &TreeCommit) -> bool {
    let mail: &Mail = sending.patch().mail();
    let is_its_own = |id: &String| {
        mail.trailers.iter().flat_map(|trailer| &trailer.commits).any(|own| is_same_commit(own, id))
    };
    commit.links.last() == Some(&mail.message_id)
        && commit.reverts.is_empty()
        && commit.fixes.iter().all(is_its_own)
}
