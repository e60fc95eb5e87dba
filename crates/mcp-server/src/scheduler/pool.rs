//! Threads that work for one call at a time.
//!
//! A call runs inside a rayon pool of its own, so all that it does in parallel stays there. No call
//! queues behind another's work, the time that it has used can be read off its threads, and their
//! priority can be lowered in the middle of any loop.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use super::thread::Thread;
use crate::{ErrorCode, ToolError};

/// Calls that run beside others have no more threads than this, or a large machine would need
/// thousands.
const MAX_SHARING_THREADS: usize = 4;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// Its threads end when it is dropped and its work is done.
pub(super) struct Pool {
    threads: ThreadPool,
    workers: Arc<Mutex<Workers>>,
}

/// A pool's threads. Each adds itself when it starts.
#[derive(Default)]
struct Workers {
    threads: Vec<Thread>,
    is_lowered: bool,
}

impl Pool {
    fn new(size: usize) -> Result<Self, ToolError> {
        let workers: Arc<Mutex<Workers>> = Arc::default();
        let shared: Arc<Mutex<Workers>> = Arc::clone(&workers);
        let enter = move |_| {
            let (thread, mut workers): (Thread, MutexGuard<'_, Workers>) =
                (Thread::current(), lock(&shared));
            if workers.is_lowered {
                thread.lower_priority();
            }
            workers.threads.push(thread);
        };
        let builder: ThreadPoolBuilder = ThreadPoolBuilder::new().num_threads(size);
        let threads: ThreadPool = builder.start_handler(enter).build().map_err(|cause| {
            tracing::error!("cannot start a thread: {cause}");
            ToolError::new(ErrorCode::Internal, "the server cannot start a thread")
        })?;
        Ok(Self { threads, workers })
    }

    pub(super) fn size(&self) -> usize {
        self.threads.current_num_threads()
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (finish, finished): (oneshot::Sender<T>, oneshot::Receiver<T>) = oneshot::channel();
        self.threads.spawn(move || drop(finish.send(work())));
        finished
    }

    /// The processor time of all its threads, where the system tells it.
    pub(super) fn busy_time(&self) -> Option<Duration> {
        lock(&self.workers).threads.iter().map(Thread::busy_time).sum()
    }

    pub(super) fn lower_priority(&self) {
        let mut workers: MutexGuard<'_, Workers> = lock(&self.workers);
        workers.is_lowered = true;
        workers.threads.iter().for_each(Thread::lower_priority);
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
