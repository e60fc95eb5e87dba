//! The mail that programs send when a patch is applied. Each form is told by its words, not by its
//! sender, since lists rewrite senders and maintainers send b4's from their own address.

use klmcp_mail::{Mail, Person, Subject, identifiers};
use serde::{Deserialize, Serialize};

use super::{Identity, MAX_ITEMS, Title, clipped, hash_title, object_id};
use crate::Sign;

/// Reads one form from a mail, given the trimmed lines of its sender's words that are not blank.
type Form = fn(&Mail, &[&str]) -> Option<Notice>;

/// Every form. The first that fits is taken.
const FORMS: [Form; 9] =
    [patchwork, summary, pull_request, tip, mm, added, applied_to_tree, thanks, commit_list];

/// What a program says was applied.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub(crate) sign: Sign,
    /// The tree or branch, as written.
    pub(crate) tree: Option<String>,
    /// The maintainer that a bot speaks for.
    pub(crate) committer: Option<Identity>,
    /// In the order of their titles' hashes.
    pub(crate) entries: Vec<Entry>,
}

/// One patch in a notice.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Without a title, it is the mail that the notice answers.
    pub(crate) title: Title,
    /// The title as written.
    pub(crate) subject: String,
    pub(crate) index: u32,
    pub(crate) total: u32,
    pub(crate) commit: Option<String>,
    /// How many entries stand before it in the mail.
    pub(crate) place: usize,
}

impl Entry {
    fn new(subject: &str, commit: Option<String>) -> Self {
        let subject = Subject::parse(subject);
        Self {
            title: hash_title(&subject.title_words()),
            subject: clipped(&subject.title),
            index: subject.index.unwrap_or(1),
            total: subject.total.unwrap_or(1),
            commit,
            place: 0,
        }
    }
}

impl Notice {
    fn new(sign: Sign, tree: Option<&str>, entries: Vec<Entry>) -> Self {
        let tree = tree.map(|tree| clipped(tree.trim_end_matches(':')));
        Self { sign, tree, committer: None, entries }
    }

    pub(super) fn read(mail: &Mail) -> Option<Self> {
        let lines = mail.own_runs().flat_map(|(_, run)| run.lines());
        let lines: Vec<&str> = lines.map(str::trim).filter(|line| !line.is_empty()).collect();
        let mut notice = FORMS.iter().find_map(|read| read(mail, &lines))?;
        notice.entries.iter_mut().zip(0..).for_each(|(entry, place)| entry.place = place);
        notice.entries.sort_by_key(|entry| entry.title);
        Some(notice)
    }
}

/// What follows `opening` on the first line that starts with it.
fn after<'a>(lines: &[&'a str], opening: &str) -> Option<&'a str> {
    lines.iter().find_map(|line| line.strip_prefix(opening)).map(str::trim)
}

/// The lines below the first that starts with `opening`.
fn below<'a, 'b>(lines: &'b [&'a str], opening: &str) -> Option<&'b [&'a str]> {
    Some(&lines[lines.iter().position(|line| line.starts_with(opening))? + 1..])
}

fn patchwork(_: &Mail, lines: &[&str]) -> Option<Notice> {
    let summary = below(lines, "Here is the summary with links")?;
    let tree = ["This patch", "This series", "This pull request"]
        .into_iter()
        .find_map(|what| after(lines, what)?.strip_prefix("was applied to "))?;
    let committer =
        after(lines, "by ").and_then(|rest| rest.split_once('<')).map(|(name, rest)| {
            let address = rest.split('>').next().unwrap_or_default().to_lowercase();
            Identity::of(&Person { name: name.to_owned(), address })
        });
    let mut entries = listing(summary, |line| line.strip_prefix("- "));
    // The bot calls a series applied as soon as its own tree has any one of the patches.
    let matched = entries.iter().filter(|entry| entry.commit.is_some()).count();
    if matched > 0 && 2 * matched < entries.len() {
        entries.retain(|entry| entry.commit.is_some());
    }
    Some(Notice { committer, ..Notice::new(Sign::Patchwork, Some(tree), entries) })
}

fn summary(_: &Mail, lines: &[&str]) -> Option<Notice> {
    let rest = below(lines, "The following patches were marked \"accepted\"")?;
    let titles = rest.iter().filter_map(|line| {
        let labelled =
            ["Patch: ", "Patches: "].into_iter().find_map(|name| line.strip_prefix(name));
        labelled.or(line.starts_with('[').then_some(line))
    });
    let entries = titles.take(MAX_ITEMS).map(|title| Entry::new(title, None)).collect();
    Some(Notice::new(Sign::PatchworkSummary, rest.first().copied(), entries))
}

fn pull_request(_: &Mail, lines: &[&str]) -> Option<Notice> {
    let rest = below(lines, "The pull request you sent on")?;
    let tree = after(rest, "has been merged into")?;
    let commit = rest.iter().find_map(|line| commit_in(line));
    Some(Notice::new(Sign::PullTracker, Some(tree), vec![Entry::new("", commit)]))
}

/// `[tip: BRANCH] TITLE`. Other trees use the same program, with their own name in the tag.
fn tip(mail: &Mail, lines: &[&str]) -> Option<Notice> {
    mail.subject.tags.first().filter(|tag| tag.contains(':') && !mail.is_reply())?;
    let commit = Some(object_id(after(lines, "Commit-ID:")?)?);
    let tree = after(lines, "The following commit has been merged into the");
    Some(Notice::new(Sign::Tip, tree, vec![Entry::new(&mail.subject.raw, commit)]))
}

