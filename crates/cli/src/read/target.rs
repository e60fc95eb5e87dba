//! What a command is asked about: a mail, or a commit of the archive or of the user's checkout.

use std::path::Path;

use anyhow::Context;
use clap::Args;
use klmcp_tools::checkout::Posted;
use klmcp_tools::{ErrorCode, Service, ToolError};

use crate::checkout::Checkout;
use crate::terminal::Screen;

/// The query prefixes that take a commit.
const COMMIT_PREFIXES: [&str; 3] = ["fixes", "applied", "cherry"];

#[derive(Args)]
pub(super) struct Target {
    /// A Message-ID, lore URL or cite key; or a commit, such as HEAD in a checkout
    #[arg(value_name = "ID")]
    pub(super) typed: String,
}

/// What a tool takes for `typed`. For a commit of the checkout, that is the cite key of its posting.
pub(super) fn message_id(
    service: &Service,
    screen: &mut Screen,
    typed: &str,
) -> anyhow::Result<String> {
    match commit_in_checkout(service, typed)? {
        Some(id) => posting_of(service, screen, &id),
        None => Ok(typed.to_owned()),
    }
}

/// The full id of the commit that `typed` stands for in the checkout, unless it names mail.
pub(super) fn commit_in_checkout(service: &Service, typed: &str) -> anyhow::Result<Option<String>> {
    if is_mail(service, typed) {
        return Ok(None);
    }
    id_in_checkout(typed.trim())
}

/// A name that starts with `HEAD` can mean nothing else, so it is an error if it has no commit.
fn id_in_checkout(name: &str) -> anyhow::Result<Option<String>> {
    let id = Checkout::at(Path::new(".")).map(|checkout| checkout.id_of(name));
    if !name.starts_with("HEAD") {
        return Ok(id.ok().flatten());
    }
    id?.map(Some).with_context(|| format!("the checkout has no commit {name}"))
}

/// The cite key of the posting behind the checkout's commit `id`.
pub(super) fn posting_of(
    service: &Service,
    screen: &mut Screen,
    id: &str,
) -> anyhow::Result<String> {
    let reply = service.origins(&[Checkout::at(Path::new("."))?.commit(id)?])?;
    let Some(Posted { posting: Some(posting), .. }) = reply.output.commits.first() else {
        let message = format!("{id:.12}: {}", reply.common.notes.last().map_or("", String::as_str));
        return Err(ToolError::new(ErrorCode::NotFound, message).into());
    };
    screen.preface += &format!("note: {}", reply.body);
    Ok(posting.message.cite_key.clone())
}

/// Whether `typed` names mail of the archive, or is shaped so that it can name nothing else.
pub(super) fn is_mail(service: &Service, typed: &str) -> bool {
    let named = service.snapshot().ok().and_then(|snapshot| snapshot.named(typed).ok());
    // git has `@` for HEAD, and `@{u}` for a branch's upstream.
    let has_host = typed.split('@').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
    has_host || named.is_some_and(|named| !named.docs.is_empty() || !named.replies.is_empty())
}

/// `terms` with an id in place of a ref of the checkout, as in `fixes:HEAD~2`.
pub(super) fn with_commit_ids(terms: &[String]) -> anyhow::Result<Vec<String>> {
    let with_id = |word: &str| -> anyhow::Result<String> {
        let (prefix, name) = word.split_once(':').unwrap_or_default();
        let is_ref = COMMIT_PREFIXES.contains(&prefix.trim_start_matches(['-', '(']))
            && !klmcp_mail::is_object_id(name)
            && !["", "*", "yes", "no"].contains(&name);
        let (name, closing) = name.split_at(name.trim_end_matches(')').len());
        let id = if is_ref { id_in_checkout(name)? } else { None };
        Ok(id.map_or(word.to_owned(), |id| format!("{prefix}:{id}{closing}")))
    };
    let term = |term: &String| {
        // What stands in quotes is text.
        if term.contains('"') {
            return Ok(term.clone());
        }
        Ok(term.split(' ').map(with_id).collect::<anyhow::Result<Vec<_>>>()?.join(" "))
    };
    terms.iter().map(term).collect()
}
