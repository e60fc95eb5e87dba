//! Decides which patch each mention of a title means.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;

use super::backports;
use super::claim::{Claim, Claims, Origin, Reach};
use super::notices::{claim_of, targets};
use crate::derive::context::{Context, MAX_HOLDERS, Node};
use crate::facts::{Key, Title};
use crate::{Evidence, Mention, Relation, Result, Sign};

/// A mention that names an author is held against so many of the last patches with its title.
const MAX_NAMESAKES: usize = 16;

/// The claims that mean `patch` by one of its titles.
pub(super) fn claims_on(context: &Context<'_>, patch: &Node) -> Result<Vec<Claim>> {
    let mut claims = Vec::new();
    for title in patch.titles().filter(|_| patch.is_offer() && !patch.is_backport) {
        let cache = match context.few(Key::Names(title))? {
            Some(namers) if namers.is_empty() => continue,
            Some(_) if context.up_to(MAX_HOLDERS, Key::Title(title))?.is_some() => &context.claims,
            _ => &context.shared.claims,
        };
        let routed = cache.by_title.get_or(title, || route(context, title).map(Arc::new))?;
        claims.extend_from_slice(routed.on(patch.doc));
    }
    Ok(claims)
}

/// Gives each mention of `title` to the last patch that had the title then. A commit's id stays
/// with the patch that it was first named for, since it cannot be from a later one.
fn route(context: &Context<'_>, title: Title) -> Result<Claims> {
    let patches = patches_titled(context, title)?;
    let mut claims = Claims::default();
    let mut owners: HashMap<Key, Option<(DocId, u32)>> = HashMap::default();
    for &((date, _), doc) in context.holders(Key::Names(title))?.iter() {
        let mail = context.node(doc)?;
        let sent = &patches[..patches.partition_point(|patch| patch.row.date <= date)];
        let mut owner = |commit: &Option<String>, patch: Option<DocId>| {
            let own = patch.map(|patch| (patch, date));
            commit
                .as_deref()
                .and_then(Key::commit)
                .map_or(own, |id| *owners.entry(id).or_insert(own))
        };
        if let Some(notice) = &mail.notice {
            let targets = targets(context, &mail)?;
            let first = notice.entries.partition_point(|entry| entry.title < title);
            for (at, entry) in
                (first..).zip(&notice.entries[first..]).take_while(|it| it.1.title == title)
            {
                let target = targets.as_ref().and_then(|targets| targets[at]);
                // A reply means nothing outside its thread. Other notices link to what they can.
                if target.is_some() {
                    owner(&entry.commit, target);
                } else if !(targets.is_some() && mail.is_reply)
                    && let Some((patch, by)) = owner(&entry.commit, sent.last().map(|it| it.doc))
                {
                    claims.push(
                        patch,
                        Claim { reach: Reach::SentBy(by), ..claim_of(&mail, notice, entry) },
                    );
                }
            }
        }
        for (at, mention) in mail.mentions_of(title) {
            let Some((patch, by)) = owner(&mention.commit, likeliest(sent, mention, &mail)) else {
                continue;
            };
            let evidence = Evidence {
                commit: mention.commit.clone(),
                ..Evidence::new(sign_of(mention, &mail), doc)
            };
            let origin = Origin::Mention(Arc::clone(&mail), at);
            claims.push(
                patch,
                Claim { reach: Reach::SentBy(by), ..Claim::new(evidence, date, origin) },
            );
        }
    }
    Ok(claims)
}

/// The patches with `title`, oldest first. A shortened title yields to a sibling's full one.
fn patches_titled(context: &Context<'_>, title: Title) -> Result<Vec<Arc<Node>>> {
    let holders = context.holders(Key::Title(title))?;
    let mut patches =
        holders.iter().map(|&(_, doc)| context.node(doc)).collect::<Result<Vec<_>>>()?;
    patches.retain(|patch| patch.is_offer());
    let is_full = |patch: &Node| patch.title == title;
    let threads: HashSet<ThreadId> =
        patches.iter().filter(|it| is_full(it) && !it.is_reply).map(|it| it.row.thread).collect();
    patches.retain(|patch| {
        (is_full(patch) && !patch.is_reply) || !threads.contains(&patch.row.thread)
    });
    Ok(patches)
}

/// Of the patches that were `sent` before `mail`: the one that it links to, else the last with its
/// diff, else the last by the author that it names, else the last.
fn likeliest(sent: &[Arc<Node>], mention: &Mention, mail: &Node) -> Option<DocId> {
    let latest = || sent.iter().rev().take(MAX_NAMESAKES).filter(|patch| patch.doc != mail.doc);
    let is_by_author = |patch: &&Arc<Node>| Some(patch.author.name) == mention.author;
    let is_twin = |patch: &&Arc<Node>| mail.is_backport && mail.has_same_diff(patch);
    if mention.is_shortened {
        // `arm: dts: x` and `arm64: dts: x` are other patches, though both shorten to `dts: x`.
        let has_title = |patch: &&Arc<Node>| patch.title == mention.title;
        return latest().filter(is_by_author).find(has_title).map(|patch| patch.doc);
    }
    // Any list below a heading with a number looks like a shortlog.
    if mention.relation == Relation::Pull && !mail.is_pull && mention.author.is_some() {
        return latest().find(is_by_author).map(|patch| patch.doc);
    }
    (latest().find(|patch| backports::is_source(patch, mail)))
        .or_else(|| latest().filter(is_by_author).find(is_twin))
        .or_else(|| latest().find(is_by_author))
        .or_else(|| latest().next())
        .map(|patch| patch.doc)
}

fn sign_of(mention: &Mention, mail: &Node) -> Sign {
    match mention.relation {
        Relation::Backport { .. } => Sign::Backport,
        Relation::Pull if mail.is_pull || mail.is_reply => Sign::PullRequest,
        Relation::Pull => Sign::Announced,
        Relation::Release => Sign::Release,
        _ => Sign::Citation,
    }
}
