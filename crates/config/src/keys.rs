//! Which keys and tables a command line gives the file.

use clap::{Arg, ArgAction, Command};

use crate::{Fault, file};

/// How alike a name must be to the one written to be offered in its place, from 0 to 1.
const MIN_LIKENESS: f64 = 0.8;

/// The options of a program, by the table that they are set in. `None` is the top level.
pub(crate) struct Keys<'a> {
    command: Command,
    /// The table of a program that has no subcommands, but is one.
    own_table: Option<&'a str>,
}

impl<'a> Keys<'a> {
    pub(crate) fn new(command: Command, own_table: Option<&'a str>) -> Self {
        let mut command: Command = command.disable_help_subcommand(true);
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

    /// Whether a table that is not ours may be one that the other program knows. `[server]` is not.
    pub(crate) fn is_foreign_table(&self, written: &str) -> bool {
        self.own_table.is_some_and(|own| strsim::osa_distance(own, &written.to_lowercase()) > 1)
    }

    pub(crate) fn option(&self, table: Option<&str>, written: &str) -> Option<&Arg> {
        self.options(table).find(|option| key(option) == spelling(written))
    }

    /// Why `written` is no key of `table`.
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

    /// Why `written` is no table.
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

/// A lone positional argument says what to work on, and is no more a setting than `--help` is.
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
