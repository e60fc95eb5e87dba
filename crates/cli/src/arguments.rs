//! The command line.

use std::ffi::OsString;

use clap::builder::FalseyValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use klmcp_server::{ArchiveOptions, ServeOptions};

/// Search the Linux kernel's mailing lists, from a terminal or over MCP
#[derive(Parser)]
#[command(name = "klmcp", version, after_help = "Exit status: 0 done, 1 nothing found, 2 error.")]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) archive: ArchiveOptions,
    /// Read a small built-in archive of invented mail
    #[arg(long, global = true, env = "KLMCP_DEMO", value_parser = FalseyValueParser::new())]
    pub(crate) demo: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Find mail
    #[command(after_help = query_help())]
    Search(Search),
    #[command(flatten)]
    Tool(crate::tool::Tool),
    /// Find earlier reports of a crash, or postings of a diff
    Seen(crate::seen::Seen),
    /// Count mail exactly, in all or by group
    Count(crate::count::Count),
    /// Make several calls of the tools, passing results on
    Plan(crate::plan::Plan),
    /// Serve the archive over MCP
    Serve(ServeOptions),
    #[command(flatten)]
    Operate(crate::operate::Operate),
    #[command(flatten)]
    Write(crate::write::Write),
}

#[derive(Args)]
pub(crate) struct Search {
    /// Words and prefix:value terms; all must match
    #[arg(required = true)]
    pub(crate) query: Vec<String>,
    /// How to print the hits
    #[arg(long, env = "KLMCP_FORMAT", default_value = "text")]
    pub(crate) format: SearchFormat,
    /// The most hits to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value_t = 20)]
    pub(crate) limit: usize,
    /// The order of the hits
    #[arg(long, env = "KLMCP_SORT", default_value = "relevance", value_parser = ["relevance", "newest", "oldest"])]
    pub(crate) sort: String,
    /// One hit for each message, thread, or series with all its revisions
    #[arg(long, env = "KLMCP_GROUP", default_value = "message", value_parser = ["message", "thread", "series"])]
    pub(crate) group: String,
    /// Print all of each thread that holds a match
    #[arg(long, env = "KLMCP_THREADS", value_parser = FalseyValueParser::new())]
    pub(crate) threads: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum SearchFormat {
    /// For people
    Text,
    /// The result of `lore_search`
    Json,
    /// One hit to a line
    Jsonl,
    /// The mail itself
    Mboxrd,
}

impl Arguments {
    /// With the defaults of the configuration file. Exits with a message if they are wrong, or ask
    /// for help.
    pub(crate) fn read(
        arguments: impl IntoIterator<Item = OsString>,
    ) -> klmcp_config::Result<Self> {
        let mut is_search: bool = false;
        // `-term` and `-ENOMEM` belong to the query. Telling clap so would make it take a later
        // `--limit` for a term too, so a space hides their hyphen from it.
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

fn query_help() -> String {
    let rows = klmcp_query_router::PREFIXES
        .iter()
        .map(|prefix| format!("  {:<40}{}\n", prefix.example, prefix.summary));
    format!(
        "Terms:\n{}  {:<40}one diff line\n\nCombine them with OR, NOT, -term and parentheses. Without a date or an id, \
         a query covers\nthe last five years; rt:all covers everything.",
        rows.collect::<String>(),
        r"/^\+.*kfree\(/",
    )
}
