//! Compares two versions of one mail, that is, two mails with the same Message-ID.

use foldhash::HashSet;
use klmcp_mail::{Defect, Mail};

/// Header fields that public-inbox's server adds, or in which mail programs keep their flags.
const ADDED_FIELDS: [&str; 10] = [
    "archived-at:",
    "list-archive:",
    "list-post:",
    "content-length:",
    "lines:",
    "status:",
    "x-status:",
    "x-keywords:",
    "x-uid:",
    "x-mozilla-",
];

/// The body of a raw mail without its white space, which files and lists alter. `None` if the mail
/// ends within its header.
pub(crate) fn printing_body(raw: &[u8]) -> Option<Vec<u8>> {
    let body = raw.get(header(raw).len()..).filter(|rest| !rest.is_empty())?;
    Some(printing(body).collect())
}

/// The header of a raw mail, without the empty line that ends it.
pub(crate) fn header(raw: &[u8]) -> &[u8] {
    let lines = raw.split_inclusive(|&byte| byte == b'\n');
    let fields = lines.take_while(|line| !matches!(line, [b'\n'] | [b'\r', b'\n']));
    &raw[..fields.map(<[u8]>::len).sum()]
}

/// Whether `raw` is `whole` with the end of its body cut off.
pub(crate) fn is_start_of(raw: &[u8], whole: &[u8]) -> bool {
    let [start, whole] = [raw, whole].map(|raw| printing_body(raw).unwrap_or_default());
    start.len() < whole.len() && whole.starts_with(&start)
}

/// Whether `raw` is `whole` with some text deleted, ignoring white space.
pub(crate) fn is_excerpt_of(raw: &[u8], whole: &[u8]) -> bool {
    let mut rest = printing(whole);
    printing(raw).all(|byte| rest.any(|other| other == byte))
        && printing(raw).count() < printing(whole).count()
}

/// Whether `mail` has a title, words or an attachment that `other` lacks.
pub(crate) fn adds_text(mail: &Mail, other: &Mail) -> bool {
    let starts = |text: &str, whole: &str| {
        let mut whole = printing(whole.as_bytes());
        printing(text.as_bytes()).all(|byte| whole.next() == Some(byte))
    };
    let mut named = mail.attachments.iter().filter(|one| !one.name.is_empty());
    !starts(&mail.subject.title, &other.subject.title)
        || !starts(&mail.text, &other.text)
        || named.any(|one| other.attachments.iter().all(|known| known.name != one.name))
}

/// Whether the header of `raw` has a line that `other` lacks, other than those that a download or a
/// mail program adds.
pub(crate) fn adds_fields(raw: &[u8], other: &[u8]) -> bool {
    fn lines(raw: &[u8]) -> impl Iterator<Item = Vec<u8>> {
        header(raw).split(|&byte| byte == b'\n').map(|line| printing(line).collect())
    }
    let is_added = |line: &[u8]| {
        ADDED_FIELDS.iter().any(|name| line.to_ascii_lowercase().starts_with(name.as_bytes()))
    };
    let known: HashSet<Vec<u8>> = lines(other).collect();
    lines(raw).any(|line| !known.contains(&line) && !is_added(&line))
}

/// Whether two raw mails came from one delivery: they have the same `Received` fields, and one of
/// those has a mail server's queue id. Such mails differ only if one was edited or truncated.
pub(crate) fn is_same_delivery(raw: &[u8], other: &[u8]) -> bool {
    let [ours, theirs] = [raw, other].map(received_fields);
    ours == theirs && ours.iter().flatten().any(|word| *word == b"id")
}

/// The words of each `Received` field.
fn received_fields(raw: &[u8]) -> Vec<Vec<&[u8]>> {
    let lines: Vec<&[u8]> = header(raw).split(|&byte| byte == b'\n').collect();
    lines
        .chunk_by(|_, next| matches!(next, [b' ' | b'\t', ..]))
        .filter(|field| field[0].get(..9).is_some_and(|it| it.eq_ignore_ascii_case(b"received:")))
        .map(|field| field.iter().flat_map(|line| line.split(u8::is_ascii_whitespace)))
        .map(|words| words.filter(|word| !word.is_empty()).collect())
        .collect()
}

/// Whether a mail has a defect that suggests it was truncated.
pub(crate) fn is_damaged(mail: &Mail) -> bool {
    mail.defects.iter().any(|it| matches!(it, Defect::DamagedHunk | Defect::UndecodablePart))
}

fn printing(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().copied().filter(|&byte| byte > b' ')
}
