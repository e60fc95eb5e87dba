//! The values of `d:`, `dt:`, `rt:` and `z:`. An unparsable value is an error; it does not
//! default to the current time.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::{Meaning, Term};
use crate::Result;
use crate::error::malformed;

const DAY: i64 = 86_400;

/// The first and the last value that one end of a range covers: `2025` lasts a year.
type Extent = (i64, i64);

/// One date as it was written.
enum Point {
    Period(Extent),
    /// `2.weeks.ago`: without `..`, that day.
    Ago(i64),
    /// `90d`, `last.month`: without `..`, all time since.
    Since(i64),
}

/// The Unix seconds that a date term covers.
pub(crate) fn times(term: &Term, meaning: Meaning, now: Timestamp) -> Result<RangeInclusive<u32>> {
    let typed = term.value.to_lowercase();
    let point = |text: &str| point(text, matches!(meaning, Meaning::Received), now);
    let extent: Option<Extent> = match typed.split_once("..") {
        None if typed == "all" => Some((i64::MIN, i64::MAX)),
        None => point(&typed).map(|point| match point {
            Point::Period(extent) => extent,
            Point::Ago(second) => whole_days((second, second)),
            Point::Since(second) => (second, i64::MAX),
        }),
        Some((from, to)) => between(from, to, |text| {
            point(text).map(|point| match point {
                Point::Period(extent) => extent,
                Point::Ago(second) | Point::Since(second) => (second, second),
            })
        }),
    };
    let extent = if matches!(meaning, Meaning::Day) { extent.map(whole_days) } else { extent };
    let forms = "write 2025-01-31, 2025-01, 2025, 20250131120000, 2.weeks.ago, yesterday or 90d, \
                       or two of them as A..B, either of which may be left out";
    range_or_error(term, extent, "date", forms)
}

/// The Unix time at which a date as in queries begins, such as `2024`, `2024-03` or `2y`.
///
/// ```
/// let now = "2026-03-01T00:00:00Z".parse().unwrap();
/// assert_eq!(klmcp_query_router::start_of("2y", now), klmcp_query_router::start_of("2024-03", now));
/// assert_eq!(klmcp_query_router::start_of("soon", now), None);
/// ```
pub fn start_of(date: &str, now: Timestamp) -> Option<i64> {
    point(&date.trim().to_lowercase(), false, now).map(|point| match point {
        Point::Period((second, _)) | Point::Ago(second) | Point::Since(second) => second,
    })
}

/// The Unix time at which `d:..DATE` ends.
///
/// ```
/// let now = "2026-03-01T00:00:00Z".parse().unwrap();
/// assert_eq!(klmcp_query_router::last_second_of("2025-12", now), Some(1_767_225_599));
/// ```
pub fn last_second_of(date: &str, now: Timestamp) -> Option<u32> {
    let (Point::Period((_, second)) | Point::Ago(second) | Point::Since(second)) =
        point(&date.trim().to_lowercase(), false, now)?;
    whole_days((second, second)).1.try_into().ok()
}

/// The sizes in bytes that a `z:` term covers.
pub(crate) fn sizes(term: &Term) -> Result<RangeInclusive<u32>> {
    let typed = term.value.to_lowercase();
    let size = |text: &str| -> Option<Extent> {
        let (count, unit) = count_and_unit(text)?;
        let bytes: i64 = match unit {
            "" | "b" => count,
            "k" | "kb" => count << 10,
            "m" | "mb" => count << 20,
            _ => return None,
        };
        Some((bytes, bytes))
    };
    let extent: Option<Extent> = match typed.split_once("..") {
        Some((from, to)) => between(from, to, size),
        None => size(&typed),
    };
    range_or_error(term, extent, "size", "write a range of bytes such as 2000..50k, ..10k or 1m..")
}

fn between(from: &str, to: &str, end: impl Fn(&str) -> Option<Extent>) -> Option<Extent> {
    match (from, to) {
        ("", "") => None,
        ("", to) => Some((i64::MIN, end(to)?.1)),
        (from, "") => Some((end(from)?.0, i64::MAX)),
        (from, to) => Some((end(from)?.0, end(to)?.1)),
    }
}

