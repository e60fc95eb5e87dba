//! The mail that lists commits: shortlogs, the releases of linux-next, and the logs of bisections.

use klmcp_mail::{Mail, Subject};

use super::identity::hash_name;
use super::pattern::Pattern;
use super::{Facts, Mention, Relation, object_id, without_first_subsystem, words_of_title};

static ANNOUNCES: Pattern = Pattern::new(r"\b(announce|released?)\b");
static OFFERS: Pattern = Pattern::new("are available in the git repository at");
static CARRIES: Pattern = Pattern::new(
    r"\b(I|and)(\s+(have|also|then))*\s+(applied|added)\s+(the\s+foll|this\s+patch)|can\s+carry\s+the\s+fix",
);

/// The commits that `mail` lists.
pub(super) fn read(mail: &Mail, facts: &Facts) -> impl Iterator<Item = Mention> {
    let is_announcement = !(facts.is_reply || facts.is_patch || mail.is_cover())
        && ANNOUNCES.is_in(&mail.subject.raw);
    let is_pull = facts.is_pull;
    // A maintainer may answer a series with the request to pull the branch that has it.
    let offers_branch = facts.is_reply && mail.own_runs().any(|(_, run)| OFFERS.is_in(run));
    // An announcement indents other things too, so only the lines below an author's name count.
    let shortlog =
        (is_pull || is_announcement || offers_branch).then(|| shortlog(mail)).into_iter().flatten();
    (shortlog.filter(move |entry| is_pull || entry.author.is_some()))
        .chain(
            (is_announcement && mail.subject.has_tag("announce"))
                .then(|| bulleted(mail))
                .into_iter()
                .flatten(),
        )
        .chain((!facts.is_reply).then(|| released(mail)).into_iter().flatten())
        .chain((!facts.is_bot).then(|| bisected(mail)).into_iter().flatten())
}

/// Whether `mail` has the form in which the keeper of linux-next shows a patch made for a release.
pub(super) fn is_in_linux_next(mail: &Mail) -> bool {
    mail.subject.raw.starts_with("linux-next: ")
        && mail.own_runs().any(|(_, run)| CARRIES.is_in(run))
}

/// What `linux-next: Tree for DAY` names as the head of each branch, or the files that `mmotm DAY
/// uploaded` lists, which are named after their titles. The ids are left out, as branches are rebased.
fn released(mail: &Mail) -> impl Iterator<Item = Mention> {
    let title = &mail.subject.title;
    let is_release = title.starts_with("linux-next: Tree for ") || title.starts_with("mmotm 20");
    let lines = mail.own_runs().filter(move |_| is_release).flat_map(|(_, run)| run.lines());
    lines.filter_map(|line| {
        let head = || {
            line.strip_prefix("Merging ")?.split_once(" (")?.1.strip_suffix(')')?.split_once(' ')
        };
        let file = || line.strip_prefix("* ")?.strip_suffix(".patch");
        let title = head().map(|(_, title)| title).or_else(file)?;
        is_of_patch(title).then(|| Mention::new(Relation::Release, None, title))
    })
}

/// The lines `* SUBSYSTEM: TITLE`, as some projects list the commits of a release, without authors.
fn bulleted(mail: &Mail) -> impl Iterator<Item = Mention> {
    let lines = mail.own_runs().flat_map(|(_, run)| run.lines());
    let titles = lines.filter_map(|line| line.trim_start().strip_prefix("* "));
    titles.filter(|title| title.contains(": ")).map(|it| Mention::new(Relation::Pull, None, it))
}

/// The lines `# good: [ID] TITLE` of `git bisect log`.
fn bisected(mail: &Mail) -> impl Iterator<Item = Mention> {
    let logs = mail.own_runs().map(|(_, run)| run).filter(|run| run.contains("# good: ["));
    logs.flat_map(str::lines).filter_map(|line| {
        let (id, title) = line.trim().strip_prefix("# ")?.split_once(": [")?.1.split_once("] ")?;
        let id = object_id(id).filter(|_| is_of_patch(title))?;
        Some(Mention::new(Relation::Citation, Some(id), title))
    })
}

/// Whether a commit with `title` may have been posted, as no merge and no release is.
fn is_of_patch(title: &str) -> bool {
    !title.starts_with("Merge ") && !title.starts_with("Linux ")
}

/// The `Ada Voss` of `Ada Voss (2):`.
fn heading(line: &str) -> Option<&str> {
    let (name, count) = line.strip_suffix("):")?.rsplit_once(" (")?;
    count.parse::<u32>().is_ok().then_some(name)
}

/// The indented lines of a mail, each also joined with the next if that may be its rest.
fn shortlog(mail: &Mail) -> impl Iterator<Item = Mention> {
    let lines = || mail.own_runs().flat_map(|(_, run)| run.lines());
    let indent = |line: &str| line.len() - line.trim_start().len();
    // The last author that was named, and how far the titles below that name are indented.
    let (mut author, mut column): (Option<u32>, usize) = (None, 0);
    lines().zip(lines().skip(1).chain([""])).flat_map(move |(line, next)| {
        if let Some(name) = heading(line) {
            (author, column) = (Some(hash_name(name)), indent(next));
        }
        let is_title = indent(line) > 0 && !line.trim().is_empty() && !line.contains(" | ");
        let is_wrapped =
            indent(next) != indent(line) && !next.trim().is_empty() && heading(next).is_none();
        let starts_entry = author.is_some() && indent(line) == column;
        let joined = (is_title && is_wrapped).then(|| (format!("{line} {next}"), starts_entry));
        let alone = is_title.then(|| (line.to_owned(), starts_entry && !is_wrapped));
        let author = author;
        let mention =
            move |title: &str| Mention { author, ..Mention::new(Relation::Pull, None, title) };
        alone.into_iter().chain(joined).flat_map(move |(title, is_whole)| {
            let shorter = without_first_subsystem(title.trim_start()).filter(|_| author.is_some());
            let shorter = shorter.map(|title| Mention { is_shortened: true, ..mention(title) });
            let words = is_whole.then(|| words_of_title(&Subject::parse(&title).title_words()));
            shorter.into_iter().chain([Mention { words, ..mention(&title) }])
        })
    })
}
