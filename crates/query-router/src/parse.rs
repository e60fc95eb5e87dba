//! Parses stored mail within a budget. The parser cannot be interrupted, so what it is given is capped.

use klmcp_mail::{Defect, FileDiff, Hunk, Mail, Trailer};
use klmcp_metadata::Row;
use klmcp_store::Reader;

use crate::{Budget, Cap, Message, Reservation, Result, Snapshot};

/// One real mail in five thousand is larger.
pub(crate) const LARGE_MAIL_BYTES: usize = 1 << 20;
/// A capped budget reads so much of one mail.
const MAX_MAIL_BYTES: usize = 12 << 20;
const MAX_MAIL_LINES: usize = 300_000;
/// Trailers and hunks have an `@`, and cost many times what other lines do.
const MAX_AT_SIGN_LINES: usize = 50_000;
const MAX_HEADER_BYTES: usize = 1 << 20;
/// A call parses mails larger than this one at a time, to bound its memory.
const SERIAL_MAIL_BYTES: usize = 4 << 20;
/// What a whole mail costs beyond what can be counted: spare capacity, the allocator's rounding and
/// the callers' tables. Measured on a thread of 100,000 small patches.
const MAIL_OVERHEAD_BYTES: usize = 3 << 10;
/// What a small string takes beside its text.
const STRING_BYTES: usize = 40;

/// How much of a mail is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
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
            let raw: &[u8] = reader.skim(row.record)?;
            if raw.len() > LARGE_MAIL_BYTES {
                budget.check_time()?;
            }
            return parse(raw, row, extent, budget);
        }
        let _turn = budget.large_mail_turn();
        budget.check_time()?;
        // A reader keeps its last block, so the caller's is not used.
        let mut reader = self.store.reader();
        let raw: &[u8] = reader.skim(row.record)?;
        budget.check_time()?;
        parse(raw, row, extent, budget)
    }
}

fn parse(raw: &[u8], row: &Row, extent: Extent, budget: &Budget) -> Result<Parsed> {
    let wanted: &[u8] = if extent == Extent::Header { header(raw) } else { raw };
    let read: &[u8] = if budget.caps_mail_size() { capped(wanted) } else { wanted };
    let mail = Mail::parse(read);
    // The id that stands in for a missing one is made from the body.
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

/// Up to the first empty line.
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
    let end: u8 = if raw.contains(&b'\n') { b'\n' } else { b'\r' };
    // Counting is many times quicker than cutting into lines.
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

/// About what a mail takes beside its text.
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
