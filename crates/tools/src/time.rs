//! Times, as replies write them.

/// The day of a Unix time, as `2025-01-31`.
pub(crate) fn day(second: u32) -> String {
    timestamp(second).split('T').take(1).collect()
}

/// A Unix time, as `2025-01-31T12:00:00Z`.
pub(crate) fn timestamp(second: u32) -> String {
    jiff::Timestamp::from_second(second.into()).unwrap_or_default().to_string()
}
