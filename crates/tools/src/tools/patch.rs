//! `lore_patch`: the diff in a mail.

use klmcp_mail::{Defect, FileDiff, Mail, Patch};
use klmcp_query_router::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::paging::{left_remark, lines_before};
use crate::parts::{Brief, PatchSummary, TouchedFile, is_default, person};
use crate::text::MailText;
use crate::time::timestamp;
use crate::tones::Tones;
use crate::tool::Tool;
use crate::tools::message;
use crate::{ErrorCode, Reply, ToolError};

const COMMIT_MESSAGE_BYTES: usize = 10_000;
/// The diff names every file too, so this list must not crowd it out.
const FILES_BYTES: usize = 2500;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A Message-ID, lore URL or cite_key.
    pub message_id: String,
    /// Only this file or directory, by whole path components.
    pub file: Option<String>,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

impl Request {
    pub fn new(message_id: impl Into<String>) -> Self {
        Self { message_id: message_id.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    #[serde(flatten)]
    pub message: Brief,
    /// On the first page only.
    #[serde(flatten)]
    pub details: Option<Details>,
    pub diff: MailText,
    /// Of `diff`, on the pages after this one.
    #[serde(skip_serializing_if = "is_default")]
    pub bytes_left: usize,
    /// On the first page, the whole diff in its original bytes, which may not be UTF-8.
    #[serde(skip)]
    pub diff_as_sent: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Details {
    pub author: MailText,
    pub date: String,
    pub commit_message: MailText,
    #[serde(flatten)]
    pub summary: PatchSummary,
}

impl Tool for Request {
    const NAME: &'static str = "lore_patch";
    type Output = Output;

    fn description() -> String {
        "The diff in a mail, with commit message, author, stats and patch-id. The pages of `diff` joined \
         apply with git apply. Example: message_id=\"20250101.1234-2-ada@example.org\", file=\"inode.c\"."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let message = call.message("message_id", &self.message_id, &mut common)?;
        if message.is_truncated {
            let remedy = "this mail is larger than a call reads, and a part of a diff is of no use; `klmcp patch` gives all of it";
            return Err(ToolError::new(ErrorCode::TooLarge, remedy));
        }
        let mail: &Mail = &message.mail;
        let Some(first) = mail.patches.first() else {
            let remedy = "this mail has no diff of its own; lore_series_versions lists the patches that a cover letter or a reply belongs to";
            return Err(ToolError::new(ErrorCode::NotFound, remedy));
        };
        let wanted = self.file.as_deref();
        let files: Vec<&FileDiff> = call
            .budget
            .each_cheap(mail.files())
            .filter(|file| {
                wanted.is_none_or(|wanted| file.paths().any(|path| is_within(path, wanted)))
            })
            .collect();
        call.budget.check_time()?;
        if files.is_empty() {
            return Err(ToolError::new(
                ErrorCode::NotFound,
                "the patch touches no such file; without `file` the reply lists those that it does",
            ));
        }
        add_notes(mail, &files, &mut common);

        let details =
            call.is_first_page().then(|| Details::new(&message, first, &mut common)).flatten();
        if !common.truncated.is_empty() {
            let whole = message::Request::new(message.row.key.to_string());
            common.suggest(&whole, "for all of its message and its list of files");
        }
        let diff: String = mail.as_written(files.iter().map(|file| file.span.clone())).collect();
        call.budget.check_time()?;
        let diff_as_sent = if call.is_first_page() {
            call.snapshot.diff_as_sent(message.doc, &diff)?
        } else {
            None
        };
        if diff_as_sent
            .as_ref()
            .is_some_and(|sent| sent.trim_ascii_end() != diff.as_bytes().trim_ascii_end())
        {
            common.note("as text, this diff lacks carriage returns or bytes that are not UTF-8; `klmcp patch` into a pipe keeps them, as b4 does");
        }
        let mut output = Output {
            message: Brief::new(&message),
            details,
            diff: MailText::default(),
            bytes_left: 0,
            diff_as_sent,
        };
        (output.diff, output.bytes_left) = call.page_text(&diff, &output, &mut common)?;

        let mut body = Body::default();
        output.message.write(Some(Tone::Heading), &mut body).push('\n');
        if let Some(Details { author, date, commit_message, summary }) = &output.details {
            body.push("Author: ").mark(Tone::Sender, author).push(format!("\nDate: {date}\n"));
            summary.write(&mut body);
            body.push('\n');
            body.quote("", commit_message);
        }
        body.push('\n');
        let tones = Tones::of(mail);
        let lines = files.iter().flat_map(|file| tones.lines(file.span.clone()));
        let given = lines_before(&diff, &output.diff, output.bytes_left);
        body.quote_toned("", &output.diff, lines.skip(given));
        let summary = left_remark(output.bytes_left);
        Ok(Reply::new(output, common, body, &summary))
    }
}

/// Notes on what may keep `files` from applying.
fn add_notes(mail: &Mail, files: &[&FileDiff], common: &mut Common) {
    if files.iter().any(|file| file.is_damaged()) {
        common.note("this diff is damaged and will not apply, or not whole: a mail program has altered it, or its counts are wrong; lore_message with view=decoded shows all of it");
    }
    if files.iter().any(|file| file.path().is_none()) {
        common.note("a hunk of this diff names no file, so it will not apply as it stands");
    }
    if mail.defects.contains(&Defect::InflatedTooLarge) {
        common.note("the compressed attachments hold more than is inflated, so the end of the diff may be missing");
    }
    if mail.patches.len() > 1 {
        common.note(format!("the mail has {} patches; their diffs follow one another, and the other fields are the first's", mail.patches.len()));
    }
}

/// Whether `wanted` equals a run of consecutive components of `path`, ignoring case.
fn is_within(path: &str, wanted: &str) -> bool {
    let wanted = wanted.trim().trim_start_matches("./").trim_matches('/');
    format!("/{path}/").to_lowercase().contains(&format!("/{wanted}/").to_lowercase())
}

impl Details {
    fn new(
        Message { mail, row, .. }: &Message,
        patch: &Patch,
        common: &mut Common,
    ) -> Option<Self> {
        let title = patch.title.as_deref().map_or_else(
            || mail.subject.title.clone(),
            |title| klmcp_mail::Subject::parse(title).title,
        );
        let commit_message =
            format!("{title}\n\n{}", mail.text[patch.message.clone()].trim_matches('\n'));
        Some(Self {
            author: person(patch.author.as_ref().unwrap_or(&mail.sender)),
            date: timestamp(row.date),
            commit_message: common.fit_text(
                "commit_message",
                commit_message.trim_end(),
                COMMIT_MESSAGE_BYTES,
            ),
            summary: PatchSummary::new(
                mail,
                common.fit("files", TouchedFile::all(mail), FILES_BYTES),
            )?,
        })
    }
}
