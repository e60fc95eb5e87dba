//! Finds the crashes in a log or a mail. It is pure, and takes time in proportion to the text.

use foldhash::HashSet;
use klmcp_query_router::Budget;

use super::crash::Frame;
use super::frame::{self, Named};
use super::generic::is_generic_frame;
use super::{BugKind, Crash};

/// A headline more than this many lines above the next one belongs to another report.
const HEADLINE_REACH: usize = 12;
/// The maximum gap, in lines, within one report. Registers, code and modules fill such gaps.
const STACK_REACH: usize = 80;
/// The number of frames that shows a stack has begun. Headlines alone name one or two.
const FRAMES_OF_A_STACK: usize = 3;
/// Functions that are in most lists of held locks, whatever the bug: the one that prints the list,
/// and those in which idle terminals wait.
const BYSTANDERS: [&str; 3] = ["debug_show_all_locks", "tty_ldisc_ref_wait", "n_tty_read"];

/// The prefixes of the lines that open a stack within a report.
const SECTIONS: [(&str, Part); 17] = [
    ("-> #", Part::Fault),
    ("stack backtrace:", Part::Fault),
    ("read to 0x", Part::Fault),
    ("write to 0x", Part::Fault),
    ("read-write to 0x", Part::Fault),
    ("read (marked) to 0x", Part::Fault),
    ("write (marked) to 0x", Part::Fault),
    ("Allocated by task", Part::History),
    ("Freed by task", Part::History),
    ("allocated by task", Part::History),
    ("freed by task", Part::History),
    ("Uninit was ", Part::History),
    ("Last potentially related", Part::History),
    ("Second to last potentially", Part::History),
    ("page last ", Part::Unrelated),
    ("page_owner tracks", Part::Unrelated),
    ("Showing all locks held", Part::Unrelated),
];

/// The prefixes of lines that name a function but are not frames: a held lock, a register's target,
/// and ARM's link register, which is often left from an earlier call.
const ASIDES: [&str; 4] = ["#", "Register r", "lr :", "LR is at"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Fault,
    History,
    Unrelated,
}

/// The crashes in runs of whole lines, each with its offset. Some are missing if the time runs out.
pub(super) fn crashes<'a>(
    runs: impl IntoIterator<Item = (usize, &'a str)>,
    budget: &Budget,
) -> Vec<Crash> {
    let mut reader = Reader::default();
    let mut above = "";
    let lines = runs.into_iter().flat_map(|(start, run)| {
        let with_start = |end: &mut usize, line: &'a str| {
            Some((std::mem::replace(end, *end + line.len()), line))
        };
        run.split_inclusive('\n').scan(start, with_start)
    });
    for (start, line) in budget.each_cheap(lines) {
        reader.line += 1;
        reader.read(start, line, above);
        above = line;
    }
    reader.close();
    reader.crashes
}

#[derive(Default)]
struct Reader<'a> {
    crashes: Vec<Crash>,
    open: Open<'a>,
    line: usize,
    /// The last line that was part of the open crash.
    last_line: usize,
    is_in_stack: bool,
}

/// The crash that is being read.
#[derive(Default)]
struct Open<'a> {
    crash: Crash,
    names: HashSet<String>,
    /// Inline frames whose caller is yet to come. They are dropped if that is generic code.
    inlined: Vec<&'a str>,
    /// Unreliable or generic frames and held locks, used as a fallback if the crash has no others.
    spare: Vec<&'a str>,
    part: Part,
    depth: usize,
    /// The number of frames of any sort read outside headlines.
    frames_read: usize,
    has_call_trace: bool,
    has_frame_below: bool,
}

