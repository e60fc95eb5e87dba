//! `lore_patch`.

use klmcp_mail::{Defect, FileDiff, Mail, Patch};
use klmcp_query_router::Message;
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::MESSAGE_ID;
use super::paging::{TextPage, left_remark, lines_before};
use super::parts::{Brief, PatchSummary, is_default, person};
use super::{Tool, reply, timestamp};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::reply::Common;
use crate::schema::output_schema;
use crate::text::MailText;
use crate::tones::Tones;
use crate::{ErrorCode, Reply, ToolError};

const COMMIT_MESSAGE_BYTES: usize = 10_000;

pub(super) static TOOL: Tool = Tool {
    name: "lore_patch",
    description: || {
        "The diff in a mail, with commit message, author, stats and patch-id. The pages of `diff` joined \
         apply with git apply. Example: message_id=\"20250101.1234-2-ada@example.org\", file=\"inode.c\"."
            .to_owned()
    },
    parameters: &[
        MESSAGE_ID,
        Parameter {
            name: "file",
            kind: Kind::Text,
            description: "Only this file or directory, by whole path components.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(flatten)]
    message: Brief,
    /// On the first page only.
    #[serde(flatten)]
    details: Option<Details>,
    diff: MailText,
    /// Of `diff`, on the pages after this one.
    #[serde(skip_serializing_if = "is_default")]
    bytes_left: usize,
    #[serde(flatten)]
    common: Common,
}

#[derive(Serialize, JsonSchema)]
struct Details {
    author: MailText,
    date: String,
    commit_message: MailText,
    #[serde(flatten)]
    summary: PatchSummary,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let mut common = call.common();
    let message = call.message(MESSAGE_ID.name, &mut common)?;
    if message.is_truncated {
        let remedy = "this mail is larger than a call reads, and a part of a diff is of no use; `klmcp patch` gives all of it";
        return Err(ToolError::new(ErrorCode::TooLarge, remedy));
    }
    let mail: &Mail = &message.mail;
    let Some(first) = mail.patches.first() else {
        let remedy = "this mail has no diff of its own; lore_series_versions lists the patches that a cover letter or a reply belongs to";
        return Err(ToolError::new(ErrorCode::NotFound, remedy));
    };
    let wanted: Option<&str> = call.arguments.optional("file");
    let files: Vec<&FileDiff> = call
        .budget
        .each_cheap(mail.files())
        .filter(|file| wanted.is_none_or(|wanted| file.paths().any(|path| is_within(path, wanted))))
        .collect();
    call.budget.check_time()?;
    if files.is_empty() {
        return Err(ToolError::new(
            ErrorCode::NotFound,
            "the patch touches no such file; without `file` the reply lists those that it does",
        ));
    }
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

    let details: Option<Details> =
        call.is_first_page().then(|| Details::new(&message, first, &mut common)).flatten();
    let diff: String = mail.as_written(files.iter().map(|file| file.span.clone())).collect();
    call.budget.check_time()?;
    if call.is_first_page()
        && call
            .snapshot
            .diff_as_sent(message.doc, &diff)?
            .is_some_and(|sent| sent.trim_ascii_end() != diff.as_bytes().trim_ascii_end())
    {
        common.note("as text, this diff lacks carriage returns or bytes that are not UTF-8; `klmcp patch` into a pipe keeps them, as b4 does");
    }
    let mut output = Output {
        message: Brief::new(&message),
        details,
        diff: MailText::default(),
        bytes_left: 0,
        common,
    };
    TextPage {
        text: output.diff,
        bytes_left: output.bytes_left,
        next_cursor: output.common.next_cursor,
    } = call.page_text(&diff, &output)?;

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
    let given: usize = lines_before(&diff, &output.diff, output.bytes_left);
    body.quote_toned("", &output.diff, lines.skip(given));
    reply(&output, body, left_remark(output.bytes_left) + &output.common.remarks())
}

/// Whether `wanted` is some of the components of `path`, in a row.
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
        let title: String = patch.title.as_deref().map_or_else(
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
            summary: PatchSummary::new(mail, common)?,
        })
    }
}
