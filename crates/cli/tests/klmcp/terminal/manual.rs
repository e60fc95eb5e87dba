//! The man page and the completions, as man and bash read them.

use std::fs;
use std::process::Command;

use klmcp_testkit::{Run, TestArchive, has_programs, run};
use tempfile::TempDir;

use crate::support::Binary;

/// Runs `script` in bash, with what klmcp prints for `arguments` in the file `$1`.
fn with_output_of(arguments: &[&str], script: &str) -> Run {
    let archive = TestArchive::new();
    let printed = archive.run(arguments);
    assert!(printed.status == 0 && !archive.dir.root().exists(), "{printed:?}");
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("printed");
    fs::write(&file, printed.stdout).unwrap();
    run(Command::new("bash").args(["-c", script, "bash"]).arg(file))
}

#[test]
fn bash_completes_commands_options_and_their_values() {
    for (typed, expected) in [
        ("ser", "series serve"),
        ("--con", "--config"),
        ("thread --mai", "--maildir --maintainers"),
        ("search --sort n", "newest"),
        ("series --format mb", "mboxrd"),
    ] {
        let script = format!(
            "source $1; COMP_WORDS=(klmcp {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _klmcp klmcp ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD-1]}}
             echo ${{COMPREPLY[*]}}"
        );
        assert_eq!(with_output_of(&["completions", "bash"], &script).stdout.trim(), expected);
    }
}

#[test]
fn the_man_page_has_every_command_and_term() {
    if !has_programs(&["man"]) {
        return;
    }
    let page = with_output_of(&["man"], "LC_ALL=C MANWIDTH=200 man --warnings -l $1");
    assert_eq!((page.status, page.stderr.as_str()), (0, ""));
    let help = TestArchive::new().run(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let commands = names
        .filter(|name| *name != "help")
        .map(|name| format!("   klmcp {name}\n"))
        .collect::<Vec<_>>();
    assert!(commands.len() > 20, "{help}");
    let terms = klmcp_query_router::PREFIXES.iter().map(|prefix| prefix.example);
    let others = ["klmcp tree add", "--config", "KLMCP_DATA_DIR", "NO_COLOR", "EXIT STATUS"];
    for part in commands.iter().map(String::as_str).chain(terms).chain(others) {
        assert!(page.stdout.contains(part), "no {part:?} in {}", page.stdout);
    }
}
