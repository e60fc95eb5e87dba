//! `lore_review`: all that was said about a series, over all its revisions.

mod comment;
mod entries;

use std::collections::BTreeSet;

use klmcp_mail::FileDiff;
use klmcp_query_router::State;
use klmcp_research::{Posting, Research, Section, Series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::comment::Excerpts;
pub use self::comment::{Answer, Comment};
pub use self::entries::{Base, Check, Prerequisite, Tag};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{Brief, NO_ROLES, posting_of, write_section};
use crate::room::{Room, json_size, size_of_notes};
use crate::text::MailText;
use crate::tool::Tool;
use crate::{ErrorCode, Reply, ToolError};

const SHORTENED: &str =
    "comments that are not open were shortened to fit one reply; lore_message has them whole";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// Any mail of the series: Message-ID, lore URL or cite_key.
    pub message_id: Option<String>,
    /// 7 or more hex digits.
    pub commit: Option<String>,
    /// Only comments with neither answer nor change.
    #[serde(default)]
    pub open: bool,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

impl Request {
    pub fn of_message(message_id: impl Into<String>) -> Self {
        Self { message_id: Some(message_id.into()), ..Self::default() }
    }

    pub fn of_commit(commit: impl Into<String>) -> Self {
        Self { commit: Some(commit.into()), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// The cover or first patch of the latest revision.
    pub latest: Brief,
    pub version: u32,
    pub revisions: usize,
    /// As in lore_patch_status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
    /// People's comments on all pages.
    pub total_comments: usize,
    /// Those with neither answer nor change.
    pub open_comments: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Base>,
    pub prerequisites: Vec<Prerequisite>,
    /// Open ones first; then the latest revision first.
    pub comments: Vec<Comment>,
    /// What robots and AI reviewers found.
    pub checks: Vec<Check>,
    /// Given, and not carried by the latest revision.
    pub tags: Vec<Tag>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    Prerequisite(Prerequisite),
    Comment(Comment),
    Check(Check),
    Tag(Tag),
}

impl Item {
    /// Drops the URL if the item `before` is from the same mail, which may have dozens of comments.
    fn after(mut self, before: Option<&Self>) -> Self {
        if let (Some(Self::Comment(last)), Self::Comment(next)) = (before, &mut self)
            && last.message_id == next.message_id
        {
            next.lore_url = MailText::default();
        }
        self
    }
}

impl Tool for Request {
    const NAME: &'static str = "lore_review";
    type Output = Output;

    fn description() -> String {
        "What is still open in a series' review? People's comments on all its revisions, each with its code, the \
         author's answer and whether the code changed since; those with neither come first. Also robots' findings, \
         tags not carried, base and prerequisites. Give message_id or commit."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let doc = match (&self.message_id, &self.commit) {
            (Some(id), None) => call.message_or_reply("message_id", id, &mut common)?,
            (None, Some(typed)) => call.posting_of_commit(typed)?,
            _ => {
                return Err(ToolError::new(
                    ErrorCode::BadArgument,
                    "give either `message_id` or `commit`",
                ));
            }
        };
        let research = Research::new(call.snapshot, call.budget);
        let series = research.series(&posting_of(&research, doc)?)?;
        let latest: &Posting = series.latest();
        let review = research.review(&series)?;
        let sections = sections(call, &series)?;
        let (open, settled): (Vec<_>, Vec<_>) = review.comments.iter().partition(|it| it.is_open());
        let state = research.state(latest)?;
        let mut output = Output {
            latest: Brief::new(latest.lead()),
            version: latest.version,
            revisions: series.revisions.len(),
            state: state.map(State::name),
            total_comments: review.comments.len(),
            open_comments: open.len(),
            base: Base::of(call, latest)?,
            prerequisites: Vec::new(),
            comments: Vec::new(),
            checks: Vec::new(),
            tags: Vec::new(),
        };
        add_notes(call, &series, &output, &mut common);
        if state.is_some_and(State::is_open) {
            common.note(call.snapshot.trees_note());
        }

        let (prerequisites, tags) =
            (research.prerequisites(latest)?, research.loose_tags(&series)?);
        let memory = call.budget.reservation();
        let listed = |excerpts: Excerpts| {
            let comment = |comment: &&klmcp_research::Comment<'_>| {
                Item::Comment(Comment::new(comment, sections.as_deref(), excerpts, &common))
            };
            let all = (prerequisites.iter().map(Prerequisite::new).map(Item::Prerequisite))
                .chain(open.iter().map(comment))
                .chain(review.checks.iter().map(|check| Item::Check(Check::new(check, &common))))
                .chain(tags.iter().map(Tag::new).map(Item::Tag))
                .chain(settled.iter().filter(|_| !self.open).map(comment));
            let mut items: Vec<Item> = Vec::new();
            for item in all {
                call.budget.check_time()?;
                memory.grow(size_of::<Item>() + json_size(&item))?;
                items.push(item.after(items.last()));
            }
            Ok::<_, ToolError>(items)
        };
        let is_one_page = |items: &[Item], notes: &[&str]| {
            let cap = call.room().saturating_sub(size_of_notes(notes));
            let mut room = Room::beside(&common.around(&output), cap);
            items.iter().all(|item| room.take(item))
        };
        let mut items = listed(Excerpts::USUAL)?;
        if call.is_first_page() && !is_one_page(&items, &[]) {
            let short = listed(Excerpts::SHORT)?;
            if is_one_page(&short, &[SHORTENED]) {
                items = short;
                common.note(SHORTENED);
            }
        }
        for item in call.page(items, &output, &mut common)? {
            match item {
                Item::Prerequisite(one) => output.prerequisites.push(one),
                Item::Comment(one) => output.comments.push(one),
                Item::Check(one) => output.checks.push(one),
                Item::Tag(one) => output.tags.push(one),
            }
        }
        let summary =
            format!("comments: {}, open: {}\n", output.total_comments, output.open_comments);
        let body = output.text();
        Ok(Reply::new(output, common, body, &summary))
    }
}

/// The sections of MAINTAINERS that cover the files of any revision.
pub(crate) fn sections<'a>(
    call: &Call<'a>,
    series: &Series,
) -> Result<Option<Vec<&'a Section>>, ToolError> {
    let Some(maintainers) = call.maintainers else { return Ok(None) };
    let patches = series.revisions.iter().flat_map(|revision| &revision.posting.patches);
    let files = call.budget.each_cheap(patches.flat_map(|patch| patch.mail().files()));
    let paths: BTreeSet<String> = files.flat_map(FileDiff::paths).map(str::to_owned).collect();
    let sections = maintainers.covering_any(call.budget.each(&paths));
    call.budget.check_time()?;
    Ok(Some(sections))
}

