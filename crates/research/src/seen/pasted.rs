//! Text as people paste it: a log, a diff or a whole mail, perhaps quoted or in colour.

use foldhash::HashSet;
use klmcp_mail::{Mail, is_object_id};

use super::{Change, Crash};

/// The crashes and the diffs found in pasted text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pasted {
    /// Its crashes in order. One that only repeats an earlier one is left out.
    pub crashes: Vec<Crash>,
    /// Its diffs: one change for each mail or commit that has any.
    pub changes: Vec<Change>,
    /// Whether somebody has written about its crashes, or it has none.
    pub has_prose: bool,
}

impl Pasted {
    /// Reads any text, in time and memory in proportion to its length.
    pub fn read(text: &str) -> Self {
        let text = plain(text);
        let parts: Vec<String> = messages(&text).into_iter().map(decoded).collect();
        let text = parts.concat();
        let mut crashes = Crash::all_in(&text);
        // A title without a stack is just the title of the trace next to it.
        if crashes.iter().any(Crash::has_stack) {
            crashes.retain(Crash::has_stack);
        }
        if !crashes.iter().all(Crash::is_doubtful) {
            crashes.retain(|crash| !crash.is_doubtful());
        }
        let mut known: HashSet<Vec<String>> = HashSet::default();
        crashes.retain(|crash| known.insert(crash.functions().map(str::to_owned).collect()));

        let changes = parts.iter().filter_map(|part| change(part)).collect();
        Self {
            has_prose: crashes.first().is_none_or(|first| has_prose(&text, first)),
            crashes,
            changes,
        }
    }

    /// All its diffs, and the text around them.
    pub fn as_one_mail(&self) -> Mail {
        as_mail(&self.changes.iter().map(|change| &*change.0.text).collect::<String>())
    }
}

/// The kernel's reports have whole sentences too. So a person's words are those before the `first`
/// crash, and the lines in which they speak of themselves or ask something.
fn has_prose(text: &str, first: &Crash) -> bool {
    /// More than the title of a crash has.
    const MIN_WORDS: usize = 10;
    let start =
        if first.has_stack && text.trim_end().contains('\n') { first.start } else { text.len() };
    let (before, after) = text.split_at_checked(start).unwrap_or((text, ""));
    let is_personal = |line: &&str| {
        line.ends_with('?') || line.split(' ').any(|word| ["I", "my", "we", "We"].contains(&word))
    };
    let lines = before.lines().chain(after.lines().filter(is_personal));
    let words = lines.filter(|line| !line.starts_with(['[', '<'])).flat_map(str::split_whitespace);
    words
        .filter(|word| word.trim_end_matches([',', '.', '?']).chars().all(char::is_alphabetic))
        .nth(MIN_WORDS - 1)
        .is_some()
}

/// Splits `text` before each line that opens a mail of an mbox, or a commit of `git log`.
fn messages(text: &str) -> Vec<&str> {
    const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    let opens = |line: &str| match line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
        ["From", _, day] => DAYS.contains(&day),
        ["commit", id, ..] => id.len() == 40 && is_object_id(id) && !line.contains("upstream"),
        _ => false,
    };
    let (mut parts, mut start, mut offset) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if offset > 0 && line.starts_with(['F', 'c']) && opens(line) {
            parts.push(&text[std::mem::replace(&mut start, offset)..offset]);
        }
        offset += line.len();
    }
    parts.push(&text[start..]);
    parts
}

/// The text of `message` if it is an encoded mail, and else all of it.
pub(super) fn decoded(message: &str) -> String {
    const ENCODINGS: [&str; 3] =
        ["encoding: quoted-printable", "encoding: base64", "type: multipart/"];
    let headers: String = message.split("\n\n").take(1).map(str::to_ascii_lowercase).collect();
    if ENCODINGS.iter().any(|encoding| headers.contains(encoding)) {
        Mail::parse(message.as_bytes()).text
    } else {
        message.to_owned()
    }
}

fn change(text: &str) -> Option<Change> {
    let mut mail = as_mail(&unquoted(text));
    if is_miscounted(&mail) {
        mail = as_mail(&uncounted(&mail.text));
    }
    mail.has_patch().then(|| Change::of(mail))
}

pub(super) fn as_mail(text: &str) -> Mail {
    let headers = "Subject: pasted\nContent-Type: text/plain; charset=utf-8\n\n";
    Mail::parse((headers.to_owned() + text).as_bytes())
}

/// Whether a hunk's counts are wrong, as in a diff that was written by hand or by a model.
fn is_miscounted(mail: &Mail) -> bool {
    mail.files().flat_map(|file| &file.hunks).any(|hunk| {
        let rest = mail.text[hunk.lines.end..].trim_start_matches('\n');
        hunk.damaged || (rest.starts_with([' ', '+', '-']) && !rest.starts_with("--"))
    })
}

/// Sets every hunk's counts so high that only a line without a marker ends it.
fn uncounted(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| if line.starts_with("@@ -") { "@@ -1,999999 +1,999999 @@" } else { line });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Normalizes `text` like mail, strips a byte order mark and terminal colours, and
/// makes line ends LF.
pub(super) fn plain(text: &str) -> String {
    let text = klmcp_mail::normalize(text);
    let mut pieces: std::str::Split<'_, &str> = text.trim_start_matches('\u{feff}').split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        plain.push_str(rest.strip_prefix(['m', 'K']).unwrap_or(rest));
    }
    match (plain.trim_end().contains('\n'), plain.contains('\r')) {
        (true, _) => plain.replace('\r', ""),
        (false, true) => plain.replace('\r', "\n"),
        // A single line was probably copied out of a JSON string.
        (false, false) => plain.replace("\\n", "\n").replace("\\t", "\t"),
    }
}

/// Strips from every line the quote marks or indentation of the least quoted hunk.
fn unquoted(text: &str) -> String {
    let margins = text.lines().filter_map(|line| {
        let hunk = line.trim_start_matches(['>', '|', ' ', '\t']);
        hunk.starts_with("@@ -").then(|| &line[..line.len() - hunk.len()])
    });
    let margin: &str = margins.min_by_key(|margin| margin.len()).unwrap_or_default();
    let blank = margin.trim_end();
    let lines = text
        .lines()
        .map(|line| line.strip_prefix(margin).or(line.strip_prefix(blank)).unwrap_or(line));
    lines.flat_map(|line| [line, "\n"]).collect()
}
