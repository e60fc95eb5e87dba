//! Output for the commands that read: in colour and through a pager, if stdout is a terminal.

pub(crate) mod chart;
mod pager;
mod palette;
pub(crate) mod tree;

use std::io::{self, IsTerminal, Write};

use anstream::AutoStream;
use clap::builder::FalseyValueParser;
use clap::{Args, ColorChoice};
use klmcp_tools::{Reply, printable};
use serde::Serialize;

use self::pager::Pager;
pub(crate) use self::palette::Palette;
use crate::output;

#[derive(Args)]
pub(crate) struct TerminalOptions {
    /// When to colour the text; auto is on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, env = "KLMCP_COLOR", value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// The shell command that pages results on a terminal [default: $PAGER, else less]
    #[arg(long, global = true, env = "KLMCP_PAGER", value_name = "COMMAND")]
    pager: Option<String>,
    /// Print straight to the terminal
    #[arg(long, global = true, env = "KLMCP_NO_PAGER", value_parser = FalseyValueParser::new())]
    no_pager: bool,
}

/// Standard output, for one command.
pub(crate) struct Screen {
    pub(crate) palette: Palette,
    /// The terminal's columns.
    pub(crate) width: Option<usize>,
    /// Printed to stderr at the end. Set them before printing results, since printing fails if the
    /// user quits the pager early.
    pub(crate) remarks: String,
    /// Printed before the remarks: what the command was taken to be about.
    pub(crate) preface: String,
    is_terminal: bool,
    pager: Option<Pager>,
}

impl Screen {
    pub(crate) fn new(options: &TerminalOptions) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let is_coloured = match options.color {
            ColorChoice::Auto => AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        };
        Self {
            palette: Palette { is_coloured },
            width: console::Term::stdout().size_checked().map(|(_, columns)| columns.into()),
            remarks: String::new(),
            preface: String::new(),
            is_terminal,
            pager: Pager::chosen(options.pager.clone())
                .filter(|_| is_terminal && !options.no_pager),
        }
    }

    /// Whether the output is for a person rather than a program.
    pub(crate) fn is_for_human(&self) -> bool {
        self.is_terminal || self.palette.is_coloured
    }

    /// Prints text whose only control characters are the palette's.
    pub(crate) fn text(&mut self, text: &str) -> io::Result<()> {
        match &mut self.pager {
            Some(pager) => pager.write(text),
            None => output::text(text),
        }
    }

    pub(crate) fn body<T>(&mut self, reply: &Reply<T>) -> io::Result<()> {
        self.text(&self.palette.body(reply))
    }

    pub(crate) fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.text(&output::json_line(value)?)
    }

    /// Prints mail: byte for byte to a pipe or file, and with control characters
    /// escaped to a terminal.
    pub(crate) fn mail(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.is_terminal {
            self.text(&printable(&String::from_utf8_lossy(bytes)))
        } else {
            io::stdout().write_all(bytes)
        }
    }

    /// Waits for the pager to exit before printing the remarks, or the pager would draw over them.
    pub(crate) fn close(self, is_cut_off: bool) {
        let is_paged = self.pager.is_some();
        drop(self.pager);
        if is_paged || !is_cut_off {
            output::remark(&(self.preface + &self.remarks));
        }
    }
}
