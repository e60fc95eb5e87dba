//! The parsed mail, and the top level of the parser.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use crate::body::{self, Content, Envelope, Layout, lineage};
use crate::header::{Headers, Reading};
use crate::identity::Literal;
use crate::text::{Lines, deduplicate, ends_lines_in_cr};
use crate::time::is_plausible;
use crate::{
    Attachment, Defect, DiffStats, FileDiff, Hunk, Patch, Person, Recipients, Subject, Trailer,
};

/// One mail, decoded and taken apart. Message-IDs are given without their angle brackets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mail {
    /// The first Message-ID. If there is none, one derived from the content, the same for all copies.
    pub message_id: String,
    /// Further Message-ID and X-Alt-Message-ID values.
    pub other_ids: Vec<String>,
    /// The subject; empty if there is none.
    pub subject: Subject,
    /// Who sent it, with any rewriting by a list undone.
    pub sender: Person,
    /// The people named by an in-body `From:` at the top, after scissors, or in a pasted or
    /// attached patch. Also everybody after the first in the From header.
    pub authors: Vec<Person>,
    /// The people in all To headers.
    pub to: Recipients,
    /// The people in all Cc headers.
    pub cc: Recipients,
    /// The Date header in epoch seconds, even if implausible. See [`Mail::times`].
    pub date: Option<i64>,
    /// The time of the topmost readable Received header, in epoch seconds.
    pub received: Option<i64>,
    /// The mail that this one answers: In-Reply-To, else the last reference.
    pub parent: Option<String>,
    /// References and In-Reply-To in header order, each id once, with `parent` last. The mail's own
    /// id, and values that cannot be Message-IDs, are left out.
    pub references: Vec<String>,
    /// What List-Id holds in brackets, in lower case.
    pub list_id: Option<String>,
    /// All parts that are text, decoded, inflated and [normalized](crate::normalize), in order and
    /// without list footers. Lines end in LF, the last of each part too. HTML is used only where
    /// there is no plain alternative.
    pub text: String,
    /// The ranges of whole lines in `text` that are not a marked quote, a signature, a diff or an
    /// attached kernel configuration. They are sorted and never adjacent.
    pub prose: Vec<Range<usize>>,
    /// The runs of `prose` that are surely the sender's own. The rest may be another mail, quoted
    /// without marks: it can be searched, but no conclusion may be drawn from it.
    pub own_words: Vec<Range<usize>>,
    /// The patches, in order.
    pub patches: Vec<Patch>,
    /// The trailers in the sender's own words, in order.
    pub trailers: Vec<Trailer>,
    /// The attachments, whether or not they are also in `text`.
    pub attachments: Vec<Attachment>,
    /// b4's `change-id:` line, else the X-Change-ID header.
    pub change_id: Option<String>,
    /// The `base-commit:` line, in lower case.
    pub base_commit: Option<String>,
    /// The commits that a backport or cherry-pick names as its source, in lower case.
    pub upstream_commits: Vec<String>,
    /// What was wrong, each kind once, in ascending order.
    pub defects: Vec<Defect>,
    /// The span of each part in `text`, cut off where a quote may hold somebody else's diffs.
    pub(crate) own_parts: Vec<Range<usize>>,
    /// `text` before it was normalized, if that has changed it.
    pub(crate) written: Option<String>,
    pub(crate) literal: Literal,
    pub(crate) had_footer: bool,
    pub(crate) had_sender_rewritten: bool,
}

impl Mail {
    /// Parses a raw mail. Any bytes will do: what is wrong with them ends up in [`Mail::defects`].
    pub fn parse(raw: &[u8]) -> Mail {
        let raw: Cow<'_, [u8]> = tidy(raw);
        let mut headers = Headers::parse(&raw, Reading::Repaired);
        let subject = Subject::parse(headers.subject.as_deref().unwrap_or_default());
        let ancestry = headers.take_ancestry();
        let true_sender: Option<Person> = headers.sender_behind_list();
        let had_sender_rewritten = true_sender.is_some();
        let sender: Person =
            true_sender.or_else(|| headers.from.first().cloned()).unwrap_or_default();

        let content: Content = match headers.mime_start {
            Some(start) => body::decode(&raw[start..], subject.is_reply),
            None => Content::verbatim(&raw),
        };
        // A patch in a series has a parent too, but is not an answer.
        let is_answer =
            subject.is_reply || (ancestry.parent.is_some() && !is_submission(&subject, &content));
        let layout =
            Layout::of(&content, Envelope { subject: &subject, sender: &sender, is_answer });
        let (trailers, has_more) = body::trailers(&content.text, &layout.prose.own, &sender);
        let mut defects = defects(&headers, &content, &layout);
        defects.extend(has_more.then_some(Defect::TooManyTrailers));
        let own_parts = || layout.own_parts.iter().map(|part| &content.text[part.clone()]);

        let mut ids = headers.message_ids;
        ids.append(&mut headers.alternative_ids);
        deduplicate(&mut ids);
        let mut ids = ids.into_iter();
        let mut mail = Mail {
            message_id: ids.next().unwrap_or_default(),
            other_ids: ids.collect(),
            subject,
            had_sender_rewritten,
            authors: layout.authors.into_iter().chain(headers.from.into_iter().skip(1)).collect(),
            to: headers.to,
            cc: headers.cc,
            date: headers.date,
            received: headers.received,
            parent: ancestry.parent,
            references: ancestry.references,
            list_id: headers.list_id,
            trailers,
            sender,
            change_id: lineage::change_id(own_parts()).or(headers.change_id),
            base_commit: lineage::base_commit(own_parts()),
            upstream_commits: lineage::upstream_commits(&content.text, &layout.prose.own),
            prose: layout.prose.all,
            own_words: layout.prose.own,
            patches: layout.patches,
            text: content.text,
            own_parts: layout.own_parts,
            written: content.written,
            literal: Literal {
                subject: headers.literal_subject.unwrap_or_default(),
                parts: content.literal_parts,
            },
            attachments: content.attachments,
            had_footer: content.had_footer,
            defects,
        };
        deduplicate(&mut mail.authors);
        if mail.message_id.is_empty() {
            mail.message_id = mail.derive_message_id(&raw);
        }
        mail
    }

