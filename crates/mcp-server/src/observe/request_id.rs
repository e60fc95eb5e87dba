//! The id of one request, in every log and trace.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

/// 128 bits, as nginx's `$request_id` and OpenTelemetry's trace ids have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RequestId(u128);

impl RequestId {
    pub(crate) fn new() -> Self {
        Self(u128::from(random()) << 64 | u128::from(random()))
    }

    /// Accepts only 32 hexadecimal digits, so that the header cannot inject other text into a log.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let number: u128 = u128::from_str_radix(text, 16).ok()?;
        (text.len() == 32 && number != 0).then_some(Self(number))
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// A random number that is good enough for ids, and needs no system call that could fail.
pub(super) fn random() -> u64 {
    RandomState::new().hash_one(())
}
