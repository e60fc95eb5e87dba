//! How much one call may do: in time, in work and in memory.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use klmcp_metadata::CiteKey;

use crate::{Cap, Cuts, Error, Reservation, Result};

/// The memory limit of a [capped](Budget::capped) call.
const MAX_CALL_BYTES: usize = 256 << 20;
/// How long a call may go on after its deadline, to hand back what it has found.
const GRACE: Duration = Duration::from_millis(150);
const GRACE_CHECKS: u64 = 64;
/// How many cheap items are processed between two checks of the deadline.
const ITEMS_PER_CHECK: usize = 256;

/// A deadline, caps on work and memory, and a way to cancel. Clones share their counters.
///
/// Once out of time, a budget stays so. A loop may therefore just [end early](Self::each), as long
/// as [`check_time`](Self::check_time) is called before its result is used.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    max_checks: Option<u64>,
    max_work: u64,
    max_bytes: usize,
    caps_mail_size: bool,
    state: Arc<State>,
    cuts: Arc<Mutex<Cuts>>,
}

#[derive(Debug, Default)]
struct State {
    work: AtomicU64,
    checks: AtomicU64,
    bytes: Arc<AtomicUsize>,
    is_cancelled: AtomicBool,
    large_mail: Mutex<()>,
}

impl Budget {
    /// A budget that ends only if it is cancelled.
    pub fn unlimited() -> Self {
        Self {
            deadline: None,
            max_checks: None,
            max_work: u64::MAX,
            max_bytes: usize::MAX,
            caps_mail_size: false,
            state: Arc::default(),
            cuts: Arc::default(),
        }
    }

    /// A budget that ends `time` from now.
    pub fn time(time: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(time), ..Self::unlimited() }
    }

    /// A budget that ends after this many messages were examined, the same on every machine.
    pub fn messages(messages: u64) -> Self {
        Self { max_work: messages, ..Self::unlimited() }
    }

    /// A budget that times out after this many time checks: a deterministic deadline for tests.
    pub fn checks(checks: u64) -> Self {
        Self { max_checks: Some(checks), ..Self::unlimited() }
    }

    /// Adds a server's caps: on memory, and on how much of one mail is read.
    pub fn capped(self) -> Self {
        Self { caps_mail_size: true, ..self.with_max_bytes(MAX_CALL_BYTES) }
    }

    /// Caps the bytes that may be [reserved](Self::reserve) at once.
    pub fn with_max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// The same budget with a separate record of [cuts](Self::cuts), for a part of the work.
    pub fn part(&self) -> Self {
        Self { cuts: Arc::default(), ..self.clone() }
    }

    /// Cancels the call. Any thread may do this.
    pub fn cancel(&self) {
        self.state.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether time or the work cap has run out, so that the call should return what it has.
    pub fn is_spent(&self) -> bool {
        self.is_out_of_time() || self.state.work.load(Ordering::Relaxed) >= self.max_work
    }

    /// Fails if time has run out. For work that cannot be resumed.
    pub fn check_time(&self) -> Result<()> {
        if self.is_out_of_time() { Err(Error::OutOfTime) } else { Ok(()) }
    }

    /// Whether the deadline has passed, or it was cancelled.
    pub fn is_out_of_time(&self) -> bool {
        self.state.is_cancelled.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || (self.max_checks)
                .is_some_and(|max| self.state.checks.fetch_add(1, Ordering::Relaxed) >= max)
    }

    /// How many time checks a budget made with [`checks`](Self::checks) has counted.
    pub fn checks_made(&self) -> u64 {
        self.state.checks.load(Ordering::Relaxed)
    }

    /// Yields `items` until time runs out. Call [`check_time`](Self::check_time) afterwards.
    pub fn each<I: IntoIterator>(&self, items: I) -> impl Iterator<Item = I::Item> {
        items.into_iter().take_while(|_| !self.is_out_of_time())
    }

    /// Like [`each`](Self::each), but checks the time less often, for very cheap items.
    pub fn each_cheap<I: IntoIterator>(&self, items: I) -> impl Iterator<Item = I::Item> {
        let mut count: usize = 0;
        items.into_iter().take_while(move |_| {
            count += 1;
            !count.is_multiple_of(ITEMS_PER_CHECK) || !self.is_out_of_time()
        })
    }

    /// An empty reservation, which can [grow](Reservation::grow).
    pub fn reservation(&self) -> Reservation {
        Reservation::new(&self.state.bytes, self.max_bytes)
    }

    /// Reserves `bytes` until the result is dropped. Fails if that exceeds the memory cap.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let reservation = self.reservation();
        reservation.grow(bytes).map(|()| reservation)
    }

    /// Records that `cap` has left the answer incomplete, at the mail with that key.
    pub fn cut(&self, cap: Cap, key: impl Into<Option<CiteKey>>) {
        self.cuts.lock().unwrap_or_else(PoisonError::into_inner).add(cap, key.into());
    }

    /// The caps that were hit so far. The caller must report any to the user.
    pub fn cuts(&self) -> Cuts {
        self.cuts.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Counts messages that were examined.
    pub(crate) fn spend(&self, messages: usize) {
        self.state.work.fetch_add(messages as u64, Ordering::Relaxed);
    }

    /// The same budget with a little more time, in which to hand back what was found.
    pub fn with_grace(&self) -> Self {
        Self {
            deadline: self.deadline.map(|deadline| deadline.checked_add(GRACE).unwrap_or(deadline)),
            max_checks: self.max_checks.map(|max| max.saturating_add(GRACE_CHECKS)),
            ..self.clone()
        }
    }

    /// The same budget with half of the time that is left.
    pub(crate) fn with_half_the_time(&self) -> Self {
        let (now, made) = (Instant::now(), self.checks_made());
        Self {
            deadline: self.deadline.map(|end| now + end.saturating_duration_since(now) / 2),
            max_checks: self.max_checks.map(|max| made + max.saturating_sub(made) / 2),
            ..self.clone()
        }
    }

    /// The same budget without the cap on messages examined.
    pub(crate) fn without_work_cap(&self) -> Self {
        Self { max_work: u64::MAX, ..self.clone() }
    }

    pub(crate) fn caps_mail_size(&self) -> bool {
        self.caps_mail_size
    }

    /// Takes the lock that lets a call parse only one large mail at a time, across its threads.
    pub(crate) fn large_mail_turn(&self) -> MutexGuard<'_, ()> {
        self.state.large_mail.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
