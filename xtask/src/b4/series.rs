//! A series in the form in which both sides are compared, and our side of it.

use std::collections::BTreeSet;

use anyhow::Context;
use klmcp_mail::Mail;
use klmcp_query_router::Message;
use klmcp_server::Service;
use serde_json::{Value, json};

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Patch {
    pub(super) message_id: String,
    /// Those that replies add, each in its [`plain`] spelling.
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
        let reply: Value =
            service.call("lore_series_versions", &json!({ "message_id": key }))?.structured;
        let version: &Value = items(&reply["versions"])
            .find(|version| items(&version["patches"]).any(|patch| patch["cite_key"] == key))
            .with_context(|| format!("{key} is in no revision of its own series"))?;
        let keys: BTreeSet<String> =
            thread.iter().map(|message| message.row.key.to_string()).collect();
        let mut ours = Self {
            version: serde_json::from_value(version["version"].clone())?,
            patches: Vec::new(),
            from_other_threads: 0,
        };
        for patch in items(&version["patches"]) {
            let (here, elsewhere): (Vec<&Value>, Vec<&Value>) = items(&patch["review_trailers"])
                .partition(|given| keys.contains(text(&given["reply"])));
            ours.from_other_threads += elsewhere.len();
            ours.patches.push(Patch {
                message_id: text(&patch["message_id"]).to_owned(),
                trailers: here.iter().flat_map(|given| plain(text(&given["trailer"]))).collect(),
            });
        }
        Ok(ours)
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}

/// A trailer line without its note or the person's name, once for each role that it gives.
/// A line that we would not take for a trailer stays as it is, and so shows as a difference.
pub(super) fn plain(line: &str) -> Vec<String> {
    let mail = Mail::parse(format!("Subject: x\n\n{line}\n").as_bytes());
    let spelled = mail.trailers.iter().map(|trailer| {
        let value: &str = trailer.person.as_ref().map_or(&trailer.value, |one| &one.address);
        format!("{}: {value}", trailer.name)
    });
    if mail.trailers.is_empty() { vec![line.to_owned()] } else { spelled.collect() }
}
