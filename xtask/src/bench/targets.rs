//! The performance targets, for two cores.

use std::fmt;

/// The kinds of mail that have targets.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Scale {
    /// The reference corpus
    Reference,
    /// A million real mails
    Million,
    /// Four million copies or more, from `xtask grow`
    Grown,
}

/// The limits on one figure. A scale that is not listed has none.
#[derive(Clone, Copy)]
pub(super) enum Limit {
    Max(&'static [(Scale, f64)]),
    Min(&'static [(Scale, f64)]),
}

/// Measured figures, each beside its limit.
pub(super) struct Targets {
    pub(super) scale: Scale,
    lines: Vec<String>,
}

impl Targets {
    pub(super) fn new(scale: Scale) -> Self {
        Self { scale, lines: Vec::new() }
    }

    pub(super) fn hold(&mut self, name: &str, figure: f64, limit: Limit) {
        let (Limit::Max(limits) | Limit::Min(limits)) = limit;
        let Some(&(_, bound)) = limits.iter().find(|(scale, _)| *scale == self.scale) else {
            return;
        };
        let (is_met, side) = match limit {
            Limit::Max(_) => (figure <= bound, "at most"),
            Limit::Min(_) => (figure >= bound, "at least"),
        };
        let verdict = if is_met { "met" } else { "MISSED" };
        self.lines.push(format!("{verdict:<7}{name:<48}{figure:8.2}  {side} {bound}"));
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines.join("\n"))
    }
}

#[test]
fn a_figure_is_held_to_the_limit_for_its_scale_and_an_unmeasured_one_misses() {
    let verdicts = |scale| {
        let mut targets = Targets::new(scale);
        targets.hold("a", 5.0, Limit::Max(&[(Scale::Reference, 4.0), (Scale::Grown, 8.0)]));
        targets.hold("b", f64::NAN, Limit::Min(&[(Scale::Grown, 1.0)]));
        targets.lines.iter().map(|line| line.starts_with("met")).collect::<Vec<_>>()
    };
    assert_eq!([Scale::Reference, Scale::Grown].map(verdicts), [vec![false], vec![true, false]]);
}
