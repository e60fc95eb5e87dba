//! The mail that programs send when a patch is applied. Each is told by its words, not by its
//! sender, since lists rewrite senders and maintainers send b4's from their own address.

use klmcp_mail::{Mail, Subject, identifiers, is_object_id};
use klmcp_query_router::Budget;

use super::Sign;

/// What a program says was applied.
#[derive(Debug)]
pub(super) struct Notice {
    pub(super) sign: Sign,
    /// The tree or branch, as written.
    pub(super) tree: Option<String>,
    pub(super) entries: Vec<Entry>,
}

/// One patch in a notice.
#[derive(Debug)]
pub(super) struct Entry {
    /// Without a title, it is the mail that the notice answers.
    pub(super) subject: Subject,
    /// The words of its title.
    pub(super) title: String,
    pub(super) commit: Option<String>,
}

impl Entry {
    fn new(subject: &str, commit: Option<String>) -> Self {
        let subject: Subject = Subject::parse(subject);
        Self { title: subject.title_words(), subject, commit }
    }
}

impl Notice {
    fn new(sign: Sign, tree: Option<&str>, entries: Vec<Entry>) -> Self {
        Self { sign, tree: tree.map(|tree| tree.trim_end_matches(':').to_owned()), entries }
    }

    /// It lacks entries if the time runs out.
    pub(super) fn read(mail: &Mail, budget: &Budget) -> Option<Self> {
        let lines: Vec<&str> = mail.own_runs().flat_map(|(_, run)| run.lines()).collect();
        let lines: Vec<&str> =
            lines.into_iter().map(str::trim).filter(|line| !line.is_empty()).collect();
        let readers = [patchwork, summary, pull_request, tip, mm, added, thanks];
        readers.into_iter().find_map(|read| read(mail, &lines, budget))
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

fn patchwork(_: &Mail, lines: &[&str], budget: &Budget) -> Option<Notice> {
    let tree: &str = ["This patch", "This series", "This pull request"]
        .into_iter()
        .find_map(|what| after(lines, what)?.strip_prefix("was applied to "))?;
    let entries: Vec<Entry> =
        listing(below(lines, "Here is the summary with links")?, budget, |line| {
            line.strip_prefix("- ")
        });
    Some(Notice::new(Sign::Patchwork, Some(tree), entries))
}

fn summary(_: &Mail, lines: &[&str], budget: &Budget) -> Option<Notice> {
    let rest: &[&str] = below(lines, "The following patches were marked \"accepted\"")?;
    let titles = rest.iter().filter_map(|line| {
        let labelled =
            ["Patch: ", "Patches: "].into_iter().find_map(|name| line.strip_prefix(name));
        labelled.or(line.starts_with('[').then_some(line))
    });
    let entries: Vec<Entry> =
        budget.each_cheap(titles).map(|title| Entry::new(title, None)).collect();
    Some(Notice::new(Sign::PatchworkSummary, rest.first().copied(), entries))
}

fn pull_request(_: &Mail, lines: &[&str], _: &Budget) -> Option<Notice> {
    let rest: &[&str] = below(lines, "The pull request you sent on")?;
    let tree: &str = after(rest, "has been merged into")?;
    let commit: Option<String> = rest.iter().find_map(|line| commit_in(line));
    Some(Notice::new(Sign::PullTracker, Some(tree), vec![Entry::new("", commit)]))
}

fn tip(mail: &Mail, lines: &[&str], _: &Budget) -> Option<Notice> {
    mail.subject.tags.first().filter(|tag| tag.starts_with("tip:") && !mail.is_reply())?;
    let commit: Option<String> = Some(object_id(after(lines, "Commit-ID:")?)?);
    let tree: Option<&str> = after(lines, "The following commit has been merged into the");
    Some(Notice::new(Sign::Tip, tree, vec![Entry::new(&mail.subject.raw, commit)]))
}

/// A patch leaves the mm queue when it is given up, but also when it moves on to a stable branch.
fn mm(mail: &Mail, lines: &[&str], _: &Budget) -> Option<Notice> {
    let rest: &[&str] =
        below(lines, "The patch titled").or(below(lines, "The quilt patch titled"))?;
    let (title, rest): (&&str, &[&str]) = rest.split_first()?;
    let entry: Entry = Entry::new(title.trim_start_matches("Subject:"), None);
    let (sign, tree): (Sign, Option<&str>) = match after(rest, "This patch was dropped because") {
        Some(why) => match why.strip_prefix("it was merged into") {
            Some(tree) => (Sign::Mm, Some(tree.trim().trim_start_matches("the "))),
            None if why.contains("folded into") => (Sign::Mm, None),
            None => (Sign::Dropped, None),
        },
        None => (Sign::Mm, after(rest, "has been added to the")?.split(".  ").next()),
    };
    (!mail.is_reply()).then(|| Notice::new(sign, tree, vec![entry]))
}

/// `patch "TITLE" added to BRANCH`. The stable queue's notice is worded alike, but is a backport.
fn added(mail: &Mail, lines: &[&str], _: &Budget) -> Option<Notice> {
    let (title, branch): (&str, &str) =
        mail.subject.title.strip_prefix("patch \"")?.rsplit_once("\" added to ")?;
    below(lines, "This is a note to let you know").filter(|_| !mail.is_reply())?;
    Some(Notice::new(Sign::Added, Some(branch), vec![Entry::new(title, None)]))
}

/// Maintainers write b4's greeting themselves, so only its list is fixed.
fn thanks(mail: &Mail, lines: &[&str], budget: &Budget) -> Option<Notice> {
    let mut entries: Vec<Entry> = listing(lines, budget, |line| {
        let counter: &str = line.strip_prefix('[')?.split_once(']')?.0;
        let (index, total): (&str, &str) = counter.split_once('/')?;
        index.parse::<u32>().and(total.parse::<u32>()).ok().map(|_| line)
    });
    let merge: Option<String> = after(lines, "merge commit:").and_then(object_id);
    entries.extend(merge.map(|id| Entry::new("", Some(id))));
    let tree: Option<&str> = ["Applied to", "Merged to", "Merged into"]
        .into_iter()
        .find_map(|opening| after(lines, opening))
        .map(|tree| tree.trim_end_matches([' ', '.', '!']).trim_end_matches(", thanks"));
    (mail.is_reply() && !entries.is_empty()).then(|| Notice::new(Sign::Thanks, tree, entries))
}

/// The titles that `title_in` finds, where a line about the commit follows.
fn listing<'a>(
    lines: &[&'a str],
    budget: &Budget,
    title_in: fn(&'a str) -> Option<&'a str>,
) -> Vec<Entry> {
    /// A mail client may have wrapped the title.
    const MAX_LINES: usize = 3;
    let entry = |at: usize| {
        let mut title: String = title_in(lines[at])?.to_owned();
        let following = lines[at + 1..].iter().take_while(|line| title_in(line).is_none());
        for line in following.take(MAX_LINES) {
            let commit: Option<String> = commit_in(line);
            if commit.is_some() || line.starts_with("(no ") {
                return Some(Entry::new(&title, commit));
            }
            title.extend([" ", line]);
        }
        None
    };
    budget.each_cheap(0..lines.len()).filter_map(entry).collect()
}

/// The id in `commit: ID`, or at the end of a URL.
fn commit_in(line: &str) -> Option<String> {
    match line.strip_prefix("commit") {
        Some(rest) => object_id(identifiers(rest).next()?),
        None => object_id(line.strip_prefix("http")?.rsplit(['/', '=']).next()?),
    }
}

/// `word` in lower case, if it can be a git id.
pub(super) fn object_id(word: &str) -> Option<String> {
    is_object_id(word).then(|| word.to_ascii_lowercase())
}
