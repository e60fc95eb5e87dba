//! How later mail names a commit: as what it fixes, reverts, backports or pulls, or in passing.

use klmcp_mail::{Mail, Sketch, Subject, Trailer, identifiers};
use serde::{Deserialize, Serialize};

use super::cve::{Announcement, Release, stable_branch};
use super::{Facts, MAX_ITEMS, Title, clipped, listing, object_id, title_of};

/// A longer series for a stable branch is from its maintainers.
const MIN_RELEASE_PATCHES: u32 = 20;

/// What a mail or a commit does about an earlier commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Relation {
    /// It fixes it.
    Fix,
    /// It reverts it.
    Revert,
    /// It takes it to a stable tree, or reports on that.
    Backport {
        /// As `6.1`, where it is said.
        branch: Option<String>,
        /// How far it came.
        stage: Stage,
    },
    /// It announces the CVE that the commit fixes.
    Cve {
        /// As `CVE-2024-1234`.
        id: String,
        /// It takes the id back.
        is_rejected: bool,
    },
    /// It suggests a `Fixes:` line, or cites it in its prose.
    Citation,
    /// It has it in a shortlog, as it asks for a pull or announces a release of a project.
    Pull,
    /// It announces a release of linux-next or of the mm tree, and lists it.
    Release,
}

/// How far a backport has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    /// It was sent for review, or picked by AUTOSEL.
    Posted,
    /// It was added to the stable queue.
    Queued,
    /// It did not apply.
    Failed,
    /// It is in a git tree that the archive has.
    Committed,
}

/// A commit, as a mail names it: by id, title or both.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mention {
    /// What the mail does about it.
    pub relation: Relation,
    /// Its id, in lower case and perhaps abbreviated.
    pub commit: Option<String>,
    /// Its title as written; empty if the mention has no id.
    pub subject: String,
    pub(crate) title: Title,
    /// The hash of its author's name.
    pub(crate) author: Option<u32>,
    /// Whether the mail says that this id is mainline's, or that it is a stable tree's.
    pub(crate) is_mainline: Option<bool>,
    /// The stable branch that the mail shows to have the commit.
    pub shipped_in: Option<String>,
    /// Whether it is a `Fixes:` trailer.
    pub(crate) is_trailer: bool,
    /// Its title is without the first subsystem, which whoever applied the patch may have added.
    pub(crate) is_shortened: bool,
    /// The words of its title, if it is a whole entry of a shortlog.
    pub(crate) words: Option<Sketch>,
}

impl Mention {
    pub(super) fn new(relation: Relation, commit: Option<String>, title: &str) -> Self {
        let title = clipped(title);
        Self {
            relation,
            title: title_of(&title),
            subject: if commit.is_some() { title } else { String::new() },
            commit,
            author: None,
            is_mainline: None,
            shipped_in: None,
            is_trailer: false,
            is_shortened: false,
            words: None,
        }
    }
}

/// All mentions in a mail, in the order of their titles' hashes.
pub(super) fn read(mail: &Mail, facts: &Facts) -> Vec<Mention> {
    let mut all: Vec<Mention> = Vec::new();
    if facts.is_backport {
        // Its own Fixes line repeats that of the original.
        all.extend(backport(mail, facts).take(MAX_ITEMS));
    } else {
        all.extend(revert(mail));
        let reverted = all.first().map(|revert| revert.title);
        // A reviewer who suggests a Fixes line has fixed nothing.
        let relation = if mail.has_patch() { Relation::Fix } else { Relation::Citation };
        let fixes = fixed_commits(mail).map(|(id, title)| Mention {
            is_trailer: true,
            ..Mention::new(relation.clone(), Some(id.to_owned()), title)
        });
        let fixes = fixes.filter(|fix| Some(fix.title) != reverted);
        all.extend(cves(mail).into_iter().flatten().chain(fixes).take(MAX_ITEMS));
    }
    // A robot cites the commit that it made of a posted patch.
    if !facts.is_bot {
        all.extend(cited(mail).take(MAX_ITEMS));
    }
    all.extend(listing::read(mail, facts).take(MAX_ITEMS));
    all.sort_by_key(|mention| mention.title);
    all
}

/// The id and the title of each commit in the mail's `Fixes:` trailers. A title may be empty.
pub fn fixed_commits(mail: &Mail) -> impl Iterator<Item = (&str, &str)> {
    mail.trailers.iter().flat_map(|Trailer { value, commits, .. }| {
        let title = enclosed(value, '"', '"').or(enclosed(value, '(', ')'));
        let title = title.filter(|_| commits.len() == 1).unwrap_or_default();
        commits.iter().map(move |id| (id.as_str(), title))
    })
}

