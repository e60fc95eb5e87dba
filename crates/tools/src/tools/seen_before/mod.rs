//! `lore_seen_before`: earlier reports of a crash, or earlier postings of a diff.

mod several;
mod sighting;

use klmcp_query_router::{BugState, Note, State};
use klmcp_research::{Change, Crash, Pasted, Research, Seen, Sighting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::sighting::{Entry, Matched, Sought};
use crate::body::Body;
use crate::call::Call;
use crate::common::Common;
pub use crate::parts::FixEntry;
use crate::room::Room;
use crate::tool::Tool;
use crate::{ErrorCode, Reply, ToolError};

/// The longest text that `lore_seen_before` takes. The longest reports are a tenth of it.
pub const MAX_PASTED_BYTES: usize = 512 << 10;
/// The least size of a hit in a reply. It bounds how many hits are worth ranking for a page.
const MIN_HIT_BYTES: usize = 600;
/// When a log has several crashes, the note lists at most this many.
const MAX_NAMED: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A trace, log, diff or several patches, up to 512 KiB.
    pub text: String,
    /// Which crash in the text, from 1. Default: its diff if any, else 1.
    pub crash: Option<String>,
    /// Hits per page, or for each of several patches.
    #[serde(default = "default_limit")]
    #[schemars(range(max = 40))]
    pub limit: usize,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

fn default_limit() -> usize {
    5
}

impl Default for Request {
    fn default() -> Self {
        Self { text: String::new(), crash: None, limit: default_limit(), cursor: None }
    }
}

impl Request {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// What was read from the text.
    pub sought: Sought,
    pub hits: Vec<Entry>,
}

enum Target<'a> {
    Crash(&'a Crash),
    Change(&'a Change),
}

impl Tool for Request {
    const NAME: &'static str = "lore_seen_before";
    type Output = Output;

    fn description() -> String {
        "Has this crash been reported, or this change been posted? Give a kernel trace (oops, KASAN, \
         KMSAN, KCSAN, UBSAN, lockdep, hung task, RCU stall, BUG, WARNING) just as it was logged, or a \
         diff. Searches all years. Traces are ranked by kind of bug and by the rare frames they share, \
         diffs by patch-id and rare lines. One hit for each thread, best first, with what matched and, \
         for a crash, the patches that claim to fix it. A hit that is not is_close only shares some code."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let text: &str = &self.text;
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
        let target = choose(self.crash.as_deref(), &pasted, &mut common)?;
        if matches!(target, Target::Change(_)) && pasted.changes.len() > 1 {
            return several::run(call, &pasted.changes, self.limit, common);
        }
        let given = resume(call)?;
        let limit = self.limit.min(call.reply_bytes / MIN_HIT_BYTES);
        // Ask for one extra hit, to learn whether there is another page.
        let wanted: usize = given.saturating_add(limit).saturating_add(1);

        let research = Research::new(call.snapshot, call.budget);
        let (seen, sought) = match target {
            Target::Crash(crash) => (research.seen_crash(crash, wanted)?, Sought::crash(crash)),
            Target::Change(change) => (research.seen_change(change, wanted)?, Sought::diff()),
        };
        let entry = |sighting: &Sighting, common: &mut Common| -> Result<Entry, ToolError> {
            let mut entry = match target {
                Target::Crash(_) => {
                    Entry::crash(sighting, &research.fixes_of(&seen, sighting)?, common)
                }
                Target::Change(_) => Entry::diff(sighting),
            };
            // A reply stands for the report that it discusses.
            let of_bug = call.snapshot.bug_state_around(sighting.message.doc, call.budget)?;
            let of_patch = call.snapshot.state_of(&sighting.message)?.map(State::name);
            entry.hit.state = of_patch.or(of_bug.map(BugState::name));
            Ok(entry)
        };
        explain(call, &target, &seen, &mut common)?;
        if let Some(first) = seen.sightings.first().filter(|_| given == 0) {
            entry(first, &mut Common::uncapped())?.suggest(&mut common);
        }

        let mut output = Output { sought, hits: Vec::new() };
        // Reserve room for the `truncated` count of fixes, which is not in the output yet.
        let mut room = Room::beside(
            &(common.around(&output), "truncated", "fixes", usize::MAX),
            call.reply_bytes,
        );
        let mut hits: Vec<Entry> = Vec::new();
        for sighting in seen.sightings.iter().skip(given).take(limit) {
            call.budget.check_time()?;
            match entry(sighting, &mut common)? {
                entry if room.take(&entry) => hits.push(entry),
                _ => break,
            }
        }
        hits.truncate(call.fitting(&hits, &common.around(&output)));
        output.hits = hits;
        let shown = given + output.hits.len();
        if shown < seen.sightings.len() {
            let state = format!("{}.{shown}", call.snapshot.fingerprint());
            common.next_cursor = Some(call.cursor(state));
        }

        let mut body = Body::default();
        output.hits.iter().for_each(|hit| hit.write(&mut body));
        let summary = format!("{}\n", output.sought);
        let mut reply = Reply::new(output, common, body, &summary);
        // Set this after the remarks are built, or they would add the generic note on the deadline.
        // The cap on work has a note of its own.
        reply.common.complete = seen.unread == 0;
        Ok(reply)
    }
}

/// How many hits earlier pages returned. New mail changes every score, so it makes a cursor stale.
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

/// Picks the crash or diff to search for, and adds a note if the text has others.
fn choose<'a>(
    crash: Option<&str>,
    Pasted { crashes, changes, .. }: &'a Pasted,
    common: &mut Common,
) -> Result<Target<'a>, ToolError> {
    let refuse = |message: String| Err(ToolError::new(ErrorCode::BadArgument, message));
    let change = changes.first();
    let number: usize = match (crash, change) {
        (None, Some(change)) => {
            if crashes.iter().any(Crash::has_stack) {
                common
                    .note("the text has a diff, which was sought, and a trace; crash=1 seeks that");
            }
            return Ok(Target::Change(change));
        }
        (None, None) => 1,
        (Some(typed), _) => typed.trim().trim_end_matches(".0").parse().unwrap_or(0),
    };
    if crashes.is_empty() {
        let diff = if change.is_none() { ", and no diff with an @@ line" } else { "" };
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
            let kind = crash.kind.map_or("trace", |kind| kind.name());
            format!("{number}: {kind} at line {}", crash.line)
        });
        common.note(format!(
            "the text has {} different crashes, and only number {number} was sought; `crash` picks \
             another ({})",
            crashes.len(),
            named.collect::<Vec<String>>().join(", ")
        ));
    }
    Ok(Target::Crash(crash))
}

/// Notes on how far the answer can be trusted.
fn explain(
    call: &Call<'_>,
    target: &Target<'_>,
    seen: &Seen,
    common: &mut Common,
) -> Result<(), ToolError> {
    match target {
        Target::Crash(crash) if crash.is_doubtful() => {
            common.note(
                "the trace has only frames with a ? or of generic code, so no hit counts as close",
            );
        }
        Target::Crash(crash) if crash.functions().nth(1).is_none() => {
            common.note("only one function was there to compare, and different bugs can share it");
        }
        Target::Change(change) if !change.has_telling_lines() => {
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
        let verdict = if seen.sightings.is_empty() {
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
