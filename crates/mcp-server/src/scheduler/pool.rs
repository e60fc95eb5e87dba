//! Threads that work for one call at a time.
//!
//! A call runs inside a rayon pool of its own, so all that it does in parallel stays there. No call
//! queues behind another's work, and the time that it has used can be read off its threads.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use klmcp_tools::{ErrorCode, ToolError};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use super::clock::ThreadClock;

/// Calls that run beside others have no more threads than this, or a large machine would need
/// thousands.
const MAX_SHARING_THREADS: usize = 4;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// Its threads end when it is dropped and its work is done.
pub(super) struct Pool {
    threads: ThreadPool,
    /// Each thread adds its own when it starts.
    clocks: Arc<Mutex<Vec<ThreadClock>>>,
}

impl Pool {
    fn new(size: usize) -> Result<Self, ToolError> {
        let clocks: Arc<Mutex<Vec<ThreadClock>>> = Arc::default();
        let shared = Arc::clone(&clocks);
        let enter = move |_| lock(&shared).push(ThreadClock::current());
        let builder: ThreadPoolBuilder = ThreadPoolBuilder::new().num_threads(size);
        let threads: ThreadPool = builder.start_handler(enter).build().map_err(|cause| {
            tracing::error!("cannot start a thread: {cause}");
            ToolError::new(ErrorCode::Internal, "the server cannot start a thread")
        })?;
        Ok(Self { threads, clocks })
    }

    pub(super) fn size(&self) -> usize {
        self.threads.current_num_threads()
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (finish, finished) = oneshot::channel();
        self.threads.spawn(move || drop(finish.send(work())));
        finished
    }

    /// The processor time of all its threads, where the system tells it.
    pub(super) fn busy_time(&self) -> Option<Duration> {
        lock(&self.clocks).iter().map(ThreadClock::busy_time).sum()
    }
}

/// The pools that are between calls.
pub(super) struct IdlePools {
    cores: usize,
    idle: Mutex<Vec<Pool>>,
}

impl IdlePools {
    pub(super) fn new() -> Self {
        Self { cores: cores(), idle: Mutex::default() }
    }

    pub(super) fn take(&self, is_for_all_cores: bool) -> Result<Pool, ToolError> {
        let size: usize = if is_for_all_cores {
            self.cores
        } else {
            (self.cores / 2).clamp(1, MAX_SHARING_THREADS)
        };
        let mut idle: MutexGuard<'_, Vec<Pool>> = lock(&self.idle);
        // The last to be used has the warmest caches.
        if let Some(place) = idle.iter().rposition(|pool| pool.size() == size) {
            return Ok(idle.remove(place));
        }
        drop(idle);
        Pool::new(size)
    }

    pub(super) fn put_back(&self, pool: Pool) {
        lock(&self.idle).push(pool);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
