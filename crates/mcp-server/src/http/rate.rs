//! The rate limit for each client.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::client::Client;

const DEFAULT_PER_MINUTE: u32 = 600;
/// About 5 MB. While the table is full, all new clients share one entry.
const MAX_CLIENTS: usize = 100_000;
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// A leaky bucket for each client. Each request adds one `interval`, and the bucket holds `burst`.
pub(super) struct RateLimit {
    /// The time between requests at the allowed rate. `None` if there is no limit.
    interval: Option<Duration>,
    burst: u32,
    spares_loopback: bool,
    buckets: Mutex<Buckets>,
}

struct Buckets {
    /// When each client's bucket will have drained.
    empty_at: HashMap<Option<Client>, Instant>,
    swept: Instant,
}

impl RateLimit {
    /// Requests from loopback are limited only if the operator has set a rate.
    pub(super) fn new(per_minute: Option<u32>, burst: u32) -> Self {
        Self {
            interval: Duration::from_secs(60).checked_div(per_minute.unwrap_or(DEFAULT_PER_MINUTE)),
            burst,
            spares_loopback: per_minute.is_none(),
            buckets: Mutex::new(Buckets { empty_at: HashMap::new(), swept: Instant::now() }),
        }
    }

    /// The error is how long to wait. A refused request adds nothing to the bucket.
    pub(super) fn admit(&self, client: Client, now: Instant) -> Result<(), Duration> {
        let is_spared = self.spares_loopback && client.is_loopback();
        let Some(interval) = self.interval.filter(|_| !is_spared) else { return Ok(()) };
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        if now >= buckets.swept + SWEEP_EVERY {
            buckets.empty_at.retain(|_, empty_at| *empty_at > now);
            buckets.swept = now;
        }
        let has_room =
            buckets.empty_at.len() < MAX_CLIENTS || buckets.empty_at.contains_key(&Some(client));
        let empty_at = buckets.empty_at.entry(has_room.then_some(client)).or_insert(now);
        let level = empty_at.saturating_duration_since(now) + interval;
        if level > interval * self.burst {
            return Err(level - interval * self.burst);
        }
        *empty_at = now + level;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn client(number: usize) -> Client {
        Client::at(Ipv4Addr::from_bits(number as u32).into())
    }

    #[test]
    fn a_burst_passes_and_then_the_rate() {
        let (limit, start) = (RateLimit::new(Some(6), 2), Instant::now());
        let at = |second| {
            let outcome = limit.admit(client(1), start + Duration::from_secs(second));
            outcome.err().map_or(0, |wait| wait.as_secs())
        };
        assert_eq!([0, 0, 0, 9, 10, 10, 99, 99, 99].map(at), [0, 0, 10, 1, 0, 10, 0, 0, 10]);
    }

    #[test]
    fn the_table_is_bounded_and_a_crowd_empties_no_bucket() {
        let (limit, now) = (RateLimit::new(Some(1), 1), Instant::now());
        let admitted = (0..MAX_CLIENTS + 50).filter(|&one| limit.admit(client(one), now).is_ok());
        assert_eq!(admitted.count(), MAX_CLIENTS + 1);
        assert!(limit.admit(client(0), now).is_err());
        assert!(limit.admit(client(0), now + Duration::from_secs(61)).is_ok());
        assert_eq!(limit.buckets.lock().unwrap().empty_at.len(), 1);
    }
}
