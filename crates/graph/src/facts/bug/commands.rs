//! Commands to syzbot and regzbot, and what syzbot and Bugzilla themselves announce.
//!
//! A command counts at the start of a line of the sender's own words, so a quoted one does not.
//! The robots' footers show each command as an example, so a robot gives none.

use klmcp_mail::{Mail, Ticket, message_id_from_url, stable_hash};

use super::{MAX_SAYINGS, Named, Pointer, Resolution, Saying};
use crate::facts::pattern::Pattern;
use crate::facts::{Facts, clipped, object_id, title_of};
use crate::{Confidence, FixSign};

const SURE: Confidence = Confidence::High;

static NO_REGRESSION: Pattern = Pattern::new(r"(not|n't) (look like )?a( regression|$)");
static NO_KERNEL_BUG: Pattern = Pattern::new("hardware|firmware|bios|config|user");

/// What the commands in `mail` say. The bugs in trackers that they tie to it go into `tickets`.
pub(super) fn read(mail: &Mail, facts: &Facts, tickets: &mut Vec<Ticket>) -> Vec<Saying> {
    let ticket = mail.ticket();
    let has = |words: &str| mail.own_runs().any(|(_, run)| run.contains(words));
    let may_command = !facts.is_bot || has("forwarding an incoming command");
    let has_command =
        may_command && (has("#syz") || has("#regzbot") || mail.subject.title.starts_with("#syz"));
    if !has_command && ticket.is_none() {
        return Vec::new();
    }
    let lines = [mail.subject.title.as_str()]
        .into_iter()
        .chain(mail.own_runs().flat_map(|(_, run)| run.lines()));
    let lines: Vec<&str> = lines.map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let mut sayings: Vec<Saying> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let below: &[&str] = &lines[at + 1..];
        match (split(line).filter(|_| has_command), &ticket) {
            (Some(("#syz", name, rest)), _) => {
                sayings.extend(to_syzbot(line, name, argument(rest, below)))
            }
            (Some(("#regzbot", name, rest)), _) => {
                sayings.extend(to_regzbot(line, name, rest, below, tickets));
            }
            (_, Some(Ticket::Syzbot(_))) => sayings.extend(by_syzbot(line, below)),
            (_, Some(ticket)) => sayings.extend(by_bugzilla(line, ticket)),
            _ => {}
        }
        if sayings.len().max(tickets.len()) >= MAX_SAYINGS {
            break;
        }
    }
    sayings
}

/// The robot, the command and what follows. The colon is optional.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let (robot, rest) = line.split_once(' ').filter(|_| line.starts_with('#'))?;
    let rest = rest.trim_start();
    let (name, rest) = rest.split_once([' ', ':']).unwrap_or((rest, ""));
    Some((robot.trim_end_matches(':'), name, rest.trim_start_matches(':').trim()))
}

