//! What the benchmarks ask: drawn from the archive's own patches, or read from a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use jiff::Timestamp;
use klmcp_datadir::DocId;
use klmcp_mail::Mail;
use klmcp_query_router::{Archive, Message};
use serde_json::{Value, json};

use crate::lot::{lot, shuffled};

const OF_EACH_KIND: usize = 12;
const PATCHES_DRAWN: usize = 100;
/// A description is the title of a report, and so many of its first words.
const DESCRIBING_WORDS: usize = 100;
const QUEUES_DRAWN: usize = 20;
/// Enough to cover every patch of the reference corpus, and few enough to hold in memory.
const PATCHES_FOR_FILES: usize = 50_000;

#[derive(clap::Args, Default)]
#[group(skip)]
pub(crate) struct Options {
    /// Lines of JSON with `kind` and `query`, to search for instead of drawing queries
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct Question {
    pub(crate) kind: String,
    pub(crate) tool: &'static str,
    pub(crate) arguments: Value,
}

impl Question {
    /// A search over all years.
    pub(crate) fn search(kind: &str, query: &str) -> Self {
        let arguments: Value = json!({ "query": format!("rt:all {query}") });
        Self { kind: kind.to_owned(), tool: "lore_search", arguments }
    }

    pub(crate) fn in_default_window(&self) -> Self {
        Self { arguments: json!({ "query": self.query() }), ..self.clone() }
    }

    /// The query as it was given to [`search`](Self::search), without `rt:all`.
    pub(crate) fn query(&self) -> &str {
        self.arguments["query"].as_str().unwrap_or_default().trim_start_matches("rt:all ")
    }
}

impl Options {
    pub(crate) fn gather(&self, dir: &Path) -> anyhow::Result<Vec<Question>> {
        let Some(path) = &self.questions else { return drawn_searches(dir) };
        let mut questions: Vec<Question> = Vec::new();
        for line in std::fs::read_to_string(path).context("cannot read the questions")?.lines() {
            let case: Value = serde_json::from_str(line)?;
            let found: Option<(&str, &str)> = case["kind"].as_str().zip(case["query"].as_str());
            questions.extend(found.map(|(kind, query)| Question::search(kind, query)));
        }
        Ok(questions)
    }
}

fn drawn_searches(dir: &Path) -> anyhow::Result<Vec<Question>> {
    let mut kinds: BTreeMap<&str, Vec<Question>> = BTreeMap::new();
    for (kind, query) in patches(dir, PATCHES_DRAWN)?.iter().flat_map(queries) {
        kinds.entry(kind).or_default().extend(query.map(|query| Question::search(kind, &query)));
    }
    Ok(kinds.into_values().flat_map(|all| all.into_iter().take(OF_EACH_KIND)).collect())
}

/// Calls of the tools other than search, about randomly drawn patches.
pub(crate) fn readings(dir: &Path) -> anyhow::Result<Vec<Question>> {
    let mut questions: Vec<Question> = Vec::new();
    // A kind is the tool's name, optionally followed by a comma and the variant of the call.
    let mut ask = |kind: &'static str, arguments: Value| {
        let tool = kind.split_once(',').map_or(kind, |(tool, _)| tool);
        questions.push(Question { kind: kind.to_owned(), tool, arguments });
    };
    let groupings = ["list", "sender", "file", "month", "reviewer"].into_iter().cycle();
    for (mail, by) in patches(dir, PATCHES_DRAWN)?.into_iter().zip(groupings) {
        for tool in [
            "lore_message",
            "lore_thread",
            "lore_patch",
            "lore_series_versions",
            "lore_patch_status",
            "lore_review",
        ] {
            ask(tool, json!({ "message_id": mail.message_id }));
        }
        if mail.subject.version > Some(1) {
            ask("lore_patch_diff", json!({ "new": mail.message_id }));
        }
        // Drawing a patch favours files that many patches touch, hence "busy".
        if let Some((path, date)) = mail.files().find_map(|file| file.path()).zip(mail.date) {
            ask("lore_activity, busy", json!({ "file": path, "since": days_to(182, date)? }));
            let query = format!("rt:all dfn:\"{path}\"");
            ask("lore_count", json!({ "query": query, "by": by }));
            let steps: Value = json!([
                { "id": "s", "tool": "lore_search", "args": { "query": query, "limit": 5 } },
                { "tool": "lore_thread", "for_each": "${s.hits}", "args": { "message_id": "${item.cite_key}" } },
                { "tool": "lore_count", "args": { "query": "rt:all f:${s.hits[0].from_addr}" } },
            ]);
            ask("lore_plan", json!({ "steps": steps }));
        }
    }
    let snapshot = Archive::new(dir).snapshot()?;
    for doc in shuffled(&snapshot, "is:patch rt:all", 2)?.into_iter().take(QUEUES_DRAWN) {
        let Message { row, lists, .. } = snapshot.message(doc)?;
        ask("lore_queue", json!({ "list": lists.first(), "since": days_to(91, row.date.into())? }));
    }
    let of_bugs = ["is:report rt:all", "cve:* rt:all"].map(|query| shuffled(&snapshot, query, 3));
    for docs in of_bugs {
        for doc in docs?.into_iter().take(PATCHES_DRAWN) {
            let mail = snapshot.message(doc)?.mail;
            ask("lore_bug", json!({ "id": mail.message_id }));
            let words = mail.own_runs().flat_map(|(_, run)| run.split_whitespace());
            let words = words.filter(|word| !word.contains("+0x")).take(DESCRIBING_WORDS);
            let text =
                format!("{}. {}", mail.subject.title, words.collect::<Vec<&str>>().join(" "));
            ask("lore_seen_before", json!({ "text": text }));
        }
    }
    let mut files: BTreeMap<u64, (String, i64)> = BTreeMap::new();
    for mail in patches(dir, PATCHES_FOR_FILES)? {
        for (path, date) in mail.files().filter_map(|file| file.path().zip(mail.date)) {
            files.entry(lot(1, path)).or_insert((path.to_owned(), date));
        }
    }
    for (path, date) in files.into_values().take(PATCHES_DRAWN) {
        ask("lore_activity, any", json!({ "file": path, "since": days_to(182, date)? }));
    }
    Ok(questions)
}

