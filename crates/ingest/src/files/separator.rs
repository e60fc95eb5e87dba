//! The line that starts each mail of an mbox.

use std::borrow::Cow;

/// The date that `git format-patch` always writes, so that its output can be recognised.
const GIT_DATE: &str = " Mon Sep 17 00:00:00 2001";
/// The longest line that mail allows.
const MAX_BYTES: usize = 998;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    /// With a sender and a time of delivery.
    Dated,
    /// As `git format-patch` writes it, above a mail in which nothing is escaped.
    Patch,
    /// `From ` or `From -` alone.
    Bare,
    /// With one word and no date, so it might also be prose.
    Undated,
}

impl Separator {
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let rest: Cow<'_, str> = String::from_utf8_lossy(line.strip_prefix(b"From ")?);
        match rest.trim() {
            // Not a separator: for example, a whole file whose lines end in CR alone.
            rest if rest.contains('\r') || rest.len() > MAX_BYTES => None,
            "" | "-" => Some(Self::Bare),
            rest if rest.ends_with(GIT_DATE) => Some(Self::Patch),
            rest if is_dated(rest) => Some(Self::Dated),
            rest if !rest.contains([' ', ':']) => Some(Self::Undated),
            _ => None,
        }
    }
}

/// Whether `rest` has a date. As in `git mailsplit`, that is a time followed by a year over 90. We
/// also allow a zone between the two (Gmail's export), or the year first (a Date header).
fn is_dated(rest: &str) -> bool {
    let is_year = |word: &str| word.parse::<u16>().is_ok_and(|year| year > 90);
    rest.rmatch_indices(':').any(|(colon, _)| {
        let (before, after) = rest.split_at(colon);
        let ([.., a, _, b, c], [_, d, e, ..]) = (before.as_bytes(), after.as_bytes()) else {
            return false;
        };
        let beside = after.split_whitespace().skip(1).take(2).chain(before.rsplit(' ').nth(1));
        [a, b, c, d, e].into_iter().all(u8::is_ascii_digit) && beside.into_iter().any(is_year)
    })
}