/// The commits that the prose cites as `ID ("TITLE")`, apart from its Fixes lines. To cite a revert
/// is also to say that there was a commit to revert.
fn cited(mail: &Mail) -> impl Iterator<Item = Mention> {
    let citation = |(before, rest): (&str, &str)| {
        let mut words = before.rsplit(char::is_whitespace).filter(|word| !word.is_empty());
        let id = object_id(words.next()?)?;
        let title = rest.split_once("\")")?.0;
        let is_fixed = words.take(2).any(|word| word.eq_ignore_ascii_case("fixes:"));
        let reverted =
            reverted_title(title).map(|title| Mention::new(Relation::Citation, None, title));
        (!is_fixed).then(|| {
            reverted.into_iter().chain([Mention::new(Relation::Citation, Some(id), title)])
        })
    };
    let runs = mail.own_runs().map(|(_, run)| run).filter(|run| run.contains("(\""));
    runs.flat_map(|run| run.split("(\"").zip(run.split("(\"").skip(1)))
        .filter_map(citation)
        .flatten()
}

/// From the first `open` to the last `close`, as a title may hold either.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.split_once(open)?.1.rsplit_once(close)?.0)
}

/// The id that follows `words` in the prose.
fn id_after(mail: &Mail, words: &str) -> Option<String> {
    let mut rests = mail.own_runs().filter_map(|(_, run)| run.split_once(words));
    rests.find_map(|(_, rest)| object_id(identifiers(rest).next()?))
}

/// The title of the commit that a commit with `title` reverts.
///
/// ```
/// assert_eq!(klmcp_graph::reverted_title(r#"lark: Revert "lark: sleep""#), Some("lark: sleep"));
/// ```
pub fn reverted_title(title: &str) -> Option<&str> {
    Some(title.split_once("Revert \"")?.1.rsplit_once('"')?.0)
}

fn revert(mail: &Mail) -> Option<Mention> {
    if !mail.is_patch() {
        return None;
    }
    let title = reverted_title(&mail.subject.title);
    let commit = mail.reverted_commits().into_iter().next();
    (title.is_some() || commit.is_some())
        .then(|| Mention::new(Relation::Revert, commit, title.unwrap_or_default()))
}

fn backport(mail: &Mail, facts: &Facts) -> impl Iterator<Item = Mention> {
    let Subject { title, tags, .. } = &mail.subject;
    let notice = match title.split_once(' ') {
        Some(("FAILED:" | "WTF:", _)) => Some(Stage::Failed),
        Some(("Patch", _)) => Some(Stage::Queued),
        _ => None,
    }
    .zip(enclosed(title, '"', '"'));
    let (stage, named) = notice.unwrap_or((Stage::Posted, title));
    let places: Vec<&str> = match notice {
        Some(_) => title.rsplit('"').take(1).flat_map(|tail| tail.split(' ')).collect(),
        None => tags.iter().flat_map(|tag| tag.split('/')).collect(),
    };
    let mut branches: Vec<Option<String>> =
        places.into_iter().filter_map(branch).map(Some).collect();
    branches.resize(branches.len().max(1), None);
    // A failure quotes the commit as `git format-patch` writes it.
    let commit = mail.upstream_commits.first().cloned().or_else(|| id_after(mail, "\nFrom "));
    let first = Mention {
        author: facts.diff.as_ref().map(|_| facts.author.name),
        is_mainline: Some(true).filter(|_| !mail.is_mere_cherry_pick()),
        ..Mention::new(Relation::Citation, commit, named)
    };
    let is_shipped = stage == Stage::Queued || (stage == Stage::Posted && is_release_review(mail));
    let mention = move |branch: Option<String>| Mention {
        shipped_in: branch.as_deref().filter(|_| is_shipped).and_then(stable_branch),
        relation: Relation::Backport { branch, stage },
        ..first.clone()
    };
    branches.into_iter().map(mention)
}

/// Whether a backport is part of the last review of a stable release. AUTOSEL only proposes
/// patches, and so does anybody else who sends a few.
fn is_release_review(mail: &Mail) -> bool {
    let says_so = || mail.own_runs().any(|(_, run)| run.contains("-stable review patch"));
    let is_long = mail.subject.total >= Some(MIN_RELEASE_PATCHES);
    let is_proposal = |tag: &String| tag.ends_with(".y") || tag.to_lowercase().ends_with("sel");
    says_so() || (is_long && !mail.subject.tags.iter().any(is_proposal))
}

/// `6.1` of `v6.1`, `6.1.y`, `linux-6.1.y` or `6.1-stable`; a range such as `6.12-5.4` whole.
fn branch(word: &str) -> Option<String> {
    let word = word.trim_matches(|letter: char| !letter.is_ascii_digit());
    let is_release = word.contains('.') && word.bytes().all(|byte| b"0123456789.-".contains(&byte));
    is_release.then(|| clipped(word))
}

/// The fix in each tree that an announcement names, mainline's first.
fn cves(mail: &Mail) -> Option<Vec<Mention>> {
    let Announcement { id, title, is_rejection, fixed, .. } = Announcement::read(mail)?;
    let relation = Relation::Cve { id, is_rejected: is_rejection };
    let mention = |release: Release| Mention {
        is_mainline: Some(release.is_mainline),
        shipped_in: release.branch(),
        ..Mention::new(relation.clone(), Some(release.commit), &title)
    };
    let mut fixes: Vec<Mention> = fixed.into_iter().map(mention).collect();
    fixes.extend(fixes.is_empty().then(|| Mention::new(relation, None, &title)));
    Some(fixes)
}
