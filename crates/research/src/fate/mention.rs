//! How later mail names a commit: as what it fixes, reverts or backports, or gives a CVE id.

use klmcp_mail::{Mail, Subject, Trailer, identifiers};

use super::notice::object_id;

/// What a mail or a commit does about an earlier commit.
#[derive(Clone, Debug, PartialEq, Eq)]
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
}

/// How far a backport has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Debug)]
pub(super) struct Mention {
    pub(super) relation: Relation,
    pub(super) commit: Option<String>,
    pub(super) subject: Subject,
    /// The words of its title.
    pub(super) title: String,
}

impl Mention {
    fn new(relation: Relation, commit: Option<String>, title: &str) -> Self {
        let subject: Subject = Subject::parse(title);
        Self { relation, commit, title: subject.title_words(), subject }
    }

    pub(super) fn all(mail: &Mail) -> Box<dyn Iterator<Item = Self> + '_> {
        if mail.is_backport() {
            // Its own Fixes line repeats that of the original.
            return Box::new(backport(mail));
        }
        let reverts: Option<Self> = revert(mail);
        let reverted: Option<String> = reverts.as_ref().map(|one| one.title.clone());
        let fixes = fixes(mail).filter(move |fix| reverted.as_ref() != Some(&fix.title));
        Box::new(cves(mail).into_iter().flatten().chain(fixes).chain(reverts))
    }
}

/// Whether two ids can name one commit.
pub(super) fn is_same_commit(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

pub(super) fn fixes(mail: &Mail) -> impl Iterator<Item = Mention> {
    mail.trailers.iter().flat_map(|Trailer { value, commits, .. }| {
        let title: Option<&str> = enclosed(value, '"', '"').or(enclosed(value, '(', ')'));
        let title: &str = title.filter(|_| commits.len() == 1).unwrap_or_default();
        commits.iter().map(move |id| Mention::new(Relation::Fix, Some(id.clone()), title))
    })
}

/// The commits that the prose cites as `commit ID ("TITLE")`.
pub(super) fn cited(mail: &Mail) -> impl Iterator<Item = (String, Subject)> {
    let citation = |rest: &str| {
        let (id, rest): (&str, &str) = rest.trim_start().split_once(char::is_whitespace)?;
        let title: &str = rest.trim_start().strip_prefix("(\"")?.split_once("\")")?.0;
        Some((object_id(id)?, Subject::parse(title)))
    };
    // Either case of the `c` will do.
    mail.own_runs().flat_map(|(_, run)| run.split("ommit ").skip(1)).filter_map(citation)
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

fn revert(mail: &Mail) -> Option<Mention> {
    let title: Option<&str> = mail
        .subject
        .title
        .split_once("Revert \"")
        .and_then(|(_, rest)| Some(rest.rsplit_once('"')?.0));
    let commit: Option<String> = mail.reverted_commits().into_iter().next();
    (mail.is_patch() && (title.is_some() || commit.is_some()))
        .then(|| Mention::new(Relation::Revert, commit, title.unwrap_or_default()))
}

fn backport(mail: &Mail) -> impl Iterator<Item = Mention> {
    let Subject { title, tags, .. } = &mail.subject;
    let notice: Option<(Stage, &str)> = match title.split_once(' ') {
        Some(("FAILED:" | "WTF:", _)) => Some(Stage::Failed),
        Some(("Patch", _)) => Some(Stage::Queued),
        _ => None,
    }
    .zip(enclosed(title, '"', '"'));
    let (stage, named): (Stage, &str) = notice.unwrap_or((Stage::Posted, title));
    let places: Vec<&str> = match notice {
        Some(_) => title.rsplit('"').take(1).flat_map(|tail| tail.split(' ')).collect(),
        None => tags.iter().flat_map(|tag| tag.split('/')).collect(),
    };
    let mut branches: Vec<Option<String>> =
        places.into_iter().filter_map(branch).map(Some).collect();
    branches.resize(branches.len().max(1), None);
    // A failure quotes the commit as `git format-patch` writes it.
    let commit: Option<String> =
        mail.upstream_commits.first().cloned().or_else(|| id_after(mail, "\nFrom "));
    let mention =
        move |branch| Mention::new(Relation::Backport { branch, stage }, commit.clone(), named);
    branches.into_iter().map(mention)
}

/// `6.1` of `v6.1`, `6.1.y`, `linux-6.1.y` or `6.1-stable`; a range such as `6.12-5.4` whole.
fn branch(word: &str) -> Option<String> {
    let word: &str = word.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    let word: &str = word.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    let is_release: bool =
        word.contains('.') && word.bytes().all(|byte| b"0123456789.-".contains(&byte));
    is_release.then(|| word.to_owned())
}

/// An announcement is titled `CVE-2024-1234: TITLE`, and gives the fix's id in each tree.
fn cves(mail: &Mail) -> Option<impl Iterator<Item = Mention>> {
    let rejected: Option<&str> = mail.subject.title.strip_prefix("REJECTED: ");
    let (id, title) = rejected.unwrap_or(&mail.subject.title).split_once(": ")?;
    let digits: Option<&str> = id.strip_prefix("CVE-");
    if !digits
        .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))
    {
        return None;
    }
    let lines = mail.own_runs().flat_map(|(_, run)| run.lines());
    let fixed = lines.filter_map(|line| {
        let rest: &str = line.split_once("fixed in ").or(line.split_once("Fixed in "))?.1;
        object_id(identifiers(rest.split_once("with commit")?.1).next()?)
    });
    // The lines go by release, so the last is of mainline.
    let mut commits: Vec<Option<String>> = fixed.map(Some).collect();
    commits.resize(commits.len().max(1), None);
    let relation: Relation =
        Relation::Cve { id: id.to_owned(), is_rejected: rejected.is_some() && !mail.is_reply() };
    Some(commits.into_iter().rev().map(move |commit| Mention::new(relation.clone(), commit, title)))
}

/// The title words of each line of a pull request's shortlog, which a mail client may have wrapped.
pub(super) fn shortlog(pull: &Mail) -> impl Iterator<Item = String> {
    let lines = || pull.own_runs().flat_map(|(_, run)| run.lines());
    let pairs = lines().zip(lines().skip(1).map(Some).chain([None]));
    let indented = pairs.filter(|(line, _)| line.starts_with([' ', '\t', '\u{a0}']));
    let titles = indented.flat_map(|(line, next)| {
        std::iter::once(line.to_owned()).chain(next.map(|next| format!("{line} {next}")))
    });
    titles.map(|title| Subject::parse(&title).title_words())
}
