//! The one table of prefixes. The parser, the tool's description and the manual all come from it.

use klmcp_bm25::Scope;
use klmcp_graph::BugState;
use klmcp_metadata::{CommitRole, Role};

/// A prefix of the query language.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prefix {
    /// Its spellings, without the colon; the first is the usual one.
    pub names: &'static [&'static str],
    /// What it matches, in a few words.
    pub summary: &'static str,
    /// A term that uses it.
    pub example: &'static str,
    pub(crate) meaning: Meaning,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Words(Scope),
    People(&'static [Role]),
    List,
    MessageId,
    References,
    Thread,
    Day,
    Date,
    Received,
    Size,
    Attachment,
    Path,
    Function,
    /// A substring of the diff lines with one of these markers, or else that side's blob id.
    Diff(&'static [u8], Option<CommitRole>),
    Object(&'static [CommitRole]),
    ChangeId,
    /// The trailer that the prefix is named after.
    Trailer,
    AnyTrailer,
    Tag,
    Kind,
    Applied,
    State,
    Hunk,
    Bug,
    Has,
    Cve,
    Stable,
}

const fn prefix(
    names: &'static [&'static str],
    meaning: Meaning,
    summary: &'static str,
    example: &'static str,
) -> Prefix {
    Prefix { names, summary, example, meaning }
}

/// Every prefix.
#[rustfmt::skip]
pub static PREFIXES: &[Prefix] = {
    use CommitRole::{Cherry, NewBlob, OldBlob, PatchId};
    use Meaning as M;
    &[
        prefix(&["s"], M::Words(Scope::Subject), "subject", "s:leak"),
        prefix(&["b", "nq"], M::Words(Scope::Prose), "prose, without quotes and diffs", "b:\"use after free\""),
        prefix(&["bs"], M::Words(Scope::Both), "subject or prose", "bs:refcount*"),
        prefix(&["f"], M::People(&[Role::From]), "sender or author", "f:ada@example.org"),
        prefix(&["t"], M::People(&[Role::To]), "To", "t:\"Ada Voss\""),
        prefix(&["c"], M::People(&[Role::Cc]), "Cc", "c:stable"),
        prefix(&["tc"], M::People(&[Role::To, Role::Cc]), "To or Cc", "tc:example.org"),
        prefix(&["a", "tcf"], M::People(&[Role::From, Role::To, Role::Cc]), "From, To or Cc", "a:voss"),
        prefix(&["l", "list"], M::List, "list name or List-Id", "l:netdev"),
        prefix(&["mid", "m"], M::MessageId, "Message-ID", "mid:1@example.org"),
        prefix(&["references"], M::References, "replies to a Message-ID", "references:1@example.org"),
        prefix(&["thread"], M::Thread, "whole thread of an ID or {query}", "thread:{s:leak is:patch}"),
        prefix(&["d"], M::Day, "Date, by UTC day", "d:2025-01..2025-03"),
        prefix(&["dt"], M::Date, "Date, by second", "dt:20250131120000.."),
        prefix(&["rt"], M::Received, "time received", "rt:90d"),
        prefix(&["z"], M::Size, "size in bytes", "z:100k.."),
        prefix(&["n"], M::Attachment, "attachment name", "n:*.log"),
        prefix(&["dfn"], M::Path, "touched file, directory or glob", "dfn:fs/smb/"),
        prefix(&["dfhh"], M::Function, "identifier in a hunk header", "dfhh:tcp_sendmsg"),
        prefix(&["dfa"], M::Diff(b"-", None), "substring of a removed line", "dfa:strcpy"),
        prefix(&["dfb"], M::Diff(b"+", None), "substring of an added line", "dfb:\"kfree(buf\""),
        prefix(&["dfctx"], M::Diff(b" ", None), "substring of a context line", "dfctx:spin_lock"),
        prefix(&["df"], M::Diff(b"+-", None), "substring of a changed line", "df:skb->len"),
        prefix(&["diff"], M::Diff(b"+- ", None), "substring of any diff line", "diff:GFP_ATOMIC"),
        prefix(&["dfpre"], M::Diff(b"- ", Some(OldBlob)), "old side, or its blob id", "dfpre:kmalloc"),
        prefix(&["dfpost"], M::Diff(b"+ ", Some(NewBlob)), "new side, or its blob id", "dfpost:kzalloc"),
        prefix(&["hunk"], M::Hunk, "diff terms within one hunk", "hunk:{dfb:kfree -dfa:kfree}"),
        prefix(&["dfblob"], M::Object(&[OldBlob, NewBlob]), "either blob id", "dfblob:3f1c9ab"),
        prefix(&["patchid"], M::Object(&[PatchId]), "git patch-id --stable", "patchid:145e3cc0dc6c"),
        prefix(&["changeid"], M::ChangeId, "b4's change-id", "changeid:20250101-topic-1a2b3c4d5e6f"),
        prefix(&["signed-off-by"], M::Trailer, "that trailer", "signed-off-by:voss"),
        prefix(&["reviewed-by"], M::Trailer, "that trailer", "reviewed-by:*"),
        prefix(&["acked-by"], M::Trailer, "that trailer", "acked-by:ada@example.org"),
        prefix(&["tested-by"], M::Trailer, "that trailer", "tested-by:voss"),
        prefix(&["reported-by"], M::Trailer, "that trailer", "reported-by:syzbot"),
        prefix(&["co-developed-by"], M::Trailer, "that trailer", "co-developed-by:voss"),
        prefix(&["fixes"], M::Trailer, "that trailer", "fixes:1da177e4c3f4"),
        prefix(&["closes"], M::Trailer, "that trailer", "closes:bugs.example.org/17"),
        prefix(&["link"], M::Trailer, "that trailer", "link:1@example.org"),
        prefix(&["trailer"], M::AnyTrailer, "any trailer, as NAME:VALUE", "trailer:suggested-by:voss"),
        prefix(&["cherry"], M::Object(&[Cherry]), "backport of a commit", "cherry:1da177e4c3f4"),
        prefix(&["tag"], M::Tag, "subject tag", "tag:RFC"),
        prefix(&["is"], M::Kind, "patch, cover, reply, pull, backport, report or bot", "is:patch"),
        prefix(&["applied"], M::Applied, "patch that became this commit, or yes", "applied:1da177e4c3f4"),
        prefix(&["state"], M::State, "patch's state, unreviewed or open", "state:unanswered"),
        prefix(&["bug"], M::Bug, "report's state: fixed, duplicate, invalid, fix_posted or open", "bug:open"),
        prefix(&["has"], M::Has, "report with a reproducer", "has:repro"),
        prefix(&["cve"], M::Cve, "CVE's announcement, fix and backports", "cve:*"),
        prefix(&["stable"], M::Stable, "patch in that branch; any, failed or tagged", "stable:6.6"),
    ]
};

/// Names that people and models mistake for prefixes, each with what to use instead.
#[rustfmt::skip]
const GUESSES: &[(&[&str], &str)] = &[
    (&["from", "author", "sender", "by"], "f:"),
    (&["subject", "title", "subj"], "s:"),
    (&["body", "text", "content"], "b:"),
    (&["to"], "t:"),
    (&["cc"], "c:"),
    (&["file", "files", "path", "filename", "dir"], "dfn:"),
    (&["function", "func", "fn", "symbol"], "dfhh:"),
    (&["date"], "d:"),
    (&["after", "since", "newer"], "d:DATE.."),
    (&["before", "until", "older"], "d:..DATE"),
    (&["lid", "list-id", "inbox", "in"], "l:"),
    (&["id", "msgid", "message-id", "messageid"], "mid:"),
    (&["in-reply-to", "refs"], "references:"),
    (&["added"], "dfb:"),
    (&["removed", "deleted"], "dfa:"),
    (&["patch", "code"], "diff:"),
    (&["regex", "regexp"], "/REGEX/"),
    (&["fix"], "fixes:"),
    (&["commit", "sha"], "the id alone"),
    (&["type", "kind"], "is:"),
    (&["version"], "tag:vN"),
    (&["attachment"], "n:"),
    (&["sob"], "signed-off-by:"),
    (&["reviewer"], "reviewed-by:"),
];

/// The classification of a name that is followed by a colon.
pub(crate) enum Name {
    Known(&'static Prefix),
    /// Probably meant as a prefix, but not one. Holds the problem and the fix.
    Mistaken(String, String),
    /// Part of pasted text.
    Word,
}

/// Classifies the name `typed`. `value` is the rest of the query, after the colon.
pub(crate) fn classify(typed: &str, value: &str) -> Name {
    let name = typed.to_ascii_lowercase();
    // Every hung task's report has `state:D`, and every timer's `state:0x1`.
    let letters = value.trim_start_matches('"').bytes().take_while(u8::is_ascii_alphabetic);
    if name == "state" && letters.count() < 2 {
        return Name::Word;
    }
    // The test robot's subjects have `BUG:KASAN:use-after-free`.
    let word = value.split(|letter: char| letter.is_whitespace() || ")}".contains(letter)).next();
    if typed == "BUG" && word.and_then(BugState::named).is_none() {
        return Name::Word;
    }
    if let Some(prefix) = PREFIXES.iter().find(|prefix| prefix.names.contains(&name.as_str())) {
        return Name::Known(prefix);
    }
    let refusal = |problem: &str, fix: &str| Name::Mistaken(problem.to_owned(), fix.to_owned());
    let instead = |right: &str| {
        refusal(
            &format!("`{typed}:` is no prefix"),
            &format!("use `{right}`, or quote the term to search for it as text"),
        )
    };
    if name == "q" {
        return refusal(
            "quoted lines are not indexed",
            "find the original with `b:`, and its replies with `thread:{b:...}`",
        );
    }
    if let Some((_, right)) = GUESSES.iter().find(|(guesses, _)| guesses.contains(&name.as_str())) {
        return instead(right);
    }
    // Suggest a prefix only if the first letter matches and the value is not a counter: a log's
    // `pid:1`, `ret:-22` and `line:12` are not typos of `mid:`, `rt:` and `link:`.
    let is_counter = is_counter(value);
    let nearest: Option<(usize, &str)> = PREFIXES
        .iter()
        .filter(|_| !is_counter)
        .flat_map(|prefix| prefix.names)
        // Logs are full of `stat:`, `stale:`, `hung:`, `buf:` and `hash:`.
        .filter(|known| !["state", "stable", "hunk", "bug", "has", "cve"].contains(known))
        .filter(|known| name.len() > 2 && known.len() > 1 && known.get(..1) == name.get(..1))
        .map(|known| (strsim::osa_distance(known, &name), *known))
        // On a tie, prefer the same length: `dnf:` is `dfn:` with two letters swapped, not `df:`.
        .min_by_key(|&(slips, known)| (slips, known.len().abs_diff(name.len())));
    match nearest {
        Some((slips, known)) if slips <= 1 + name.len() / 8 => instead(&format!("{known}:")),
        _ if name.ends_with("-by") => instead(&format!("trailer:{name}:")),
        _ => Name::Word,
    }
}

/// Whether `value` starts with a number as logs print them, and is neither a year nor a git id.
fn is_counter(value: &str) -> bool {
    let mut words = value.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    let word: &str = words.next().unwrap_or_default();
    let digits = word.strip_prefix('-').unwrap_or(word);
    let is_decimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    word.starts_with("0x") || (is_decimal && (digits != word || digits.len() < "2025".len()))
}
