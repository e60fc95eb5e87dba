//! `lore_patch_diff`.

use std::collections::BTreeMap;
use std::sync::Arc;

use klmcp_research::{Comment, Member, PatchChange, Research};
use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::Comparison;
use super::parts::{Brief, is_default, write_list};
use super::series::CHANGELOG_BYTES;
use super::{Tool, reply};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::reply::Common;
use crate::schema::output_schema;
use crate::service::Call;
use crate::text::MailText;
use crate::{Reply, ToolError};

/// With these, an entry always fits in a page.
const DIFF_BYTES: usize = 7000;
const REVIEW_BYTES: usize = 4000;
const COMMENT_BYTES: usize = 400;
const QUOTE_BYTES: usize = 120;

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
    /// A diff of the two patches: the first column is its own, the second theirs.
    #[serde(skip_serializing_if = "is_default")]
    diff: MailText,
    /// Other people's comments on the old patch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    review: Vec<Remark>,
}

#[derive(Serialize, JsonSchema)]
struct Remark {
    from_addr: MailText,
    /// The cite_key of the mail that it is in.
    reply: String,
    #[serde(skip_serializing_if = "is_default")]
    quoted: MailText,
    text: MailText,
    /// The patch's sender replied to that mail.
    answered: bool,
    /// Whether the diff lines that it quotes differ in the new patch: a sign, and no proof.
    #[serde(skip_serializing_if = "Option::is_none")]
    quoted_code_changed: Option<bool>,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let mut common: Common = Common::new(true);
    let research: Research<'_> = Research::new(call.snapshot, call.budget);
    let comparison: Comparison = Comparison::asked(call, &research, &mut common)?;
    let side = |posting: &Arc<klmcp_research::Posting>, member: &Member| Side {
        version: member.carried_from.unwrap_or(posting.version),
        index: member.index,
        message: Brief::new(&member.message),
    };
    let Comparison { old, new, .. } = &comparison;

    let mut summary: BTreeMap<&'static str, usize> = BTreeMap::new();
    let mut entries: Vec<Entry> = Vec::new();
    for (before, after, reordered) in comparison.pairs() {
        call.budget.check_time()?;
        let change: Option<PatchChange> = before
            .zip(after)
            .map(|(before, after)| PatchChange::between(before.mail(), after.mail()));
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
        let mut pieces =
            MailText::pieces(diff, if call.is_capped() { DIFF_BYTES } else { usize::MAX });
        let comments =
            before.into_iter().flat_map(|before| before.comments(after.map(Member::mail)));
        entries.push(Entry {
            status,
            continued: false,
            old: before.map(|member| side(&old.posting, member)),
            new: after.map(|member| side(&new.posting, member)),
            reordered,
            changed_in: change.iter().flat_map(changed_in).collect(),
            diff: pieces.next().unwrap_or_default(),
            review: common.fit("review", comments.map(Remark::new), REVIEW_BYTES),
        });
        entries.extend(pieces.map(|diff| Entry {
            status,
            continued: true,
            diff,
            ..Entry::default()
        }));
    }

    let on_cover =
        old.posting.cover.iter().filter(|_| comparison.is_series && call.is_first_page());
    let changelog: Option<&str> = new.posting.changelog().filter(|_| call.is_first_page());
    let mut output: Output = Output {
        old: side(&old.posting, &old.member),
        new: side(&new.posting, &new.member),
        summary,
        changelog: common.fit_text("changelog", changelog.unwrap_or_default(), CHANGELOG_BYTES),
        cover_review: common.fit(
            "cover_review",
            on_cover.flat_map(|cover| cover.comments(None)).map(Remark::new),
            REVIEW_BYTES / 2,
        ),
        patches: Vec::new(),
        common,
    };
    (output.patches, output.common.next_cursor) = call.page(entries, &output)?;
    reply(&output, output.text(), output.common.remarks())
}

fn changed_in(change: &PatchChange) -> impl Iterator<Item = &'static str> {
    let only_context: bool = !change.in_message && !change.in_code && !change.diff.is_empty();
    let places =
        [("message", change.in_message), ("code", change.in_code), ("context", only_context)];
    places.into_iter().filter_map(|(place, is_changed)| is_changed.then_some(place))
}

impl Output {
    fn text(&self) -> String {
        let mut out: String = format!("old: {}\nnew: {}\n", self.old.message, self.new.message);
        write_list(
            "patches",
            self.summary.iter().map(|(status, count)| format!("{count} {status}")),
            &mut out,
        );
        self.changelog.quote("", &mut out);
        self.cover_review.iter().for_each(|remark| remark.write(&mut out));
        for entry in &self.patches {
            if let Some(named) = entry.new.as_ref().or(entry.old.as_ref()) {
                let [from, to] = [&entry.old, &entry.new].map(|side| {
                    side.as_ref().map_or("-".to_owned(), |side| side.index.to_string())
                });
                let details: Vec<&str> = entry
                    .changed_in
                    .iter()
                    .copied()
                    .chain(entry.reordered.then_some("reordered"))
                    .collect();
                let details: String = if details.is_empty() {
                    String::new()
                } else {
                    format!(" ({})", details.join(", "))
                };
                out.push_str(&format!(
                    "\n{from} -> {to} {}{details}: {}\n",
                    entry.status, named.message
                ));
            }
            entry.review.iter().for_each(|remark| remark.write(&mut out));
            write_list(
                "  diff",
                (!entry.diff.as_str().is_empty() && !entry.review.is_empty())
                    .then_some("old to new"),
                &mut out,
            );
            entry.diff.quote("  ", &mut out);
        }
        out
    }
}

impl Remark {
    fn new(comment: Comment<'_>) -> Self {
        Self {
            from_addr: MailText::field(&comment.reply.mail.sender.address),
            reply: comment.reply.row.key.to_string(),
            quoted: MailText::clipped(comment.quoted.unwrap_or_default(), QUOTE_BYTES),
            text: MailText::clipped(comment.text, COMMENT_BYTES),
            answered: comment.is_answered,
            quoted_code_changed: comment.is_code_changed,
        }
    }

    fn write(&self, out: &mut String) {
        let answered: &str = if self.answered { "answered" } else { "not answered" };
        let code: &str = match self.quoted_code_changed {
            Some(true) => ", quoted code changed",
            Some(false) => ", quoted code unchanged",
            None => "",
        };
        out.push_str(&format!(
            "  review by {} ({}), {answered}{code}:\n",
            self.from_addr, self.reply
        ));
        self.quoted.quote("  ", out);
        self.text.quote("  ", out);
    }
}
