//! The commits that a bug was traced to.

use foldhash::HashSet;

use super::report::{MAX_LINKED, Report};
use crate::derive::context::Context;
use crate::facts::{Key, Named, Saying, Title};
use crate::{Culprit, Result, is_same_commit};

/// No more are kept.
const MAX_CULPRITS: usize = 8;

/// Each commit once. Of equally sure ones the latest comes first, since a bisection is often redone.
pub(super) fn find(context: &Context<'_>, report: &Report) -> Result<Vec<Culprit>> {
    let mut named: Vec<Culprit> = Vec::new();
    let mut sought: HashSet<Title> = HashSet::default();
    for (mail, saying) in report.sayings() {
        let (commit, confidence) = match saying {
            Saying::Culprit(commit, confidence) => (commit, confidence),
            // Quotes are all that is left of an absent report. Later replies also quote the fix.
            Saying::QuotedCulprit(commit, confidence) if report.is_quoted_by(mail) => {
                (commit, confidence)
            }
            _ => continue,
        };
        let id = match &commit.commit {
            // Every reply repeats the subject, so its title is looked up once.
            None if sought.len() < MAX_CULPRITS && sought.insert(commit.title) => {
                id_of(context, commit)?
            }
            known => known.clone(),
        };
        let Some(id) = id else { continue };
        let title = commit.subject.clone();
        named.push(Culprit { confidence: *confidence, commit: id, title, mail: mail.doc });
    }
    named.reverse();
    named.sort_by_key(|culprit| culprit.confidence);
    let mut culprits: Vec<Culprit> = Vec::new();
    for culprit in named {
        match culprits.iter().position(|known| is_same_commit(&known.commit, &culprit.commit)) {
            // regzbot's command has no title, which another mail gives.
            Some(at) if culprits[at].title.is_empty() && !culprit.title.is_empty() => {
                culprits[at] = Culprit { confidence: culprits[at].confidence, ..culprit };
            }
            None if culprits.len() < MAX_CULPRITS => culprits.push(culprit),
            _ => {}
        }
    }
    Ok(culprits)
}

/// The id of a commit that is only named by its title, as the last mail to name both has it.
fn id_of(context: &Context<'_>, commit: &Named) -> Result<Option<String>> {
    for &(_, doc) in context.holders(Key::Names(commit.title))?.iter().rev().take(MAX_LINKED) {
        let mail = context.node(doc)?;
        if let Some(id) = mail.mentions_of(commit.title).find_map(|(_, it)| it.commit.clone()) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
