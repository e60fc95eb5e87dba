//! A reply's text as Markdown, for an issue tracker or a chat. Mail stays text in it.

use klmcp_mail::lore_url;

use crate::{Mark, Reply, Tone};

impl<T> Reply<T> {
    /// The [`body`](Self::body) as a nested CommonMark list. Each Message-ID links to lore, and the
    /// lines of mail are in code blocks.
    pub fn markdown(&self) -> String {
        let mut page = Page::default();
        let (mut offset, mut marks): (usize, &[Mark]) = (0, &self.marks);
        for line in self.body.split_inclusive('\n') {
            let (start, end) =
                (offset + line.len() - line.trim_start().len(), offset + line.trim_end().len());
            let own;
            (own, marks) = marks
                .split_at(marks.partition_point(|mark| mark.range.start < offset + line.len()));
            let is_gutter = |mark: &Mark| {
                mark.range == (start..start + 1) && line.trim_start().starts_with('|')
            };
            if own.first().is_some_and(is_gutter) {
                page.quoted.push(self.body.get(start + 2..end).unwrap_or_default());
            } else if start < end {
                page.push_item(start - offset, &inline(&self.body, start..end, own));
            }
            offset += line.len();
        }
        page.push_quoted();
        page.text
    }
}

#[derive(Default)]
struct Page<'a> {
    text: String,
    /// The indentation in the body of the last item, and of each item that it is in.
    indents: Vec<usize>,
    /// The lines of mail below the last item.
    quoted: Vec<&'a str>,
}

impl Page<'_> {
    fn push_item(&mut self, indent: usize, item: &str) {
        self.push_quoted();
        self.indents.retain(|&outer| outer < indent);
        self.text.extend([&"  ".repeat(self.indents.len()), "- ", item, "\n"]);
        self.indents.push(indent);
    }

    fn push_quoted(&mut self) {
        // Only as many backticks end a block, so no mail can do that.
        let runs = self.quoted.iter().flat_map(|line| line.split(|letter| letter != '`'));
        let Some(longest) = runs.map(str::len).max() else { return };
        let (margin, fence) = ("  ".repeat(self.indents.len()), "`".repeat(longest.max(2) + 1));
        let quoted = std::mem::take(&mut self.quoted);
        for line in [&*fence].into_iter().chain(quoted).chain([&*fence]) {
            self.text.extend([&*margin, line, "\n"]);
        }
    }
}

/// The `range` of `body`, which has `marks`.
fn inline(body: &str, range: std::ops::Range<usize>, marks: &[Mark]) -> String {
    let (mut line, mut done) = (String::new(), range.start);
    for Mark { range: marked, tone } in marks {
        let Some(text) = body.get(marked.start.max(done)..marked.end.min(range.end)) else {
            continue;
        };
        if *tone == Tone::MessageId {
            let url =
                lore_url(text.trim_matches(['<', '>'])).replace('(', "%28").replace(')', "%29");
            line += &escaped(&body[done..marked.start.max(done)]);
            line += &format!("[{}]({})", escaped(text), url.replace('&', "%26"));
            done = marked.end.min(range.end);
        }
    }
    line += &escaped(&body[done..range.end]);
    // At the start of an item, these would open a further list or a rule.
    let opening = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_numbered = opening.len() < line.len() && opening.starts_with(['.', ')']);
    if is_numbered || line.starts_with(['-', '+']) {
        line.insert(line.len() - opening.len(), '\\');
    }
    line
}

fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for letter in text.chars() {
        safe.extend("\\`*_[]<>#|~&!$".contains(letter).then_some('\\'));
        safe.push(letter);
    }
    safe
}
