//! What `lore_seen_before` sought and found, as replies show it.

use std::fmt;

use klmcp_datadir::Tier;
use klmcp_research::{BugKind, Fix, Sighting};
use schemars::JsonSchema;
use serde::Serialize;

use super::target::Target;
use crate::body::{Body, Tone};
use crate::common::Common;
use crate::parts::{FixEntry, Hit, is_default};
use crate::text::MailText;
use crate::tools::{status, thread};

const CRASH_AND_WORDS: &str = "crash and words";
const MAX_FRAMES: usize = 12;
const MAX_LINES: usize = 4;
/// Of each kind: words, identifiers and files.
const MAX_WORDS: usize = 6;
/// The length at which one frame or line is clipped.
const MAX_PIECE_BYTES: usize = 100;
/// Room for some twenty fixes, and still for the hit in one page. lore_bug pages through all.
const FIXES_BYTES: usize = 12_000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Sought {
    /// `crash`, `diff`, `words` or `crash and words`.
    pub what: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bug_kind: Option<&'static str>,
    /// The first of those that count, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<MailText>,
    /// How many patches the text has, if several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patches: Option<usize>,
    /// The numbers of those that have no close hit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_close: Vec<usize>,
}

impl Sought {
    pub(super) fn new(target: &Target) -> Self {
        match target {
            Target::Crash(crash, words) => Self {
                what: if words.is_some() { CRASH_AND_WORDS } else { "crash" },
                bug_kind: crash.kind.map(BugKind::name),
                frames: pieces(crash.functions(), MAX_FRAMES),
                ..Self::diff()
            },
            Target::Change(_) => Self::diff(),
            Target::Words(_) => Self { what: "words", ..Self::diff() },
        }
    }

    pub(super) fn diff() -> Self {
        Self {
            what: "diff",
            bug_kind: None,
            frames: Vec::new(),
            patches: None,
            not_close: Vec::new(),
        }
    }
}

impl fmt::Display for Sought {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(count) = self.patches {
            let numbers: Vec<String> = self.not_close.iter().map(usize::to_string).collect();
            let numbers = if numbers.is_empty() { "none".to_owned() } else { numbers.join(", ") };
            return write!(out, "sought: {count} patches; without a close hit: {numbers}");
        }
        write!(out, "sought: {}", self.bug_kind.unwrap_or(self.what))?;
        if !self.frames.is_empty() {
            write!(out, " in {}", joined(&self.frames))?;
        }
        if self.what == CRASH_AND_WORDS { write!(out, "; and its words") } else { Ok(()) }
    }
}

/// The mail that stands for a thread.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    #[serde(flatten)]
    pub hit: Hit,
    /// Which of the text's patches it is like, from 1, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<usize>,
    /// From 0 to 1.
    pub score: f64,
    /// Likely the same bug or change. If false, it only shares some code or words.
    pub is_close: bool,
    pub matched: Matched,
    /// Patches that are said to fix its bug, the surest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<FixEntry>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Matched {
    /// The kind of this mail's crash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bug_kind: Option<&'static str>,
    /// The first frames that both have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<MailText>,
    #[serde(skip_serializing_if = "is_default")]
    pub same_patch_id: bool,
    /// Some changed lines that both have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<MailText>,
    /// The most telling words that both have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<MailText>,
    /// Functions and other identifiers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<MailText>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<MailText>,
}

impl Entry {
    pub(super) fn report(sighting: &Sighting, fixes: &[Fix], common: &mut Common) -> Self {
        let mut matched =
            Matched { bug_kind: sighting.kind.map(BugKind::name), ..Matched::default() };
        if sighting.is_by_words {
            let (names, words): (Vec<&String>, _) =
                sighting.shared.iter().partition(|word| word.contains('_'));
            [matched.names, matched.words] = [names, words].map(|all| pieces(all, MAX_WORDS));
            matched.files = pieces(&sighting.files, MAX_WORDS);
        } else {
            matched.frames = pieces(&sighting.shared, MAX_FRAMES);
        }
        let fixes = common.fit("fixes", fixes.iter().map(FixEntry::new), FIXES_BYTES);
        Self { fixes, ..Self::new(sighting, Tier::Bm25, matched) }
    }

    pub(super) fn diff(sighting: &Sighting) -> Self {
        let same_patch_id = sighting.has_same_patch_id;
        let lines: Vec<MailText> =
            pieces(&sighting.shared, if same_patch_id { 0 } else { MAX_LINES });
        let tier = if same_patch_id { Tier::Metadata } else { Tier::Trigram };
        Self::new(sighting, tier, Matched { same_patch_id, lines, ..Matched::default() })
    }

    fn new(sighting: &Sighting, tier: Tier, matched: Matched) -> Self {
        // A score just below the threshold for a close hit must not be rounded up to it.
        let round: fn(f64) -> f64 = if sighting.is_close { f64::round } else { f64::floor };
        Self {
            hit: Hit::of(&sighting.message, sighting.place.clone(), &[tier], !sighting.is_by_words),
            patch: None,
            score: round(f64::from(sighting.score) * 100.0) / 100.0,
            is_close: sighting.is_close,
            matched,
            fixes: Vec::new(),
        }
    }

    /// Suggests follow-up calls. It is called on the best hit.
    pub(super) fn suggest(&self, common: &mut Common) {
        common.suggest(&thread::Request::new(&self.hit.cite_key), "for the first hit's discussion");
        let posted = self.fixes.iter().filter(|fix| fix.absent_title.is_none());
        if let Some(fix) = posted.filter_map(|fix| fix.mail.as_ref()).next() {
            common.suggest(
                &status::Request::of_message(&fix.message.cite_key),
                "for what became of its fix",
            );
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        self.hit.write(out);
        let Matched { bug_kind, frames, same_patch_id, lines, words, names, files } = &self.matched;
        let verdict = if self.is_close { "close" } else { "not close" };
        let shared = match (same_patch_id, lines.is_empty()) {
            (true, _) => "the same patch-id".to_owned(),
            (_, true) if frames.is_empty() => {
                match [files, names, words].map(Vec::as_slice).concat() {
                    none if none.is_empty() => "shares no telling word".to_owned(),
                    all => format!("shares {}", joined(&all)),
                }
            }
            (_, true) => format!("{}, shares {}", bug_kind.unwrap_or("trace"), joined(frames)),
            _ => "shares lines such as".to_owned(),
        };
        out.push("  ").mark(self.is_close.then_some(Tone::Notable), verdict);
        out.push(format!(" ({:.2}): {shared}\n", self.score));
        lines.iter().for_each(|line| out.quote("    ", line));
        self.fixes.iter().for_each(|fix| fix.write(out));
        out.push('\n');
    }
}

fn pieces(all: impl IntoIterator<Item = impl AsRef<str>>, limit: usize) -> Vec<MailText> {
    all.into_iter()
        .take(limit)
        .map(|one| MailText::clipped(one.as_ref(), MAX_PIECE_BYTES))
        .collect()
}

fn joined(frames: &[MailText]) -> String {
    frames.iter().map(MailText::to_string).collect::<Vec<String>>().join(", ")
}
