//! Matches by month, as bars.

use askama::Template;
use askama::filters::HtmlSafe;
use klmcp_tools::count::Group;

use super::shown::{self, counted};

/// The height of the highest bar, in the units of the drawing.
const HEIGHT: f64 = 100.0;
/// A month with any match is at least so high.
const MIN_HEIGHT: f64 = 3.0;
/// Thirty years. An older date is a wrong clock's, and would squeeze the rest.
const MAX_MONTHS: i32 = 360;

#[derive(Template)]
#[template(path = "chart.html")]
pub(super) struct Chart {
    months: i32,
    bars: Vec<Bar>,
    first: String,
    last: String,
    /// The count of the highest bar.
    highest: u64,
}

struct Bar {
    x: i32,
    height: f64,
    label: String,
    /// The search within its month.
    address: String,
}

impl HtmlSafe for Chart {}

impl Chart {
    /// `groups` are the months of `query`, in order. `None` unless there are several.
    pub(super) fn new(query: &str, groups: &[Group]) -> Option<Self> {
        let number = |group: &Group| {
            let (year, month) = group.key.as_str().split_once('-')?;
            Some(year.parse::<i32>().ok()? * 12 + month.parse::<i32>().ok()?)
        };
        let end = number(groups.last()?)?;
        let numbered = groups.iter().filter_map(|group| Some((number(group)?, group)));
        let shown: Vec<(i32, &Group)> =
            numbered.filter(|(month, _)| end - month < MAX_MONTHS).collect();
        let [(start, first), .., (_, last)] = shown[..] else { return None };
        let highest = shown.iter().map(|(_, group)| group.count).max()?;
        let bar = |&(month, Group { key, count, .. }): &(i32, &Group)| Bar {
            x: month - start,
            height: (HEIGHT * *count as f64 / highest as f64).max(MIN_HEIGHT),
            label: format!("{key}: {}", counted(count, "match")),
            address: shown::search(&format!("({query}) d:{key}")),
        };
        let (first, last) = (first.key.to_string(), last.key.to_string());
        Some(Self {
            months: end - start + 1,
            bars: shown.iter().map(bar).collect(),
            first,
            last,
            highest,
        })
    }
}
