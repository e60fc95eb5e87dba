//! Repairs addresses and links that archives and mail programs have rewritten.

use std::borrow::Cow;

use crate::text::{strip_prefix_folded, strip_suffix_folded};

/// Turns Mailman's `ada at example.org` back into an address, unless `text` already has an `@`.
pub(crate) fn with_at_signs(text: &str) -> Cow<'_, str> {
    if text.contains('@') || !text.contains(" at ") {
        return Cow::Borrowed(text);
    }
    let mut restored = String::with_capacity(text.len());
    let mut pieces = text.split(" at ");
    let mut before: &str = pieces.next().unwrap_or_default();
    restored.push_str(before);
    for after in pieces {
        let lead = before.trim_end_matches(is_address_char);
        // Without this, `somebody at Example.com` in a sentence would become an address.
        let stands_alone = lead.trim_end().is_empty() || lead.trim_end().ends_with(['<', ',', ':']);
        let is_address = stands_alone && lead.len() < before.len() && starts_with_domain(after);
        restored.extend([if is_address { "@" } else { " at " }, after]);
        before = after;
    }
    Cow::Owned(restored)
}

fn is_address_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-+=%".contains(c)
}

fn starts_with_domain(text: &str) -> bool {
    let domain: &str = text.split(|c| !is_address_char(c)).next().unwrap_or_default();
    domain.rsplit_once('.').is_some_and(|(host, top)| {
        !host.is_empty() && top.len() >= 2 && top.bytes().all(|byte| byte.is_ascii_alphabetic())
    })
}

/// Drops the target that a mail program writes after a link when it turns HTML into text:
/// `ada@example.org<mailto:ada@example.org>`.
pub(crate) fn without_link_targets(text: &str) -> Cow<'_, str> {
    // No trailer is this long, and the work below grows faster than the text.
    if text.len() > 4096 || (!text.contains("mailto:") && !text.contains("<http")) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut starts = text.match_indices(['<', '[', '(']).map(|(at, _)| at).chain([text.len()]);
    let mut start: usize = starts.next().unwrap_or_default();
    plain.push_str(&text[..start]);
    // A mail that went through two such programs has a target within the target.
    let mut unclosed: usize = 0;
    for end in starts {
        let piece: &str = &text[std::mem::replace(&mut start, end)..end];
        let (target, rest) = piece[1..]
            .split_once(['>', ']', ')'])
            .map_or((&piece[1..], None), |(target, rest)| (target, Some(rest)));
        if !repeats(&plain, target.trim_end()) {
            plain.push_str(piece);
            continue;
        }
        plain.truncate(plain.trim_end().len());
        // Markdown: `[ada@example.org](mailto:ada@example.org)`.
        if let Some(open) = plain.strip_suffix(']').and_then(|plain| plain.rfind('[')) {
            plain.pop();
            plain.remove(open);
        }
        let Some(mut rest) = rest else {
            unclosed += 1;
            continue;
        };
        for _ in 0..std::mem::take(&mut unclosed) {
            rest = rest.trim_start().strip_prefix('>').unwrap_or(rest);
        }
        plain.push_str(if rest.trim_start().starts_with('>') { rest.trim_start() } else { rest });
    }
    Cow::Owned(plain.replace("mailto:", ""))
}

/// Whether `target` points to the address or link that `text` ends with.
fn repeats(text: &str, target: &str) -> bool {
    let text = text.trim_end();
    let text = text.strip_suffix(['>', ']']).unwrap_or(text);
    match strip_prefix_folded(target, "mailto:") {
        // Only the domain is compared: programs cut `a+b@example.org` at the `+`, or encode it.
        Some(address) => {
            let domain = address.rfind('@').map(|at| &address[at..]);
            domain.is_some_and(|domain| strip_suffix_folded(text, domain).is_some())
        }
        None => {
            let bare = target.split_once("://").map_or("", |(_, bare)| bare);
            !bare.is_empty() && text.trim_end_matches('/').ends_with(bare.trim_end_matches('/'))
        }
    }
}