impl<'a> Reader<'a> {
    fn read(&mut self, start: usize, line: &'a str, above: &str) {
        let message = frame::message(line);
        let was_in_stack = std::mem::take(&mut self.is_in_stack);
        if message.starts_with('#') && self.open.part == Part::Unrelated {
            self.open.add_held_lock(frame::frames(line, above));
        }
        // `abled at (` is lockdep's note on where interrupts were last enabled or disabled.
        if ASIDES.iter().any(|aside| message.starts_with(aside)) || message.contains("abled at (") {
            return;
        }
        let mut frames: Vec<Named<'a>> = frame::frames(line, above);
        let headline = BugKind::announced(message);
        let is_call_trace = ["Call Trace:", "Call trace:", "call trace:", "backtrace:"]
            .iter()
            .any(|title| message.ends_with(title));
        let section = SECTIONS.iter().find(|(opening, _)| message.starts_with(opening));
        if frames.is_empty() && headline.is_none() {
            frames.extend(frame::bare_frame(message, was_in_stack));
        }
        if frames.is_empty() && headline.is_none() && section.is_none() && !is_call_trace {
            self.is_in_stack = was_in_stack && message.starts_with(['<', '?']);
            return;
        }

        if self.begins_crash(headline, is_call_trace && section.is_none()) {
            self.close();
            self.open.crash = Crash { line: self.line, start, ..Crash::default() };
        }
        self.last_line = self.line;
        self.is_in_stack = headline.is_none();
        let open: &mut Open<'a> = &mut self.open;
        if let Some(&(_, part)) = section {
            open.begin_stack(part);
            (open.has_call_trace, open.has_frame_below) = (false, false);
        } else if is_call_trace {
            // A second trace is another processor's, or a repeat from `panic_on_warn`.
            if open.has_frame_below && open.part == Part::Fault {
                open.begin_stack(Part::History);
            }
            open.has_call_trace = true;
        }
        open.crash.has_stack |= !frames.is_empty();
        if let Some(kind) = headline {
            open.crash.kind = open.crash.kind.filter(|&old| !kind.says_more_than(old)).or(headline);
            if let Some(function) = frame::titled(line).filter(|_| frames.is_empty()) {
                frames.push(Named::plain(function));
            }
        } else if !frames.is_empty() {
            open.frames_read += frames.len();
            open.has_frame_below |= open.has_call_trace;
        }
        frames.into_iter().for_each(|frame| open.add(frame));
    }

    fn begins_crash(&self, headline: Option<BugKind>, is_call_trace: bool) -> bool {
        let Open { crash, frames_read, has_frame_below, .. } = &self.open;
        let gap = self.line - self.last_line;
        match headline {
            _ if crash.line == 0 || gap > STACK_REACH => true,
            // A panic that follows a report is its outcome.
            Some(BugKind::Panic) => false,
            Some(_) => {
                *has_frame_below
                    || *frames_read >= FRAMES_OF_A_STACK
                    || gap > HEADLINE_REACH
                    || (crash.kind.is_some() && !crash.has_stack && !crash.frames.is_empty())
            }
            None => is_call_trace && *has_frame_below && crash.kind.is_none(),
        }
    }

    fn close(&mut self) {
        let mut open = std::mem::take(&mut self.open);
        open.keep_inlined();
        if open.crash.frames.is_empty() {
            open.keep_spare();
        }
        self.crashes.extend((!open.crash.frames.is_empty()).then_some(open.crash));
    }
}

impl<'a> Open<'a> {
    fn begin_stack(&mut self, part: Part) {
        self.keep_inlined();
        (self.part, self.depth) = (part, 0);
    }

    fn add(&mut self, Named { function, is_inline, is_guess }: Named<'a>) {
        if self.crash.frames.is_empty() && !is_inline {
            self.spare.push(function);
        }
        match (is_inline, self.part == Part::Unrelated || is_generic_frame(function)) {
            _ if is_guess => {}
            (true, true) => {}
            (true, false) => self.inlined.push(function),
            (false, true) => self.inlined.clear(),
            (false, false) => {
                // A system call's inline wrapper has the same canonical name as its caller.
                let host = frame::canonical(function);
                self.inlined.retain(|inlined| frame::canonical(inlined) != host);
                self.keep_inlined();
                self.depth += usize::from(self.keep(host, false));
            }
        }
    }

    /// The places where locks were taken may be all that the report of a deadlock has.
    fn add_held_lock(&mut self, frames: Vec<Named<'a>>) {
        if self.crash.frames.is_empty() && self.frames_read == 0 {
            self.crash.has_stack |= !frames.is_empty();
            let functions = frames.into_iter().map(|frame| frame.function);
            self.spare.extend(functions.filter(|function| !BYSTANDERS.contains(function)));
        }
    }

    fn keep_inlined(&mut self) {
        for function in std::mem::take(&mut self.inlined) {
            self.keep(frame::canonical(function), true);
        }
    }

    /// Falls back to the spare frames: some unwinders only guess, and some bugs are
    /// in generic code.
    fn keep_spare(&mut self) {
        let mut spare = std::mem::take(&mut self.spare);
        if spare.iter().filter(|function| !is_generic_frame(function)).count() >= FRAMES_OF_A_STACK
        {
            spare.retain(|function| !is_generic_frame(function));
        }
        (self.part, self.crash.is_doubtful) = (Part::Fault, true);
        for function in spare.iter().filter(|_| spare.len() >= FRAMES_OF_A_STACK) {
            self.depth += usize::from(self.keep(frame::canonical(function), false));
        }
    }

    /// Adds a frame unless the crash already has that function, and returns whether it did.
    fn keep(&mut self, name: String, is_inline: bool) -> bool {
        let is_new = self.names.insert(name.clone());
        if is_new {
            let is_history = self.part == Part::History;
            self.crash.frames.push(Frame { name, depth: self.depth, is_inline, is_history });
        }
        is_new
    }
}
