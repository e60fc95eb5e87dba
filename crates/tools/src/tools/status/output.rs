//! What became of a patch, as `lore_patch_status` shows it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use klmcp_query_router::{Message, State};
use klmcp_research::{Cause, Evidence, Fate, FollowUp, Relation, Stage};
use schemars::JsonSchema;
use serde::Serialize;

use crate::ToolError;
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{Brief, write_list};
use crate::room::starts_first;
use crate::text::MailText;
use crate::time::day;

const LIST_BYTES: usize = 1400;
const QUOTE_BYTES: usize = 200;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// applied, superseded, rejected, reviewed, discussed or unanswered.
    pub state: &'static str,
    /// How sure `applied` is: certain, high, medium or low.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<&'static str>,
    /// Mainline's id, where any evidence gives that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Its other ids, as after a rebase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_commits: Vec<String>,
    /// The posting that this is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Brief>,
    /// What shows the state, the surest first.
    pub evidence: Vec<Item>,
    /// Another posting of this patch, which was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_instead: Option<Brief>,
    /// Notices of a posting that was since dropped or replaced, and NAKs that the state passes over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reviews: Vec<Item>,
    /// The reports that it closes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closes: Vec<Item>,
    /// The commits that it fixes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Item>,
    /// Patches and commits that fix it, with every revision.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_fixes: Vec<Item>,
    /// A revert that was only posted may not have been applied.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reverts: Vec<Item>,
    /// By branch. `kind` is posted, queued, failed or committed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub backports: Vec<Item>,
    /// `kind` is the CVE id, and says if it was rejected.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cves: Vec<Item>,
    /// For a cover letter: how many patches of the series were applied, from any revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patches_applied: Option<usize>,
    /// For a cover letter. `kind` is each one's state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Item>,
}

/// A mail or a commit, and what it says.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Item {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// A tree or branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<MailText>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(flatten)]
    pub message: Option<Brief>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_addr: Option<MailText>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<MailText>,
}

/// One of the lists of an [`Output`].
type List = fn(&mut Output) -> &mut Vec<Item>;

#[derive(Serialize)]
#[serde(transparent)]
struct Listed {
    #[serde(skip)]
    list: List,
    item: Item,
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

    pub(crate) fn follow_up(FollowUp { relation, message, commit, .. }: &FollowUp) -> Self {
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

pub(crate) fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Queued => "queued",
        Stage::Failed => "failed",
        Stage::Committed => "committed",
        _ => "posted",
    }
}

impl Item {
    pub(crate) fn write(&self, out: &mut Body) {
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
            out.push(gap("\n    ")).mark(Tone::Dim, "|").push(' ').push(quote);
        }
        out.push('\n');
    }
}

impl Output {
    pub(super) fn new(
        call: &Call<'_>,
        fate: &Fate,
        common: &mut Common,
    ) -> Result<Self, ToolError> {
        let follow_ups = |is_wanted: fn(&Relation) -> bool| -> Vec<Item> {
            fate.follow_ups
                .iter()
                .filter(|one| is_wanted(&one.relation))
                .map(Item::follow_up)
                .collect()
        };
        let reviews = fate.reviews.iter().map(|review| Item {
            kind: None,
            date: None,
            from_addr: None,
            ..Item::evidence(review)
        });
        // Each branch and stage is shown once before any is shown twice.
        let mut backports: Vec<Item> = follow_ups(|one| matches!(one, Relation::Backport { .. }));
        let mut seen: BTreeSet<(Option<MailText>, Option<String>)> = BTreeSet::new();
        let firsts =
            backports.extract_if(.., |one| seen.insert((one.branch.clone(), one.kind.clone())));
        let firsts: Vec<Item> = firsts.collect();
        let lists: [(List, usize, Vec<Item>); 10] = [
            (
                |it| &mut it.evidence,
                2 * LIST_BYTES,
                fate.evidence.iter().map(Item::evidence).collect(),
            ),
            (|it| &mut it.history, LIST_BYTES, fate.history.iter().map(Item::evidence).collect()),
            (|it| &mut it.reviews, LIST_BYTES, reviews.collect()),
            (|it| &mut it.closes, LIST_BYTES / 2, fate.reports.iter().map(Item::cause).collect()),
            (|it| &mut it.fixes, LIST_BYTES, fate.culprits.iter().map(Item::cause).collect()),
            (|it| &mut it.reverts, LIST_BYTES, follow_ups(|one| *one == Relation::Revert)),
            (
                |it| &mut it.cves,
                LIST_BYTES / 2,
                follow_ups(|one| matches!(one, Relation::Cve { .. })),
            ),
            (|it| &mut it.patches, usize::MAX, fate.parts.iter().map(Item::part).collect()),
            (|it| &mut it.later_fixes, 3 * LIST_BYTES, follow_ups(|one| *one == Relation::Fix)),
            (|it| &mut it.backports, usize::MAX, [firsts, backports].concat()),
        ];
        let lists = lists.map(|(list, bytes, items)| {
            (items.into_iter().map(|item| Listed { list, item }).collect(), bytes)
        });
        let applied = fate.parts.iter().filter(|part| part.state == State::Applied).count();
        let mut output = Self {
            state: fate.state.name(),
            confidence: fate.confidence().map(|confidence| confidence.name()),
            commit: fate.commits.first().cloned(),
            other_commits: fate.commits.iter().skip(1).cloned().collect(),
            patch: fate.patch.as_deref().map(Brief::new),
            applied_instead: fate.applied_instead.as_deref().map(Brief::new),
            patches_applied: (!fate.parts.is_empty()).then_some(fate.applied_earlier + applied),
            ..Self::default()
        };
        for Listed { list, item } in call.page_of_lists(starts_first(lists), &output, common)? {
            list(&mut output).push(item);
        }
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