fn add_notes(call: &Call<'_>, series: &Series, output: &Output, common: &mut Common) {
    let postings = || series.revisions.iter().map(|revision| &revision.posting);
    let mut members = postings().flat_map(|posting| posting.members());
    if members.all(|member| member.discussion.is_empty()) {
        common.note("the archive has no reply to any revision");
    } else if output.total_comments == 0 {
        common.note("no reply by another person asks for anything");
    } else if output.revisions == 1 {
        common.note("there is only one revision, so nothing has changed since any comment");
    }
    if output.total_comments > 0 && call.maintainers.is_none() {
        common.note(NO_ROLES);
    }
    let versions: BTreeSet<u32> = postings().map(|posting| posting.version).collect();
    if versions.len() < output.version as usize {
        common.note("the archive lacks some revisions, and so their review; lore_series_versions names them");
    }
    if postings().any(|posting| posting.missing().next().is_some()) {
        common.note("the archive lacks some of the patches, and perhaps comments on those");
    }
    let latest = series.latest();
    let first = latest.patches.first().filter(|_| latest.cover.is_none() && latest.total > 1);
    if first.is_some_and(|first| first.carried_from.is_none() && first.mail().parent.is_some()) {
        common.note("the archive has no cover for the latest revision, which may name a base and prerequisites");
    }
}

impl Output {
    fn text(&self) -> Body {
        let mut out = Body::default();
        self.latest.write(Some(Tone::Heading), &mut out);
        out.push(format!("\n  v{}, revisions: {}", self.version, self.revisions));
        if let Some(state) = self.state {
            out.push(", ").mark(Tone::of_state(state), state);
        }
        out.push('\n');
        self.base.iter().for_each(|base| base.write(&mut out));
        self.prerequisites.iter().for_each(|one| one.write(&mut out));
        let (open, settled) = self.comments.split_at(self.comments.partition_point(|it| it.open));
        write_section("open comments", open, Comment::write, &mut out);
        write_section("robots", &self.checks, Check::write, &mut out);
        write_section("tags not carried", &self.tags, Tag::write, &mut out);
        write_section(
            "comments that were answered, or whose code changed",
            settled,
            Comment::write,
            &mut out,
        );
        out
    }
}
