//! The time stamp of a Date or Received field.

use mail_parser::parsers::MessageStream;

/// Each month's name, and the most days that it has.
#[rustfmt::skip]
const MONTHS: [(&str, u8); 12] = [
    ("jan", 31), ("feb", 29), ("mar", 31), ("apr", 30), ("may", 31), ("jun", 30),
    ("jul", 31), ("aug", 31), ("sep", 30), ("oct", 31), ("nov", 30), ("dec", 31),
];

/// The time in epoch seconds. A stamp without a zone is in UTC.
pub(super) fn read(stamp: &[u8]) -> Option<i64> {
    let parse = |stamp: &[u8]| MessageStream::new(stamp).parse_date().into_datetime();
    let time = parse(stamp).or_else(|| parse(&[stamp.trim_ascii_end(), b" +0000\n"].concat()))?;
    let &(month, days): &(&str, u8) = MONTHS.get(usize::from(time.month).checked_sub(1)?)?;
    // `mail-parser` hashes two letters of the name, and so finds a month in `Xan` too.
    let mut from_day = stamp.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    from_day.find(|word| word.last().is_some_and(u8::is_ascii_digit));
    let is_month = stamp.windows(3).any(|name| name.eq_ignore_ascii_case(month.as_bytes()))
        || from_day.next().is_some_and(|word| word.iter().all(u8::is_ascii_digit));
    // `DateTime::is_valid` would also refuse years before 1900 and leap seconds.
    let is_valid = (1..=days).contains(&time.day) && time.hour <= 24 && time.minute < 60;
    (is_month && is_valid).then(|| time.to_timestamp())
}
