//! One revision of a series, ready for `git am`. It is bytes, so it is no tool of MCP.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_research::{Posting, Research, Series, Unappliable};
use serde_json::{Value, json};

use super::lookup::MESSAGE_ID;
use super::series::{TOOL, posting_of, wanted};
use crate::call::Call;
use crate::reply::Common;
use crate::{ErrorCode, Service, ToolError, printable};

/// The patches of one revision, with the trailers that replies gave them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mailbox {
    /// An mboxrd file in which no line needed quoting, so that plain `git am` reads it right too.
    pub bytes: Vec<u8>,
    /// Remarks on it, a line each, free of control characters.
    pub remarks: String,
}

impl Service {
    /// The revision that `message_id` is part of, or else `version` of its series: a number, or
    /// `latest`. Of several postings with that number, the last is taken.
    pub fn mailbox(&self, message_id: &str, version: Option<&str>) -> Result<Mailbox, ToolError> {
        let arguments: Value = json!({ "message_id": message_id, "version": version });
        let (mut mailbox, warnings) = self.with_call(&TOOL, &arguments, &self.budget(), make)?;
        mailbox.remarks.extend(warnings.iter().map(|warning| format!("note: {warning}\n")));
        Ok(mailbox)
    }
}

fn make(call: &Call<'_>) -> Result<Mailbox, ToolError> {
    let mut common = call.common();
    let research = Research::new(call.snapshot, call.budget);
    let doc: DocId = call.message_or_reply(MESSAGE_ID.name, &mut common)?;
    let named: Arc<Posting> = posting_of(&research, doc)?;
    let series: Arc<Series> = research.series(&named)?;
    let posting: &Posting = match call.arguments.optional("version") {
        None => &named,
        typed => wanted(&series, typed)?.last().map_or(&named, |revision| &revision.posting),
    };
    let applicable = research.applicable(&series, posting).map_err(|error| match error {
        Unappliable::Archive(cause) => cause.into(),
        refusal => ToolError::new(ErrorCode::BadArgument, refusal),
    })?;

    add_notes(&series, posting, &mut common);
    call.budget.cuts().notes().for_each(|note| common.note(note));
    let mut remarks = format!("v{}, patches: {}\n", posting.version, applicable.len());
    let mut bytes: Vec<u8> = Vec::new();
    for patch in applicable {
        let index: u32 = patch.index;
        remarks.extend(patch.added.iter().map(|trailer| format!("  {index}: + {trailer}\n")));
        bytes.extend(klmcp_mail::mboxrd(&patch.mail));
    }
    let base: Option<&String> = posting.members().find_map(|one| one.mail().base_commit.as_ref());
    remarks.extend(base.map(|base| format!("base-commit: {base}\n")));
    Ok(Mailbox { bytes, remarks: printable(&remarks) + &common.remarks() })
}

fn add_notes(series: &Series, posting: &Posting, common: &mut Common) {
    for patch in &posting.patches {
        let index: u32 = patch.index;
        if let Some(version) = patch.carried_from {
            common.note(format!("patch {index} was not sent again, and is that of v{version}"));
        }
        if patch.mail().files().any(klmcp_mail::FileDiff::is_damaged) {
            common.note(format!("patch {index} is damaged and will not apply, or not whole"));
        }
    }
    let latest: Option<&Arc<Posting>> = series.revisions.last().map(|last| &last.posting);
    if let Some(latest) = latest.filter(|latest| latest.lead().doc != posting.lead().doc) {
        common.note(format!("v{} was posted later: {}", latest.version, latest.lead().row.key));
    }
}
