//! What one mail says, taken by itself.

mod bug;
mod citation;
mod cve;
mod diff;
mod edit;
mod identity;
mod intent;
mod key;
mod listing;
mod mention;
mod notice;
mod pattern;
mod prefix;
mod scope;
mod spoken;

use klmcp_mail::{Mail, Sketch, Subject, Trailer, Weight, stable_hash};
use serde::{Deserialize, Serialize};

use crate::Reporter;

pub(crate) use bug::{BugFacts, Named, Pointer, Resolution, Saying};
pub(crate) use citation::Citation;
pub use citation::{prerequisite_links, version_named, words_of};
pub use cve::{Announcement, Release, cve_named, stable_branch};
pub(crate) use diff::Diff;
pub(crate) use edit::{Edit, Words};
pub use identity::Identity;
pub use intent::Intent;
pub(crate) use key::{ERA, Key, SENT_PERIOD};
pub use mention::{Mention, Relation, Stage, fixed_commits, reverted_title};
pub(crate) use notice::{Entry, Notice};
pub(crate) use prefix::Prefix;
pub(crate) use spoken::{Statement, Verb};

/// No more entries, mentions or links are taken from one mail. The largest pull requests list some
/// 3,000 commits.
const MAX_ITEMS: usize = 10_000;
/// Text from a mail is cut to this length, which no title or branch reaches.
const MAX_TEXT_BYTES: usize = 400;
/// The first reference is kept, and this many of the last.
const MAX_REFERENCES: usize = 16;

/// The share of their words at which two titles are alike.
pub(crate) const ALIKE_WORDS: f32 = 0.5;

/// Words that are in the titles of reports and patches on any topic.
const STOP_WORDS: &str =
    "a an the to for of in on and with from when is after fix bug error warning build kernel linux";

const APPROVALS: [&str; 2] = ["reviewed-by", "acked-by"];
const NAKS: [&str; 4] = ["nacked-by", "naked-by", "nack-by", "nak-by"];

/// The [`stable_hash`] of a title's words.
pub(crate) type Title = u64;
/// Stands for a title without words, which names nothing.
pub(crate) const NO_TITLE: Title = 0;

/// Who a mail is from, and what it is for.
#[derive(Clone, Copy, Debug, Deserialize)]
#[non_exhaustive]
pub struct Head {
    /// Who sent it.
    pub sender: Identity,
    /// Who wrote its patch, else who sent it.
    pub author: Identity,
    /// What it is for.
    pub intent: Intent,
    /// Whether it has any trailer.
    pub has_trailer: bool,
}

/// The facts of one mail. Message-IDs are hashed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// The first four fields are those of a [`Head`], which can be read alone.
    pub(crate) sender: Identity,
    /// Who wrote the patch, else who sent the mail.
    pub(crate) author: Identity,
    pub(crate) intent: Intent,
    has_trailer: bool,
    pub(crate) id: u64,
    pub(crate) other_ids: Vec<u64>,
    pub(crate) parent: Option<u64>,
    pub(crate) references: Vec<u64>,
    /// Its Date header, or 0. The date in its row also depends on when each copy arrived.
    pub(crate) stated_date: u32,

    pub(crate) title: Title,
    /// The words of its title, unless it is a reply.
    pub(crate) words: Sketch,
    pub(crate) prefix: Prefix,
    pub(crate) version: Option<u32>,
    pub(crate) index: Option<u32>,
    pub(crate) total: Option<u32>,

    pub(crate) is_reply: bool,
    pub(crate) is_bot: bool,
    pub(crate) is_patch: bool,
    pub(crate) is_pull: bool,
    pub(crate) is_backport: bool,
    pub(crate) is_rfc: bool,
    pub(crate) is_signed: bool,
    /// It has somebody's Reviewed-by or Acked-by.
    pub(crate) has_approval: bool,
    /// Its sender gives a Reviewed-by or an Acked-by.
    pub(crate) approves: bool,
    /// That is said to be for the whole series, whichever patch it answers.
    pub(crate) approves_series: bool,
    /// It is a reply that agrees in plain words, which is no review but takes back a NAK.
    pub(crate) assents: bool,
    /// Its sender gives a Tested-by.
    pub(crate) has_tested: bool,
    /// It says that it builds on other patches, which may not be in any tree.
    pub(crate) has_prerequisites: bool,
    /// It is a patch that the keeper of linux-next has made for a release of it.
    pub(crate) is_in_linux_next: bool,

    pub(crate) diff: Option<Diff>,
    pub(crate) change_id: Option<u64>,
    pub(crate) citations: Vec<Citation>,
    pub(crate) notice: Option<Notice>,
    /// For a backport, or a notice that is no reply, the Message-IDs that it links to. One of them
    /// is often the posting that the commit was made from.
    pub(crate) links: Vec<u64>,
    pub(crate) statements: Vec<Statement>,
    /// In the order of their titles' hashes.
    pub(crate) mentions: Vec<Mention>,
    /// For the announcement of a CVE, the commits that brought it in, and whether each is mainline's.
    pub(crate) introduced: Vec<(String, bool)>,
    pub(crate) bug: Option<Box<BugFacts>>,
}

