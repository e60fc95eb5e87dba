//! The groups of a count as a bar chart.

use klmcp_tools::Tone;
use klmcp_tools::count::Group;

use super::Screen;

const MAX_BAR_COLUMNS: usize = 40;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// The key goes last in each row, so it needs no truncation and cannot misalign or fake a bar.
pub(crate) fn draw(groups: &[Group], screen: &Screen) -> String {
    let columns: usize = screen.width.map_or(MAX_BAR_COLUMNS, |width| width / 3);
    let columns: usize = columns.clamp(1, MAX_BAR_COLUMNS);
    let max_count: u64 = groups.iter().map(|group| group.count).max().unwrap_or(0).max(1);
    let digits = max_count.to_string().len();
    let row = |group @ Group { count, .. }: &Group| {
        // Rounded up, so that even the smallest group has a bar.
        let eighths = (count * 8 * columns as u64).div_ceil(max_count) as usize;
        let bar = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
        format!(
            "{count:>digits$} {} {} {}\n",
            screen.palette.paint(Tone::Hunk, &format!("{bar:<columns$}")),
            screen.palette.paint(Tone::Dim, "|"),
            group,
        )
    };
    groups.iter().map(row).collect()
}
