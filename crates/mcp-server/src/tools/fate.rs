//! A patch's fate, as `lore_patch_status` shows it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use klmcp_query_router::Message;
use klmcp_research::{Cause, Evidence, Fate, Relation, Sequel, Stage};
use schemars::JsonSchema;
use serde::Serialize;

use super::day;
use super::parts::{Brief, write_list};
use crate::ToolError;
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::reply::{Common, json_size};
use crate::text::MailText;

const EVIDENCE_BYTES: usize = 3000;
const LIST_BYTES: usize = 1400;
/// For the counts of what is left out.
const SPARE_BYTES: usize = 400;
const QUOTE_BYTES: usize = 200;

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// applied, superseded, rejected, reviewed, discussed or unanswered.
    state: &'static str,
    /// How sure `applied` is: certain, high, medium or low.
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<&'static str>,
    /// By the surest evidence that names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// Its other ids, as after a rebase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_commits: Vec<String>,
    /// The posting that this is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Brief>,
    /// What shows the state, the surest first.
    evidence: Vec<Item>,
    /// Another posting of this patch, which was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    applied_instead: Option<Brief>,
    /// Notices of a posting that was since dropped or replaced, and NAKs that the state passes over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    history: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reviews: Vec<Item>,
    /// The reports that it closes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    closes: Vec<Item>,
    /// The commits that it fixes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fixes: Vec<Item>,
    /// Patches and commits that fix it, with every revision.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    later_fixes: Vec<Item>,
    /// A revert that was only posted may not have been applied.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reverts: Vec<Item>,
    /// By branch. `kind` is posted, queued, failed or committed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    backports: Vec<Item>,
    /// `kind` is the CVE id, and says if it was rejected.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cves: Vec<Item>,
    /// For a cover letter. `kind` is each one's state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<Item>,
    #[serde(flatten)]
    pub(super) common: Common,
}

/// A mail or a commit, and what it says.
#[derive(Default, Serialize, JsonSchema)]
struct Item {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    /// A tree or branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<MailText>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    #[serde(flatten)]
    message: Option<Brief>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from_addr: Option<MailText>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quote: Option<MailText>,
}

fn short(text: &str) -> MailText {
    MailText::clipped(text, QUOTE_BYTES)
}

impl Item {
    fn of(message: Option<&Arc<Message>>) -> Self {
        Self {
            message: message.map(|message| Brief::new(message)),
            date: message.map(|message| day(message.row.date)),
            from_addr: message.map(|message| short(&message.mail.sender.address)),
            ..Self::default()
        }
    }

    fn evidence(Evidence { sign, message, commit, tree, quote, .. }: &Evidence) -> Self {
        Self {
            kind: Some(sign.name().to_owned()),
            branch: tree.as_deref().map(short),
            commit: commit.clone(),
            quote: quote.as_deref().map(short),
            ..Self::of(message.as_ref())
        }
    }

    fn cause(Cause { named, message, .. }: &Cause) -> Self {
        Self { quote: Some(short(named)), ..Self::of(message.as_ref()) }
    }

    fn sequel(Sequel { relation, message, commit, .. }: &Sequel) -> Self {
        let (kind, branch): (Option<String>, Option<&String>) = match relation {
            Relation::Backport { branch, stage } => {
                (Some(stage_name(*stage).to_owned()), branch.as_ref())
            }
            Relation::Cve { id, is_rejected } => {
                (Some(if *is_rejected { format!("{id} (rejected)") } else { id.clone() }), None)
            }
            _ => (None, None),
        };
        Self {
            kind,
            branch: branch.or(commit.as_ref().map(|commit| &commit.tree)).map(|name| short(name)),
            commit: commit.as_ref().map(|commit| commit.id.clone()),
            quote: commit.as_ref().map(|commit| short(&commit.subject)),
            ..Self::of(message.as_ref())
        }
    }

    fn part(fate: &Fate) -> Self {
        Self {
            kind: Some(fate.state.name().to_owned()),
            commit: fate.commits.first().cloned(),
            message: fate.patch.as_deref().map(Brief::new),
            ..Self::default()
        }
    }
}

fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Queued => "queued",
        Stage::Failed => "failed",
        Stage::Committed => "committed",
        _ => "posted",
    }
}

impl Item {
    fn write(&self, out: &mut Body) {
        let Self { kind, branch, commit, message, date, from_addr, quote } = self;
        let facts: [(Option<Tone>, Option<String>); 5] = [
            (kind.as_deref().and_then(Tone::of_state), kind.clone()),
            (None, branch.as_ref().map(MailText::to_string)),
            (Some(Tone::Key), commit.clone()),
            (None, date.clone()),
            (Some(Tone::Sender), from_addr.as_ref().map(MailText::to_string)),
        ];
        let mut is_first = true;
        let mut gap = |later| if std::mem::take(&mut is_first) { "  " } else { later };
        for (tone, fact) in facts.into_iter().filter_map(|(tone, fact)| Some((tone, fact?))) {
            out.push(gap(", ")).mark(tone, fact);
        }
        if let Some(message) = message {
            message.write(None, out.push(gap(", ")));
        }
        if let Some(quote) = quote {
            out.push(gap("\n    ")).mark(Tone::Aside, "|").push(' ').push(quote);
        }
        out.push('\n');
    }
}

