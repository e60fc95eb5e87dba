//! The difference between two versions of a patch, in the manner of `git range-diff`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klmcp_mail::Mail;
use similar::{DiffOp, TextDiff};

/// After this the diff library settles for a longer diff, which is still a right one.
const EFFORT: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 2;

/// How a patch changed. Line numbers, blob ids, the order of files and the notes after `---` do
/// not count.
#[derive(Debug)]
#[non_exhaustive]
pub struct PatchChange {
    /// The title or the commit message differs, be it only by a trailer.
    pub in_message: bool,
    /// It adds or removes other lines than before, or in other files.
    pub in_code: bool,
    /// A diff of the two patches: the first column is ours, the second the patches' own. It can
    /// show changed context even where the two flags are unset.
    pub diff: String,
}

impl PatchChange {
    /// Compares two mails that have patches.
    pub fn between(old: &Mail, new: &Mail) -> Self {
        let deadline: Instant = Instant::now() + EFFORT;
        let text: String = diff("commit message", &message(old), &message(new), deadline);
        let mut change: Self = Self { in_message: !text.is_empty(), in_code: false, diff: text };
        // File by file, or lines of one would be matched with, and shown under the name of, another.
        let mut files: BTreeMap<String, [String; 2]> = BTreeMap::new();
        for (side, mail) in [old, new].into_iter().enumerate() {
            for (name, text) in code(mail) {
                files.entry(name).or_default()[side].push_str(&text);
            }
        }
        let is_change = |line: &&str| !line.starts_with([' ', '@']);
        for (name, [old, new]) in files {
            let name: String = match (old.is_empty(), new.is_empty()) {
                (true, _) => format!("{name} (only in the new patch)"),
                (_, true) => format!("{name} (only in the old patch)"),
                _ => name,
            };
            change.in_code |= !old.lines().filter(is_change).eq(new.lines().filter(is_change));
            change.diff += &diff(&name, &old, &new, deadline);
        }
        change
    }
}

fn message(mail: &Mail) -> String {
    let bodies =
        mail.patches.iter().flat_map(|patch| mail.text[patch.message.clone()].trim().lines());
    let lines = std::iter::once(mail.subject.title.as_str()).chain(bodies);
    lines.flat_map(|line| [" ", line.trim_end(), "\n"]).collect()
}

/// Each file's name, and its diff without what changes whenever a patch is rebased.
fn code(mail: &Mail) -> impl Iterator<Item = (String, String)> {
    mail.files().map(|file| {
        // Modes and binary data are in the header.
        let header: &str = &mail.text
            [file.span.start..file.hunks.first().map_or(file.span.end, |hunk| hunk.lines.start)];
        let is_noise = |line: &&str| {
            ["diff ", "index ", "Index: ", "===", "--- ", "+++ ", "@@", "similarity "]
                .iter()
                .any(|start| line.starts_with(start))
        };
        let mut text: String =
            header.lines().filter(|line| !is_noise(line)).flat_map(|line| [line, "\n"]).collect();
        for hunk in &file.hunks {
            text.extend(["@@ ", mail.text[hunk.heading.clone()].trim(), "\n"]);
            // Mail programs strip the space from an empty line of context.
            let lines = mail.text[hunk.lines.clone()].lines();
            text.extend(lines.flat_map(|line| [if line.is_empty() { " " } else { line }, "\n"]));
        }
        (file.path().unwrap_or_default().to_owned(), text)
    })
}

fn diff(name: &str, old: &str, new: &str, deadline: Instant) -> String {
    let mut text: String = String::new();
    let lines: TextDiff<'_, '_, str> =
        TextDiff::configure().deadline(deadline).diff_lines(old, new);
    let new_lines: Vec<&str> = new.lines().collect();
    let (mut read, mut function): (usize, &str) = (0, "");
    for group in lines.grouped_ops(CONTEXT_LINES) {
        // A heading among the lines shown speaks for itself.
        let start: usize = group.first().map_or(read, |step: &DiffOp| step.new_range().start);
        let mut passed = new_lines[std::mem::replace(&mut read, start)..start].iter().rev();
        function = passed.find_map(|line| line.strip_prefix("@@ ")).unwrap_or(function);
        text.extend(["@@ ", name, if function.is_empty() { "" } else { ": " }, function, "\n"]);
        for change in group.iter().flat_map(|step| lines.iter_changes(step)) {
            text.push_str(&format!("{}{}", change.tag(), change.value()));
        }
    }
    text
}
