//! When a mail was sent and received, allowing for wrong clocks.

use crate::Mail;

/// 1980-01-01. Anything earlier is an unset clock.
const EARLIEST: i64 = 315_532_800;
/// The latest time that fits the 32 bits in which the indexes store times.
const LATEST: i64 = u32::MAX as i64;
/// How far a wrong zone or a drifting clock may put an earlier event after a later one.
const SLACK: i64 = 2 * 24 * 60 * 60;

/// Plausible times for sorting and filtering, in epoch seconds within `0..=u32::MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Times {
    /// The Date header if it is plausible, else `received`.
    pub sent: i64,
    /// The topmost Received header, else the Date header, else the time of archiving: the first
    /// of them that is plausible.
    pub received: i64,
}

impl Mail {
    /// The mail's times, with implausible headers overruled.
    ///
    /// `archived` is when the source, or failing that the caller, first saw the mail. It must not
    /// lie in the future.
    pub fn times(&self, archived: i64) -> Times {
        let archived: i64 = archived.clamp(0, LATEST);
        let stamped = self.received.filter(|&time| is_plausible(time, Some(archived)));
        let dated = self.date.filter(|&time| is_plausible(time, stamped.or(Some(archived))));
        let received = stamped.or(dated).unwrap_or(archived);
        Times { sent: dated.unwrap_or(received), received }
    }
}

/// Whether `time` is plausible for an event that happened before `later`.
pub(crate) fn is_plausible(time: i64, later: Option<i64>) -> bool {
    (EARLIEST..=LATEST).contains(&time) && later.is_none_or(|later| time <= later + SLACK)
}
