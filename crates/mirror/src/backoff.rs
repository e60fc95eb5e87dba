//! Backoff: when upstream may be contacted again after failures.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde::{Deserialize, Serialize};

/// This many failures in a row start a pause.
const PATIENCE: u32 = 3;
const FIRST_PAUSE: i64 = 10 * 60;
const MAX_PAUSE: i64 = 6 * 60 * 60;
/// Caps `Retry-After`, so that one wrong header cannot stop a mirror for good.
const MAX_RETRY_AFTER: i64 = 7 * 24 * 60 * 60;

/// Counts consecutive failures. Persist it, because a timer starts a new process for each sync.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backoff {
    failures: u32,
    failed_at: i64,
    retry_after: Option<i64>,
}

/// A time before which no request may be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pause {
    /// When the pause ends.
    pub until: Timestamp,
    /// Upstream requested it with `Retry-After`, so it must not be cut short.
    pub is_asked_for: bool,
}

impl Backoff {
    /// Records a failure. `retry_after` is the time until which upstream asked us to wait, if any.
    pub fn fail(&mut self, now: Timestamp, retry_after: Option<Timestamp>) {
        self.failures = self.failures.saturating_add(1);
        self.failed_at = now.as_second();
        self.retry_after = retry_after.map(Timestamp::as_second);
    }

    /// The number of consecutive failures.
    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// The pause in force at `now`: upstream's while it lasts, and then our own.
    pub fn pause(&self, now: Timestamp) -> Option<Pause> {
        let own: Option<i64> = self.failures.checked_sub(PATIENCE).map(|doublings| {
            self.failed_at.saturating_add(MAX_PAUSE.min(FIRST_PAUSE << doublings.min(16)))
        });
        let pause = |end: Option<i64>, is_asked_for: bool, longest: i64| {
            // Ignore an end far beyond any that we set: it was stored while the clock was wrong.
            let left = end?.saturating_sub(now.as_second());
            let until = Timestamp::from_second(end?).ok()?;
            (1..=2 * longest).contains(&left).then_some(Pause { until, is_asked_for })
        };
        pause(self.retry_after, true, MAX_RETRY_AFTER).or(pause(own, false, MAX_PAUSE))
    }
}

/// The time that a `Retry-After` header names, in seconds or as a date.
pub(crate) fn retry_after(value: &str, now: Timestamp) -> Option<Timestamp> {
    let value = value.trim();
    let seconds: i64 = match value.parse::<u64>() {
        // Rounded up, since `now` is about to lose its fraction.
        Ok(seconds) => i64::try_from(seconds.saturating_add(1)).unwrap_or(i64::MAX),
        Err(_) => DateTimeParser::new().parse_timestamp(value).ok()?.as_second() - now.as_second(),
    };
    Timestamp::from_second(now.as_second() + seconds.clamp(0, MAX_RETRY_AFTER)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn the_pause_starts_at_the_third_failure_and_doubles_up_to_six_hours() {
        let mut backoff = Backoff::default();
        let minutes = [(); 10].map(|()| {
            backoff.fail(at(0), None);
            backoff.pause(at(0)).map_or(0, |pause| pause.until.as_second() / 60)
        });
        assert_eq!(minutes, [0, 0, 10, 20, 40, 80, 160, 320, 360, 360]);
        assert_eq!(backoff.pause(at(360 * 60)), None);
        assert_eq!(backoff.pause(at(-365 * 24 * 3600)), None, "the clock was set back");
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_a_week() {
        for (value, expected) in [
            (" 120", Some(121)),
            ("Thu, 01 Jan 1970 01:00:00 GMT", Some(3600)),
            ("Wed, 31 Dec 1969 23:00:00 GMT", Some(0)),
            ("18446744073709551615", Some(MAX_RETRY_AFTER)),
            ("soon", None),
        ] {
            assert_eq!(retry_after(value, at(0)), expected.map(at), "{value}");
        }
    }
}