/// A long argument is often wrapped onto the next line.
fn argument<'a>(rest: &'a str, below: &[&'a str]) -> &'a str {
    let text = if rest.is_empty() { below.first().map_or("", |line| line.trim()) } else { rest };
    text.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(text)
}

/// Reads `ID`, `ID ("TITLE")` or `TITLE`.
fn named(text: &str) -> Named {
    let text = text.trim_start_matches("commit ");
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    match object_id(first.rsplit(['/', '=']).next().unwrap_or_default()) {
        Some(id) => Named::new(Some(id), rest.trim_start_matches("(\"").trim_end_matches("\")")),
        None => Named::new(None, text),
    }
}

fn to_syzbot(line: &str, name: &str, argument: &str) -> Option<Saying> {
    let quote = || {
        if line.contains(argument) { clipped(line) } else { clipped(&format!("{line} {argument}")) }
    };
    Some(match name {
        "fix" if !argument.is_empty() => Saying::Fix(named(argument), FixSign::SyzFix, SURE),
        "dup" => Saying::Closes(Resolution::Duplicate(Some(title_of(argument))), SURE, quote()),
        "invalid" => Saying::Closes(Resolution::Invalid, SURE, clipped(line)),
        "unfix" => Saying::Unfix,
        "undup" => Saying::Reopens,
        _ => return None,
    })
}

fn to_regzbot(
    line: &str,
    name: &str,
    rest: &str,
    below: &[&str],
    tickets: &mut Vec<Ticket>,
) -> Vec<Saying> {
    let argument = argument(rest, below);
    let url = argument.split_whitespace().find(|word| word.starts_with("http"));
    let ticket = url.and_then(Ticket::parse);
    let id = ticket
        .as_ref()
        .map(Ticket::to_string)
        .or_else(|| message_id_from_url(url?))
        .map(stable_hash);
    let closes = |resolution: Resolution| vec![Saying::Closes(resolution, SURE, clipped(line))];
    match name.trim_start_matches('^') {
        "introduced" => {
            tickets.extend(ticket);
            let is_parent = name.starts_with('^') || argument.ends_with('^');
            // A range of versions names no commit.
            let commit = argument.split_whitespace().next().and_then(object_id);
            let culprit = commit.map(|id| Saying::Culprit(Named::new(Some(id), ""), SURE));
            [Saying::Tracks { is_parent }].into_iter().chain(culprit).collect()
        }
        "fix" | "fixed-by" => match id {
            Some(id) => vec![Saying::PointsTo(id, Pointer::PostedFix)],
            None => vec![Saying::Fix(named(argument), FixSign::RegzbotFix, SURE)],
        },
        "dup-of" => closes(Resolution::Duplicate(id)),
        // These name a further report of the same bug.
        "dup" | "duplicate" => {
            tickets.extend(ticket);
            Vec::new()
        }
        // regzbot tracks only regressions, so an old bug is invalid there too.
        "invalid" if NO_REGRESSION.is_in(rest) && !NO_KERNEL_BUG.is_in(rest) => {
            closes(Resolution::GivenUp)
        }
        "invalid" => closes(Resolution::Invalid),
        "inconclusive" => closes(Resolution::GivenUp),
        // It is meant for what needed no change of code, but the reason often says otherwise.
        "resolve" | "resolved" => closes(match rest.to_lowercase() {
            why if why.contains("inconclusive") => Resolution::GivenUp,
            why if why.contains("firmware") || why.contains("bios") => Resolution::Invalid,
            why if ["fix", "revert", "solved"].iter().any(|word| why.contains(word)) => {
                Resolution::Fixed
            }
            _ => Resolution::Invalid,
        }),
        _ => Vec::new(),
    }
}

/// A bisection is followed by the commit as `git show` writes it.
fn by_syzbot(line: &str, below: &[&str]) -> Option<Saying> {
    let bisected = || {
        let id = object_id(below.first()?.strip_prefix("commit ")?)?;
        let title = below.iter().take(5).find(|line| line.starts_with("    "));
        Some(Named::new(Some(id), title.unwrap_or(&"")))
    };
    if line.contains(" bisected ") && line.ends_with(" to:") {
        Some(Saying::Culprit(bisected()?, SURE))
    } else if line.starts_with("syzbot suspects this") {
        Some(Saying::Fix(bisected()?, FixSign::Bisected, Confidence::Low))
    } else if line.starts_with("This bug is marked as fixed by commit") {
        Some(Saying::Fix(named(below.first()?.trim()), FixSign::SyzFix, SURE))
    } else {
        let is_obsolete = line.starts_with("Auto-closing this bug as obsolete");
        is_obsolete.then(|| Saying::Closes(Resolution::GivenUp, SURE, clipped(line)))
    }
}

/// Bugzilla shows a change as a row `Resolution|OLD|NEW`.
fn by_bugzilla(line: &str, ticket: &Ticket) -> Option<Saying> {
    if let Some(number) = line.strip_prefix("*** This bug has been marked as a duplicate of bug ") {
        let original = ticket.sibling(number).map(|other| stable_hash(other.to_string()));
        return Some(Saying::Closes(Resolution::Duplicate(original), SURE, clipped(line)));
    }
    let resolution = match line.trim_start().strip_prefix("Resolution|")?.rsplit('|').next()?.trim()
    {
        "---" | "" => return Some(Saying::Reopens),
        "CODE_FIX" | "FIXED" | "PATCH_ALREADY_AVAILABLE" => Resolution::Fixed,
        "DUPLICATE" => Resolution::Duplicate(None),
        "INVALID" | "ANSWERED" | "DOCUMENTED" | "NOTABUG" | "WORKSFORME" => Resolution::Invalid,
        _ => Resolution::GivenUp,
    };
    Some(Saying::Closes(resolution, SURE, clipped(line)))
}
