//! From a commit id to the patch that became it.

use std::sync::Arc;

use klmcp_mail::Subject;
use klmcp_metadata::{CommitRole, Direction, Kind, Lookup};
use klmcp_query_router::{Cap, CommitLookup, Message, Result, State, TreeCommit};
use roaring::{MultiOps, RoaringBitmap};

use super::mention::{Mention, is_same_commit};
use super::notice::Notice;
use super::{Evidence, Fate, MAX_MENTIONS, Says, Sign};
use crate::Research;

/// Of the mail that names an id, so much is read at first to learn its title. Linux's first commit
/// is in thousands of Fixes lines.
const FIRST_READ: usize = 64;
/// No two of the kernel's commits share so many digits.
const UNIQUE_DIGITS: usize = 12;
/// No mail abbreviates an id further.
const MIN_ID_DIGITS: usize = 7;

/// What a typed commit id stands for.
#[derive(Debug)]
#[non_exhaustive]
pub enum Resolved {
    /// No tree has it, and no mail names it as a commit.
    Unknown,
    /// These commits start with it.
    Ambiguous(Vec<String>),
    /// One commit, whose posting the archive may lack.
    Commit(Box<Fate>),
}

/// A place where the commit is named.
struct Sighting {
    /// It has the commit.
    evidence: Evidence,
    title: String,
    date: u32,
    /// Mail that it points to: what a notice answers, or a commit links to or has the patch-id of.
    leads: RoaringBitmap,
}

