//! `Name: value` lines such as `Reviewed-by:` and `Fixes:`.

use std::borrow::Cow;
use std::ops::Range;

use crate::Person;
use crate::address::{with_at_signs, without_link_targets};
use crate::text::{Line, Lines, identifiers, is_object_id, is_one_of, strip_suffix_folded};

/// Names that count as a trailer anywhere in the prose, as does any name that ends in `-by`.
const KNOWN_NAMES: [&str; 7] = ["fixes", "closes", "link", "buglink", "bugzilla", "cc", "resolves"];
/// Roles accepted with spaces for hyphens, as in `Acked by:`. `Caused by:` is not a trailer.
const KNOWN_ROLES: [&str; 7] =
    ["signed-off", "reviewed", "acked", "tested", "reported", "suggested", "co-developed"];
const MAX_NAME_BYTES: usize = 64;
/// How many lines a mail client may have wrapped one value onto.
const MAX_CONTINUATIONS: usize = 3;
/// How many people are read from one line. Each becomes a trailer; any more stay in the note.
const MAX_PEOPLE: usize = 32;
/// Bounds memory: a few bytes of text can make a trailer, which takes hundreds of bytes.
const MAX_TRAILERS: usize = 100_000;

/// A `Name: value` line in a mail's own prose.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trailer {
    /// The name in lower case. `Reported-and-tested-by` yields two trailers, one for each role.
    pub name: String,
    /// The value, with wrapped lines joined and without the note. A line that lists several
    /// people yields a trailer for each.
    pub value: String,
    /// The remark after the value, without its `#` or brackets: `5.10+`.
    pub note: Option<String>,
    /// Whom a `*-by` or `cc` trailer names, even without an address.
    pub person: Option<Person>,
    /// The commit ids of a `fixes` trailer, in lower case.
    pub commits: Vec<String>,
    /// Its lines in [`Mail::text`](crate::Mail::text).
    pub span: Range<usize>,
}

impl Trailer {
    /// Whether a line with this lower-case name is a trailer wherever it stands in the prose.
    pub fn is_known(name: &str) -> bool {
        name.ends_with("-by") || KNOWN_NAMES.contains(&name)
    }
}

/// The trailers in the sender's own words, and whether reading stopped at `MAX_TRAILERS`. Unknown
/// names count only next to a known one. An indented block counts only if it holds nothing but
/// `sender`'s own verdicts; any other is a suggestion or a pasted commit.
pub(crate) fn trailers(
    text: &str,
    prose: &[Range<usize>],
    sender: &Person,
) -> (Vec<Trailer>, bool) {
    let mut trailers: Vec<Trailer> = Vec::new();
    let mut block: Vec<Trailer> = Vec::new();
    let mut close = |block: &mut Vec<Trailer>, is_indented: bool| {
        let is_verdict = |Trailer { name, person, .. }: &Trailer| {
            // Many send from one address and sign with another.
            let is_sender = |Person { name, address, .. }: &Person| {
                (!address.is_empty() && *address == sender.address)
                    || (!name.is_empty() && *name == sender.name)
            };
            name.ends_with("-by")
                && name != "signed-off-by"
                && person.as_ref().is_some_and(is_sender)
        };
        let counts = if is_indented {
            block.iter().all(is_verdict)
        } else {
            block.iter().any(|trailer| Trailer::is_known(&trailer.name))
        };
        if counts {
            trailers.append(block);
        }
        block.clear();
    };
    let mut read_count: usize = 0;
    for run in prose {
        let mut lines = Lines::new(text, run.clone());
        let mut is_indented = false;
        while read_count < MAX_TRAILERS
            && let Some(line) = lines.next()
        {
            let unindented = line.text.trim_start_matches([' ', '\t']);
            match split_name(unindented) {
                Some((name, value)) => {
                    if is_indented != (unindented.len() < line.text.len()) {
                        close(&mut block, is_indented);
                        is_indented = !is_indented;
                    }
                    let before = block.len();
                    read(&name, value, line, &mut lines, &mut block);
                    read_count += block.len() - before;
                }
                // Maintainers note their changes between trailers: `[aq: rebased]`.
                None if unindented.starts_with('[') => {}
                None => close(&mut block, is_indented),
            }
        }
        close(&mut block, is_indented);
    }
    (trailers, read_count >= MAX_TRAILERS)
}

/// Whether a line starts a trailer of a known name.
pub(super) fn is_trailer(line: &str) -> bool {
    split_name(line).is_some_and(|(name, _)| Trailer::is_known(&name))
}

/// A trailer line with its mangled address or link repaired. `None` if it needs no repair.
pub(super) fn repaired_line(line: &str) -> Option<String> {
    let (name, _) = split_name(line).filter(|(name, _)| Trailer::is_known(name))?;
    Some(repaired(&name, line).into_owned()).filter(|repaired| repaired != line)
}

fn repaired<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    match without_link_targets(value) {
        Cow::Borrowed(value) if names_person(name) => with_at_signs(value),
        value => value,
    }
}

fn names_person(name: &str) -> bool {
    name.ends_with("-by") || name == "cc"
}

