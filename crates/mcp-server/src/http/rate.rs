//! The rate limit for each client.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::client::Client;

const DEFAULT_PER_MINUTE: u32 = 600;
/// About 5 MB. While so many clients are all in debt, newcomers share one allowance.
const MAX_CLIENTS: usize = 100_000;
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Each request puts its client in debt for a fixed time, and a debt may not pass a burst's worth.
pub(super) struct RateLimit {
    /// Nothing, if there is no limit.
    price: Option<Duration>,
    burst: u32,
    spares_loopback: bool,
    debts: Mutex<Debts>,
}

struct Debts {
    paid_off: HashMap<Option<Client>, Instant>,
    swept: Instant,
}

impl RateLimit {
    /// Only a rate that the operator chose holds for this machine too.
    pub(super) fn new(per_minute: Option<u32>, burst: u32) -> Self {
        Self {
            price: Duration::from_secs(60).checked_div(per_minute.unwrap_or(DEFAULT_PER_MINUTE)),
            burst,
            spares_loopback: per_minute.is_none(),
            debts: Mutex::new(Debts { paid_off: HashMap::new(), swept: Instant::now() }),
        }
    }

    /// The error is how long to wait. A refused request costs nothing.
    pub(super) fn admit(&self, client: Client, now: Instant) -> Result<(), Duration> {
        let is_spared = self.spares_loopback && client.is_loopback();
        let Some(price) = self.price.filter(|_| !is_spared) else { return Ok(()) };
        let mut debts: MutexGuard<'_, Debts> =
            self.debts.lock().unwrap_or_else(PoisonError::into_inner);
        if now >= debts.swept + SWEEP_EVERY {
            debts.paid_off.retain(|_, paid_off| *paid_off > now);
            debts.swept = now;
        }
        let has_room =
            debts.paid_off.len() < MAX_CLIENTS || debts.paid_off.contains_key(&Some(client));
        let paid_off: &mut Instant =
            debts.paid_off.entry(has_room.then_some(client)).or_insert(now);
        let debt: Duration = paid_off.saturating_duration_since(now) + price;
        if debt > price * self.burst {
            return Err(debt - price * self.burst);
        }
        *paid_off = now + debt;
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
    fn the_table_is_bounded_and_a_crowd_wipes_no_debt() {
        let (limit, now) = (RateLimit::new(Some(1), 1), Instant::now());
        let admitted = (0..MAX_CLIENTS + 50).filter(|&one| limit.admit(client(one), now).is_ok());
        assert_eq!(admitted.count(), MAX_CLIENTS + 1);
        assert!(limit.admit(client(0), now).is_err());
        assert!(limit.admit(client(0), now + Duration::from_secs(61)).is_ok());
        assert_eq!(limit.debts.lock().unwrap().paid_off.len(), 1);
    }
}