    /// Each run of prose, with its offset in [`Mail::text`].
    pub fn prose_runs(&self) -> impl Iterator<Item = (usize, &str)> {
        self.prose.iter().filter_map(|run| Some((run.start, self.text.get(run.clone())?)))
    }

    /// Each run of the sender's [own words](Mail::own_words), with its offset in [`Mail::text`].
    pub fn own_runs(&self) -> impl Iterator<Item = (usize, &str)> {
        self.own_words.iter().filter_map(|run| Some((run.start, self.text.get(run.clone())?)))
    }

    /// The bytes taken by the text, including its unnormalized and literal copies.
    pub fn text_bytes(&self) -> usize {
        self.text.len() + self.written.as_ref().map_or(0, String::len) + self.literal.heap_bytes()
    }

    /// Each added, removed or context line, with its offset in [`Mail::text`]. A line has its
    /// marker and no newline.
    pub fn diff_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.files().flat_map(|file| &file.hunks).flat_map(|hunk| self.lines_of(hunk))
    }

    /// The [diff lines](Self::diff_lines) of one of its hunks.
    pub fn lines_of(&self, hunk: &Hunk) -> impl Iterator<Item = (usize, &str)> + use<'_> {
        Lines::new(&self.text, hunk.lines.clone())
            .filter(|line| line.text.starts_with(['+', '-', ' ']))
            .map(|line| (line.start, line.text))
    }

    /// The files of all patches.
    pub fn files(&self) -> impl Iterator<Item = &FileDiff> {
        self.patches.iter().flat_map(|patch| &patch.files)
    }

    /// The size of all patches together, or `None` if there is no patch.
    pub fn stats(&self) -> Option<DiffStats> {
        self.has_patch().then(|| {
            let paths: HashSet<Option<&str>> = self.files().map(FileDiff::path).collect();
            DiffStats {
                files: u32::try_from(paths.len()).unwrap_or(u32::MAX),
                insertions: self.files().map(|file| file.insertions).fold(0, u32::saturating_add),
                deletions: self.files().map(|file| file.deletions).fold(0, u32::saturating_add),
            }
        })
    }
}

/// Drops a byte-order mark and white space before the first header, and adds the newlines that
/// header parsing needs. A stray mbox `From ` line can stay: it is ignored as an unknown field.
pub(crate) fn tidy(raw: &[u8]) -> Cow<'_, [u8]> {
    let raw = raw.strip_prefix("\u{feff}".as_bytes()).unwrap_or(raw).trim_ascii_start();
    let mut raw = Cow::Borrowed(raw);
    if ends_lines_in_cr(&raw) {
        raw.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    if raw.last().is_some_and(|&last| last != b'\n') {
        raw.to_mut().push(b'\n');
    }
    raw
}

/// Whether a mail without a reply prefix posts a patch or a cover letter.
fn is_submission(subject: &Subject, content: &Content) -> bool {
    subject.index == Some(0) || content.text.contains("\n@@ -")
}

fn defects(headers: &Headers, content: &Content, layout: &Layout) -> Vec<Defect> {
    let received: Option<i64> = headers.received.filter(|&time| is_plausible(time, None));
    let mut hunks =
        layout.patches.iter().flat_map(|patch| &patch.files).flat_map(|file| &file.hunks);
    [
        (Defect::UnparsableMail, headers.mime_start.is_none()),
        (Defect::MissingMessageId, headers.message_ids.is_empty()),
        (Defect::SeveralMessageIds, headers.message_ids.len() > 1),
        (Defect::MissingDate, headers.date.is_none()),
        (Defect::ImplausibleDate, headers.date.is_some_and(|date| !is_plausible(date, received))),
        (Defect::MissingSender, headers.from.is_empty()),
        (Defect::MissingSubject, headers.subject.is_none()),
        (Defect::DamagedHunk, hunks.any(|hunk| hunk.damaged)),
        (Defect::UnterminatedWords, headers.has_unterminated_words),
    ]
    .into_iter()
    .filter_map(|(defect, is_present)| is_present.then_some(defect))
    .chain(content.defects.iter().copied())
    .collect::<BTreeSet<Defect>>()
    .into_iter()
    .collect()
}
