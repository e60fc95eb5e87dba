//! The fields that every reply has: whether it is complete, its cursor, and its notes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::room::Room;
use crate::text::{MailText, abridge};

const MAX_NOTE_BYTES: usize = 800;

/// What every tool's output has.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Common {
    // The schemas of all tools repeat these fields, so the server's instructions describe them instead.
    /// False if a cap cut it short, or the deadline; `next_cursor` then resumes it.
    #[schemars(description = "")]
    pub complete: bool,
    /// Pass as `cursor` for the next page. Absent on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(description = "")]
    pub next_cursor: Option<String>,
    /// By field, how much is on no page.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub truncated: BTreeMap<&'static str, usize>,
    /// What to know before trusting the answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(description = "")]
    pub notes: Vec<String>,
    /// Calls that usually follow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(description = "")]
    pub next_actions: Vec<NextAction>,
    /// Where a person can see this in a browser, if the server [has pages](crate::Service::with_public_url).
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(description = "")]
    pub page_url: Option<String>,
    /// Whether the reply has no size cap, as on a terminal.
    #[serde(skip)]
    is_uncapped: bool,
}

#[allow(missing_docs, reason = "doc comments go into the schemas, which must stay small")]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NextAction {
    pub tool: &'static str,
    pub arguments: BTreeMap<String, String>,
    pub why: &'static str,
}

/// The structured form of a reply: the tool's own fields, then the common ones.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Structured<T, C> {
    #[serde(flatten)]
    output: T,
    #[serde(flatten)]
    common: C,
}

impl Common {
    pub(crate) fn new(complete: bool) -> Self {
        Self { complete, ..Self::default() }
    }

    /// For a reply that has no size cap.
    pub(crate) fn uncapped() -> Self {
        Self { is_uncapped: true, ..Self::new(true) }
    }

    /// Returns `bytes`, or `usize::MAX` if the reply has no size cap.
    pub(crate) fn cap(&self, bytes: usize) -> usize {
        if self.is_uncapped { usize::MAX } else { bytes }
    }

    /// The leading `items` that fit in `bytes`. The rest are counted in `truncated`, under `field`.
    pub(crate) fn fit<T: Serialize>(
        &mut self,
        field: &'static str,
        items: impl IntoIterator<Item = T>,
        bytes: usize,
    ) -> Vec<T> {
        let mut room = Room::new(self.cap(bytes));
        let mut items = items.into_iter().peekable();
        let kept: Vec<T> = std::iter::from_fn(|| items.next_if(|item| room.take(item))).collect();
        // Very many items may be left, so count them without building them if possible.
        let left = match items.size_hint() {
            (lower, Some(upper)) if lower == upper => lower,
            _ => items.count(),
        };
        self.count_truncated(field, left);
        kept
    }

    /// The start of `text` that fits in `bytes`. The rest is counted in `truncated`, under `field`.
    pub(crate) fn fit_text(&mut self, field: &'static str, text: &str, bytes: usize) -> MailText {
        let kept: MailText = MailText::pieces(text, self.cap(bytes)).next().unwrap_or_default();
        self.count_truncated(field, text.len() - kept.as_str().len());
        kept
    }

    fn count_truncated(&mut self, field: &'static str, count: usize) {
        if count > 0 {
            *self.truncated.entry(field).or_default() += count;
        }
    }

    /// Adds a note, which must not quote mail.
    pub(crate) fn note(&mut self, note: impl ToString) {
        let note = abridge(&note.to_string(), MAX_NOTE_BYTES);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The structured form of a reply with `output`, for measuring its size.
    pub(crate) fn around<'a, T>(&'a self, output: &'a T) -> Structured<&'a T, &'a Self> {
        Structured { output, common: self }
    }

    pub(crate) fn remarks(&self) -> String {
        let stopped = (!self.complete)
            .then_some("the deadline or a cap stopped this call before it was complete");
        let cut = self
            .truncated
            .iter()
            .map(|(field, count)| format!("truncated: {count} more of {field}\n"));
        let notes = stopped.into_iter().chain(self.notes.iter().map(String::as_str));
        notes.map(|note| format!("note: {note}\n")).chain(cut).collect()
    }
}
