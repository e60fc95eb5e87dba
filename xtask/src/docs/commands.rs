//! Every command and option, from the definitions that clap parses by.

use std::fmt::{self, Write};

use clap::builder::StyledStr;
use clap::{Arg, Command};

use super::cell;

pub(super) fn reference() -> Result<String, fmt::Error> {
    let klmcp = klmcp::command();
    let mut page = "## With any command\n".to_owned();
    options(&klmcp, &mut page)?;
    sections(&klmcp, "klmcp", &mut page)?;
    Ok(page)
}

fn sections(parent: &Command, prefix: &str, page: &mut String) -> fmt::Result {
    for command in parent.get_subcommands() {
        let name = format!("{prefix} {}", command.get_name());
        if !command.has_subcommands() {
            writeln!(page, "\n## {name}\n\n{}.", text(command.get_about()))?;
            options(command, page)?;
        }
        sections(command, &name, page)?;
    }
    Ok(())
}

fn options(command: &Command, page: &mut String) -> fmt::Result {
    if command.get_arguments().next().is_some() {
        page.push_str("\n| Argument | Meaning | Variable |\n|---|---|---|\n");
    }
    for option in command.get_arguments() {
        let mut meaning = text(option.get_help());
        if let Some(default) = option.get_default_values().first() {
            write!(meaning, " [default: {}]", default.display())?;
        }
        let variable: String =
            option.get_env().map(|name| format!("`{}`", name.display())).unwrap_or_default();
        writeln!(page, "| {} | {meaning} | {variable} |", cell(&format!("`{}`", usage(option))))?;
    }
    Ok(())
}

fn usage(option: &Arg) -> String {
    let choices = option.get_possible_values().into_iter().map(|one| one.get_name().to_owned());
    let value: String = match (choices.collect::<Vec<_>>(), option.get_value_names()) {
        _ if !option.get_action().takes_values() => String::new(),
        (choices, Some([name, ..])) if choices.is_empty() => name.to_string(),
        (choices, _) => choices.join("|"),
    };
    match option.get_long() {
        Some(long) => format!("--{long} {value}").trim_end().to_owned(),
        None if option.is_required_set() => value,
        None => format!("[{value}]"),
    }
}

fn text(help: Option<&StyledStr>) -> String {
    cell(&help.map(StyledStr::to_string).unwrap_or_default())
}
