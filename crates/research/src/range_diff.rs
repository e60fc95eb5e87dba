//! The difference between two versions of a patch, in the manner of `git range-diff`.

use std::time::Duration;

use klmcp_mail::Mail;
use similar::TextDiff;

/// After this the diff library settles for a longer diff, which is still a right one.
const EFFORT: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 2;

/// How a patch changed. Line numbers, blob ids and the notes after `---` do not count.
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
        let [old_message, new_message] = [old, new].map(message);
        let [old_code, new_code] = [old, new].map(code);
        let is_change = |line: &&str| !line.starts_with([' ', '@']);
        Self {
            in_message: old_message != new_message,
            in_code: !old_code.lines().filter(is_change).eq(new_code.lines().filter(is_change)),
            diff: diff(&(old_message + &old_code), &(new_message + &new_code)),
        }
    }
}

fn message(mail: &Mail) -> String {
    let bodies =
        mail.patches.iter().flat_map(|patch| mail.text[patch.message.clone()].trim().lines());
    let lines = std::iter::once(mail.subject.title.as_str()).chain(bodies);
    lines.fold("## commit message\n".to_owned(), |text, line| text + "  " + line.trim_end() + "\n")
}

fn code(mail: &Mail) -> String {
    let mut text: String = String::new();
    for file in mail.files() {
        text.extend(["## ", &file.paths().collect::<Vec<&str>>().join(" => "), "\n"]);
        // Modes and binary data are in the header.
        let header: &str = &mail.text
            [file.span.start..file.hunks.first().map_or(file.span.end, |hunk| hunk.lines.start)];
        let is_noise = |line: &&str| {
            ["diff ", "index ", "Index: ", "===", "--- ", "+++ ", "@@", "similarity "]
                .iter()
                .any(|start| line.starts_with(start))
        };
        text.extend(header.lines().filter(|line| !is_noise(line)).flat_map(|line| [line, "\n"]));
        for hunk in &file.hunks {
            text.extend(["@@ ", mail.text[hunk.heading.clone()].trim(), "\n"]);
            // Mail programs strip the space from an empty line of context.
            let lines = mail.text[hunk.lines.clone()].lines();
            text.extend(lines.flat_map(|line| [if line.is_empty() { " " } else { line }, "\n"]));
        }
    }
    text
}

fn diff(old: &str, new: &str) -> String {
    let lines: TextDiff<'_, '_, str> = TextDiff::configure().timeout(EFFORT).diff_lines(old, new);
    let new_lines: Vec<&str> = new.lines().collect();
    let (mut text, mut read, mut file, mut function): (String, usize, &str, &str) =
        Default::default();
    for group in lines.grouped_ops(CONTEXT_LINES) {
        let first_change: usize = group
            .iter()
            .find(|step| !matches!(step, similar::DiffOp::Equal { .. }))
            .map_or(read, |step| step.new_range().start);
        for line in &new_lines[read..first_change] {
            if let Some(name) = line.strip_prefix("## ") {
                (file, function) = (name, "");
            }
            function = line.strip_prefix("@@ ").unwrap_or(function);
        }
        read = first_change;
        text.extend(["@@ ", file, if function.is_empty() { "" } else { ": " }, function, "\n"]);
        for change in group.iter().flat_map(|step| lines.iter_changes(step)) {
            text.push_str(&format!("{}{}", change.tag(), change.value()));
        }
    }
    text
}