/// A patch leaves the mm queue when it is given up, but also when it moves on to a stable branch.
fn mm(mail: &Mail, lines: &[&str]) -> Option<Notice> {
    let lines = Some(lines).filter(|_| !mail.is_reply())?;
    let rest = below(lines, "The patch titled").or(below(lines, "The quilt patch titled"))?;
    let (title, rest) = rest.split_first()?;
    let (sign, tree) = match after(rest, "This patch was dropped because") {
        Some(why) => match why.strip_prefix("it was merged into") {
            Some(tree) => (Sign::Mm, Some(tree.trim().trim_start_matches("the "))),
            None if why.contains("folded into") => (Sign::Mm, None),
            None => (Sign::Dropped, None),
        },
        None => {
            let branch = after(rest, "has been added to the")?.split(".  ").next()?;
            // Patches wait there for review, and are not in linux-next.
            (if branch.contains("mm-new") { Sign::Staged } else { Sign::Mm }, Some(branch))
        }
    };
    Some(Notice::new(sign, tree, vec![Entry::new(title.trim_start_matches("Subject:"), None)]))
}

/// `patch "TITLE" added to BRANCH`. The stable queue's notice is worded alike, but is a backport.
fn added(mail: &Mail, lines: &[&str]) -> Option<Notice> {
    let (title, branch) =
        mail.subject.title.strip_prefix("patch \"")?.rsplit_once("\" added to ")?;
    below(lines, "This is a note to let you know").filter(|_| !mail.is_reply())?;
    Some(Notice::new(Sign::Added, Some(branch), vec![Entry::new(title, None)]))
}

/// `Applied "TITLE" to the NAME tree`, with the commit below as `git format-patch` writes it.
fn applied_to_tree(mail: &Mail, lines: &[&str]) -> Option<Notice> {
    let (title, tree) = mail.applied_title()?;
    let commit = lines.iter().find_map(|line| {
        object_id(line.trim_start_matches('>').strip_prefix("From ")?.split(' ').next()?)
    });
    Some(Notice::new(Sign::Added, Some(tree), vec![Entry::new(title, commit)]))
}

/// Maintainers write b4's greeting themselves, so only its list is fixed.
fn thanks(mail: &Mail, lines: &[&str]) -> Option<Notice> {
    let lines = Some(lines).filter(|_| mail.is_reply())?;
    let mut entries = listing(lines, |line| {
        let (index, total) = line.strip_prefix('[')?.split_once(']')?.0.split_once('/')?;
        index.parse::<u32>().and(total.parse::<u32>()).ok().map(|_| line)
    });
    let merge = after(lines, "merge commit:").and_then(object_id);
    entries.extend(merge.map(|id| Entry::new("", Some(id))));
    let tree = ["Applied to", "Merged to", "Merged into"]
        .into_iter()
        .find_map(|opening| after(lines, opening))
        .map(|tree| tree.trim_end_matches([' ', '.', '!']).trim_end_matches(", thanks"));
    (!entries.is_empty()).then(|| Notice::new(Sign::Thanks, tree, entries))
}

/// `2 patches applied to TREE, thanks.`, and below it a line `ID TITLE` for each.
fn commit_list(mail: &Mail, lines: &[&str]) -> Option<Notice> {
    fn tree_in(line: &str) -> Option<&str> {
        let counted = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let mut openings = [" patches applied to ", " patch(es) applied to "].into_iter();
        line.strip_prefix("Patch applied to ").or(openings.find_map(|it| counted.strip_prefix(it)))
    }
    let at = lines.iter().position(|line| tree_in(line).is_some()).filter(|_| mail.is_reply())?;
    let entry = |line: &&str| {
        let (id, title) = line.split_once(' ')?;
        Some(Entry::new(title, Some(object_id(id)?)))
    };
    let entries: Vec<Entry> = lines[at + 1..].iter().map_while(entry).take(MAX_ITEMS).collect();
    let tree = tree_in(lines[at]).map(|tree| tree.trim_end_matches(", thanks."));
    (!entries.is_empty()).then(|| Notice::new(Sign::Added, tree, entries))
}

/// The titles that `title_in` finds, where a line about the commit follows.
fn listing<'a>(lines: &[&'a str], title_in: fn(&'a str) -> Option<&'a str>) -> Vec<Entry> {
    /// A mail client may have wrapped the title.
    const MAX_LINES: usize = 3;
    let entry = |at: usize| {
        let mut title = title_in(lines[at])?.to_owned();
        let following = lines[at + 1..].iter().take_while(|line| title_in(line).is_none());
        for line in following.take(MAX_LINES) {
            let commit = commit_in(line);
            if commit.is_some() || line.starts_with("(no ") {
                return Some(Entry::new(&title, commit));
            }
            title.extend([" ", line]);
        }
        None
    };
    (0..lines.len()).filter_map(entry).take(MAX_ITEMS).collect()
}

/// The id in `commit: ID`, or at the end of a URL.
fn commit_in(line: &str) -> Option<String> {
    match line.strip_prefix("commit") {
        Some(rest) => object_id(identifiers(rest).next()?),
        None => object_id(line.strip_prefix("http")?.rsplit(['/', '=']).next()?),
    }
}
