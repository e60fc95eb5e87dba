//! One revision of a series, ready for `git am`. JSON cannot carry its bytes, so it is not a tool.

use klmcp_research::{Posting, Research, Series, Unappliable};

use crate::call::Call;
use crate::common::Common;
use crate::parts::{posting_of, wanted_version};
use crate::tool::AnyRequest;
use crate::tools::series::Request;
use crate::{ErrorCode, Service, ToolError, printable};

/// The patches of one revision, with the trailers that replies gave them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mailbox {
    /// An mboxrd file in which no line needed quoting, so that plain `git am` reads it right too.
    pub bytes: Vec<u8>,
    /// Remarks on the mailbox, one per line, free of control characters.
    pub remarks: String,
}

impl Service {
    /// The revision that contains the request's `message_id` or, if `version` is given, that
    /// version of the same series. If a version was sent twice, the later one is taken.
    pub fn mailbox(&self, request: &Request) -> Result<Mailbox, ToolError> {
        let (mut mailbox, warnings) =
            self.with_call(&request.question(), &self.budget(), |call| make(call, request))?;
        mailbox.remarks.extend(warnings.iter().map(|warning| format!("note: {warning}\n")));
        Ok(mailbox)
    }
}

fn make(call: &Call<'_>, request: &Request) -> Result<Mailbox, ToolError> {
    let mut common = call.common();
    let research = Research::new(call.snapshot, call.budget);
    let doc = call.message_or_reply("message_id", &request.message_id, &mut common)?;
    let named = posting_of(&research, doc)?;
    let series = research.series(&named)?;
    let posting: &Posting =
        match request.version.as_deref().filter(|version| !version.trim().is_empty()) {
            None => &named,
            // Resends share a number, so prefer the one that was named.
            Some(typed)
                if typed.trim().trim_start_matches(['v', 'V']).parse() == Ok(named.version) =>
            {
                &named
            }
            Some(typed) => {
                let postings = || series.revisions.iter().map(|revision| &revision.posting);
                let versions: Vec<u32> = postings().map(|posting| posting.version).collect();
                let version = wanted_version(&versions, typed)?;
                postings().rfind(|posting| posting.version == version).unwrap_or(&named)
            }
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
        let index = patch.index;
        remarks.extend(patch.added.iter().map(|trailer| format!("  {index}: + {trailer}\n")));
        bytes.extend(klmcp_mail::mboxrd(&patch.mail));
    }
    let base: Option<&String> = posting.members().find_map(|one| one.mail().base_commit.as_ref());
    remarks.extend(base.map(|base| format!("base-commit: {base}\n")));
    Ok(Mailbox { bytes, remarks: printable(&remarks) + &common.remarks() })
}

fn add_notes(series: &Series, posting: &Posting, common: &mut Common) {
    for patch in &posting.patches {
        let index = patch.index;
        if let Some(version) = patch.carried_from {
            common.note(format!("patch {index} was not sent again, and is that of v{version}"));
        }
        if patch.mail().files().any(klmcp_mail::FileDiff::is_damaged) {
            common.note(format!("patch {index} is damaged and will not apply, or not whole"));
        }
    }
    let latest = series.revisions.last().map(|last| &last.posting);
    if let Some(latest) = latest.filter(|latest| latest.lead().doc != posting.lead().doc) {
        common.note(format!("v{} was posted later: {}", latest.version, latest.lead().row.key));
    }
}
