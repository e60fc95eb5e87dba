//! `lore_seen_before`: the threads that are most like a crash, a diff, a description or a mail.

mod notes;
mod several;
mod sighting;
mod target;

use klmcp_query_router::{BugState, State};
use klmcp_research::{Pasted, Research, Sighting};
use roaring::RoaringBitmap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::sighting::{Entry, Matched, Sought};
use self::target::Target;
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A description, trace, log, diff or several patches, up to 512 KiB.
    #[serde(default)]
    pub text: String,
    /// In place of text: find mail like this one.
    pub message_id: Option<String>,
    /// Only mail that matches this, as in lore_search but of all years.
    pub query: Option<String>,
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
        Self {
            text: String::new(),
            message_id: None,
            query: None,
            crash: None,
            limit: default_limit(),
            cursor: None,
        }
    }
}

impl Request {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Asks for mail like the one that `message_id` names.
    pub fn like(message_id: impl Into<String>) -> Self {
        Self { message_id: Some(message_id.into()), ..Self::default() }
    }

    /// The mail that `query` allows.
    fn filter(&self, call: &Call<'_>, common: &mut Common) -> Result<RoaringBitmap, ToolError> {
        let Some(query) = self.query.as_deref().filter(|query| !query.trim().is_empty()) else {
            return Ok(call.snapshot.metadata().live().clone());
        };
        let docs = call.snapshot.select_in_all_years(query, call.budget)?;
        if docs.is_empty() {
            common.note("`query` matches no mail; lore_search with it says why");
        }
        Ok(docs)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// What was read from the text.
    pub sought: Sought,
    pub hits: Vec<Entry>,
}

impl Tool for Request {
    const NAME: &'static str = "lore_seen_before";
    type Output = Output;

    fn description() -> String {
        "Has this been reported, or this change been posted? Give a description in your own words, a kernel \
         trace just as it was logged, both together, or a diff. Searches all years, and ranks by likeness, so no \
         word need match. One hit for each thread, best first, with what it shares, its state and the fixes of \
         its bug. A hit that is not is_close only shares some words or code."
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
        let mut common = call.common();
        let mut within = self.filter(call, &mut common)?;
        let named = self.message_id.as_deref().filter(|id| !id.trim().is_empty());
        let target: Target = match named {
            Some(id) if text.trim().is_empty() => {
                let doc = call.message_or_reply("message_id", id, &mut common)?;
                within -= call.snapshot.thread_of(doc)?;
                Target::like(&call.snapshot.message_within(doc, call.budget)?.mail)
            }
            Some(_) => {
                return Err(ToolError::new(
                    ErrorCode::BadArgument,
                    "give `text` or `message_id`, not both",
                ));
            }
            None => {
                let pasted = Pasted::read(text);
                if self.crash.is_none() && pasted.changes.len() > 1 {
                    return several::run(call, &pasted.changes, &within, self.limit, common);
                }
                Target::choose(text, pasted, self.crash.as_deref(), &mut common)?
            }
        };
        let given = resume(call)?;
        let limit = self.limit.min(call.reply_bytes / MIN_HIT_BYTES);
        // Ask for one extra hit, to learn whether there is another page.
        let wanted: usize = given.saturating_add(limit).saturating_add(1);

        let research = Research::new(call.snapshot, call.budget).within(within);
        let (seen, sought) = (target.seek(&research, wanted)?, Sought::new(&target));
        let entry = |sighting: &Sighting, common: &mut Common| -> Result<Entry, ToolError> {
            let mut entry = match target {
                Target::Change(_) => Entry::diff(sighting),
                _ => Entry::report(sighting, &research.fixes_of(&seen, sighting)?, common),
            };
            // A reply stands for the report that it discusses.
            let of_bug = call.snapshot.bug_state_around(sighting.message.doc, call.budget)?;
            let of_patch = call.snapshot.state_of(&sighting.message)?.map(State::name);
            entry.hit.state = of_patch.or(of_bug.map(BugState::name));
            Ok(entry)
        };
        notes::explain(call, &target, &seen, &mut common)?;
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
