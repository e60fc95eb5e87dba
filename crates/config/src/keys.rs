//! Derives the file's valid keys and tables from the command line definition.

use clap::{Arg, ArgAction, Command};

use crate::{Fault, file};

/// The minimum Jaro-Winkler similarity, from 0 to 1, for a "did you mean" suggestion.
const MIN_LIKENESS: f64 = 0.8;

/// The options of a program, by the table that they are set in. `None` is the top level.
pub(crate) struct Keys<'a> {
    command: Command,
    /// The table to read if this program acts as a subcommand of another; see `parse_as`.
    own_table: Option<&'a str>,
}

impl<'a> Keys<'a> {
    pub(crate) fn new(command: Command, own_table: Option<&'a str>) -> Self {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        Self { command, own_table }
    }

    /// The subcommand whose options `table` sets; `None` if they are the program's own.
    pub(crate) fn subcommand(&self, table: Option<&str>) -> Option<&Command> {
        self.command.find_subcommand(table?)
    }

    /// The command that has the options of `table`.
    pub(crate) fn command(&self, table: Option<&str>) -> &Command {
        self.subcommand(table).unwrap_or(&self.command)
    }

    pub(crate) fn table(&self, written: &str) -> Option<&str> {
        self.tables().find(|&table| table == spelling(written))
    }

    /// Whether an unknown table may belong to the program that shares the file. A near miss of our
    /// own table's name, such as `[server]` for `[serve]`, counts as a typo instead.
    pub(crate) fn is_foreign_table(&self, written: &str) -> bool {
        self.own_table.is_some_and(|own| strsim::osa_distance(own, &written.to_lowercase()) > 1)
    }

    pub(crate) fn option(&self, table: Option<&str>, written: &str) -> Option<&Arg> {
        self.options(table).find(|option| key(option) == spelling(written))
    }

    /// Explains why `written` is not a key of `table`.
    pub(crate) fn unknown_key(&self, table: Option<&str>, written: &str) -> Fault {
        if self.option(None, written).is_some() {
            return Fault::BelongsOnTop;
        }
        if table.is_none() && self.table(written).is_some() {
            return Fault::WrongType("a table, with its name in [brackets]");
        }
        match self.tables().find(|&other| self.option(Some(other), written).is_some()) {
            Some(other) => Fault::BelongsBelow(other.to_owned()),
            None => nearest(written, self.options(table).map(key).collect()),
        }
    }

    /// Explains why `written` is not a table.
    pub(crate) fn unknown_table(&self, written: &str) -> Fault {
        nearest(written, self.tables().map(str::to_owned).collect())
    }

    fn tables(&self) -> impl Iterator<Item = &str> {
        self.command.get_subcommands().map(Command::get_name).chain(self.own_table)
    }

    fn options(&self, table: Option<&str>) -> impl Iterator<Item = &Arg> {
        let is_top = table.is_none();
        let is_here = move |option: &&Arg| option.is_global_set() == is_top && is_setting(option);
        self.command(table).get_arguments().filter(is_here)
    }
}

/// Whether the file may set `option`. It may not set a single positional argument,
/// `--help` or `--config`.
fn is_setting(option: &Arg) -> bool {
    match option.get_action() {
        ArgAction::Append => true,
        ArgAction::Set | ArgAction::SetTrue => {
            option.get_long().is_some_and(|long| long != file::OPTION)
        }
        _ => false,
    }
}

fn key(option: &Arg) -> String {
    spelling(option.get_long().unwrap_or(option.get_id().as_str()))
}

fn spelling(written: &str) -> String {
    written.replace('_', "-")
}

fn nearest(written: &str, names: Vec<String>) -> Fault {
    let written = spelling(written).to_lowercase();
    let scored = names.iter().map(|name| (strsim::jaro_winkler(name, &written), name));
    match scored.max_by(|one, other| one.0.total_cmp(&other.0)) {
        Some((likeness, name)) if likeness >= MIN_LIKENESS => Fault::Misspelt(name.clone()),
        _ => Fault::Unknown(names),
    }
}
