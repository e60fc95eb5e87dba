//! Cuts a stream into mails, holding no more than one at a time.

use std::io::{self, BufRead, Read};

use super::separator::Separator;
use super::sniff;
use crate::{Error, MAX_MAIL_BYTES, Result};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How many mails a stream may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Mbox,
    /// One mail, whatever its body quotes.
    Single,
    /// An mbox if it starts with a separator, else one mail.
    Either,
}

/// Iterates over the mails of a stream. After an error, it continues with the next mail if it can.
pub(crate) struct Mails<R> {
    input: R,
    form: Form,
    line: Vec<u8>,
    /// The line after `line`, if it has been read ahead.
    ahead: Vec<u8>,
    line_number: u64,
    first_separator: Option<Separator>,
    /// The separator above the next mail.
    separator: Option<Separator>,
    is_done: bool,
    /// The line number of a truncated separator at the end of the stream.
    cut_at: Option<u64>,
}

impl<R: BufRead> Mails<R> {
    pub(crate) fn new(input: R, form: Form) -> Self {
        Self {
            input,
            form,
            line: Vec::new(),
            ahead: Vec::new(),
            line_number: 0,
            first_separator: None,
            separator: None,
            is_done: false,
            cut_at: None,
        }
    }

    /// The first separator among the lines read so far.
    pub(super) fn first_separator(&self) -> Option<Separator> {
        self.first_separator
    }

    /// Reads up to and including the next separator. `None` if only blank lines come before it.
    fn read_entry(&mut self) -> Result<Option<Vec<u8>>> {
        let above = self.separator.take();
        let start: u64 = self.line_number.max(1);
        let mut entry = Entry::new(above.filter(|_| self.form == Form::Mbox));
        let mut refusal: Option<&'static str> = None;
        let cut_short = |cause: io::Error| Error::CutShort { line: start, cause };
        while self.read_line().map_err(cut_short)? {
            // If the file ends within a separator, keep that fragment out of the mail above.
            if above.is_some() && entry.raw.ends_with(b"\n\n") && is_cut_separator(&self.line) {
                self.cut_at = Some(self.line_number);
                break;
            }
            let unmarked = self.line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.line);
            let is_at_top = entry.is_empty() && refusal.is_none();
            let found = Separator::parse(unmarked);
            if found.is_some() && above == Some(Separator::Patch) {
                next_line(&mut self.input, &mut self.ahead).map_err(cut_short)?;
            }
            self.separator = found.filter(|&found| self.is_cut_at(found, above, is_at_top));
            if self.separator.is_some() {
                self.first_separator = self.first_separator.or(self.separator);
                if self.form == Form::Either {
                    self.form = Form::Mbox;
                }
                break;
            }
            if is_at_top && unmarked.trim_ascii().is_empty() {
                continue;
            }
            // Only text without a separator above it is checked; below one, anything is mail.
            if is_at_top && above.is_none() {
                refusal = sniff::check_first_line(unmarked).err();
            }
            match refusal {
                None => entry.push(if is_at_top { unmarked } else { &self.line }),
                Some(_) if self.form == Form::Mbox => {}
                Some(_) => break,
            }
        }
        self.is_done = self.separator.is_none();

        if above.is_none() && !entry.is_empty() {
            refusal = sniff::check_headers(&entry.raw).err();
        }
        match refusal {
            Some(cause) if self.is_done => Err(Error::NotMail(cause)),
            Some(_) => Err(Error::TextAboveMail { line: self.line_number }),
            None if entry.is_too_large => {
                Err(Error::MailTooLarge { line: start, max_mib: MAX_MAIL_BYTES >> 20 })
            }
            None => Ok(entry.finish()),
        }
    }

    /// Reads the next line into `self.line`. Returns false at the end of the stream.
    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.line_number += 1;
        std::mem::swap(&mut self.line, &mut self.ahead);
        Ok(!self.line.is_empty() || next_line(&mut self.input, &mut self.line)? > 0)
    }

    fn is_cut_at(&self, found: Separator, above: Option<Separator>, is_at_top: bool) -> bool {
        match found {
            _ if is_at_top => true,
            _ if self.form != Form::Mbox => false,
            // `format-patch` escapes nothing, so this may be a line of a commit message.
            Separator::Dated if above == Some(Separator::Patch) => {
                sniff::check_first_line(&self.ahead).is_ok()
            }
            Separator::Dated | Separator::Patch => true,
            Separator::Bare => above != Some(Separator::Patch),
            Separator::Undated => self.first_separator == Some(Separator::Undated),
        }
    }
}

/// Whether `line` is a separator truncated by the end of the stream. An mbox escapes any other line
/// that starts with `From `.
fn is_cut_separator(line: &[u8]) -> bool {
    !line.ends_with(b"\n") && (line.starts_with(b"From ") || b"From ".starts_with(line))
}

/// Reads a line. One that is longer than the largest allowed mail is returned in pieces.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    input.take(MAX_MAIL_BYTES as u64 + 1).read_until(b'\n', line)
}

impl<R: BufRead> Iterator for Mails<R> {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.is_done {
            // `read_entry` resets this if it finds another separator.
            self.is_done = true;
            if let Some(mail) = self.read_entry().transpose() {
                return Some(mail);
            }
        }
        let cause = || io::Error::new(io::ErrorKind::UnexpectedEof, "it ends in a `From ` line");
        self.cut_at.take().map(|line| Err(Error::CutShort { line, cause: cause() }))
    }
}

/// One mail, built line by line with the file's escaping and line ends undone.
struct Entry {
    raw: Vec<u8>,
    /// The separator above it, if it is in an mbox.
    separator: Option<Separator>,
    /// The line end of its first line. If that is LF, a CR further down belongs to a patch.
    line_end: Vec<u8>,
    is_too_large: bool,
}

impl Entry {
    fn new(separator: Option<Separator>) -> Self {
        Self { raw: Vec::new(), separator, line_end: Vec::new(), is_too_large: false }
    }

    fn is_empty(&self) -> bool {
        self.line_end.is_empty()
    }

    fn push(&mut self, line: &[u8]) {
        if self.is_empty() {
            let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte));
            self.line_end = ending.filter(|&&byte| byte == b'\r').chain(b"\n").copied().collect();
        }
        let mut text = line
            .strip_suffix(&self.line_end[..])
            .or_else(|| line.strip_suffix(b"\n"))
            .unwrap_or(line);
        let quotes = text.iter().take_while(|&&byte| byte == b'>').count();
        let is_escaping = self.separator.is_some_and(|above| above != Separator::Patch);
        if is_escaping && quotes > 0 && text[quotes..].starts_with(b"From ") {
            text = &text[1..];
        }
        self.is_too_large |= self.raw.len() + text.len() > MAX_MAIL_BYTES;
        // The start of an oversized mail is kept, to check later whether it is mail at all.
        if !self.is_too_large {
            self.raw.extend_from_slice(text);
            self.raw.push(b'\n');
        }
    }

    fn finish(mut self) -> Option<Vec<u8>> {
        // An mbox puts an empty line after each mail.
        if self.separator.is_some() && self.raw.ends_with(b"\n\n") {
            self.raw.pop();
        }
        (!self.raw.is_empty()).then_some(self.raw)
    }
}
