//! From a commit's id to the patches that became it, and to the mail that names it.

use std::cmp::Reverse;

use klmcp_datadir::DocId;
use klmcp_metadata::Index;
use klmcp_trees::{CommitLookup, TreeCommit, Trees};

use crate::facts::{Key, Title, title_of};
use crate::{Evidence, Graph, Mention, Relation, Result, Sign, State, Verdict};

/// So much of the mail that names an id is looked at, the first in the archive. Only Linux's first
/// commit is named more often.
const MAX_REFERENCES: usize = 5000;

/// What a typed commit id stands for.
#[derive(Debug)]
pub enum Resolved {
    /// No tree has it, and no mail names it as a commit.
    Unknown,
    /// These commits start with it.
    Ambiguous(Vec<String>),
    /// The postings that became it, the surest first; more than one if they were squashed. If the
    /// commit was dropped or replaced since, it is the posting whose history names it.
    Posted(Vec<DocId>),
    /// One commit, whose posting the archive lacks.
    Unposted {
        /// Its id, in the longest spelling that is known.
        id: String,
        /// Where it is named, the surest first. Each quotes its title.
        evidence: Vec<Evidence>,
    },
}

/// Whether two ids can name one commit.
pub fn is_same_commit(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

impl Graph {
    /// Finds the commit that starts with the seven or more hex digits `id`.
    pub fn resolve(&self, id: &str, metadata: &Index, trees: &Trees) -> Result<Resolved> {
        let id = id.to_ascii_lowercase();
        let commits = trees.commits(&CommitLookup::Id(id.clone()))?;
        let mut evidence: Vec<Evidence> = commits.iter().map(|one| in_tree(one, &one.id)).collect();
        // The original of a backport or a cherry-pick may be in no tree here.
        let mut copies: Vec<TreeCommit> = Vec::new();
        if commits.is_empty() {
            copies = trees.commits(&CommitLookup::Backports(id.clone()))?;
            for copy in &copies {
                let original = copy.original().filter(|original| is_same_commit(original, &id));
                evidence.extend(original.map(|original| in_tree(copy, original)));
            }
        }
        evidence.extend(self.references(&id, metadata)?);
        evidence.sort_by_key(|one| one.sign);

        // In sorted order, an abbreviation comes right before an id that it stands for.
        let mut ids: Vec<&String> = evidence.iter().flat_map(|one| &one.commit).collect();
        ids.sort_unstable_by_key(|&id| Reverse(id));
        ids.dedup_by(|shorter, longer| longer.starts_with(*shorter));
        ids.retain(|known| known.len() > id.len());
        let id = match ids[..] {
            [] => id,
            [longest] => longest.clone(),
            _ => return Ok(Resolved::Ambiguous(ids.into_iter().rev().cloned().collect())),
        };
        // A backport stands for its original, and an original for its copies.
        let originals = commits.iter().flat_map(|commit| commit.upstream.first());
        let announced = self.upstream_of(&id, metadata, trees)?;
        let originals = originals.chain(&announced);
        for id in [&id].into_iter().chain(originals.take(1)).chain(copies.iter().map(|it| &it.id)) {
            let patches = self.postings_of(id, metadata)?;
            if !patches.is_empty() {
                return Ok(Resolved::Posted(patches));
            }
        }
        Ok(if evidence.is_empty() {
            Resolved::Unknown
        } else {
            Resolved::Unposted { id, evidence }
        })
    }

    fn postings_of(&self, id: &str, metadata: &Index) -> Result<Vec<DocId>> {
        let mut found = Vec::new();
        for doc in (self.with_commit(id)? & metadata.live()).iter().map(DocId) {
            let Some(verdict) = self.verdict(doc)? else { continue };
            let is_it = |known: &String| is_same_commit(known, id);
            if verdict.all_commits().any(is_it) {
                let is_past = verdict.state != State::Applied || !verdict.commits.iter().any(is_it);
                let naming = verdict.evidence.iter().filter(|one| one.commit.iter().any(is_it));
                let sign = naming.map(|one| one.sign).min().unwrap_or(Sign::Reply);
                let row = metadata.row(doc)?;
                found.push((is_past, sign, Reverse((row.date, row.key)), doc));
            }
        }
        found.sort_unstable();
        found.truncate(found.partition_point(|&(is_past, ..)| !is_past).max(1));
        Ok(found.into_iter().map(|(.., doc)| doc).collect())
    }

    /// Each place where mail names a commit that `id` may stand for, oldest first.
    fn references(&self, id: &str, metadata: &Index) -> Result<Vec<Evidence>> {
        let mut found = Vec::new();
        for doc in self.naming_commit(id, metadata)?.into_iter().take(MAX_REFERENCES) {
            let (facts, row) = (self.facts(doc)?, metadata.row(doc)?);
            let noticed = facts.notice.iter().flat_map(|notice| {
                notice.entries.iter().map(|entry| (notice.sign, &entry.commit, &entry.subject))
            });
            let sign = if facts.is_backport { Sign::Backport } else { Sign::Citation };
            let mentioned = facts.mentions.iter().map(|one| (sign, &one.commit, &one.subject));
            for (sign, commit, subject) in noticed.chain(mentioned) {
                if commit.as_ref().is_some_and(|commit| is_same_commit(commit, id)) {
                    let (commit, quote) = (commit.clone(), Some(subject.clone()));
                    let quote = quote.filter(|title| !title.is_empty());
                    let evidence = Evidence { commit, quote, ..Evidence::new(sign, doc) };
                    found.push(((row.date, row.key), evidence));
                }
            }
        }
        found.sort_by_key(|&(order, _)| order);
        Ok(found.into_iter().map(|(_, evidence)| evidence).collect())
    }

    fn naming_commit(&self, id: &str, metadata: &Index) -> Result<Vec<DocId>> {
        let Some(key) = Key::commit(id) else { return Ok(Vec::new()) };
        Ok((self.holders(key)? & metadata.live()).iter().map(DocId).collect())
    }

    /// The mail that fixes, reverts or backports the commit that is known by `ids`, or announces its
    /// CVE; oldest first. With the `verdict` on its patch, mail that names only its title counts too.
    pub fn follow_ups(
        &self,
        ids: &[String],
        verdict: Option<&Verdict>,
        metadata: &Index,
    ) -> Result<Vec<(DocId, Relation)>> {
        let by_title = verdict.map_or(&[][..], |verdict| &verdict.follow_ups);
        let mut docs: Vec<DocId> = by_title.iter().map(|&(doc, _)| doc).collect();
        for id in ids {
            docs.extend(self.naming_commit(id, metadata)?);
        }
        docs.sort_unstable();
        docs.dedup();
        let mut found = Vec::new();
        for doc in docs {
            let row = metadata.row(doc)?;
            for (number, Mention { relation, commit, .. }) in (0..).zip(self.mentions(doc)?) {
                let is_ours = by_title.binary_search(&(doc, number)).is_ok()
                    || commit.is_some_and(|own| ids.iter().any(|id| is_same_commit(id, &own)));
                if is_ours
                    && !matches!(relation, Relation::Citation | Relation::Pull | Relation::Release)
                {
                    found.push(((row.date, row.key), doc, relation));
                }
            }
        }
        found.sort_by_key(|&(order, ..)| order);
        found.dedup();
        Ok(found.into_iter().map(|(_, doc, relation)| (doc, relation)).collect())
    }

    /// For a backport, a CVE or a notice that is no reply: the id of the commit that it is about, if
    /// it gives one, and the last patch with that title that was sent before it.
    pub fn original_of(
        &self,
        doc: DocId,
        metadata: &Index,
    ) -> Result<(Option<String>, Option<DocId>)> {
        let facts = self.facts(doc)?;
        let is_about_it = |one: &&Mention| {
            matches!(one.relation, Relation::Backport { .. } | Relation::Cve { .. })
        };
        let named = facts.mentions.iter().find(is_about_it).map(|one| (&one.commit, one.title));
        let entries = facts.notice.iter().filter(|_| !facts.is_reply).flat_map(|one| &one.entries);
        let Some((commit, title)) = named.or(entries.map(|one| (&one.commit, one.title)).next())
        else {
            return Ok((None, None));
        };
        // A patch for an old kernel alone may share the title of one for mainline.
        let patch = self.last_with(title, metadata.row(doc)?.date, metadata)?;
        Ok((commit.clone(), patch.filter(|_| !facts.is_patch)))
    }

    /// The last patch with the title in `subject` that was sent by `date`, apart from backports.
    pub fn last_titled(&self, subject: &str, date: u32, metadata: &Index) -> Result<Option<DocId>> {
        self.last_with(title_of(subject), date, metadata)
    }

    fn last_with(&self, title: Title, date: u32, metadata: &Index) -> Result<Option<DocId>> {
        for doc in self.in_order(Key::Title(title), metadata)?.into_iter().rev() {
            if metadata.row(doc)?.date <= date && self.facts(doc)?.is_offer() {
                return Ok(Some(doc));
            }
        }
        Ok(None)
    }
}

fn in_tree(commit: &TreeCommit, id: &str) -> Evidence {
    Evidence {
        sign: Sign::Tree,
        mail: None,
        commit: Some(id.to_owned()),
        tree: Some(commit.tree.clone()),
        quote: Some(commit.subject.clone()),
    }
}
