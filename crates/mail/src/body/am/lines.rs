//! Splits a mail into the lines to pass to git: transfer encodings are decoded, bytes are kept.
//!
//! [`Mail::text`](crate::Mail::text) will not do, as it has neither a diff's carriage returns nor
//! its bytes that are not UTF-8.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::body::entity::Entity;
use crate::body::flowed::{Flowed, stuffing};
use crate::body::inflate::{Format, Inflater};
use crate::body::mime::{MAIL, MAX_DEPTH, PLAIN};
use crate::body::{clearsign, sniff, transfer};
use crate::header::{Field, Fields};
use crate::{diff, normalize};

/// The fields of an attached mail that become in-body headers.
const IN_BODY: [&str; 3] = ["From", "Date", "Subject"];

/// One line, without its line feed.
#[derive(Debug)]
pub(super) struct Line {
    pub(super) bytes: Vec<u8>,
    /// The line decoded from its part's charset, without a trailing carriage return.
    pub(super) text: String,
    pub(super) starts_part: bool,
}

/// The lines of all parts that have a diff, and of the body parts before the first such part.
pub(super) fn read(raw: &[u8]) -> Vec<Line> {
    let mut reader = Reader::default();
    reader.read(&Entity::parse(raw, PLAIN), 0, &Inflater::default());
    reader.lines
}

/// Whether the parser finds a diff in `lines`.
pub(super) fn have_diff(lines: &[Line]) -> bool {
    let text: String = lines.iter().flat_map(|line| [normalize(&line.text), "\n".into()]).collect();
    !diff::scan(&text, 0..text.len()).is_empty()
}

pub(super) fn is_blank(line: &Line) -> bool {
    line.text.trim_ascii().is_empty()
}

#[derive(Default)]
struct Reader {
    lines: Vec<Line>,
    has_diff: bool,
}

impl Reader {
    fn read(&mut self, entity: &Entity<'_>, depth: usize, inflater: &Inflater) {
        let media_type: &str = &entity.media_type;
        if depth > MAX_DEPTH || media_type == "text/html" {
            return;
        }
        if let Some(multipart) = entity.multipart() {
            let parts = multipart.parts.iter().map(|part| Entity::parse(part, PLAIN));
            return parts.for_each(|part| self.read(&part, depth + 1, inflater));
        }
        let bytes = transfer::decode(entity.body, &entity.encoding).unwrap_or_else(Cow::Owned);
        if media_type == MAIL {
            let mail = Entity::parse(&bytes, PLAIN);
            let mut inner = Reader::default();
            inner.read(&mail, depth + 1, inflater);
            if inner.has_diff {
                inner.lines.iter_mut().take(1).for_each(|first| first.starts_part = false);
                let is_read = |field: &Field<'_>| IN_BODY.iter().any(|name| field.is_named(name));
                let fields = Fields::new(mail.header).filter(is_read);
                let mut header: Vec<u8> =
                    fields.flat_map(|field| [field.name, b":", field.value].concat()).collect();
                header.push(b'\n');
                self.lines.extend(split(&mail, &header).into_iter().chain(inner.lines));
                self.has_diff = true;
            }
            return;
        }
        if Format::of(&bytes).is_some() {
            for file in inflater.inflate(&bytes).files {
                self.add(split(&Entity::default(), &file), false);
            }
        } else {
            self.add(split(entity, &bytes), media_type == PLAIN && !entity.is_file());
        }
    }

    fn add(&mut self, lines: Vec<Line>, is_body: bool) {
        let has_diff = have_diff(&lines);
        if has_diff || (!self.has_diff && is_body) {
            self.lines.extend(lines);
        }
        self.has_diff |= has_diff;
    }
}

fn split(entity: &Entity<'_>, bytes: &[u8]) -> Vec<Line> {
    // A patch in UTF-8 keeps even its stray bytes.
    let utf_8 = bytes.strip_prefix("\u{feff}".as_bytes());
    let converted: Option<Cow<'_, str>> = sniff::text_by_mark(bytes);
    let bytes: Cow<'_, [u8]> =
        unwrap(entity, utf_8.or(converted.as_deref().map(str::as_bytes)).unwrap_or(bytes));
    let lines = || bytes.lines_with_terminator().map(|line| line.trim_end_with(|end| end == '\n'));
    // A diff's own headers never end in CR. If they do here, the whole mail has CRLF line ends;
    // otherwise a CR on any other line belongs to the patched file.
    let is_header = |line: &&[u8]| line.starts_with(b"diff --git ") || line.starts_with(b"+++ ");
    let is_crlf = lines().find(is_header).is_some_and(|line| line.ends_with(b"\r"));
    let line = |(number, bytes): (usize, &[u8])| {
        let bytes = bytes.strip_suffix(b"\r").filter(|_| is_crlf).unwrap_or(bytes);
        let text =
            if converted.is_some() { bytes.to_str_lossy() } else { entity.decode_charset(bytes) };
        Line {
            bytes: bytes.to_vec(),
            text: text.trim_end_matches('\r').to_owned(),
            starts_part: number == 0,
        }
    };
    lines().enumerate().map(line).collect()
}

/// Undoes `format=flowed` and inline PGP.
fn unwrap<'a>(entity: &Entity<'_>, bytes: &'a [u8]) -> Cow<'a, [u8]> {
    let Some(flowed) = Flowed::of(entity) else {
        return clearsign::unwrap(bytes).map_or(Cow::Borrowed(bytes), Cow::Owned);
    };
    let unstuffed = bstr::concat(bytes.lines_with_terminator().map(|line| &line[stuffing(line)..]));
    Cow::Owned(flowed.join(&clearsign::unwrap(&unstuffed).unwrap_or(unstuffed)))
}
