//! What one thread can learn of another, and do to it.

#[cfg(not(target_os = "linux"))]
pub(super) use self::elsewhere::Thread;
#[cfg(target_os = "linux")]
pub(super) use self::linux::Thread;

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the standard library has neither call")]
mod linux {
    use std::time::Duration;

    /// At this niceness a thread gets a tenth of the time of one that it competes with.
    const NICER_BY: libc::c_int = 10;

    pub(in crate::scheduler) struct Thread {
        id: libc::id_t,
        clock: Option<libc::clockid_t>,
    }

    impl Thread {
        pub(in crate::scheduler) fn current() -> Self {
            let mut clock: libc::clockid_t = 0;
            // SAFETY: both ask about the calling thread, and `clock` is valid for writing.
            let (id, status): (libc::pid_t, libc::c_int) = unsafe {
                (libc::gettid(), libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock))
            };
            Self { id: id.cast_unsigned(), clock: (status == 0).then_some(clock) }
        }

        /// The processor time that it has used.
        pub(in crate::scheduler) fn busy_time(&self) -> Option<Duration> {
            let mut time = libc::timespec::default();
            // SAFETY: `time` is valid for writing, and a clock that is gone is only an error.
            let status: libc::c_int = unsafe { libc::clock_gettime(self.clock?, &mut time) };
            (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
        }

        /// For good: only a privileged process could raise it again. Where a sandbox forbids this,
        /// the limit on the number of scans is all that is left.
        pub(in crate::scheduler) fn lower_priority(&self) {
            // SAFETY: neither takes a pointer.
            unsafe {
                let niceness: libc::c_int = libc::getpriority(libc::PRIO_PROCESS, self.id);
                libc::setpriority(libc::PRIO_PROCESS, self.id, niceness + NICER_BY);
            }
        }
    }
}

/// Only Linux gives each thread a niceness of its own.
#[cfg(not(target_os = "linux"))]
mod elsewhere {
    pub(in crate::scheduler) struct Thread;

    impl Thread {
        pub(in crate::scheduler) fn current() -> Self {
            Self
        }

        pub(in crate::scheduler) fn busy_time(&self) -> Option<std::time::Duration> {
            None
        }

        pub(in crate::scheduler) fn lower_priority(&self) {}
    }
}
