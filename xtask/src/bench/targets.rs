//! The performance targets, for two cores.

use std::fmt;

/// An upper or lower limit. Each pair has the limit for the reference corpus, and then that for a
/// corpus ten times as large.
#[derive(Clone, Copy)]
pub(super) enum Limit {
    Max([f64; 2]),
    Min([f64; 2]),
    /// A lower limit that applies only to the reference corpus.
    MinOnReference(f64),
}

/// Measured figures, each beside its limit.
pub(super) struct Targets {
    /// The seconds and megabytes of the reference corpus, if this one is ten times as large.
    reference: Option<[f64; 2]>,
    lines: Vec<String>,
}

impl Targets {
    pub(super) fn new(reference: Option<[f64; 2]>) -> Self {
        Self { reference, lines: Vec::new() }
    }

    pub(super) fn ingest(&mut self, seconds: f64, floor: f64, megabytes: f64) {
        let [time, size]: [f64; 2] = self.reference.unwrap_or([floor, 1.0]);
        self.hold(
            "ingest, times the floor or the reference",
            seconds / time,
            Limit::Max([1.8, 12.0]),
        );
        self.hold(
            "data directory, MB or times the reference",
            megabytes / size,
            Limit::Max([420.0, 10.5]),
        );
    }

    pub(super) fn is_tenfold(&self) -> bool {
        self.reference.is_some()
    }

    pub(super) fn hold(&mut self, name: &str, figure: f64, limit: Limit) {
        let column: usize = self.is_tenfold().into();
        let (is_met, side, limit) = match limit {
            Limit::Max(limits) => (figure <= limits[column], "at most", limits[column]),
            Limit::Min(limits) => (figure >= limits[column], "at least", limits[column]),
            Limit::MinOnReference(_) if self.is_tenfold() => return,
            Limit::MinOnReference(limit) => (figure >= limit, "at least", limit),
        };
        let verdict = if is_met { "met" } else { "MISSED" };
        self.lines.push(format!("{verdict:<7}{name:<44}{figure:8.2}  {side} {limit}"));
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines.join("\n"))
    }
}

#[test]
fn a_figure_is_held_to_the_limit_for_its_size_and_an_unmeasured_one_misses() {
    let verdicts = |reference| {
        let mut targets = Targets::new(reference);
        targets.hold("a", 5.0, Limit::Max([4.0, 8.0]));
        targets.hold("b", f64::NAN, Limit::Min([1.0, 1.0]));
        targets.lines.iter().map(|line| line.starts_with("met")).collect::<Vec<_>>()
    };
    assert_eq!([verdicts(None), verdicts(Some([1.0; 2]))], [[false, false], [true, false]]);
}
