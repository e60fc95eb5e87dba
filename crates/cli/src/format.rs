//! `--format`.

use clap::{Arg, Args, Command, ValueEnum};

const VARIABLE: &str = "KLMCP_FORMAT";

#[derive(Args)]
pub(crate) struct Print {
    /// For people, or the structured result
    #[arg(long, env = VARIABLE, default_value = "text")]
    pub(crate) format: Format,
}

/// The forms of any result.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    // The JSON is printed on one line, so it is also valid JSONL.
    #[value(alias = "jsonl")]
    Json,
}

#[derive(Args)]
pub(crate) struct PrintReply {
    /// How to print the result
    #[arg(long, env = VARIABLE, default_value = "text")]
    pub(crate) format: ReplyFormat,
}

/// The forms of a tool's reply.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ReplyFormat {
    Text,
    #[value(alias = "jsonl")]
    Json,
    Markdown,
}

/// The forms of a result that is mail.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum MailFormat {
    /// For people
    Text,
    /// The tool's structured result
    Json,
    /// One hit, message or revision to a line
    Jsonl,
    /// For sharing, with links to lore
    Markdown,
    /// The mail itself
    Mboxrd,
}

/// Makes each command ignore `KLMCP_FORMAT` if it names a format that only other commands have,
/// since all commands share the variable. A value that is not a format at all is still refused.
pub(crate) fn without_foreign_format(command: Command) -> Command {
    let wanted: String = std::env::var(VARIABLE).unwrap_or_default();
    let is_foreign = |option: &Arg| {
        option.get_env() == Some(VARIABLE.as_ref())
            && MailFormat::from_str(&wanted, false).is_ok()
            && !option.get_possible_values().iter().any(|own| own.matches(&wanted, false))
    };
    command
        .mut_args(|option| if is_foreign(&option) { option.env(None) } else { option })
        .mut_subcommands(without_foreign_format)
}
