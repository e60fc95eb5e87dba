//! Queries a server, and classifies its answers by how they differ from the undamaged archive's.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::ensure;
use klmcp_datadir::DataDir;
use serde_json::Value;

use super::Program;
use super::archive::{SECRET, questions};
use crate::questions::Question;
use crate::session::Session;
use crate::times::Times;

const SCRUBBED: &str = "the scrub has checked every file";
/// A scrub of this archive takes some tens of milliseconds.
const MAX_SCRUB_TIME: Duration = Duration::from_secs(10);

/// Counts of answers.
#[derive(Default)]
pub(super) struct Outcome {
    /// Answers that contain text of a removed or redacted mail.
    pub(super) leaks: usize,
    /// Answers that differ from the baseline, and are not a `bad_archive` error.
    pub(super) changes: usize,
    /// Answers that are a `bad_archive` error, or have a note on damage.
    pub(super) reports: usize,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { leaks, changes, reports } = self;
        write!(
            formatter,
            "{leaks} answers leaked, {changes} changed silently, {reports} told of damage"
        )
    }
}

struct Answer {
    /// The structured content without the cursor and any note on damage, or the whole error.
    text: String,
    is_refusal: bool,
    has_note: bool,
}

/// The questions, each with the answer from the sound archive.
pub(super) struct Baseline<'a> {
    program: Program<'a>,
    cases: Vec<(Question, String)>,
    has_scrub: bool,
}

impl<'a> Baseline<'a> {
    pub(super) fn of(program: Program<'a>, dir: &Path) -> anyhow::Result<Self> {
        let (mut session, has_scrub) = start_and_scrub(program, dir, MAX_SCRUB_TIME)?;
        if !has_scrub {
            println!("this program does not scrub, so nothing is waited for");
        }
        let mut cases = Vec::new();
        for question in questions() {
            let Answer { text, is_refusal, has_note } = ask(&mut session, &question);
            let is_for_secret = question.arguments.to_string().contains(SECRET);
            let is_empty = text.contains("\"total\":0");
            let is_sound = !is_refusal && !has_note && is_empty == is_for_secret;
            ensure!(
                is_sound && (is_for_secret || !text.contains(SECRET)),
                "{}: {text}",
                question.arguments
            );
            cases.push((question, text));
        }
        Ok(Self { program, cases, has_scrub })
    }

    pub(super) fn len(&self) -> usize {
        self.cases.len()
    }

    /// Asks every question with the scrub off. A server that has found damage refuses all later
    /// calls, which would hide any wrong answers to them. So it is restarted after each refusal,
    /// unless the archive does not even open.
    pub(super) fn before_scrub(&self, dir: &Path) -> anyhow::Result<Outcome> {
        let (mut outcome, mut session) = (Outcome::default(), None);
        let mut does_not_open = false;
        for (number, (question, sound)) in self.cases.iter().enumerate() {
            let mut server = match session.take() {
                Some(server) => server,
                None => {
                    let mut command = self.program.on(dir)?;
                    command.arg("serve").env("KLMCP_SCRUB_RATE", "0");
                    Session::with(command.stderr(std::process::Stdio::null()))?
                }
            };
            let answer = ask(&mut server, question);
            does_not_open |= number == 0 && answer.is_refusal;
            session = (does_not_open || !answer.is_refusal).then_some(server);
            outcome.add(&answer, sound);
        }
        Ok(outcome)
    }

    pub(super) fn after_scrub(&self, dir: &Path) -> anyhow::Result<Outcome> {
        // Without a generation there is nothing to scrub.
        let is_due = self.has_scrub && DataDir::new(dir).generation().is_ok();
        let limit = if is_due { MAX_SCRUB_TIME } else { Duration::ZERO };
        let (mut session, is_scrubbed) = start_and_scrub(self.program, dir, limit)?;
        ensure!(is_scrubbed || !is_due, "the scrub did not end within {limit:?}");
        let mut outcome = Outcome::default();
        for (question, sound) in &self.cases {
            outcome.add(&ask(&mut session, question), sound);
        }
        Ok(outcome)
    }
}

impl Outcome {
    fn add(&mut self, answer: &Answer, sound: &str) {
        // A reply to a search for the secret may quote the query, so compare with the baseline.
        self.leaks +=
            usize::from(answer.text.matches(SECRET).count() > sound.matches(SECRET).count());
        self.changes += usize::from(!answer.is_refusal && answer.text != sound);
        self.reports += usize::from(answer.is_refusal || answer.has_note);
    }
}

/// Starts a server and waits for its scrub. Also returns whether the scrub ended within `limit`.
fn start_and_scrub(
    program: Program<'_>,
    dir: &Path,
    limit: Duration,
) -> anyhow::Result<(Session, bool)> {
    let log = tempfile::NamedTempFile::new()?;
    let mut command = program.on(dir)?;
    let session = Session::with(command.args(["serve", "--log=info"]).stderr(log.reopen()?))?;
    let started = Instant::now();
    while started.elapsed() < limit {
        if String::from_utf8_lossy(&fs::read(log.path())?).contains(SCRUBBED) {
            return Ok((session, true));
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok((session, false))
}

fn ask(session: &mut Session, question: &Question) -> Answer {
    let mut content: Value = match session.ask(question, &mut Times::default()) {
        Ok(content) => content,
        Err(error) => {
            let text = error.root_cause().to_string();
            return Answer { is_refusal: text.contains("bad_archive: "), text, has_note: false };
        }
    };
    let notes = content["notes"].take();
    let is_on_damage =
        |note: &&Value| note.as_str().is_some_and(|note| note.contains("damaged file"));
    let (on_damage, others): (Vec<&Value>, Vec<&Value>) =
        notes.as_array().into_iter().flatten().partition(is_on_damage);
    if let Some(fields) = content.as_object_mut() {
        // A cursor holds its creation time, so it differs between runs.
        fields.retain(|name, _| name != "notes" && name != "next_cursor");
    }
    Answer {
        text: format!("{content} {others:?}"),
        is_refusal: false,
        has_note: !on_damage.is_empty(),
    }
}
