//! Draws the peers' medians beside ours, as SVG.

use std::fmt::{self, Write};

/// The scale is logarithmic, from a tenth of a millisecond.
const PIXELS_PER_DECADE: f64 = 110.0;
const LABELS: f64 = 190.0;
const PAIR: usize = 48;
const STYLE: &str = r#"xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="13""#;

/// The median times of one set of questions, in seconds.
pub(super) struct Comparison {
    pub(super) peer: String,
    pub(super) theirs: f64,
    pub(super) ours: f64,
}

pub(super) fn svg(comparisons: &[Comparison]) -> Result<String, fmt::Error> {
    let (mut svg, height): (String, usize) = (String::new(), comparisons.len() * PAIR + 40);
    writeln!(svg, r#"<svg {STYLE} width="700" height="{height}">"#)?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(svg, r#"<text x="10" y="20">Median time to an answer (logarithmic)</text>"#)?;
    for (top, Comparison { peer, theirs, ours }) in (36..).step_by(PAIR).zip(comparisons) {
        let bars = [(top, &**peer, theirs, "darkgray"), (top + 19, "klmcp", ours, "steelblue")];
        for (y, name, seconds, colour) in bars {
            let width: f64 = (seconds * 1e4).log10().max(0.0) * PIXELS_PER_DECADE;
            let (line, end, millis): (usize, f64, f64) =
                (y + 13, LABELS + width + 6.0, seconds * 1e3);
            writeln!(svg, r#"<text x="10" y="{line}">{name}</text>"#)?;
            writeln!(
                svg,
                r#"<rect x="{LABELS}" y="{y}" width="{width:.0}" height="16" fill="{colour}"/>"#
            )?;
            writeln!(svg, r#"<text x="{end:.0}" y="{line}">{millis:.1} ms</text>"#)?;
        }
    }
    Ok(svg + "</svg>\n")
}