impl Facts {
    fn of(mail: &Mail, patch_id: Option<&str>) -> Self {
        let subject = &mail.subject;
        let title = subject.title_words();
        let sender = Identity::of(&mail.sender);
        let gives = |names: &[&str]| own_trailer(mail, sender, names).is_some();
        let has = |names: &[&str]| mail.trailers.iter().any(|one| names.contains(&&*one.name));
        let (is_reply, is_patch) = (mail.is_reply(), mail.is_patch());
        let is_bot = intent::is_by_robot(mail);
        let hashes = |ids: &[String]| ids.iter().take(MAX_ITEMS).map(stable_hash).collect();
        let mut references: Vec<u64> = mail.references.iter().map(stable_hash).collect();
        if references.len() > MAX_REFERENCES {
            references.drain(1..references.len() - MAX_REFERENCES);
        }
        let mut facts = Self {
            id: stable_hash(&mail.message_id),
            other_ids: hashes(&mail.other_ids),
            parent: mail.parent.as_ref().map(stable_hash),
            references,
            sender,
            author: sender,
            has_trailer: !mail.trailers.is_empty(),
            stated_date: mail.date.and_then(|date| u32::try_from(date).ok()).unwrap_or(0),
            title: hash_title(&title),
            version: subject.version,
            index: subject.index,
            total: subject.total,
            is_reply,
            is_bot,
            is_patch,
            is_pull: mail.is_pull(),
            is_backport: mail.is_backport(),
            is_rfc: subject.has_tag("rfc"),
            is_signed: has(&["signed-off-by"]),
            has_approval: has(&APPROVALS),
            approves: gives(&APPROVALS),
            has_tested: gives(&["tested-by"]),
            is_in_linux_next: is_patch && listing::is_in_linux_next(mail),
            notice: if is_patch || mail.is_cover() { None } else { Notice::read(mail) },
            ..Self::default()
        };
        if mail.has_patch() && (is_patch || is_reply) {
            let author = mail.patches.first().and_then(|patch| patch.author.as_ref());
            facts.author = author.map_or(sender, Identity::of);
            facts.diff = Some(Diff::of(mail, &facts, &title, patch_id));
        }
        if !is_reply || facts.is_offer() {
            facts.words = words_of_title(&title);
            facts.prefix = Prefix::of(&subject.title);
            facts.change_id = mail.change_id.as_ref().map(stable_hash);
            (facts.citations, facts.has_prerequisites) = citation::read(mail);
        }
        if mail.parent.is_some() && !is_bot && !is_patch {
            facts.approves_series = facts.approves && spoken::speaks_for_series(mail);
            facts.assents = spoken::assents(mail);
            facts.statements = spoken::statements(mail, sender);
        }
        if facts.is_backport || (facts.notice.is_some() && !is_reply) {
            facts.links = hashes(&mail.linked_ids());
        }
        // A notice repeats the patch, whose Fixes line is then no further fix.
        if facts.notice.is_none() {
            facts.mentions = mention::read(mail, &facts);
        }
        let introduced = Announcement::read(mail).into_iter().flat_map(|it| it.introduced);
        facts.introduced =
            introduced.map(|release| (release.commit, release.is_mainline)).collect();
        facts.intent = Intent::of(mail, &facts);
        facts.bug = BugFacts::of(mail, &facts);
        facts
    }

