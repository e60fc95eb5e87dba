//! A series in the form in which both sides are compared, and our side of it.

use std::collections::BTreeSet;

use anyhow::Context;
use klmcp_mail::Mail;
use klmcp_query_router::Message;
use klmcp_tools::{Service, series};

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Patch {
    pub(super) message_id: String,
    /// The trailers that replies add, each normalized by [`plain`].
    pub(super) trailers: BTreeSet<String>,
}

/// The revision that `lore_series_versions` puts a patch in.
pub(super) struct Ours {
    pub(super) version: u32,
    pub(super) patches: Vec<Patch>,
    /// Trailers that were left out of `patches`, since b4 is not given the mail that they are in.
    pub(super) from_other_threads: usize,
}

impl Ours {
    pub(super) fn ask(
        service: &Service,
        patch: &Message,
        thread: &[Message],
    ) -> anyhow::Result<Self> {
        let key = patch.row.key.to_string();
        let versions = service.run(&series::Request::new(&key))?.output.versions;
        let version = versions
            .iter()
            .find(|version| version.patches.iter().any(|patch| patch.message.cite_key == key))
            .with_context(|| format!("{key} is in no revision of its own series"))?;
        let keys: BTreeSet<String> =
            thread.iter().map(|message| message.row.key.to_string()).collect();
        let mut ours =
            Self { version: version.version, patches: Vec::new(), from_other_threads: 0 };
        for patch in &version.patches {
            let (here, elsewhere): (Vec<_>, Vec<_>) =
                patch.review_trailers.iter().partition(|given| keys.contains(&given.reply));
            ours.from_other_threads += elsewhere.len();
            ours.patches.push(Patch {
                message_id: patch.message.message_id.as_str().to_owned(),
                trailers: here.iter().flat_map(|given| plain(given.trailer.as_str())).collect(),
            });
        }
        Ok(ours)
    }
}

/// Normalizes a trailer line: drops its note and the person's name, and returns one line for
/// each role that it gives. A line that we do not parse as a trailer is unchanged, and so shows
/// as a difference.
pub(super) fn plain(line: &str) -> Vec<String> {
    let mail = Mail::parse(format!("Subject: x\n\n{line}\n").as_bytes());
    let spelled = mail.trailers.iter().map(|trailer| {
        let value: &str = trailer.person.as_ref().map_or(&trailer.value, |one| &one.address);
        format!("{}: {value}", trailer.name)
    });
    if mail.trailers.is_empty() { vec![line.to_owned()] } else { spelled.collect() }
}
