//! Background work for a long-lived reader: closes replaced files, and verifies the rest.

use std::time::{Duration, Instant};

use klmcp_datadir::{Error, Scrub, Stamp};

use crate::{Archive, ScrubReport};

/// How soon a commit, or a change to a file, is noticed.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// After a step, rest at least this many times as long as it took, to spare a slow disk or CPU.
const REST_FACTOR: u32 = 9;

/// Verifies the files of an [`Archive`], which then refuses to answer from a damaged one.
pub struct Scrubber<'a> {
    archive: &'a Archive,
    scrub: Scrub,
    bytes_per_second: u64,
    followed: Option<Stamp>,
    next_poll: Option<Instant>,
    next_step: Option<Instant>,
}

/// What one [turn](Scrubber::turn) did.
#[derive(Debug)]
#[non_exhaustive]
pub struct ScrubTurn {
    /// The time until the next turn.
    pub wait: Duration,
    /// Damage that was not known before, or why a file could not be checked.
    pub error: Option<Error>,
}

impl<'a> Scrubber<'a> {
    /// A scrubber that reads at most `bytes_per_second`. At 0 it only follows commits.
    pub fn new(archive: &'a Archive, bytes_per_second: u64) -> Self {
        let scrub = Scrub::new(archive.dir.clone());
        Self { archive, scrub, bytes_per_second, followed: None, next_poll: None, next_step: None }
    }

    /// Does the small amount of work that is due at `now`.
    pub fn turn(&mut self, now: Instant) -> ScrubTurn {
        if self.next_poll <= Some(now) {
            self.poll();
            self.next_poll = Some(now + POLL_INTERVAL);
        }
        let mut error = None;
        if self.bytes_per_second == 0 {
            self.next_step = self.next_poll;
        } else {
            if self.next_step <= Some(now) {
                error = self.step(now);
            }
            let unchecked_files = Some(self.scrub.unchecked_files());
            *self.archive.scrubbed() = ScrubReport { faults: self.scrub.faults(), unchecked_files };
        }
        let next = self.next_poll.min(self.next_step).unwrap_or(now);
        ScrubTurn { wait: next.saturating_duration_since(now), error }
    }

    fn poll(&mut self) {
        let stamp = self.archive.dir.stamp().ok();
        if stamp != self.followed {
            // Opening the newest generation closes the previous one. Requests report any error.
            drop(self.archive.snapshot_or_last());
            match self.archive.dir.generation() {
                Ok(generation) => self.scrub.follow(Some(&generation)),
                Err(Error::NoArchive(_)) => self.scrub.follow(None),
                // The next poll tries again.
                Err(Error::Io { .. }) => return,
                // The last generation may still be served, so keep what is known of its files.
                Err(_) => {}
            }
            self.followed = stamp;
        }
        self.scrub.look_for_changes();
        if let Some(Error::Corrupt { path, .. }) =
            self.archive.held().and_then(|held| held.damage())
        {
            self.scrub.suspect(&path);
        }
    }

    fn step(&mut self, now: Instant) -> Option<Error> {
        let started = Instant::now();
        let Some(step) = self.scrub.step(now) else {
            self.next_step = self.next_poll;
            return None;
        };
        let at_rate = Duration::from_secs_f64(step.bytes as f64 / self.bytes_per_second as f64);
        self.next_step = Some(now + at_rate.max(started.elapsed() * REST_FACTOR));
        if step.has_cleared {
            self.archive.close();
        }
        step.error
    }
}
