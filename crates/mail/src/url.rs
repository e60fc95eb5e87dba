//! Links to mail on lore, in both directions.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::Mail;
use crate::text::{deduplicate, strip_prefix_folded};

/// What public-inbox escapes in a Message-ID: all but letters, digits and `-._~!$&'()*+,;=:@`.
#[rustfmt::skip]
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'!').remove(b'$')
    .remove(b'&').remove(b'\'').remove(b'(').remove(b')').remove(b'*').remove(b'+')
    .remove(b',').remove(b';').remove(b'=').remove(b':').remove(b'@');

/// Hosts whose paths may start with the name of a list, or with `r` or `all`.
const ARCHIVES: [&str; 2] = ["lore.kernel.org/", "lkml.kernel.org/"];
/// Hosts whose paths start with the id.
const REDIRECTORS: [&str; 3] =
    ["patch.msgid.link/", "msgid.link/", "patchwork.freedesktop.org/patch/msgid/"];
/// What may follow the id to choose a view of the mail.
const VIEWS: [&str; 6] = ["/T", "/t", "/raw", "/t.mbox.gz", "/t.mbox", "/t.atom"];

/// The permanent link to a mail.
///
/// ```
/// let url = klmcp_mail::lore_url("a/b@example.org");
/// assert_eq!(url, "https://lore.kernel.org/all/a%2Fb@example.org/");
/// ```
pub fn lore_url(message_id: &str) -> String {
    format!("https://lore.kernel.org/all/{}/", utf8_percent_encode(message_id, ESCAPED))
}

/// The Message-ID that a link to lore, `msgid.link`, `lkml.kernel.org` or a Patchwork names.
///
/// ```
/// let id = klmcp_mail::message_id_from_url("lore.kernel.org/r/a%2Fb@example.org/T/#u");
/// assert_eq!(id.as_deref(), Some("a/b@example.org"));
/// ```
pub fn message_id_from_url(url: &str) -> Option<String> {
    let url = url.trim();
    let url = strip_any(url, &["https://", "http://"]).unwrap_or(url);
    let url = url.split(['#', '?']).next()?.trim_end_matches('/');
    let url = VIEWS.iter().find_map(|view| url.strip_suffix(view)).unwrap_or(url);
    let id: &str = match strip_any(url, &ARCHIVES) {
        Some(path) => without_list(path.trim_start_matches('/'))?,
        None => strip_any(url, &REDIRECTORS).or_else(|| in_patchwork(url))?,
    };
    let id = percent_decode_str(id).decode_utf8_lossy().into_owned();
    let id = id.trim_matches(['<', '>']);
    (!id.is_empty()).then(|| id.to_owned())
}

/// The id in `patchwork.HOST/project/NAME/patch/ID`, or in the like path of a cover. Older links
/// have a serial number there.
fn in_patchwork(url: &str) -> Option<&str> {
    let (_, path) = strip_prefix_folded(url, "patchwork.")?.split_once("/project/")?;
    let id = strip_any(path.split_once('/')?.1, &["patch/", "cover/"])?;
    Some(id.strip_suffix("/mbox").unwrap_or(id)).filter(|id| id.contains('@') || id.contains("%40"))
}

fn strip_any<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| strip_prefix_folded(text, prefix))
}

/// The id in an archive's path. People leave the `/` of an id unescaped, so the first component
/// counts as a list only if it is spelled like one.
fn without_list(path: &str) -> Option<&str> {
    let is_list = |name: &str| {
        name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.'))
    };
    let has_at = |id: &str| id.contains('@') || id.contains("%40");
    match path.split_once('/') {
        Some(("r" | "all", id)) if !id.contains('/') && !id.starts_with("new.") => Some(id),
        // Without an `@`, only length tells an id from a page such as `new.atom`.
        Some((list, id)) if is_list(list) => {
            (has_at(id) || (id.len() >= 20 && !id.contains('/'))).then_some(id)
        }
        _ => has_at(path).then_some(path),
    }
}

impl Mail {
    /// The Message-IDs that links in the sender's own words name, each once, in order of appearance.
    pub fn linked_ids(&self) -> Vec<String> {
        let mut ids: Vec<String> = self
            .own_runs()
            .filter(|(_, run)| {
                [".kernel.org/", "msgid.link/", "patchwork."].iter().any(|host| run.contains(host))
            })
            .flat_map(|(_, run)| {
                run.split(|c: char| {
                    c.is_whitespace() || matches!(c, '<' | '>' | '"' | '[' | ']' | '(' | ')')
                })
            })
            .filter_map(|word| {
                // A link may touch what precedes it, as in `Link:https://`.
                let link = word.split_once("://").map_or(word, |(_, link)| link);
                message_id_from_url(link.trim_end_matches(['.', ',', ';', ':', '!', '\'']))
            })
            .collect();
        deduplicate(&mut ids);
        ids
    }
}