fn range_or_error(
    term: &Term,
    extent: Option<Extent>,
    what: &str,
    forms: &str,
) -> Result<RangeInclusive<u32>> {
    let clamp = |value: i64| value.clamp(0, u32::MAX.into()) as u32;
    match extent {
        None => malformed(term.column, format!("`{}` is no {what} or range", term.value), forms),
        Some((first, last)) if first > last => {
            malformed(term.column, "the range ends before it starts", "swap its ends")
        }
        Some((first, last)) => Ok(clamp(first)..=clamp(last)),
    }
}

fn whole_days((first, last): Extent) -> Extent {
    (
        first.saturating_sub(first.rem_euclid(DAY)),
        last.saturating_add(DAY - 1 - last.rem_euclid(DAY)),
    )
}

fn point(text: &str, takes_epoch: bool, now: Timestamp) -> Option<Point> {
    let today: DateTime = TimeZone::UTC.to_datetime(now);
    let ago = |count: i64, unit: &str| seconds(today.checked_sub(span(count, unit)?).ok()?);
    let day = |second: i64| Point::Period(whole_days((second, second)));
    let words: Vec<&str> = text.split(['.', ' ']).collect();
    match (words.as_slice(), count_and_unit(text)) {
        (["now"], _) => Some(Point::Ago(now.as_second())),
        (["today"], _) => Some(day(now.as_second())),
        (["yesterday"], _) => Some(day(now.as_second() - DAY)),
        (["last", unit], _) => ago(1, unit).map(Point::Since),
        ([count, unit], _) if span(1, unit).is_some() => {
            ago(count.parse::<u32>().ok()?.into(), unit).map(Point::Since)
        }
        ([count, unit, "ago"], _) => ago(count.parse::<u32>().ok()?.into(), unit).map(Point::Ago),
        (_, Some((second, ""))) if takes_epoch && matches!(text.len(), 9 | 10) => {
            Some(Point::Period((second, second)))
        }
        (_, Some((count, unit))) if span(1, unit).is_some() => ago(count, unit).map(Point::Since),
        _ => calendar(text).map(Point::Period),
    }
}

fn calendar(text: &str) -> Option<Extent> {
    let period = |first: Date, length: Span| {
        Some((seconds(first.into())?, seconds(first.checked_add(length).ok()?.into())? - 1))
    };
    let instant = |second: i64| (second, second);
    let shape = text.replace(|letter: char| letter.is_ascii_digit(), "0");
    match shape.as_str() {
        "0000" => period(format!("{text}-01-01").parse().ok()?, Span::new().years(1)),
        "0000-00" => period(format!("{text}-01").parse().ok()?, Span::new().months(1)),
        "0000-00-00" | "00000000" => period(text.parse().ok()?, Span::new().days(1)),
        "00000000000000" => {
            seconds(format!("{}T{}", &text[..8], &text[8..]).parse().ok()?).map(instant)
        }
        "0000-00-00t00:00:00" => seconds(text.parse().ok()?).map(instant),
        // RFC 3339, as hits print their dates.
        _ => text.parse::<Timestamp>().ok().map(|time| instant(time.as_second())),
    }
}

fn seconds(time: DateTime) -> Option<i64> {
    Some(TimeZone::UTC.to_timestamp(time).ok()?.as_second())
}

fn span(count: i64, unit: &str) -> Option<Span> {
    let none = Span::new();
    // `ms` is not the plural of `m`, which means months.
    match unit.strip_suffix('s').filter(|&unit| unit != "m").unwrap_or(unit) {
        "second" => none.try_seconds(count),
        "minute" | "min" => none.try_minutes(count),
        "hour" | "h" => none.try_hours(count),
        "day" | "d" => none.try_days(count),
        "week" | "w" => none.try_weeks(count),
        "month" | "mo" | "m" => none.try_months(count),
        "year" | "y" => none.try_years(count),
        _ => return None,
    }
    .ok()
}

fn count_and_unit(text: &str) -> Option<(i64, &str)> {
    const MAX_DIGITS: usize = 10;
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let count = Some(&text[..text.len() - unit.len()]).filter(|count| count.len() <= MAX_DIGITS)?;
    Some((count.parse().ok()?, unit))
}
