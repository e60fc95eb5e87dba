//! What a commit's header and message say.

use gix::bstr::ByteSlice;
use gix::objs::CommitRef;
use itertools::Itertools;
use klmcp_mail::{Mail, Ticket, Trailer, message_id_from_url};
use klmcp_trees::Commit;

/// Wraps a commit message as a mail, so that its trailers are parsed like the posted patch's. It is
/// marked as an attachment, so that a header block cited in it does not start a quote.
const HEADER: &str =
    "Message-ID: <commit@invalid>\nContent-Type: text/plain; charset=utf-8; name=commit\n\n";

/// The record of `commit`, without its id and patch-id.
pub(super) fn describe(commit: &CommitRef<'_>) -> Commit {
    // In a mail, a `-- ` line would turn the trailers below it into a signature.
    let text = commit.message.to_str_lossy().replace("\n-- \n", "\n\n");
    let mail = Mail::parse(format!("{HEADER}{text}").as_bytes());
    let named = |name: &'static str| mail.trailers.iter().filter(move |one| one.name == name);
    let linked = |link: &Trailer| {
        message_id_from_url(link.value.split_whitespace().next()?.trim_matches(['<', '>']))
    };
    let tickets = mail.trailers.iter().filter(|one| one.name != "cc");
    let tickets = tickets.filter_map(|one| Some(Ticket::parse(&one.value)?.to_string()));
    // The link to the posting stays last.
    let links = (tickets.chain(named("closes").chain(named("link")).filter_map(linked)))
        .chain(text.lines().filter_map(message_id));
    let author = commit.author().map(|author| author.email.to_str_lossy().trim().to_lowercase());
    Commit {
        time: commit.committer().map_or(0, |committer| committer.seconds()),
        author: author.unwrap_or_default(),
        subject: commit.message_summary().to_str_lossy().into_owned(),
        links: links.unique().collect(),
        fixes: named("fixes").flat_map(|fixes| &fixes.commits).unique().cloned().collect(),
        reverts: mail.reverted_commits(),
        upstream: mail.upstream_commits.clone(),
        is_backport: !mail.upstream_commits.is_empty() && !mail.is_mere_cherry_pick(),
        ..Commit::default()
    }
}

/// The line that `git am --message-id` adds, which may be the only trailer.
fn message_id(line: &str) -> Option<String> {
    let (_, value) =
        line.split_once(':').filter(|(name, _)| name.eq_ignore_ascii_case("message-id"))?;
    let id = value.split_whitespace().next()?.trim_matches(['<', '>']);
    message_id_from_url(id).or_else(|| (!id.is_empty()).then(|| id.to_owned()))
}

#[test]
fn a_commit_that_cites_a_mail_keeps_its_trailers() {
    let person = "Ada Quill <ada@example.org> 1700000000 +0000";
    let object = format!(
        "tree {}\nauthor {person}\ncommitter {person}\n\ndemo: fix\n\n\
         From: Bo <bo@example.org>\nSent: Monday\n\nIt hangs.\n\nFixes: 1a2b3c4d5e6f (\"demo\")\n",
        "1".repeat(40)
    );
    let commit = CommitRef::from_bytes(object.as_bytes(), gix::hash::Kind::Sha1).unwrap();
    assert_eq!(describe(&commit).fixes, ["1a2b3c4d5e6f"]);
}
