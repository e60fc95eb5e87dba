//! Picks the part of a hit's text that shows why it matched.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use klmcp_bm25::Text;
use klmcp_mail::{Hunk, Mail};
use klmcp_metadata::{CommitRole, Lookup, Role};
use klmcp_trigram::Pattern;

use crate::find::find_in_runs;
use crate::plan::{Evidence, first_matching_hunk};
use crate::{Budget, Result};

const SNIPPET_BYTES: usize = 200;
/// The most that is shown of a hunk.
const HUNK_BYTES: usize = 1500;
/// The maximum number of bytes shown before the match.
const LEAD_BYTES: usize = 80;
/// The maximum number of words considered. Each is searched for in the whole prose.
const MAX_WORDS: usize = 8;

/// The range of `mail.text` to show, and the match within it if the text holds one.
pub(crate) fn choose(
    mail: &Mail,
    evidence: &Evidence<'_>,
    budget: &Budget,
) -> Result<(Range<usize>, Option<Range<usize>>)> {
    if let Some(tree) = evidence.hunk
        && let Some(hunk) = first_matching_hunk(mail, tree, budget)?
    {
        let mut patterns = budget.each(&evidence.patterns);
        let found = patterns.find_map(|pattern| in_diff(mail.lines_of(hunk), pattern, budget));
        return Ok(clamped(of_hunk(mail, hunk, found.as_ref()), found));
    }
    let mut patterns = budget.each(&evidence.patterns);
    let mut found = patterns.find_map(|pattern| in_diff(mail.diff_lines(), pattern, budget));
    if found.is_none() {
        found = in_prose(mail, &evidence.words, budget)?.or_else(|| {
            budget.each(&evidence.lookups).find_map(|lookup| in_structure(mail, lookup))
        });
    }
    budget.check_time()?;
    let anchor = found.clone().unwrap_or_else(|| opening(mail));
    Ok(clamped(around(mail, &anchor), found))
}

fn clamped(
    snippet: Range<usize>,
    found: Option<Range<usize>>,
) -> (Range<usize>, Option<Range<usize>>) {
    let found = found.map(|found| found.start.max(snippet.start)..found.end.min(snippet.end));
    (snippet, found.filter(|found| !found.is_empty()))
}

/// A hunk from its `@@` line on or, of a long one, the whole lines around `found`.
fn of_hunk(mail: &Mail, hunk: &Hunk, found: Option<&Range<usize>>) -> Range<usize> {
    let text: &str = &mail.text;
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let (first, last) = (line_start(hunk.heading.start), hunk.lines.end);
    let middle = found.map_or(first, |found| found.start);
    let earliest = middle.saturating_sub(HUNK_BYTES / 2).min(last.saturating_sub(HUNK_BYTES));
    let earliest = text.ceil_char_boundary(earliest);
    let start = match text[earliest..middle].find('\n') {
        _ if earliest <= first => first,
        newline => earliest + newline.map_or(0, |at| at + 1),
    };
    let end = text.floor_char_boundary(last.min(start + HUNK_BYTES));
    let end = text[middle..end].rfind('\n').map_or(end, |at| middle + at);
    start..end
}

fn in_diff<'m>(
    lines: impl Iterator<Item = (usize, &'m str)>,
    pattern: &Pattern,
    budget: &Budget,
) -> Option<Range<usize>> {
    budget.each_cheap(lines).find_map(|(offset, line)| {
        let found = pattern.find(line.as_bytes())?;
        Some(
            offset + line.floor_char_boundary(found.start)
                ..offset + line.ceil_char_boundary(found.end),
        )
    })
}

/// The match whose snippet shows the most of `words`; on a tie, the longest match.
fn in_prose(mail: &Mail, words: &[&Text], budget: &Budget) -> Result<Option<Range<usize>>> {
    let words: &[&Text] = &words[..words.len().min(MAX_WORDS)];
    let firsts = words.iter().map(|text| find_in_runs(text, mail.prose_runs(), budget));
    let firsts: Vec<Option<Range<usize>>> = firsts.collect::<Result<_>>()?;
    Ok(firsts.into_iter().flatten().max_by_key(|found| {
        let shown: &str = &mail.text[around(mail, found)];
        (
            words.iter().filter(|text| text.find(shown).is_some()).count(),
            found.len(),
            Reverse(found.start),
        )
    }))
}

/// The line that a look-up matched. It only positions the snippet, so a good guess is enough.
fn in_structure(mail: &Mail, lookup: &Lookup) -> Option<Range<usize>> {
    let sought: OnceCell<String> = OnceCell::new();
    let mentions = |range: &Range<usize>, typed: &str| {
        let sought = sought.get_or_init(|| typed.trim_matches(['*', '/']).to_lowercase());
        mail.text[range.clone()].to_lowercase().contains(sought)
    };
    let trailer = |name: &str, typed: &str| {
        let named = || mail.trailers.iter().filter(|trailer| trailer.name == name);
        let best =
            named().find(|trailer| mentions(&trailer.span, typed)).or_else(|| named().next());
        best.map(|trailer| trailer.span.clone())
    };
    match lookup {
        Lookup::Person(Role::Trailer(name), value) | Lookup::Trailer { name, value } => {
            trailer(name, value)
        }
        Lookup::Commit(CommitRole::Fixes, id) => trailer("fixes", id.get(..7)?),
        Lookup::Function(name) => {
            let hunks = mail.files().flat_map(|file| &file.hunks);
            hunks.map(|hunk| hunk.heading.clone()).find(|heading| mentions(heading, name))
        }
        _ => None,
    }
}

/// Where the sender's own words begin: after `On Monday, Ada wrote:` and an in-body `From:`.
fn opening(mail: &Mail) -> Range<usize> {
    let is_preamble =
        |line: &str| line.is_empty() || line.starts_with("From: ") || line.ends_with(':');
    let start = mail.prose_runs().find_map(|(offset, run)| {
        let preamble = run.split_inclusive('\n').take_while(|line| is_preamble(line.trim()));
        Some(preamble.map(str::len).sum::<usize>())
            .filter(|&skipped| skipped < run.len())
            .map(|skipped| offset + skipped)
    });
    start.unwrap_or(0)..start.unwrap_or(0)
}

/// The snippet around `found`. It starts at the line's start if that is near, and never runs from
/// prose into a quote.
fn around(mail: &Mail, found: &Range<usize>) -> Range<usize> {
    let text: &str = &mail.text;
    let earliest = text.ceil_char_boundary(found.start.saturating_sub(LEAD_BYTES));
    let lead: &str = &text[earliest..found.start];
    let cut: Option<usize> = lead.rfind('\n').or_else(|| lead.find(' ').filter(|_| earliest > 0));
    let start: usize = earliest + cut.map_or(0, |at| at + 1);

    let run = mail.prose.iter().find(|run| run.contains(&found.start));
    let limit = run.map_or(text.len(), |run| run.end);
    let mut end = text.floor_char_boundary(limit.min(start + SNIPPET_BYTES));
    if end < limit && found.end < end {
        let tail: &str = &text[found.end..end];
        end = tail.rfind('\n').or_else(|| tail.rfind(' ')).map_or(end, |at| found.end + at);
    }
    start..start + text[start..end].trim_end().len()
}
