//! The only source of escape sequences. The colours follow git's, and are among the
//! terminal's basic eight.

use anstyle::{AnsiColor, Style};
use klmcp_tools::{Mark, Reply, Tone};

#[derive(Clone, Copy)]
pub(crate) struct Palette {
    pub(super) is_coloured: bool,
}

impl Palette {
    /// Styles `text`, which must be one line without control characters.
    pub(crate) fn paint(self, tone: Tone, text: &str) -> String {
        let style: Style =
            if self.is_coloured && !text.is_empty() { style(tone) } else { Style::new() };
        format!("{style}{text}{style:#}")
    }

    pub(crate) fn body<T>(self, Reply { body, marks, .. }: &Reply<T>) -> String {
        let mut painted = String::new();
        let mut done: usize = 0;
        for Mark { range, tone, .. } in marks {
            painted.extend([&body[done..range.start], &self.paint(*tone, &body[range.clone()])]);
            done = range.end;
        }
        painted + &body[done..]
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Heading => Style::new().bold(),
        Tone::Dim | Tone::MessageId => Style::new().dimmed(),
        Tone::Key => AnsiColor::Yellow.on_default(),
        Tone::Sender => AnsiColor::Magenta.on_default(),
        // A background colour, since a match may be in a line of any colour.
        Tone::Match => AnsiColor::Black.on(AnsiColor::Yellow),
        Tone::Quote | Tone::Hunk => AnsiColor::Cyan.on_default(),
        Tone::Added => AnsiColor::Green.on_default(),
        Tone::Removed => AnsiColor::Red.on_default(),
        Tone::OnlyNew => AnsiColor::Green.on_default().invert(),
        Tone::OnlyOld => AnsiColor::Red.on_default().invert(),
        Tone::Good => AnsiColor::Green.on_default().bold(),
        Tone::Notable => AnsiColor::Yellow.on_default().bold(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        _ => Style::new(),
    }
}
