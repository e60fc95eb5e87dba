//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::FalseyValueParser;
use clap::{Parser, Subcommand};
use klmcp_server::{ArchiveOptions, ServeOptions};

use crate::format::without_foreign_format;
use crate::terminal::TerminalOptions;

/// Search the Linux kernel's mailing lists, from a terminal or over MCP
#[derive(Parser)]
#[command(name = "klmcp", version, after_help = "Exit status: 0 done, 1 nothing found, 2 error.")]
#[command(mut_subcommands = without_foreign_format)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) archive: ArchiveOptions,
    /// Read a small built-in archive of invented mail
    #[arg(long, global = true, env = "KLMCP_DEMO", value_parser = FalseyValueParser::new())]
    pub(crate) demo: bool,
    #[command(flatten)]
    pub(crate) terminal: TerminalOptions,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Start from a kernel checkout: fetch the lists that you work with, and add its tree
    Setup(crate::setup::Arguments),
    #[command(flatten)]
    Read(crate::read::Read),
    /// Serve the archive over MCP, and as pages for a browser
    Serve(ServeOptions),
    #[command(flatten)]
    Operate(crate::operate::Operate),
    #[command(flatten)]
    Write(crate::write::Write),
    #[command(flatten)]
    Manual(crate::manual::Manual),
}

impl Arguments {
    /// Parses the command line, with defaults from the configuration file. Prints a message and
    /// exits if the arguments are invalid or ask for help.
    pub(crate) fn read(
        arguments: impl IntoIterator<Item = OsString>,
    ) -> klmcp_config::Result<Self> {
        let mut is_search = false;
        // `-term` and `-ENOMEM` belong to the query. If clap allowed values with hyphens, it would
        // take a later `--limit` for a term too. So a leading space hides the hyphen from clap.
        klmcp_config::parse(arguments.into_iter().map(|argument| {
            is_search |= argument == "search" || argument == "count" || argument == "watch";
            match argument.to_str() {
                Some(term)
                    if is_search
                        && term.starts_with('-')
                        && !term.starts_with("--")
                        && term != "-h" =>
                {
                    format!(" {term}").into()
                }
                _ => argument,
            }
        }))
    }
}

/// Expands a leading `~`, which a shell does not do in `--maildir=~/Mail`.
pub(crate) fn expanded(path: &Path) -> anyhow::Result<PathBuf> {
    klmcp_config::expand_home(path).context("cannot find your home folder")
}
