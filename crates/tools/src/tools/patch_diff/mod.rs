//! `lore_patch_diff`: what changed between two revisions.

mod comparison;
mod remark;

use std::collections::BTreeMap;
use std::sync::Arc;

use klmcp_research::{Later, Member, Pair, PatchChange, Research};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::comparison::Comparison;
pub use self::remark::Remark;
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::parts::{Brief, CHANGELOG_BYTES, is_default, write_list};
use crate::room::{fits, in_groups};
use crate::text::MailText;
use crate::tones::write_range_diff_line;
use crate::tool::Tool;
use crate::tools::review;
use crate::{Reply, ToolError};

/// These limits ensure that one entry always fits in a page.
const DIFF_BYTES: usize = 7000;
const REVIEW_BYTES: usize = 4000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// The newer cover or patch: Message-ID, lore URL or cite_key.
    pub new: String,
    /// The older one. Default: the previous revision.
    pub old: Option<String>,
    /// Compare the whole series that the given patches are part of.
    #[serde(default)]
    pub series: bool,
    /// summary: the pairs and the review comments, without the diffs.
    #[serde(default)]
    pub view: View,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum View {
    #[default]
    Full,
    Summary,
}

impl Request {
    /// Compares `new` with its previous revision.
    pub fn new(new: impl Into<String>) -> Self {
        Self { new: new.into(), ..Self::default() }
    }

    /// Compares the whole series that `new` is part of with its previous revision.
    pub fn of_series(new: impl Into<String>) -> Self {
        Self { series: true, ..Self::new(new) }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    pub old: Side,
    pub new: Side,
    /// How many patches have each status, and how many were reordered.
    pub summary: BTreeMap<&'static str, usize>,
    /// What the sender says has changed.
    #[serde(skip_serializing_if = "is_default")]
    pub changelog: MailText,
    /// Comments on the old cover letter.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cover_review: Vec<Remark>,
    pub patches: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Side {
    pub version: u32,
    pub index: u32,
    #[serde(flatten)]
    pub message: Brief,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    /// `added`, `dropped`, `changed` or `unchanged`; `unpaired` if the archive lacks patches of the other side.
    pub status: &'static str,
    /// More of the diff or the review of the entry before.
    #[serde(skip_serializing_if = "is_default")]
    pub continued: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Side>,
    #[serde(skip_serializing_if = "is_default")]
    pub reordered: bool,
    /// `message`, `code`, or `context` if only the lines around its changes differ.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_in: Vec<&'static str>,
    /// How many lines differ between the two patches.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_lines: usize,
    /// A diff of the two patches: the first column is its own, the second theirs.
    #[serde(skip_serializing_if = "is_default")]
    pub diff: MailText,
    /// Other people's comments on the old patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub review: Vec<Remark>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    OnCover(Remark),
    Patch(Box<Entry>),
}

impl Tool for Request {
    const NAME: &'static str = "lore_patch_diff";
    type Output = Output;

    fn description() -> String {
        "What changed between two revisions, like git range-diff: patches added, dropped, reordered or changed, \
         a diff of each changed patch without line-number noise, and the old revision's review comments with \
         whether the lines they quote have changed. Give cover letters to compare series, or patches to compare \
         those. Example: new=\"20250101-topic-v4-0-1a2b@example.org\" compares v4 with v3."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let research = Research::new(call.snapshot, call.budget);
        let comparison = Comparison::new(
            call,
            &research,
            &self.new,
            self.old.as_deref(),
            self.series,
            &mut common,
        )?;
        if !comparison.is_series && comparison.new.posting.patches.len() > 1 {
            let key = comparison.new.member.message.row.key.to_string();
            common.suggest(&Self::of_series(key), "for the whole series");
        }
        let side = |posting: &Arc<klmcp_research::Posting>, member: &Member| Side {
            version: member.carried_from.unwrap_or(posting.version),
            index: member.index,
            message: Brief::new(&member.message),
        };
        let Comparison { old, new, .. } = &comparison;

        let revised = comparison.revised();
        let later = Later::new(&[&old.posting, &revised]);
        let is_summary = self.view == View::Summary;
        let mut summary: BTreeMap<&'static str, usize> = BTreeMap::new();
        let mut entries: Vec<Entry> = Vec::new();
        let memory = call.budget.reservation();
        for Pair { old: before, new: after, is_reordered: reordered, .. } in
            comparison.pairs(call.budget)?
        {
            call.budget.check_time()?;
            let change = before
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
            let diff = if is_summary { "" } else { diff };
            memory.grow(diff.len())?;
            call.budget.check_time()?;
            let mut pieces = MailText::pieces(diff, common.cap(DIFF_BYTES));
            let comments = before.map(|before| research.comments(&later, 0, before));
            let remarks = comments.transpose()?.into_iter().flatten().map(Remark::new);
            let mut reviews = in_groups(remarks, common.cap(REVIEW_BYTES)).into_iter();
            entries.push(Entry {
                status,
                continued: false,
                old: before.map(|member| side(&old.posting, member)),
                new: after.map(|member| side(&new.posting, member)),
                reordered,
                changed_in: change.iter().flat_map(changed_in).collect(),
                changed_lines,
                diff: pieces.next().unwrap_or_default(),
                review: reviews.next().unwrap_or_default(),
            });
            let more = || Entry { status, continued: true, ..Entry::default() };
            entries.extend(pieces.map(|diff| Entry { diff, ..more() }));
            entries.extend(reviews.map(|review| Entry { review, ..more() }));
        }

        if call.is_first_page() {
            let request = review::Request::of_message(new.posting.lead().row.key.to_string());
            common.suggest(&request, "for the comments on all revisions, and what robots found");
        }
        if !is_summary && call.is_first_page() && !fits(&entries, call.reply_bytes) {
            common.note(
                "this takes several pages; view=summary has the pairs and the review comments alone",
            );
        }
        let cover = old.posting.cover.as_ref().filter(|_| comparison.is_series);
        let on_cover = cover.map(|cover| research.comments(&later, 0, cover));
        let on_cover = on_cover.transpose()?.into_iter().flatten().map(Remark::new);
        let changelog = new.posting.changelog().filter(|_| call.is_first_page());
        let mut output = Output {
            old: side(&old.posting, &old.member),
            new: side(&new.posting, &new.member),
            summary,
            changelog: common.fit_text("changelog", changelog.unwrap_or_default(), CHANGELOG_BYTES),
            cover_review: Vec::new(),
            patches: Vec::new(),
        };
        let items =
            on_cover.map(Item::OnCover).chain(entries.into_iter().map(Box::new).map(Item::Patch));
        for item in call.page_of_lists(items, &output, &mut common)? {
            match item {
                Item::OnCover(remark) => output.cover_review.push(remark),
                Item::Patch(entry) => output.patches.push(*entry),
            }
        }
        let body = output.text();
        Ok(Reply::new(output, common, body, ""))
    }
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