/// So many `days` up to `date`. The default, the last six months, may hold none of a corpus's mail.
fn days_to(days: i64, date: i64) -> anyhow::Result<String> {
    let day = |second: i64| Timestamp::from_second(second).map(|time| time.strftime("%F"));
    Ok(format!("{}..{}", day(date - days * 86_400)?, day(date)?))
}

fn patches(dir: &Path, limit: usize) -> anyhow::Result<Vec<Mail>> {
    let snapshot = Archive::new(dir).snapshot()?;
    let drawn: Vec<DocId> = shuffled(&snapshot, "is:patch rt:all", 1)?;
    drawn.into_iter().take(limit).map(|doc| Ok(snapshot.message(doc)?.mail)).collect()
}

/// A query of each kind that finds `mail`, or `None` if the mail has nothing to build it from.
fn queries(mail: &Mail) -> [(&'static str, Option<String>); 11] {
    let is_word = |word: &&str| word.len() > 3 && word.bytes().all(|b| b.is_ascii_lowercase());
    let longest =
        |text: &str| Some(text.split(' ').filter(is_word).max_by_key(|w| w.len())?.to_owned());
    let prose = mail.prose_runs().next().map_or("", |(_, run)| run);
    let words: Vec<&str> = prose.lines().next().unwrap_or_default().split(' ').collect();
    let phrase =
        words.windows(3).find(|three| three.iter().all(is_word)).map(|three| three.join(" "));
    let callee = |line: &str| {
        let before = line.strip_prefix('+')?.split_once('(')?.0;
        let name = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        (name.len() >= 10).then(|| name.to_owned())
    };
    let name = mail.diff_lines().find_map(|(_, line)| callee(line));
    let path = mail.files().find_map(|file| file.path());
    let (name, from) = (name.as_deref(), &mail.sender.address);
    [
        ("from", Some(format!("f:{from}"))),
        ("subject", longest(&mail.subject.title).map(|word| format!("s:{word}"))),
        ("prose", longest(prose).map(|word| format!("nq:{word}"))),
        ("phrase", phrase.map(|phrase| format!("b:\"{phrase}\""))),
        ("file", path.map(|path| format!("dfn:{path}"))),
        ("thread", Some(format!("thread:{}", mail.message_id))),
        ("added", name.map(|name| format!("dfb:{name}"))),
        ("fragment", name.map(|name| format!("df:\"{}(\"", &name[2..]))),
        ("regex", name.map(|name| format!(r"/^\+.*{name}\(/"))),
        ("and", path.zip(name).map(|(path, name)| format!("dfn:{path} df:{name}"))),
        ("not", name.map(|name| format!("dfb:{name} NOT is:reply"))),
    ]
}

#[test]
fn every_drawn_query_finds_the_patch_that_it_is_drawn_from() -> anyhow::Result<()> {
    let scratch = tempfile::TempDir::new()?;
    let (file, dir) = (scratch.path().join("lark.eml"), scratch.path().join("data"));
    let raw = "From: Devi Rao <devi@example.org>\nSubject: [PATCH] larkfs: take the lock\n\
        Message-ID: <lock@example.org>\nDate: Mon, 5 Jan 2026 10:00:00 +0000\n\n\
        Truncate races with writeback here.\n---\n\
        diff --git a/fs/lark.c b/fs/lark.c\n--- a/fs/lark.c\n+++ b/fs/lark.c\n\
        @@ -1 +1,2 @@\n int size;\n+lark_lock_inode(inode);\n";
    std::fs::write(&file, raw)?;
    let start = ["klmcp", "--config=/dev/null", "ingest", "--list=lark"].map(Into::into);
    klmcp::run(start.into_iter().chain([file.into(), "--data-dir".into(), dir.clone().into()]));
    let snapshot = Archive::new(&dir).snapshot()?;
    for (kind, query) in queries(&Mail::parse(raw.as_bytes())) {
        let query = format!("rt:all {}", query.context(kind)?);
        assert_eq!(shuffled(&snapshot, &query, 1)?.len(), 1, "{query}");
    }
    Ok(())
}
