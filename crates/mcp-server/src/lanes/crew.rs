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
pub(super) struct Crew {
    pool: ThreadPool,
    roster: Arc<Mutex<Roster>>,
}

/// Threads enter themselves as they start.
#[derive(Default)]
struct Roster {
    threads: Vec<Thread>,
    is_lowered: bool,
}

impl Crew {
    fn new(size: usize) -> Result<Self, ToolError> {
        let roster: Arc<Mutex<Roster>> = Arc::default();
        let shared: Arc<Mutex<Roster>> = Arc::clone(&roster);
        let enter = move |_| {
            let (thread, mut roster): (Thread, MutexGuard<'_, Roster>) =
                (Thread::current(), lock(&shared));
            if roster.is_lowered {
                thread.lower_priority();
            }
            roster.threads.push(thread);
        };
        let builder: ThreadPoolBuilder = ThreadPoolBuilder::new().num_threads(size);
        let pool: ThreadPool = builder.start_handler(enter).build().map_err(|cause| {
            tracing::error!("cannot start a thread: {cause}");
            ToolError::new(ErrorCode::Internal, "the server cannot start a thread")
        })?;
        Ok(Self { pool, roster })
    }

    pub(super) fn size(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (finish, finished): (oneshot::Sender<T>, oneshot::Receiver<T>) = oneshot::channel();
        self.pool.spawn(move || drop(finish.send(work())));
        finished
    }

    /// The processor time of all its threads, where the system tells it.
    pub(super) fn busy_time(&self) -> Option<Duration> {
        lock(&self.roster).threads.iter().map(Thread::busy_time).sum()
    }

    pub(super) fn lower_priority(&self) {
        let mut roster: MutexGuard<'_, Roster> = lock(&self.roster);
        roster.is_lowered = true;
        roster.threads.iter().for_each(Thread::lower_priority);
    }
}

/// The crews that are between calls.
pub(super) struct Crews {
    cores: usize,
    idle: Mutex<Vec<Crew>>,
}

impl Crews {
    pub(super) fn new() -> Self {
        Self { cores: cores(), idle: Mutex::default() }
    }

    pub(super) fn take(&self, is_for_all_cores: bool) -> Result<Crew, ToolError> {
        let size: usize = if is_for_all_cores {
            self.cores
        } else {
            (self.cores / 2).clamp(1, MAX_SHARING_THREADS)
        };
        let mut idle: MutexGuard<'_, Vec<Crew>> = lock(&self.idle);
        // The last to be used has the warmest caches.
        if let Some(place) = idle.iter().rposition(|crew| crew.size() == size) {
            return Ok(idle.remove(place));
        }
        drop(idle);
        Crew::new(size)
    }

    pub(super) fn put_back(&self, crew: Crew) {
        lock(&self.idle).push(crew);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