impl Output {
    pub(super) fn new(call: &Call<'_>, fate: &Fate, mut common: Common) -> Result<Self, ToolError> {
        let sequels = |is_wanted: fn(&Relation) -> bool| -> Vec<Item> {
            fate.sequels.iter().filter(|one| is_wanted(&one.relation)).map(Item::sequel).collect()
        };
        let reviews = fate.reviews.iter().map(|review| Item {
            kind: None,
            date: None,
            from_addr: None,
            ..Item::evidence(review)
        });
        let mut output = Self {
            state: fate.state.name(),
            confidence: fate.confidence().map(|confidence| confidence.name()),
            commit: fate.commits.first().cloned(),
            other_commits: common.fit(
                "other_commits",
                fate.commits.iter().skip(1).cloned(),
                QUOTE_BYTES,
            ),
            patch: fate.patch.as_deref().map(Brief::new),
            evidence: common.fit(
                "evidence",
                fate.evidence.iter().map(Item::evidence),
                EVIDENCE_BYTES,
            ),
            applied_instead: fate.applied_instead.as_deref().map(Brief::new),
            history: common.fit("history", fate.history.iter().map(Item::evidence), LIST_BYTES),
            reviews: common.fit("reviews", reviews, LIST_BYTES),
            closes: common.fit("closes", fate.reports.iter().map(Item::cause), LIST_BYTES / 2),
            fixes: common.fit("fixes", fate.culprits.iter().map(Item::cause), LIST_BYTES),
            later_fixes: Vec::new(),
            reverts: common.fit("reverts", sequels(|one| *one == Relation::Revert), LIST_BYTES),
            backports: Vec::new(),
            cves: common.fit(
                "cves",
                sequels(|one| matches!(one, Relation::Cve { .. })),
                LIST_BYTES / 2,
            ),
            patches: Vec::new(),
            common,
        };
        let parts: Vec<Item> = fate.parts.iter().map(Item::part).collect();
        (output.patches, output.common.next_cursor) = call.page(parts, &output)?;
        // The long lists share what room is left.
        let room = |output: &Self| call.room().saturating_sub(json_size(output) + SPARE_BYTES);
        let left: usize = room(&output);

        output.later_fixes =
            output.common.fit("later_fixes", sequels(|one| *one == Relation::Fix), left / 2);
        // Each branch and stage is shown once before any is shown twice.
        let mut backports: Vec<Item> = sequels(|one| matches!(one, Relation::Backport { .. }));
        let mut seen: BTreeSet<(Option<MailText>, Option<String>)> = BTreeSet::new();
        let firsts =
            backports.extract_if(.., |one| seen.insert((one.branch.clone(), one.kind.clone())));
        let firsts: Vec<Item> = firsts.collect();
        let left: usize = room(&output);
        output.backports =
            output.common.fit("backports", firsts.into_iter().chain(backports), left);
        output.backports.sort_by_cached_key(|one| {
            let numbers = one.branch.iter().flat_map(|branch| branch.as_str().split(['.', '-']));
            Reverse(numbers.map(|number| number.parse::<u32>().ok()).collect::<Vec<_>>())
        });
        Ok(output)
    }

    pub(super) fn text(&self) -> Body {
        let mut out = Body::default();
        if let Some(patch) = &self.patch {
            patch.write(Some(Tone::Heading), &mut out).push('\n');
        }
        let sure: String =
            self.confidence.iter().map(|how| format!(" (confidence: {how})")).collect();
        out.push("state: ").mark(Tone::of_state(self.state), self.state).push(sure).push('\n');
        write_list("commit", &self.commit, &mut out);
        write_list("other ids", &self.other_commits, &mut out);
        write_list("applied instead", &self.applied_instead, &mut out);
        for (heading, items) in [
            ("evidence", &self.evidence),
            ("history", &self.history),
            ("patches", &self.patches),
            ("reviews", &self.reviews),
            ("closes", &self.closes),
            ("fixes", &self.fixes),
            ("later fixes", &self.later_fixes),
            ("reverts", &self.reverts),
            ("backports", &self.backports),
            ("CVEs", &self.cves),
        ] {
            if !items.is_empty() {
                out.mark(Tone::Heading, format!("{heading}:")).push('\n');
            }
            items.iter().for_each(|item| item.write(&mut out));
        }
        out
    }
}