/// Splits a line that is shaped like a trailer into its normalised name and the rest.
fn split_name(line: &str) -> Option<(String, &str)> {
    if !line.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let head: &[u8] = &line.as_bytes()[..line.len().min(MAX_NAME_BYTES)];
    let colon = memchr::memchr(b':', head)?;
    let name = line[..colon].trim_end();
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b' ' | b'_'))
    {
        return None;
    }
    let is_name = if name.contains([' ', '_']) {
        let role = strip_suffix_folded(name, "by")?.trim_end_matches([' ', '-', '_']);
        is_one_of(&role.replace([' ', '_'], "-"), &KNOWN_ROLES)
    } else {
        name.contains('-') || is_one_of(name, &KNOWN_NAMES)
    };
    is_name.then(|| {
        let words: Vec<&str> =
            name.split([' ', '-', '_']).filter(|word| !word.is_empty()).collect();
        (words.join("-").to_ascii_lowercase(), line[colon + 1..].trim())
    })
}

/// Reads the trailer that starts on `first`, and any lines it was wrapped onto, into `block`.
fn read(name: &str, value: &str, first: Line<'_>, lines: &mut Lines<'_>, block: &mut Vec<Trailer>) {
    let mut value = value.to_owned();
    for _ in 0..MAX_CONTINUATIONS {
        let Some(next) = lines.next_if(|next| continues(name, &value, next)) else {
            break;
        };
        value = format!("{value} {}", next.text.trim()).trim_start().to_owned();
    }
    if value.is_empty() {
        return;
    }
    let value: Cow<'_, str> = repaired(name, &value);
    let trailer = |name: &str, value: &str, note: &str, person: Option<Person>| Trailer {
        name: name.to_owned(),
        value: value.trim().to_owned(),
        note: clean_note(note),
        person,
        commits: if name == "fixes" { commits(value) } else { Vec::new() },
        span: first.start..lines.offset(),
    };
    if !names_person(name) {
        let (value, note) = value.split_at(note_start(name, &value));
        block.push(trailer(name, value, note, None));
        return;
    }

    let mut rest: &str = &value;
    for count in 1..=MAX_PEOPLE {
        let (person, after) = Person::split_from(rest);
        let written: &str = &rest[..rest.len() - after.len()];
        let more = after
            .trim_start()
            .strip_prefix([',', ';'])
            .filter(|more| count < MAX_PEOPLE && more.contains('@'));
        let note = if more.is_some() { "" } else { after };
        let person = Some(person).filter(|person| !person.is_empty());
        match name.strip_suffix("-by") {
            Some(roles) => block.extend(roles.split("-and-").map(|role| {
                let role = role.strip_suffix("-by").unwrap_or(role);
                trailer(&format!("{role}-by"), written, note, person.clone())
            })),
            None => block.push(trailer(name, written, note, person)),
        }
        let Some(more) = more else { break };
        rest = more;
    }
}

/// Whether `next` is the wrapped remainder of a trailer.
fn continues(name: &str, value: &str, next: &str) -> bool {
    let next = next.trim();
    if next.is_empty() || next == "---" || split_name(next).is_some() {
        return false;
    }
    if names_person(name) {
        let is_address = next.contains('@')
            && (next.ends_with('>') || next.starts_with('<') || !next.contains(' '));
        is_address && (!value.contains('@') || next.starts_with("<mailto:"))
    } else if name == "fixes" && !value.is_empty() {
        let is_open =
            value.matches('(').count() > value.matches(')').count() && !value.ends_with("\")");
        is_open || (is_object_id(value) && next.starts_with("(\""))
    } else {
        value.is_empty()
            && (next.starts_with("http") || next.split(' ').next().is_some_and(is_object_id))
    }
}

/// Where the note starts in a value that names no person. A commit's title may hold anything.
fn note_start(name: &str, value: &str) -> usize {
    let title_end: usize = if name == "fixes" { value.rfind('"').unwrap_or(0) } else { 0 };
    let tail: &str = &value[title_end..];
    let is_link = value.starts_with("http");
    let marks = [" #", "\t#"].into_iter().chain([" [", " ("].into_iter().filter(|_| is_link));
    marks.filter_map(|mark| tail.find(mark)).min().map_or(value.len(), |start| title_end + start)
}

fn clean_note(note: &str) -> Option<String> {
    let note = note.trim().trim_start_matches(['#', ',', ';', '.']).trim_start();
    let inner: Option<&str> = [('[', ']'), ('(', ')')]
        .into_iter()
        .find_map(|(open, close)| note.strip_prefix(open)?.strip_suffix(close));
    Some(inner.unwrap_or(note).trim()).filter(|note| !note.is_empty()).map(str::to_owned)
}

/// The commits that a `Fixes:` value names. Ids inside a title are those of other commits.
fn commits(value: &str) -> Vec<String> {
    let mut ids: Vec<&str> = Vec::new();
    if value.starts_with("http") {
        // Accept only links to commits: a bug tracker's numbers are valid hex too.
        let tail: Option<&str> = ["/commit/", "/c/", "/linus/"]
            .into_iter()
            .find_map(|mark| Some(value.split_once(mark)?.1));
        ids.extend(tail.and_then(|tail| identifiers(tail).find(|word| is_object_id(word))));
    } else {
        let words = value.split('"').step_by(2).flat_map(identifiers).enumerate();
        // After two words, require 12 digits: short hex is then likelier a number, or `defaced`.
        ids.extend(
            words
                .filter(|&(place, word)| is_object_id(word) && (place < 2 || word.len() >= 12))
                .map(|(_, word)| word),
        );
    }
    ids.into_iter().map(str::to_ascii_lowercase).collect()
}
