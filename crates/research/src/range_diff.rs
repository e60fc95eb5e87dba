//! The difference between two versions of a patch, in the manner of `git range-diff`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klmcp_mail::Mail;
use klmcp_query_router::{Budget, Cap, Message, Result};
use similar::{DiffOp, TextDiff};

/// The diff library's deadline. It cannot be interrupted; after this it settles for a longer diff.
const EFFORT: Duration = Duration::from_millis(200);
/// Longer inputs are not diffed at all, because even the library's fallback is slow on them.
const MAX_LINES: usize = 100_000;
const CONTEXT_LINES: usize = 2;

/// How a patch changed. Line numbers, blob ids, the order of files and the notes after `---` do
/// not count.
#[derive(Debug)]
#[non_exhaustive]
pub struct PatchChange {
    /// The title or the commit message differs, even if only by a trailer.
    pub in_message: bool,
    /// It adds or removes other lines than before, or in other files.
    pub in_code: bool,
    /// A diff of the two patches: the first column is this diff's marker, the second the patches'
    /// own. It can show changed context even where both flags are false.
    pub diff: String,
}

impl PatchChange {
    /// Compares two mails that have patches.
    pub fn between(old: &Message, new: &Message, budget: &Budget) -> Result<Self> {
        let key = new.row.key;
        let (old, new) = (&old.mail, &new.mail);
        let mut effort_left = EFFORT;
        let mut diff = |name: &str, old: &str, new: &str| -> Result<String> {
            budget.check_time()?;
            if old == new {
                return Ok(String::new());
            }
            if old.lines().chain(new.lines()).nth(MAX_LINES).is_some() {
                // A file that only one patch has needs no aligning.
                if !old.is_empty() && !new.is_empty() {
                    budget.cut(Cap::Diff, key);
                }
                return Ok(replacement(name, old, new));
            }
            let started = Instant::now();
            let lines = TextDiff::configure().deadline(started + effort_left).diff_lines(old, new);
            effort_left = effort_left.saturating_sub(started.elapsed());
            if effort_left.is_zero() {
                budget.cut(Cap::Diff, key);
            }
            unified(name, &lines, new, budget)
        };
        let text = diff("commit message", &message(old), &message(new))?;
        let mut change = Self { in_message: !text.is_empty(), in_code: false, diff: text };
        // Diff file by file, or lines of one file could be matched with, and shown under, another.
        let mut files: BTreeMap<String, [String; 2]> = BTreeMap::new();
        for (side, mail) in [old, new].into_iter().enumerate() {
            for (name, text) in code(mail) {
                budget.check_time()?;
                files.entry(name).or_default()[side].push_str(&text);
            }
        }
        let is_change = |line: &&str| !line.starts_with([' ', '@']);
        for (name, [old, new]) in files {
            let name = match (old.is_empty(), new.is_empty()) {
                (true, _) => format!("{name} (only in the new patch)"),
                (_, true) => format!("{name} (only in the old patch)"),
                _ => name,
            };
            change.in_code |= !old.lines().filter(is_change).eq(new.lines().filter(is_change));
            change.diff += &diff(&name, &old, &new)?;
        }
        Ok(change)
    }
}

fn message(mail: &Mail) -> String {
    let bodies =
        mail.patches.iter().flat_map(|patch| mail.text[patch.message.clone()].trim().lines());
    let lines = std::iter::once(mail.subject.title.as_str()).chain(bodies);
    lines.flat_map(|line| [" ", line.trim_end(), "\n"]).collect()
}

/// Each file's name, and its diff without the line numbers and blob ids that a rebase changes.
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

/// All of `old` as removed, and all of `new` as added.
fn replacement(name: &str, old: &str, new: &str) -> String {
    let mut text = format!("@@ {name}\n");
    for (sign, side) in [("-", old), ("+", new)] {
        text.extend(side.split_inclusive('\n').flat_map(|line| [sign, line]));
    }
    text
}

fn unified(
    name: &str,
    lines: &TextDiff<'_, '_, str>,
    new: &str,
    budget: &Budget,
) -> Result<String> {
    let mut text = String::new();
    // Count the memory of headings: each group repeats file and function names of any length.
    let memory = budget.reservation();
    let new_lines: Vec<&str> = new.lines().collect();
    let (mut read, mut function): (usize, &str) = (0, "");
    for group in lines.grouped_ops(CONTEXT_LINES) {
        // Name the last heading before the group. One inside the group is shown anyway.
        let start = group.first().map_or(read, |step: &DiffOp| step.new_range().start);
        let mut passed = new_lines[std::mem::replace(&mut read, start)..start].iter().rev();
        function = passed.find_map(|line| line.strip_prefix("@@ ")).unwrap_or(function);
        budget.check_time()?;
        memory.grow(name.len() + function.len())?;
        text.extend(["@@ ", name, if function.is_empty() { "" } else { ": " }, function, "\n"]);
        for change in group.iter().flat_map(|step| lines.iter_changes(step)) {
            text.push_str(&format!("{}{}", change.tag(), change.value()));
        }
    }
    Ok(text)
}
