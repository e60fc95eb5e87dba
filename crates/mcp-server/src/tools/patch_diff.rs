//! `lore_patch_diff`.

use std::collections::BTreeMap;
use std::sync::Arc;

use klmcp_research::{Comment, Member, Pair, PatchChange, Research};
use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::Comparison;
use super::parts::{Brief, is_default, write_list};
use super::remark::Remark;
use super::series::CHANGELOG_BYTES;
use super::{Tool, reply};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::reply::{Common, fits};
use crate::schema::output_schema;
use crate::text::MailText;
use crate::tones::write_range_diff_line;
use crate::{Reply, ToolError};

/// With these, an entry always fits in a page.
const DIFF_BYTES: usize = 7000;
const REVIEW_BYTES: usize = 4000;

pub(super) static TOOL: Tool = Tool {
    name: "lore_patch_diff",
    description: || {
        "What changed between two revisions, like git range-diff: patches added, dropped, reordered or changed, \
         a diff of each changed patch without line-number noise, and the old revision's review comments with \
         whether the lines they quote have changed. Give cover letters to compare series, or patches to compare \
         those. Example: new=\"20250101-topic-v4-0-1a2b@example.org\" compares v4 with v3."
            .to_owned()
    },
    parameters: &[
        Parameter {
            name: "new",
            kind: Kind::RequiredText,
            description: "The newer cover or patch: Message-ID, lore URL or cite_key.",
        },
        Parameter {
            name: "old",
            kind: Kind::Text,
            description: "The older one. Default: the previous revision.",
        },
        Parameter {
            name: "series",
            kind: Kind::Flag,
            description: "Compare the whole series that the given patches are part of.",
        },
        Parameter {
            name: "view",
            kind: Kind::Choice(&["full", "summary"]),
            description: "summary: the pairs and the review comments, without the diffs.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    old: Side,
    new: Side,
    /// How many patches have each status, and how many were reordered.
    summary: BTreeMap<&'static str, usize>,
    /// What the sender says has changed.
    #[serde(skip_serializing_if = "is_default")]
    changelog: MailText,
    /// Comments on the old cover letter.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cover_review: Vec<Remark>,
    patches: Vec<Entry>,
    #[serde(flatten)]
    common: Common,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Side {
    version: u32,
    index: u32,
    #[serde(flatten)]
    message: Brief,
}

#[derive(Default, Serialize, JsonSchema)]
struct Entry {
    /// `added`, `dropped`, `changed` or `unchanged`; `unpaired` if the archive lacks patches of the other side.
    status: &'static str,
    /// More of the diff of the entry before.
    #[serde(skip_serializing_if = "is_default")]
    continued: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<Side>,
    #[serde(skip_serializing_if = "is_default")]
    reordered: bool,
    /// `message`, `code`, or `context` if only the lines around its changes differ.
    #[serde(skip_serializing_if = "is_default")]
    changed_in: Vec<&'static str>,
    /// How many lines differ between the two patches.
    #[serde(skip_serializing_if = "is_default")]
    changed_lines: usize,
    /// A diff of the two patches: the first column is its own, the second theirs.
    #[serde(skip_serializing_if = "is_default")]
    diff: MailText,
    /// Other people's comments on the old patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    review: Vec<Remark>,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let mut common = call.common();
    let research = Research::new(call.snapshot, call.budget);
    let comparison = Comparison::asked(call, &research, &mut common)?;
    let side = |posting: &Arc<klmcp_research::Posting>, member: &Member| Side {
        version: member.carried_from.unwrap_or(posting.version),
        index: member.index,
        message: Brief::new(&member.message),
    };
    let Comparison { old, new, .. } = &comparison;

    let is_summary = call.arguments.text("view") == "summary";
    let mut summary: BTreeMap<&'static str, usize> = BTreeMap::new();
    let mut entries: Vec<Entry> = Vec::new();
    let memory = call.budget.reservation();
    for Pair { old: before, new: after, is_reordered: reordered, .. } in
        comparison.pairs(call.budget)?
    {
        call.budget.check_time()?;
        let change: Option<PatchChange> = before
            .zip(after)
            .map(|(before, after)| {
                PatchChange::between(&before.message, &after.message, call.budget)
            })
            .transpose()?;
        let status: &str = match (&change, before) {
            (Some(change), _) if change.diff.is_empty() => "unchanged",
            (Some(_), _) => "changed",
            (None, Some(_)) if new.posting.missing().next().is_none() => "dropped",
            (None, None) if old.posting.missing().next().is_none() => "added",
            (None, _) => "unpaired",
        };
        for counted in std::iter::once(status).chain(reordered.then_some("reordered")) {
            *summary.entry(counted).or_default() += 1;
        }
        let diff: &str = change.as_ref().map_or("", |change| &change.diff);
        let changed_lines = diff.lines().filter(|line| line.starts_with(['+', '-'])).count();
        let diff: &str = if is_summary { "" } else { diff };
        memory.grow(diff.len())?;
        call.budget.check_time()?;
        let mut pieces = MailText::pieces(diff, common.cap(DIFF_BYTES));
        let comments = before.map(|before| before.comments(after.map(Member::mail), call.budget));
        let comments: Vec<Comment<'_>> = comments.transpose()?.unwrap_or_default();
        entries.push(Entry {
            status,
            continued: false,
            old: before.map(|member| side(&old.posting, member)),
            new: after.map(|member| side(&new.posting, member)),
            reordered,
            changed_in: change.iter().flat_map(changed_in).collect(),
            changed_lines,
            diff: pieces.next().unwrap_or_default(),
            review: common.fit("review", comments.into_iter().map(Remark::new), REVIEW_BYTES),
        });
        entries.extend(pieces.map(|diff| Entry {
            status,
            continued: true,
            diff,
            ..Entry::default()
        }));
    }

    if !is_summary && call.is_first_page() && !fits(&entries, call.reply_bytes) {
        common.note(
            "this takes several pages; view=summary has the pairs and the review comments alone",
        );
    }
    let on_cover =
        old.posting.cover.as_ref().filter(|_| comparison.is_series && call.is_first_page());
    let on_cover = on_cover.map(|cover| cover.comments(None, call.budget)).transpose()?;
    let changelog: Option<&str> = new.posting.changelog().filter(|_| call.is_first_page());
    let mut output = Output {
        old: side(&old.posting, &old.member),
        new: side(&new.posting, &new.member),
        summary,
        changelog: common.fit_text("changelog", changelog.unwrap_or_default(), CHANGELOG_BYTES),
        cover_review: common.fit(
            "cover_review",
            on_cover.unwrap_or_default().into_iter().map(Remark::new),
            REVIEW_BYTES / 2,
        ),
        patches: Vec::new(),
        common,
    };
    (output.patches, output.common.next_cursor) = call.page(entries, &output)?;
    reply(&output, output.text(), output.common.remarks())
}

fn changed_in(change: &PatchChange) -> impl Iterator<Item = &'static str> {
    let only_context = !change.in_message && !change.in_code && !change.diff.is_empty();
    let places =
        [("message", change.in_message), ("code", change.in_code), ("context", only_context)];
    places.into_iter().filter_map(|(place, is_changed)| is_changed.then_some(place))
}

impl Output {
    fn text(&self) -> Body {
        let mut out = Body::default();
        self.old.message.write(None, out.push("old: ")).push('\n');
        self.new.message.write(Some(Tone::Heading), out.push("new: ")).push('\n');
        write_list(
            "patches",
            self.summary.iter().map(|(status, count)| format!("{count} {status}")),
            &mut out,
        );
        out.quote("", &self.changelog);
        self.cover_review.iter().for_each(|remark| remark.write(&mut out));
        self.patches.iter().for_each(|entry| entry.write(&mut out));
        out
    }
}

impl Entry {
    fn write(&self, out: &mut Body) {
        if let Some(named) = self.new.as_ref().or(self.old.as_ref()) {
            let [from, to] = [&self.old, &self.new]
                .map(|side| side.as_ref().map_or("-".to_owned(), |side| side.index.to_string()));
            let mut details: Vec<String> =
                self.changed_in.iter().map(|&place| place.to_owned()).collect();
            details
                .extend((self.changed_lines > 0).then(|| format!("lines: {}", self.changed_lines)));
            details.extend(self.reordered.then(|| "reordered".to_owned()));
            let details: String = if details.is_empty() {
                String::new()
            } else {
                format!(" ({})", details.join(", "))
            };
            out.push(format!("\n{from} -> {to} ")).mark(Tone::of_state(self.status), self.status);
            named.message.write(Some(Tone::Heading), out.push(details).push(": ")).push('\n');
        }
        self.review.iter().for_each(|remark| remark.write(out));
        if !self.diff.as_str().is_empty() && !self.review.is_empty() {
            out.push("  diff:\n");
        }
        out.quote_with("  ", &self.diff, |out, (_, line)| write_range_diff_line(out, line));
    }
}