    /// The CVE that it announces or rejects, and whether it rejects it.
    fn cve(&self) -> Option<(&str, bool)> {
        let mut mentions = self.mentions.iter().filter(|_| !self.is_reply && !self.is_pull);
        mentions.find_map(|mention| match &mention.relation {
            Relation::Cve { id, is_rejected } => Some((id.as_str(), *is_rejected)),
            _ => None,
        })
    }

    /// The CVE that it announces or rejects.
    pub(crate) fn announced_cve(&self) -> Option<&str> {
        self.cve().map(|(id, _)| id)
    }

    pub(crate) fn rejects_cve(&self) -> bool {
        self.cve().is_some_and(|(_, is_rejected)| is_rejected)
    }

    /// Who reports a bug with it, or with the mail whose subject it keeps.
    pub(crate) fn reporter(&self) -> Option<Reporter> {
        self.bug.as_ref()?.reporter
    }

    pub(crate) fn is_reply_with_trace(&self) -> bool {
        self.bug.as_ref().is_some_and(|bug| bug.has_trace)
    }

    pub(crate) fn sayings(&self) -> &[Saying] {
        self.bug.as_ref().map_or(&[], |bug| &bug.sayings)
    }

    /// Whether it is a reply to a person's report.
    fn answers_person(&self) -> bool {
        self.is_reply && self.reporter() == Some(Reporter::Person)
    }

    /// For a reply to a person's report, its sender and whom it answers.
    pub(crate) fn correspondents(&self) -> impl Iterator<Item = Identity> {
        let addressee = self.bug.as_ref().and_then(|bug| bug.addressee);
        self.answers_person().then_some(self.sender).into_iter().chain(addressee)
    }

    /// Whether it is a reply to a person's report, from somebody who has tried something on the bug.
    pub(crate) fn has_tried(&self) -> bool {
        self.answers_person() && (self.has_tested || self.sayings().iter().any(Saying::is_of_trial))
    }

    pub(crate) fn tickets(&self) -> &[u64] {
        self.bug.as_ref().map_or(&[], |bug| &bug.tickets)
    }

    /// Whether it has a diff that a maintainer could apply: a patch, or a signed one in a reply.
    pub(crate) fn is_offer(&self) -> bool {
        self.diff.is_some() && (self.is_patch || self.is_signed)
    }

    /// The titles that its commit may have. A patch in a reply, or in a report of linux-next, has none
    /// but what it states.
    pub(crate) fn titles(&self) -> impl Iterator<Item = Title> {
        let own = (!self.is_reply && !self.is_in_linux_next).then_some(self.title);
        let others = self.diff.iter().flat_map(|diff| diff.other_titles.iter().copied());
        own.into_iter().chain(others).filter(|&title| title != NO_TITLE)
    }

    /// Whether its title and that of `other` share half of their words.
    pub(crate) fn has_like_title(&self, other: &Self) -> bool {
        self.words.overlap(&other.words).likeness() >= ALIKE_WORDS
    }

    /// Its mentions of `title`, each with its number.
    pub(crate) fn mentions_of(&self, title: Title) -> impl Iterator<Item = (usize, &Mention)> {
        let first = self.mentions.partition_point(|mention| mention.title < title);
        (first..).zip(&self.mentions[first..]).take_while(move |(_, it)| it.title == title)
    }