impl Research<'_> {
    /// What became of the patch behind a commit. `id` is seven or more hex digits.
    pub fn resolve(&self, id: &str) -> Result<Resolved> {
        let id: String = id.to_ascii_lowercase();
        if let [TreeCommit { upstream, id: own, .. }, rest @ ..] =
            &self.snapshot.commits(&CommitLookup::Id(id.clone()))?[..]
            && let [upstream, ..] = &upstream[..]
            && rest.iter().all(|other| other.id == *own)
            && let Resolved::Commit(fate) = self.resolve_itself(upstream.clone())?
            && fate.patch.is_some()
        {
            return Ok(Resolved::Commit(fate));
        }
        self.resolve_itself(id)
    }

    /// As [`resolve`](Self::resolve), but a backport does not stand for its original.
    fn resolve_itself(&self, id: String) -> Result<Resolved> {
        let (resolved, has_more) = self.resolve_by(&id, FIRST_READ)?;
        let is_posted =
            |it: &Resolved| matches!(it, Resolved::Commit(fate) if fate.patch.is_some());
        // Mail that was not read may lead to the posting, or to another commit that starts so.
        if !has_more || (is_posted(&resolved) && id.len() >= UNIQUE_DIGITS) {
            return Ok(resolved);
        }
        let (wider, has_more) = self.resolve_by(&id, MAX_MENTIONS)?;
        if has_more {
            self.budget.cut(Cap::Mentions, None);
        }
        let is_same: bool =
            matches!((&resolved, &wider), (Resolved::Commit(_), Resolved::Commit(_)))
                && (is_posted(&resolved) || !is_posted(&wider));
        Ok(if is_same { resolved } else { wider })
    }

    /// By the trees and the oldest `max_mails` of each kind. Also tells whether there is more mail.
    fn resolve_by(&self, id: &str, max_mails: usize) -> Result<(Resolved, bool)> {
        let kinds: [RoaringBitmap; 3] = self.naming_commit(id)?;
        let oldest =
            kinds.iter().map(|docs| self.first(max_mails, Direction::Oldest, docs)).union();
        let mut sightings: Vec<Sighting> = self.in_trees(id)?;
        sightings.extend(self.in_mail(id, &oldest)?);
        Ok((self.resolve_sighted(id.to_owned(), sightings)?, oldest.len() < kinds.union().len()))
    }

    fn resolve_sighted(&self, id: String, mut sightings: Vec<Sighting>) -> Result<Resolved> {
        sightings.sort_by_key(|one| one.evidence.sign);
        let ids: Vec<String> = super::distinct(
            sightings.iter().filter_map(|one| one.evidence.commit.as_ref()),
            self.budget,
        )?;
        // A shorter id in a mail may be that of another commit than the one typed in full.
        let rivals: Vec<String> =
            ids.iter().filter(|known| known.len() > id.len()).cloned().collect();
        if rivals.len() > 1 {
            return Ok(Resolved::Ambiguous(rivals));
        }
        let Some(longest) = ids.into_iter().max_by_key(String::len) else {
            return Ok(Resolved::Unknown);
        };
        let longest: String = if longest.len() < id.len() { id } else { longest };
        let mut tried: RoaringBitmap = RoaringBitmap::new();
        for Sighting { title, date, leads, .. } in &sightings {
            let mut candidates: Vec<Arc<Message>> = self.messages(leads)?;
            candidates.retain(|one| {
                one.mail.is_pull() || (one.mail.is_patch() && !one.mail.is_backport())
            });
            candidates.sort_by_key(|one| std::cmp::Reverse(one.row.date));
            candidates.extend(self.last_titled(title, *date)?);
            for candidate in candidates.into_iter().filter(|one| tried.insert(one.doc.0)) {
                if let Some(fate) = self.fate_as(&candidate, &longest)? {
                    return Ok(Resolved::Commit(Box::new(fate)));
                }
            }
        }
        if let Some(fate) = self.applied_namesake(&sightings)? {
            return Ok(Resolved::Commit(Box::new(Fate { commits: vec![longest], ..fate })));
        }
        let titles: Vec<String> = Vec::from_iter(
            sightings.iter().map(|one| one.title.clone()).find(|title| !title.is_empty()),
        );
        let evidence: Vec<Evidence> = sightings.into_iter().map(|one| one.evidence).collect();
        Ok(Resolved::Commit(Box::new(self.fate_unposted(longest, &titles, evidence)?)))
    }

    /// The fate of that posting of `patch` which became the commit `id`, if one did.
    fn fate_as(&self, patch: &Message, id: &str) -> Result<Option<Fate>> {
        let fate: Option<Fate> = self.fate_of_applied(patch)?;
        Ok(fate.filter(|fate| fate.commits.iter().any(|known| is_same_commit(known, id))))
    }

    fn fate_of_applied(&self, patch: &Message) -> Result<Option<Fate>> {
        match self.fate(patch.doc)? {
            Some(Fate { applied_instead: Some(applied), .. }) => self.fate(applied.doc),
            fate => Ok(fate.filter(|fate| fate.state == State::Applied)),
        }
    }

    /// The patch that had the commit's title when mail first cited it, if that is applied and has no
    /// id. A citation in the patch's own thread proves no verdict, but it does give the id.
    fn applied_namesake(&self, sightings: &[Sighting]) -> Result<Option<Fate>> {
        let first: Option<&Sighting> = sightings.iter().min_by_key(|one| one.date);
        let Some(first) = first.filter(|one| one.evidence.sign == Sign::Citation) else {
            return Ok(None);
        };
        let Some(patch) = self.last_titled(&first.title, first.date)? else { return Ok(None) };
        Ok(self.fate_of_applied(&patch)?.filter(|fate| fate.commits.is_empty()))
    }

    fn in_trees(&self, id: &str) -> Result<Vec<Sighting>> {
        let sighting = |TreeCommit { tree, id, time, subject, patch_id, links, .. }: TreeCommit| {
            let mut leads: RoaringBitmap = RoaringBitmap::new();
            let twin = patch_id.map(|id| Lookup::Commit(CommitRole::PatchId, id));
            for lookup in links.into_iter().map(Lookup::MessageId).chain(twin) {
                leads |= self.index().lookup(&lookup)?;
            }
            Ok(Sighting {
                evidence: Evidence {
                    sign: Sign::Tree,
                    message: None,
                    commit: Some(id),
                    tree: Some(tree),
                    quote: Some(subject.clone()),
                },
                title: Subject::parse(&subject).title_words(),
                date: u32::try_from(time).unwrap_or(u32::MAX),
                leads,
            })
        };
        let mut commits: Vec<TreeCommit> =
            self.snapshot.commits(&CommitLookup::Id(id.to_owned()))?;
        // The original of a cherry-pick may be in no tree here.
        if commits.is_empty() {
            for mut copy in self.snapshot.commits(&CommitLookup::Backports(id.to_owned()))? {
                let original = copy.upstream.iter().find(|one| is_same_commit(one, id));
                copy.id = original.map_or(id, String::as_str).to_owned();
                commits.push(copy);
            }
        }
        commits.into_iter().map(sighting).collect()
    }

    /// The mail that may name a commit: all of it, the fixes, and the backports.
    fn naming_commit(&self, id: &str) -> Result<[RoaringBitmap; 3]> {
        let mut docs: RoaringBitmap = self.snapshot.with_word_in_prose(&format!("{id}*"))?;
        for shorter in (MIN_ID_DIGITS..id.len()).filter_map(|length| id.get(..length)) {
            docs |= self.snapshot.with_word_in_prose(shorter)?;
        }
        // Crash reports name the commit that they ran on, and must not crowd out the rest.
        let fixes: RoaringBitmap =
            self.index().lookup(&Lookup::Commit(CommitRole::Fixes, id.to_owned()))?;
        let backports: RoaringBitmap = &docs & self.of_kind(Kind::Backport)?;
        Ok([docs, fixes, backports])
    }

    fn in_mail(&self, id: &str, docs: &RoaringBitmap) -> Result<Vec<Sighting>> {
        let mut sightings: Vec<Sighting> = Vec::new();
        for message in self.messages(docs)? {
            let mut add =
                |sign: Sign, commit: Option<String>, subject: &Subject, leads: RoaringBitmap| {
                    if commit.as_ref().is_some_and(|commit| is_same_commit(commit, id)) {
                        let title: Option<&str> =
                            Some(subject.title.as_str()).filter(|title| !title.is_empty());
                        let evidence: Evidence =
                            Evidence { commit, ..Evidence::new(sign, &message) }.quoting(title);
                        sightings.push(Sighting {
                            evidence,
                            title: subject.title_words(),
                            date: message.row.date,
                            leads,
                        });
                    }
                };
            let says: Arc<Says> = self.says(&message)?;
            let Some(Notice { sign, entries, .. }) = &says.notice else {
                for Mention { commit, subject, .. } in self.budget.each_cheap(&says.mentions) {
                    let sign: Sign =
                        if message.mail.is_backport() { Sign::Backport } else { Sign::Citation };
                    add(sign, commit.clone(), subject, RoaringBitmap::new());
                }
                for (commit, subject) in self.budget.each_cheap(&says.cited) {
                    add(Sign::Citation, Some(commit.clone()), subject, RoaringBitmap::new());
                }
                continue;
            };
            let thread: RoaringBitmap = self.snapshot.thread_of(message.doc)?;
            let parent: Lookup = Lookup::MessageId(message.mail.parent.clone().unwrap_or_default());
            let is_ours = |commit: &String| is_same_commit(commit, id);
            for entry in entries.iter().filter(|entry| entry.commit.as_ref().is_some_and(is_ours)) {
                self.budget.check_time()?;
                let mut leads: RoaringBitmap =
                    self.index().lookup(&Lookup::Title(entry.title.clone()))? & &thread;
                if leads.is_empty() {
                    leads = self.index().lookup(&parent)?;
                }
                self.memory.grow(leads.serialized_size())?;
                add(*sign, entry.commit.clone(), &entry.subject, leads);
            }
        }
        self.budget.check_time().map(|()| sightings)
    }
}
