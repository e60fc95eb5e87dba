//! The processor time of one thread, as another reads it.

use std::time::Duration;

/// It tells the time only on Linux.
pub(super) struct ThreadClock(#[cfg(target_os = "linux")] Option<libc::clockid_t>);

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the standard library has neither call")]
impl ThreadClock {
    pub(super) fn current() -> Self {
        let mut clock: libc::clockid_t = 0;
        // SAFETY: it asks about the calling thread, and `clock` is valid for writing.
        let status = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Self((status == 0).then_some(clock))
    }

    pub(super) fn busy_time(&self) -> Option<Duration> {
        let mut time = libc::timespec::default();
        // SAFETY: `time` is valid for writing, and a clock that is gone is only an error.
        let status = unsafe { libc::clock_gettime(self.0?, &mut time) };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

#[cfg(not(target_os = "linux"))]
impl ThreadClock {
    pub(super) fn current() -> Self {
        Self()
    }

    pub(super) fn busy_time(&self) -> Option<Duration> {
        None
    }
}
