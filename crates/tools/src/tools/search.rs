//! `lore_search`: the mail that matches a query.

use klmcp_datadir::DocId;
use klmcp_metadata::Lookup;
use klmcp_query_router::{Cursor, Note, PREFIXES, Page, Prefix};
use klmcp_research::Research;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::call::Call;
use crate::common::Common;
use crate::parts::Hit;
use crate::room::Room;
use crate::tool::Tool;
use crate::tools::{seen_before, thread};
use crate::{Reply, ToolError};

/// The least size of a hit in a reply. It bounds how many hits are worth reading for a page.
const MIN_HIT_BYTES: usize = 500;
/// A longer query is not repeated in a suggestion.
const MAX_SUGGESTED_BYTES: usize = 300;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// Terms as in the tool's description.
    pub query: String,
    /// Hits per page; the size cap may shorten a page.
    #[serde(default = "default_limit")]
    #[schemars(range(max = 200))]
    pub limit: usize,
    /// Default relevance, which is newest if the query has no words.
    #[serde(default)]
    pub sort: Sort,
    /// One hit for each thread, or for each series with all its revisions and replies, shown by
    /// its cover.
    #[serde(default)]
    pub group: Group,
    /// Return all of each thread that holds a match.
    #[serde(default)]
    pub threads: bool,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Sort {
    #[default]
    Relevance,
    Newest,
    Oldest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Group {
    #[default]
    Message,
    Thread,
    Series,
}

fn default_limit() -> usize {
    20
}

impl Default for Request {
    fn default() -> Self {
        Self {
            query: String::new(),
            limit: default_limit(),
            sort: Sort::default(),
            group: Group::default(),
            threads: false,
            cursor: None,
        }
    }
}

impl Request {
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    pub hits: Vec<Hit>,
    /// Matching messages on all pages; an upper bound unless total_is_exact.
    pub total: u64,
    pub total_is_exact: bool,
    /// Terms that were added to the query.
    pub default_applied: Vec<String>,
}

impl Tool for Request {
    const NAME: &'static str = "lore_search";
    type Output = Output;

    fn description() -> String {
        let names = |prefix: &Prefix| prefix.names[0].to_owned() + ":";
        let prefixes = PREFIXES.chunk_by(|one, next| one.summary == next.summary).map(|alike| {
            format!(
                "{} {}",
                alike.iter().map(names).collect::<Vec<String>>().join(" "),
                alike[0].summary
            )
        });
        format!(
            "Search Linux kernel mailing lists: prose, diffs and headers, in lei's syntax. Examples:\n\
             dfn:fs/smb/server/ b:\"out of bounds\" rt:all\n\
             dfb:kfree_rcu f:ada@example.org d:2025-01..2025-06\n\
             /^\\+.*copy_from_user\\(.*len\\)/ -is:backport\n\
             Terms are ANDed; also OR, NOT, -term, (groups), s:(a OR b), \"phrases\", prefix*. No stemming. \
             A bare word matches subject or prose, and diffs too if it looks like code; ids and lore URLs are \
             recognised. /regex/ or /regex/i matches one diff line with its + or - in front. Only the last 5 years \
             are searched unless the query has a date or an id; rt:all lifts that. Dates: 2025-01-31, 2025-01, \
             2.weeks.ago, 90d, A..B.\n{}.",
            prefixes.collect::<Vec<String>>().join("; ")
        )
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let research = Research::new(call.snapshot, call.budget);
        let by_thread = |doc: DocId| call.snapshot.thread_of(doc);
        let by_series = |doc: DocId| research.series_group(doc);
        let mut request = klmcp_query_router::Request::new(&self.query);
        request.group = match self.group {
            Group::Message => None,
            Group::Thread => Some(&by_thread),
            Group::Series => Some(&by_series),
        };
        request.limit = self.limit.min(call.reply_bytes / MIN_HIT_BYTES);
        request.whole_threads = self.threads;
        request.after = call.resume(Cursor::parse)?;
        request.sort = match self.sort {
            Sort::Relevance => klmcp_query_router::Sort::Relevance,
            Sort::Newest => klmcp_query_router::Sort::Newest,
            Sort::Oldest => klmcp_query_router::Sort::Oldest,
        };
        let Page {
            hits,
            total,
            total_is_exact,
            complete,
            mut next,
            default_applied,
            notes,
            paths,
            ..
        } = call.snapshot.search(&request, call.budget)?;

        let mut common = Common::new(complete);
        notes.iter().for_each(|note| common.note(note));
        if total == 0 {
            lists_not_held(call, &paths).into_iter().for_each(|note| common.note(note));
        }
        for note in &notes {
            if let Note::Sentence(text) = note
                && text.len() <= MAX_SUGGESTED_BYTES
            {
                common.suggest(&seen_before::Request::new(text), "to rank by likeness");
            }
        }
        if notes.iter().any(|note| matches!(note, Note::OlderMail { .. }))
            && request.query.len() <= MAX_SUGGESTED_BYTES
        {
            common.suggest(&Self::new(format!("{} rt:all", self.query)), "to include older mail");
        }
        if let Some(first) = hits.first().filter(|_| request.after.is_none()) {
            let key = first.message.row.key.to_string();
            common.suggest(&thread::Request::new(key), "for the first hit's discussion");
        }
        let highlighter = (call.marks_matches)
            .then(|| call.snapshot.highlighter(request.query, call.budget))
            .transpose()?;
        let mut shown: Vec<Hit> = Vec::with_capacity(hits.len());
        let grace = call.budget.with_grace();
        let research = Research::new(call.snapshot, &grace);
        for found in &hits {
            let hit = Hit::new(found, highlighter.as_ref());
            let cover = if self.group == Group::Series {
                research.cover_of(found.message.doc)?
            } else {
                None
            };
            let cover = cover.filter(|&cover| cover != found.message.doc);
            let cover = cover.map(|doc| call.snapshot.header_of(doc, &grace)).transpose()?;
            let state = call.state_of(cover.as_ref().unwrap_or(&found.message), &mut common)?;
            shown.push(cover.iter().fold(hit, Hit::under).with_state(state));
        }
        let mut output = Output { hits: Vec::new(), total, total_is_exact, default_applied };
        let mut room = Room::beside(&common.around(&output), call.room());
        output.hits = shown.into_iter().take_while(|hit| room.take(hit)).collect();
        if output.hits.len() < hits.len() {
            next = Some(hits[output.hits.len() - 1].cursor);
        }
        common.next_cursor = next.map(|next| call.cursor(next));

        let mut body = Body::default();
        for hit in &output.hits {
            hit.write(&mut body);
            body.push('\n');
        }
        let summary = output.summary(self.group, !call.budget.cuts().is_empty());
        let cite_keys = output.hits.iter().map(|hit| hit.cite_key.clone()).collect();
        let default_applied = output.default_applied.clone();
        Ok(Reply { cite_keys, default_applied, ..Reply::new(output, common, body, &summary) })
    }
}

impl Output {
    /// `is_cut` means that a cap cut short the reading of a mail. The total may then be too
    /// low as well as too high.
    fn summary(&self, group: Group, is_cut: bool) -> String {
        let inexact = if is_cut { "about " } else { "at most " };
        let bound = if self.total_is_exact { "" } else { inexact };
        let noun = if self.total == 1 { "match" } else { "matches" };
        let mut text = format!("{bound}{} {noun}", self.total);
        text.extend(self.default_applied.iter().map(|term| format!(" within the default {term}")));
        text + match group {
            Group::Message => "\n",
            Group::Thread => ", of which one is shown for each thread\n",
            Group::Series => ", of which one is shown for each series\n",
        }
    }
}

/// For the first few of `paths`, a note if MAINTAINERS sends their patches only to lists that the archive
/// lacks. Both `l:` and `klmcp sync` know a list by the start of its address.
fn lists_not_held(call: &Call<'_>, paths: &[String]) -> Vec<String> {
    const MAX_PATHS: usize = 3;
    let Some(maintainers) = call.maintainers else { return Vec::new() };
    let is_held =
        |name: &&str| call.snapshot.metadata().lookup(&Lookup::List((*name).to_owned())).is_ok();
    let note = |path: &String| {
        let sections = maintainers.covering(path.trim_start_matches('/'));
        let addresses = &sections.iter().find(|section| !section.lists.is_empty())?.lists;
        let names: Vec<&str> =
            addresses.iter().filter_map(|address| address.split('@').next()).collect();
        let first = names.first().filter(|_| !names.iter().any(is_held))?;
        Some(format!(
            "MAINTAINERS sends {path} to {first}, which the archive lacks; `klmcp sync {first}` fetches it"
        ))
    };
    paths.iter().take(MAX_PATHS).filter_map(note).collect()
}
