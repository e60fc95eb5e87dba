//! Walks the file, and makes each value the default of its option.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::file::File;
use crate::keys::Keys;
use crate::{Fault, Result, value};

/// One key of the file, with the option that it sets.
struct Setting<'a> {
    table: Option<&'a str>,
    option: &'a Arg,
    key: &'a Spanned<DeString<'a>>,
    value: &'a DeValue<'a>,
}

/// Returns `command` with the defaults from `file`. The whole file is validated, whichever
/// subcommand is run.
pub(crate) fn apply(
    mut command: Command,
    keys: &Keys<'_>,
    file: &File,
    typed: &ArgMatches,
) -> Result<Command> {
    let document: DeTable<'_> = file.parse()?;
    for Setting { table, option, key, value } in settings(&document, keys, file)? {
        let subcommand = keys.subcommand(table).map(Command::get_name);
        let running = subcommand.map_or(Some(typed), |name| typed.subcommand_matches(name));
        let is_needed =
            running.is_some_and(|typed| !is_overruled(option, keys.command(table), typed));
        let values: Vec<OsString> = match value::arguments(value, option, file.folder()) {
            Ok(values) if is_needed && !values.is_empty() => values,
            Ok(_) => continue,
            // Otherwise every search would need the server's secret in its environment.
            Err(Fault::UnsetVariable(_)) if !is_needed => continue,
            Err(fault) => return Err(file.blame(key, fault)),
        };
        // Not `mut_arg`, which moves the argument to the end, and so renumbers positional ones.
        let set = |command: Command| {
            command.mut_args(|other| {
                if other.get_id() == option.get_id() { with_default(other, &values) } else { other }
            })
        };
        command = match subcommand {
            Some(name) => command.mut_subcommand(name, set),
            None => set(command),
        };
    }
    Ok(command)
}

fn with_default(option: Arg, values: &[OsString]) -> Arg {
    // Hide the default, which may be a secret, because some errors print the help. A switch shows
    // no default, and clap refuses to hide one.
    let is_shown = option.get_action().takes_values();
    option.default_values(values).hide_default_value(is_shown).required(false)
}

fn settings<'a>(
    document: &'a DeTable<'a>,
    keys: &'a Keys<'_>,
    file: &File,
) -> Result<Vec<Setting<'a>>> {
    let mut entries: Vec<(Option<&str>, &Spanned<DeString<'_>>, &Spanned<DeValue<'_>>)> =
        Vec::new();
    for (key, value) in document {
        match (value.get_ref().as_table(), keys.table(key.get_ref())) {
            (Some(below), Some(table)) => {
                entries.extend(below.iter().map(|(key, value)| (Some(table), key, value)));
            }
            (Some(_), None) if keys.option(None, key.get_ref()).is_none() => {
                if !keys.is_foreign_table(key.get_ref()) {
                    return Err(file.blame(key, keys.unknown_table(key.get_ref())));
                }
            }
            _ => entries.push((None, key, value)),
        }
    }
    entries.sort_by_key(|(_, key, _)| key.span().start);

    let mut settings: Vec<Setting<'a>> = Vec::new();
    for (table, key, value) in entries {
        let Some(option) = keys.option(table, key.get_ref()) else {
            return Err(file.blame(key, keys.unknown_key(table, key.get_ref())));
        };
        if settings.iter().any(|other| other.table == table && other.option == option) {
            return Err(file.blame(key, Fault::Repeated));
        }
        settings.push(Setting { table, option, key, value: value.get_ref() });
    }
    Ok(settings)
}

/// Whether a flag or an environment variable sets `option`, or an option that conflicts with it.
/// clap does not check defaults for conflicts, and would accept both.
fn is_overruled(option: &Arg, command: &Command, typed: &ArgMatches) -> bool {
    let excludes = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    let is_given = |other: &&Arg| {
        let source = typed.value_source(other.get_id().as_str());
        source.is_some_and(|source| source != ValueSource::DefaultValue)
    };
    let mut given = command.get_arguments().filter(is_given);
    given.any(|other| other == option || excludes(other, option) || excludes(option, other))
}
