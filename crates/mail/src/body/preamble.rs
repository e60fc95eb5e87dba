//! What precedes a diff: in-body headers and the commit message.

use std::ops::Range;

use crate::header::{self, Field, Fields, Reading};
use crate::text::{Line, Lines, is_object_id, is_one_of, starts_with_any};
use crate::{Person, Subject};

/// The fields that a block of in-body headers can start with.
pub(super) const OPENING_FIELDS: [&str; 3] = ["From:", "Subject:", "Date:"];
/// Other fields that such a block can hold.
const OTHER_FIELDS: [&str; 12] = [
    "To",
    "Cc",
    "Sent",
    "Message-Id",
    "In-Reply-To",
    "References",
    "MIME-Version",
    "Content-Type",
    "Content-Transfer-Encoding",
    "Reply-To",
    "Organization",
    "Sender",
];

/// The headers and commit message found in a stretch of text without diffs.
#[derive(Debug, Default)]
pub(super) struct Preamble {
    /// The authors named by the blocks of in-body headers, in order.
    pub(super) authors: Vec<Person>,
    /// The last block: the one that belongs to the diff which follows.
    pub(super) block: Block,
    pub(super) message: Range<usize>,
    /// Whether this text starts a new patch, rather than commenting on the previous one.
    pub(super) starts_patch: bool,
}

/// One block of in-body headers.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub(super) author: Option<Person>,
    pub(super) title: Option<String>,
    /// Whether the block introduces the mail being answered, as Outlook's header blocks do.
    is_attribution: bool,
}

impl Preamble {
    /// Reads `gap`, a range without diffs. In-body headers are accepted at its top if `trust_top`,
    /// after scissors or `format-patch`'s first line, and anywhere if they have a subject and
    /// `diff_follows`. They are never accepted in `excerpts`.
    pub(super) fn read(
        text: &str,
        gap: Range<usize>,
        trust_top: bool,
        diff_follows: bool,
        excerpts: &[Range<usize>],
    ) -> Preamble {
        let mut preamble = Preamble::default();
        let mut start = gap.start;
        let mut end: Option<usize> = None;
        let mut expects_headers = trust_top;
        let mut lines = Lines::new(text, gap.clone());
        while let Some(line) = lines.next() {
            // Most lines of a reply are quotes, and none of those is a header or scissors.
            if line.text.starts_with("> ") {
                expects_headers = false;
                continue;
            }
            let next = excerpts.partition_point(|excerpt| excerpt.end <= line.start);
            if line.is_blank()
                || excerpts.get(next).is_some_and(|excerpt| excerpt.start <= line.start)
            {
                continue;
            }
            let is_expected = std::mem::take(&mut expects_headers);
            if starts_with_any(line.text, &OPENING_FIELDS) {
                let block = Block::read(text, line, &mut lines);
                let is_pasted = diff_follows && block.title.is_some();
                if (is_expected || is_pasted) && !block.is_attribution {
                    // `git send-email` leaves an empty line between its From and pasted headers.
                    expects_headers = true;
                    preamble.starts_patch |= block.title.is_some();
                    preamble.authors.extend(block.author.clone());
                    preamble.block.author = block.author.or(preamble.block.author.take());
                    preamble.block.title = block.title.or(preamble.block.title.take());
                    (start, end) = (lines.offset(), None);
                }
            } else if is_separator(line.text) || is_scissors(line.text) {
                expects_headers = true;
                preamble.starts_patch |= is_separator(line.text);
                // Reset the headers only if new ones follow: scissors can also close an excerpt, or
                // separate a message from its diff.
                if lines
                    .clone()
                    .find(|next| !next.is_blank())
                    .is_some_and(|next| starts_with_any(next.text, &OPENING_FIELDS))
                {
                    preamble.block = Block::default();
                }
            } else if line
                .text
                .strip_prefix("commit ")
                .is_some_and(|id| id.len() == 40 && is_object_id(id))
            {
                preamble.starts_patch = true;
            } else if line.text.trim_end() == "---" {
                end.get_or_insert(line.start);
            }
        }
        let mut message = Lines::new(text, start..end.unwrap_or(gap.end));
        message.skip_blank();
        preamble.message = message.offset()..end.unwrap_or(gap.end);
        preamble
    }
}

impl Block {
    /// Reads the block that `first` opens, and leaves `lines` after it.
    fn read(text: &str, first: Line<'_>, lines: &mut Lines<'_>) -> Block {
        while lines.next_if(continues_block).is_some() {}
        let mut block = Block::default();
        for field in Fields::new(&text.as_bytes()[first.start..lines.offset()]) {
            match field.name {
                b"From" => block.author = author(&field),
                b"Subject" => block.title = Some(Reading::Repaired.text(&field)),
                b"Sent" => block.is_attribution = true,
                _ => {}
            }
        }
        block.is_attribution |=
            block.title.as_deref().is_some_and(|title| Subject::parse(title).is_reply);
        block
    }
}

fn author(field: &Field<'_>) -> Option<Person> {
    header::senders(field, Reading::Repaired)
        .into_iter()
        .next()
        .filter(|person| person.address.contains('@'))
}

fn continues_block(line: &str) -> bool {
    let is_folded = line.starts_with([' ', '\t']) && !line.trim_start().is_empty();
    is_folded
        || starts_with_any(line, &OPENING_FIELDS)
        || line
            .split_once(':')
            .is_some_and(|(name, _)| name.starts_with("X-") || is_one_of(name, &OTHER_FIELDS))
}

/// Whether a line is `From <commit> <date>`, which opens the output of `git format-patch`.
pub(super) fn is_separator(line: &str) -> bool {
    let rest = line.strip_prefix('>').unwrap_or(line).strip_prefix("From ");
    rest.and_then(|rest| rest.split(' ').next())
        .is_some_and(|id| id.len() >= 40 && is_object_id(id))
}

/// Whether a line is a variant of `-- >8 --`.
pub(super) fn is_scissors(line: &str) -> bool {
    starts_with_any(line, &["-", "8<", ">8", " -"])
        && line.contains("--")
        && (line.contains(">8") || line.contains("8<"))
}
