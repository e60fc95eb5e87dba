//! Parses stored mail within a budget. The parser cannot be interrupted, so its input is capped.

use klmcp_mail::{Defect, FileDiff, Hunk, Mail, Trailer};
use klmcp_metadata::Row;
use klmcp_store::Reader;

use crate::{Budget, Cap, Message, Reservation, Result, Snapshot};

/// The size above which a mail counts as large: about one real mail in five thousand.
pub(crate) const LARGE_MAIL_BYTES: usize = 1 << 20;
/// How much of one mail is read under a capped budget.
const MAX_MAIL_BYTES: usize = 12 << 20;
const MAX_MAIL_LINES: usize = 300_000;
/// Caps lines with an `@`: trailers and hunk headers cost many times more to parse than others.
const MAX_AT_SIGN_LINES: usize = 50_000;
const MAX_HEADER_BYTES: usize = 1 << 20;
/// A call parses mails larger than this one at a time, to bound its memory.
const SERIAL_MAIL_BYTES: usize = 4 << 20;
/// Memory per mail beyond what can be counted: spare capacity, the allocator's rounding and the
/// callers' tables. Measured on a thread of 100,000 small patches.
const MAIL_OVERHEAD_BYTES: usize = 3 << 10;
/// The memory that a small string takes besides its text.
const STRING_BYTES: usize = 40;

/// How much of a mail is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// Up to so many bytes.
    Start(usize),
    Header,
}

/// A mail, and the memory that it takes.
pub(crate) struct Parsed {
    pub(crate) mail: Mail,
    pub(crate) is_truncated: bool,
    pub(crate) memory: Reservation,
}

impl Snapshot {
    pub(crate) fn parse(
        &self,
        reader: &mut Reader<'_>,
        row: &Row,
        extent: Extent,
        budget: &Budget,
    ) -> Result<Parsed> {
        if row.size as usize <= SERIAL_MAIL_BYTES {
            budget.check_time()?;
            let raw = reader.skim(row.record)?;
            if raw.len() > LARGE_MAIL_BYTES {
                budget.check_time()?;
            }
            return parse(raw, row, extent, budget);
        }
        let _turn = budget.large_mail_turn();
        budget.check_time()?;
        // Use a temporary reader: the caller's would keep this large block in memory.
        let mut reader = self.store.reader();
        let raw = reader.skim(row.record)?;
        budget.check_time()?;
        parse(raw, row, extent, budget)
    }
}

fn parse(raw: &[u8], row: &Row, extent: Extent, budget: &Budget) -> Result<Parsed> {
    let wanted: &[u8] = match extent {
        Extent::Whole => raw,
        Extent::Start(bytes) => &raw[..raw.len().min(bytes)],
        Extent::Header => header(raw),
    };
    let read = if budget.caps_mail_size() { capped(wanted) } else { wanted };
    let mail = Mail::parse(read);
    // A missing Message-ID is derived from the body, so the whole mail is needed.
    if extent == Extent::Header && mail.defects.contains(&Defect::MissingMessageId) {
        return parse(raw, row, Extent::Whole, budget);
    }
    let is_truncated = read.len() < wanted.len();
    if is_truncated {
        budget.cut(Cap::MailSize, row.key);
    }
    let memory = budget.reserve(
        read.len().max(mail.text_bytes()) + structure_bytes(&mail) + MAIL_OVERHEAD_BYTES,
    )?;
    Ok(Parsed { mail, is_truncated, memory })
}

/// The header of `raw`, up to the first empty line.
fn header(raw: &[u8]) -> &[u8] {
    let raw = raw.trim_ascii_start();
    let lines = raw.split_inclusive(|&byte| byte == b'\n');
    let fields = lines.take_while(|line| !matches!(line, [b'\n'] | [b'\r', b'\n']));
    &raw[..fields.map(<[u8]>::len).sum()]
}

/// As much of a mail as the caps allow.
fn capped(raw: &[u8]) -> &[u8] {
    if raw.len() <= 2 * MAX_AT_SIGN_LINES {
        return raw;
    }
    let raw: &[u8] = &raw[..raw.len().min(MAX_MAIL_BYTES)];
    if header(raw).len() > MAX_HEADER_BYTES {
        return &raw[..MAX_HEADER_BYTES];
    }
    let end = if raw.contains(&b'\n') { b'\n' } else { b'\r' };
    // Fast path: counting bytes is many times faster than splitting lines.
    let count = |byte: u8| memchr::memchr_iter(byte, raw).count();
    if count(end) < MAX_MAIL_LINES && count(b'@') <= MAX_AT_SIGN_LINES {
        return raw;
    }
    let lines = raw.split_inclusive(|&byte| byte == end).take(MAX_MAIL_LINES);
    let mut at_sign_lines: usize = 0;
    let lines = lines.take_while(|line| {
        at_sign_lines += usize::from(line.contains(&b'@'));
        at_sign_lines <= MAX_AT_SIGN_LINES
    });
    &raw[..lines.map(<[u8]>::len).sum()]
}

/// Estimates the memory that a mail takes besides its text.
pub(crate) fn structure_bytes(mail: &Mail) -> usize {
    let strings = [&mail.references, &mail.other_ids, &mail.subject.tags].into_iter().flatten();
    let trailers = (mail.trailers.iter())
        .map(|trailer| size_of::<Trailer>() + 2 * (trailer.value.len() + STRING_BYTES));
    let files = mail.files().map(|file| {
        let paths: usize = file.paths().map(|path| path.len() + STRING_BYTES).sum();
        size_of::<FileDiff>() + paths + file.hunks.capacity() * size_of::<Hunk>()
    });
    size_of::<Message>()
        + 2 * (mail.subject.raw.len() + mail.message_id.len() + mail.sender.name.len())
        + size_of_val(&mail.prose[..])
        + size_of_val(&mail.own_words[..])
        + strings.map(|text| text.len() + STRING_BYTES).chain(trailers).chain(files).sum::<usize>()
}
