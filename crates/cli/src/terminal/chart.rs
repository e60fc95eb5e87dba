//! The groups of a count as a bar chart.

use klmcp_server::{Tone, printable};
use serde::Deserialize;

use super::Screen;

const MAX_BAR_COLUMNS: usize = 40;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// Of `lore_count`.
#[derive(Deserialize)]
pub(crate) struct Group {
    key: String,
    count: u64,
}

/// The keys come last, so that none is cut short, and none can shift or lengthen a bar.
pub(crate) fn draw(groups: &[Group], screen: &Screen) -> String {
    let columns: usize = screen.width.map_or(MAX_BAR_COLUMNS, |width| width / 3);
    let columns: usize = columns.clamp(1, MAX_BAR_COLUMNS);
    let max_count: u64 = groups.iter().map(|group| group.count).max().unwrap_or(0).max(1);
    let digits = max_count.to_string().len();
    let row = |Group { key, count }: &Group| {
        // Rounded up, so that the least group has a bar too.
        let eighths: usize = (count * 8 * columns as u64).div_ceil(max_count) as usize;
        let bar: String = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
        format!(
            "{count:>digits$} {} {} {}\n",
            screen.palette.paint(Tone::Hunk, &format!("{bar:<columns$}")),
            screen.palette.paint(Tone::Aside, "|"),
            printable(key).replace('\n', " "),
        )
    };
    groups.iter().map(row).collect()
}
