//! A series of timings.

use std::fmt;
use std::time::Instant;

/// In seconds, shortest first.
#[derive(Clone, Default)]
pub(crate) struct Times(Vec<f64>);

impl Times {
    pub(crate) fn push(&mut self, seconds: f64) {
        self.0.insert(self.0.partition_point(|&other| other < seconds), seconds);
    }

    pub(crate) fn measure<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome: T = work();
        self.push(started.elapsed().as_secs_f64());
        outcome
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn at_least(&self, seconds: f64) -> usize {
        self.0.iter().filter(|&&time| time >= seconds).count()
    }

    pub(crate) fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// A percentile, by the nearest-rank method.
    pub(crate) fn percentile(&self, percent: usize) -> f64 {
        let rank = (self.0.len() * percent).div_ceil(100);
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }
}

impl FromIterator<Times> for Times {
    fn from_iter<I: IntoIterator<Item = Times>>(parts: I) -> Self {
        let mut all: Vec<f64> = parts.into_iter().flat_map(|part| part.0).collect();
        all.sort_by(f64::total_cmp);
        Self(all)
    }
}

impl fmt::Display for Times {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, high, worst]: [f64; 3] = [50, 99, 100].map(|at| self.percentile(at) * 1e3);
        write!(formatter, "median {median:6.2}, p99 {high:6.1}, worst {worst:6.1} ms")
    }
}

#[test]
fn percentiles_go_by_nearest_rank() {
    let mut times = Times::default();
    (1..=200).rev().for_each(|time| times.push(time.into()));
    assert_eq!([50, 99, 100].map(|at| times.percentile(at)), [100.0, 198.0, 200.0]);
}
