//! How often `lore_patch_status` agrees with the "applied" notices in a mirror, and how fast it is.
//!
//! The notices are parsed here by simple rules that share no code with the tool.

use std::collections::BTreeMap;

use klmcp_datadir::DocId;
use klmcp_mail::{Mail, Subject};
use klmcp_query_router::{Archive, Budget, Message, Snapshot};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::corpus::Choice;
use crate::lot::shuffled;
use crate::questions::Question;
use crate::session::Session;
use crate::times::Times;

const NOTICES: &str =
    "rt:all is:reply (b:\"Here is the summary with links\" OR b:applied OR b:merged)";
const PATCHES: &str = "rt:all is:patch NOT is:backport NOT is:bot";
const PATCHES_DRAWN: usize = 2000;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    archive: Choice,
    /// The same seed draws the same patches
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print the Message-ID of each miss
    #[arg(long)]
    misses: bool,
    /// Print so many drawn patches of each state, to be read against their threads
    #[arg(long, value_name = "N", default_value_t = 0)]
    verdicts: usize,
}

/// A patch that a notice in its thread lists with a commit.
struct Listed {
    by_bot: bool,
    patch: Message,
    commit: String,
    /// When the notice was sent.
    date: u32,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = TempDir::new()?;
    let dir = options.archive.prepare(scratch.path())?;
    let snapshot = Archive::new(dir).snapshot()?;
    let mut session = Session::start(dir)?;
    let (mut by_message, mut by_commit): (Times, Times) = Default::default();
    let mut ask = |name: &str, value: String, times: &mut Times| {
        let arguments = json!({ name: value });
        session.ask(&Question { kind: String::new(), tool: "lore_patch_status", arguments }, times)
    };

    let mut counts: BTreeMap<String, (usize, usize)> = BTreeMap::new();
    let listed = listed(&snapshot)?;
    let work = |one: &Listed| {
        (one.patch.mail.sender.address.clone(), one.patch.mail.subject.title_words())
    };
    let rank = |one: &Listed| (one.patch.row.date, one.date);
    let mut last: BTreeMap<(String, String), (u32, u32)> = BTreeMap::new();
    for one in &listed {
        last.entry(work(one))
            .and_modify(|known| *known = rank(one).max(*known))
            .or_insert(rank(one));
    }
    for one @ Listed { by_bot, patch, commit, .. } in &listed {
        // If two revisions of a patch each have a notice, they cannot both pass the checks below.
        // So the last one is also counted separately.
        let is_last = last[&work(one)] == rank(one);
        let key = patch.row.key.to_string();
        let reply: Value = ask("message_id", key.clone(), &mut Times::default())?;
        let is_right = reply["commit"]
            .as_str()
            .is_some_and(|found| found.starts_with(commit) || commit.starts_with(found));
        let mut is_alone = true;
        for other in earlier(&snapshot, patch)? {
            is_alone &= ask("message_id", other, &mut Times::default())?["state"] != "applied";
        }
        let is_found = ask("commit", commit.clone(), &mut by_commit)
            .is_ok_and(|back| back["patch"]["cite_key"] == *key);
        for (measure, holds) in [
            ("applied, with that commit", reply["state"] == "applied" && is_right),
            ("no earlier revision is applied", is_alone),
            ("the commit leads back to it", is_found),
        ] {
            let source = if *by_bot { "last, by patchwork-bot" } else { "last, by b4" };
            for cases in ["all entries", "last of each patch", source]
                .into_iter()
                .take(if is_last { 3 } else { 1 })
            {
                let (held, all) = counts.entry(format!("{measure}: {cases}")).or_default();
                (*held, *all) = (*held + usize::from(holds), *all + 1);
            }
            if options.misses && is_last && !holds {
                println!("MISS {measure}: {} is {}", patch.mail.message_id, reply["state"]);
            }
        }
    }
    for (measure, (held, all)) in counts {
        println!("{measure:<56}{held:5} of {all:5}  {:.1}%", 100.0 * held as f64 / all as f64);
    }

    let mut states: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for doc in shuffled(&snapshot, PATCHES, options.seed)?.into_iter().take(PATCHES_DRAWN) {
        let key = snapshot.metadata().row(doc)?.key.to_string();
        let reply: Value = ask("message_id", key.clone(), &mut by_message)?;
        states.entry(reply["state"].as_str().unwrap_or_default().to_owned()).or_default().push(key);
    }
    for (state, keys) in states {
        println!(
            "{state:<12}{:5} {}",
            keys.len(),
            keys[..keys.len().min(options.verdicts)].join(" ")
        );
    }
    println!("{:<22}{by_message}\n{:<22}{by_commit}", "by Message-ID", "by commit");
    Ok(())
}

/// Each entry of each notice, matched to the thread's patch of that title that is closest in time
/// to the mail that the notice answers.
fn listed(snapshot: &Snapshot) -> anyhow::Result<Vec<Listed>> {
    let budget = Budget::unlimited();
    let mut all: Vec<Listed> = Vec::new();
    for doc in snapshot.select(NOTICES, snapshot.now(), &budget)?.iter().map(DocId) {
        let notice = snapshot.message(doc)?;
        let entries: Vec<(Subject, String)> = entries(&notice.mail);
        if entries.is_empty() {
            continue;
        }
        let thread = snapshot.messages(&snapshot.thread_of(doc)?, &budget)?;
        let answered: Option<&Message> =
            thread.iter().find(|one| Some(&one.mail.message_id) == notice.mail.parent.as_ref());
        for (subject, commit) in entries {
            let is_it =
                |one: &&Message| one.mail.is_patch() && one.mail.subject.title == subject.title;
            let sent = answered.unwrap_or(&notice).row.date;
            let patch = thread.iter().filter(is_it).min_by_key(|one| one.row.date.abs_diff(sent));
            all.extend(patch.map(|patch| Listed {
                by_bot: notice.mail.is_bot(),
                patch: patch.clone(),
                commit,
                date: notice.row.date,
            }));
        }
    }
    Ok(all)
}

/// Parses a notice's entries: a line `- TITLE` or `[N/M] TITLE`, followed by an indented line that
/// ends in a commit id.
fn entries(notice: &Mail) -> Vec<(Subject, String)> {
    let lines: Vec<&str> = notice.text.lines().collect();
    let entry = |[title, below]: &[&str; 2]| {
        let title = title.strip_prefix("  - ").or(title.starts_with('[').then_some(title))?;
        let id = below.strip_prefix("  ")?.trim_end().rsplit([' ', '/']).next()?;
        let is_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| (Subject::parse(title), id.to_owned()))
    };
    lines.array_windows().filter_map(entry).collect()
}

/// The patches that the same address sent before under the same title and a lower version.
fn earlier(snapshot: &Snapshot, patch: &Message) -> anyhow::Result<Vec<String>> {
    let title = klmcp_metadata::Lookup::Title(patch.mail.subject.title_words());
    let all = snapshot.messages(&snapshot.metadata().lookup(&title)?, &Budget::unlimited())?;
    let version = |one: &Message| one.mail.subject.version.unwrap_or(1);
    let is_earlier = |one: &&Message| {
        one.mail.is_patch()
            && !one.mail.is_backport()
            && one.mail.sender.address == patch.mail.sender.address
            && one.row.date < patch.row.date
            && version(one) < version(patch)
    };
    Ok(all.iter().filter(is_earlier).map(|one| one.row.key.to_string()).collect())
}
