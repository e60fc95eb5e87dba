//! `lore_seen_before`.

use klmcp_query_router::Note;
use klmcp_research::{Change, Crash, Pasted, Research, Seen, Sighting};
use schemars::JsonSchema;
use serde::Serialize;

use super::sighting::{Entry, Sought};
use super::{Tool, reply};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::Body;
use crate::call::Call;
use crate::reply::{Common, Room};
use crate::schema::output_schema;
use crate::{ErrorCode, Reply, ToolError};

/// The longest text that `lore_seen_before` takes. The longest reports are a tenth of it.
pub const MAX_PASTED_BYTES: usize = 512 << 10;
/// No hit is smaller, so ranking more than a reply holds at this size would be in vain.
const MIN_HIT_BYTES: usize = 600;
/// Of the other crashes in a log, so many are named.
const MAX_NAMED: usize = 8;

pub(super) static TOOL: Tool = Tool {
    name: "lore_seen_before",
    description: || {
        "Has this crash been reported, or this change been posted? Give a kernel trace (oops, KASAN, \
         KMSAN, KCSAN, UBSAN, lockdep, hung task, RCU stall, BUG, WARNING) just as it was logged, or a \
         diff. Searches all years. Traces are ranked by kind of bug and by the rare frames they share, \
         diffs by patch-id and rare lines. One hit for each thread, best first, with what matched and, \
         for a crash, the patches that claim to fix it. A hit that is not is_close only shares some code."
            .to_owned()
    },
    parameters: &[
        Parameter {
            name: "text",
            kind: Kind::RequiredText,
            description: "A trace, log or diff, up to 512 KiB.",
        },
        Parameter {
            name: "crash",
            kind: Kind::Text,
            description: "Which crash in the text, from 1. Default: its diff if any, else 1.",
        },
        Parameter {
            name: "limit",
            kind: Kind::PageSize { default: 5, max: 40 },
            description: "Hits per page.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    /// What was read from the text.
    sought: Sought,
    hits: Vec<Entry>,
    #[serde(flatten)]
    common: Common,
}

enum Question<'a> {
    Crash(&'a Crash),
    Change(&'a Change),
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let text: &str = call.arguments.text("text");
    if text.len() > MAX_PASTED_BYTES {
        let remedy = format!(
            "`text` is longer than {} KiB; give one crash, from its BUG or WARNING line to the end \
             of its stacks, or one patch",
            MAX_PASTED_BYTES >> 10
        );
        return Err(ToolError::new(ErrorCode::TooLarge, remedy));
    }
    let pasted = Pasted::read(text);
    let mut common = call.common();
    let question: Question<'_> = choose(call, &pasted, &mut common)?;
    let given: usize = resume(call)?;
    let limit: usize = call.arguments.limit.min(call.reply_bytes / MIN_HIT_BYTES);
    // One more shows whether there is another page.
    let wanted: usize = given.saturating_add(limit).saturating_add(1);

    let research = Research::new(call.snapshot, call.budget);
    let (seen, sought): (Seen, Sought) = match question {
        Question::Crash(crash) => (research.seen_crash(crash, wanted)?, Sought::crash(crash)),
        Question::Change(change) => (research.seen_change(change, wanted)?, Sought::diff()),
    };
    let entry = |sighting: &Sighting, common: &mut Common| -> Result<Entry, ToolError> {
        Ok(match question {
            Question::Crash(_) => {
                Entry::crash(sighting, &research.fixes_of(&seen, sighting)?, common)
            }
            Question::Change(_) => Entry::diff(sighting),
        })
    };
    explain(call, &question, &seen, &mut common)?;
    if let Some(first) = seen.sightings.first().filter(|_| given == 0) {
        entry(first, &mut Common::uncapped())?.suggest(&mut common);
    }

    let mut output = Output { sought, hits: Vec::new(), common };
    // The frame has no count yet of the fixes that are left out.
    let mut room = Room::beside(&(&output, "truncated", "fixes", usize::MAX), call.reply_bytes);
    let mut hits: Vec<Entry> = Vec::new();
    for sighting in seen.sightings.iter().skip(given).take(limit) {
        call.budget.check_time()?;
        match entry(sighting, &mut output.common)? {
            entry if room.take(&entry) => hits.push(entry),
            _ => break,
        }
    }
    hits.truncate(call.fitting(&hits, &output));
    output.hits = hits;
    let shown = given + output.hits.len();
    if shown < seen.sightings.len() {
        let state = format!("{}.{shown}", call.snapshot.fingerprint());
        output.common.next_cursor = Some(call.cursor(state));
    }

    let mut body = Body::default();
    output.hits.iter().for_each(|hit| hit.write(&mut body));
    // The cap on work has a note of its own, and the remarks would blame the deadline.
    let remarks = format!("{}\n{}", output.sought, output.common.remarks());
    output.common.complete = seen.unread == 0;
    reply(&output, body, remarks)
}

/// How many hits the earlier pages gave. New mail changes every score, so it makes a cursor stale.
fn resume(call: &Call<'_>) -> Result<usize, ToolError> {
    let state: Option<(u64, usize)> = call.resume(|state| {
        let (generation, given) = state.split_once('.')?;
        generation.parse().ok().zip(given.parse().ok())
    })?;
    match state {
        Some((generation, _)) if generation != call.snapshot.fingerprint() => Err(ToolError::new(
            ErrorCode::BadCursor,
            "the archive has changed since this cursor was made; call again without it",
        )),
        _ => Ok(state.map_or(0, |(_, given)| given)),
    }
}

/// What to seek, with a note on what else the text has.
fn choose<'a>(
    call: &Call<'_>,
    Pasted { crashes, change, .. }: &'a Pasted,
    common: &mut Common,
) -> Result<Question<'a>, ToolError> {
    let refuse = |message: String| Err(ToolError::new(ErrorCode::BadArgument, message));
    let number: usize = match (call.arguments.optional("crash"), change) {
        (None, Some(change)) => {
            if crashes.iter().any(Crash::has_stack) {
                common
                    .note("the text has a diff, which was sought, and a trace; crash=1 seeks that");
            }
            return Ok(Question::Change(change));
        }
        (None, None) => 1,
        (Some(typed), _) => typed.trim().trim_end_matches(".0").parse().unwrap_or(0),
    };
    if crashes.is_empty() {
        let diff: &str = if change.is_none() { ", and no diff with an @@ line" } else { "" };
        return refuse(format!(
            "the text has no stack frame such as `name+0x1b/0x70`, besides those of the kernel's \
             own reporting{diff}; give the whole trace, or search for words with lore_search"
        ));
    }
    let Some(crash) = crashes.get(number.wrapping_sub(1)) else {
        return refuse(format!(
            "`crash` is a whole number from 1 to {} for this text",
            crashes.len()
        ));
    };
    if crashes.len() > 1 {
        let named = crashes.iter().zip(1..).take(MAX_NAMED).map(|(crash, number)| {
            let kind: &str = crash.kind.map_or("trace", |kind| kind.name());
            format!("{number}: {kind} at line {}", crash.line)
        });
        common.note(format!(
            "the text has {} different crashes, and only number {number} was sought; `crash` picks \
             another ({})",
            crashes.len(),
            named.collect::<Vec<String>>().join(", ")
        ));
    }
    Ok(Question::Crash(crash))
}

/// Notes on how far the answer can be trusted.
fn explain(
    call: &Call<'_>,
    question: &Question<'_>,
    seen: &Seen,
    common: &mut Common,
) -> Result<(), ToolError> {
    match question {
        Question::Crash(crash) if crash.is_doubtful() => {
            common.note(
                "the trace has only frames with a ? or of generic code, so no hit counts as close",
            );
        }
        Question::Crash(crash) if crash.functions().nth(1).is_none() => {
            common.note("only one function was there to compare, and different bugs can share it");
        }
        Question::Change(change) if !change.has_telling_lines() => {
            common.note(
                "the diff changes no line long enough to look up; only its patch-id was sought",
            );
        }
        _ => {}
    }
    if call.snapshot.is_reindex_advised() {
        common.note(Note::ReindexAdvised);
    }
    if seen.unread > 0 {
        common.note(format!(
            "the cap on work left {} mails unread that could score up to {:.2}, so a better match may \
             be missing; give more of the trace or diff, or narrow it down with lore_search",
            seen.unread, seen.best_unread
        ));
    }
    if !seen.sightings.iter().any(|sighting| sighting.is_close) {
        let verdict: &str = if seen.sightings.is_empty() {
            "nothing like it was found"
        } else {
            "none of these is close; they only share some code with it"
        };
        common.note(format!(
            "{verdict}. That does not show that it is new: quoted text, signatures, compressed or \
             binary attachments, linked logs, bug trackers and private lists are not searched (see \
             blind-spots://coverage). {}",
            call.holdings()?
        ));
    }
    Ok(())
}
