//! The man page and the shells' completions, both made from the command line's one definition.

use std::io;

use clap::{Arg, Command, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::read::{COMBINING_TERMS, terms};
use crate::{Outcome, output};

const ENVIRONMENT: [(&str, &str); 4] = [
    ("KLMCP_*", "Set the options that name them above. A flag wins over a variable."),
    ("NO_COLOR", "If it is not empty, --color auto gives no colour."),
    ("PAGER", "The pager, unless KLMCP_PAGER names one. Empty or cat stands for none."),
    ("LESS", "The options of less. If it is not set, the pager gets FRX."),
];
const FILES: [(&str, &str); 2] = [
    ("~/.config/klmcp/config.toml", "Defaults: general options on top, a table for each command."),
    ("~/.local/share/klmcp", "The archive, unless --data-dir names another."),
];
const EXIT_STATUS: [(&str, &str); 3] = [
    ("0", "Done; or the reader of the output has left."),
    ("1", "Nothing was found."),
    ("2", "An error."),
];

#[derive(Subcommand)]
pub(crate) enum Manual {
    /// Print the script that completes klmcp's arguments in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the man page; read it with `klmcp man | man -l -`
    Man,
}

pub(crate) fn run(job: &Manual) -> anyhow::Result<Outcome> {
    let mut command = crate::command();
    // Not straight to stdout, as the generator panics on a closed pipe.
    let mut text: Vec<u8> = Vec::new();
    match job {
        Manual::Completions { shell } => {
            clap_complete::generate(*shell, &mut command, "klmcp", &mut text);
        }
        Manual::Man => page(&command, &mut text)?,
    }
    output::text(&String::from_utf8(text)?)?;
    Ok(Outcome::Done)
}

fn page(command: &Command, out: &mut Vec<u8>) -> io::Result<()> {
    let man = Man::new(command.clone()).title("KLMCP").manual("User Commands");
    man.render_title(out)?;
    man.render_name_section(out)?;
    man.render_synopsis_section(out)?;
    man.render_options_section(out)?;
    Roff::new().control("SH", ["COMMANDS"]).to_writer(out)?;
    subcommands(command, "klmcp", out)?;
    list("QUERY TERMS", terms()).control("PP", []).text([roman(COMBINING_TERMS)]).to_writer(out)?;
    list("ENVIRONMENT", ENVIRONMENT).to_writer(out)?;
    list("FILES", FILES).to_writer(out)?;
    list("EXIT STATUS", EXIT_STATUS).to_writer(out)
}

/// Writes all subcommands into the one man page. `clap_mangen` would make a page for each.
fn subcommands(parent: &Command, prefix: &str, out: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands() {
        let name = format!("{prefix} {}", command.get_name());
        Roff::new().control("SS", [name.as_str()]).to_writer(out)?;
        let man = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
        let mut sections: Vec<u8> = Vec::new();
        man.render_description_section(&mut sections)?;
        if !command.has_subcommands() {
            man.render_synopsis_section(&mut sections)?;
        }
        if command.get_arguments().any(|option: &Arg| !option.is_hide_set()) {
            man.render_options_section(&mut sections)?;
        }
        // The terms of a search have a section of their own.
        let more = command.get_after_help().filter(|_| command.get_name() != "search");
        for line in String::from_utf8_lossy(&sections).lines() {
            out.extend(if line.starts_with(".SH") { ".PP" } else { line }.bytes().chain([b'\n']));
        }
        if let Some(more) = more {
            let mut roff = Roff::new();
            roff.control("PP", []).text([roman(more.to_string())]).to_writer(out)?;
        }
        subcommands(command, &name, out)?;
    }
    Ok(())
}

fn list<'a>(heading: &str, items: impl IntoIterator<Item = (&'a str, &'a str)>) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", [heading]);
    for (term, meaning) in items {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
    roff
}