    /// The words of its title without its prefix and without stop words.
    pub(crate) fn topic(&self) -> Sketch {
        let stop_words: Sketch = words_of_title(STOP_WORDS);
        let is_telling = |word: &u32| !self.prefix.words().contains(word) && !stop_words.has(*word);
        self.words.hashes().iter().copied().filter(is_telling).collect()
    }

    /// Whether its title and that of `other` have a word in common that tells what they are about.
    pub(crate) fn has_topic_of(&self, other: &Self) -> bool {
        let is_shared = |&word: &u32| self.words.has(word) && other.words.has(word);
        let stop_words = STOP_WORDS.split(' ').map(hash_word).filter(is_shared).count();
        self.words.overlap(&other.words).shared > stop_words
    }

    /// Whether both have a diff, with the same patch-id.
    pub(crate) fn has_same_diff(&self, other: &Self) -> bool {
        self.patch_id().is_some() && self.patch_id() == other.patch_id()
    }

    pub(crate) fn patch_id(&self) -> Option<u64> {
        self.diff.as_ref()?.patch_id
    }
}

/// The facts of one mail, ready for a [`FactsWriter`](crate::FactsWriter). Making them can be done
/// on any thread.
#[derive(Debug)]
pub struct PackedFacts {
    pub(crate) bytes: Vec<u8>,
    pub(crate) keys: Vec<u64>,
}

impl PackedFacts {
    /// The facts of `mail`, whose first [patch-id](Mail::patch_ids) the caller has computed.
    pub fn new(mail: &Mail, patch_id: Option<&str>) -> Self {
        let facts = Facts::of(mail, patch_id);
        Self { bytes: crate::storage::encode(&facts), keys: facts.keys().map(Key::hash).collect() }
    }
}

/// The first trailer with one of `names` that names the mail's sender.
fn own_trailer<'a>(mail: &'a Mail, sender: Identity, names: &[&str]) -> Option<&'a Trailer> {
    mail.trailers.iter().find(|Trailer { name, person, .. }| {
        names.contains(&name.as_str())
            && person.as_ref().is_some_and(|person| Identity::of(person).is(sender))
    })
}

/// The lines of its sender's own words, without greetings, thanks and signatures.
fn lines_of_substance(mail: &Mail) -> impl Iterator<Item = &str> {
    let weighed = mail.own_runs().flat_map(|(_, run)| run.lines()).map(|line| mail.weigh(line));
    weighed.filter(|&(weight, _)| weight == Weight::Substance).map(|(_, line)| line)
}

/// The hash of a title, given its [words](Subject::title_words).
pub(crate) fn hash_title(words: &str) -> Title {
    if words.is_empty() { NO_TITLE } else { stable_hash(words) }
}

/// The hash of the title in `subject`.
pub(crate) fn title_of(subject: &str) -> Title {
    hash_title(&Subject::parse(subject).title_words())
}

/// The `lark: mend` of `fs: lark: mend`. `None` unless another subsystem follows the first.
fn without_first_subsystem(title: &str) -> Option<&str> {
    let is_prefixed = |rest: &&str| rest.split(' ').next().is_some_and(|word| word.ends_with(':'));
    title.split_once(": ").map(|(_, rest)| rest).filter(is_prefixed)
}

/// `title` is as [`Subject::title_words`] gives it.
pub(crate) fn words_of_title(title: &str) -> Sketch {
    title.split(' ').map(hash_word).collect()
}

pub(crate) fn hash_word(word: &str) -> u32 {
    stable_hash(word) as u32
}

/// `text` on one line, and cut to [`MAX_TEXT_BYTES`].
fn clipped(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    start.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `word` in lower case, if it can be a git id.
fn object_id(word: &str) -> Option<String> {
    klmcp_mail::is_object_id(word).then(|| word.to_ascii_lowercase())
}
