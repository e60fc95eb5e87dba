//! The configuration file, through the real binary.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use klmcp_testkit::{Run, TestArchive, hit_names, numbered, run};
use tempfile::TempDir;

use crate::support::klmcp;

/// A user's home, with a configuration file where `klmcp` looks for it.
struct Home {
    folder: TempDir,
    file: PathBuf,
}

impl Home {
    fn with(text: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let below =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let file = folder.path().join(below).join("klmcp/config.toml");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        Self { folder, file }
    }

    fn command(&self) -> Command {
        let mut command = klmcp();
        command.env_clear().env("HOME", self.folder.path());
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        run(self.command().args(arguments))
    }
}

fn hits(command: &mut Command) -> usize {
    hit_names([&run(command.args(["search", "rt:all"])).json()]).len()
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let archive = TestArchive::of(&numbered(0..5));
    let home = Home::with("data_dir = '${ARCHIVE}'\n[search]\nformat = 'json'\nlimit = 1");
    let command = || {
        let mut command = home.command();
        command.env("ARCHIVE", archive.dir.root());
        command
    };
    assert_eq!(hits(&mut command()), 1);
    assert_eq!(hits(command().env("KLMCP_LIMIT", "2")), 2);
    let typed = run(command().env("KLMCP_LIMIT", "2").args(["search", "rt:all", "--limit", "3"]));
    assert_eq!(hit_names([&typed.json()]).len(), 3);

    let other = TestArchive::of(&numbered(7..8));
    let root = other.dir.root().to_str().unwrap();
    for line in [["--data-dir", root, "search", "rt:all"], ["search", "rt:all", "--data-dir", root]]
    {
        assert_eq!(hit_names([&run(command().args(line)).json()]), ["m007"]);
    }
}

#[test]
fn a_file_that_is_named_replaces_the_users_own_and_must_exist() {
    let text = |limit| format!("demo = true\nsearch = {{ format = 'json', limit = {limit} }}");
    let home = Home::with(text(1));
    fs::write(home.folder.path().join("two.toml"), text(2)).unwrap();
    fs::write(home.folder.path().join("three.toml"), text(3)).unwrap();
    assert_eq!(hits(home.command().env("KLMCP_CONFIG", "")), 1);
    assert_eq!(hits(home.command().env("KLMCP_CONFIG", "~/two.toml")), 2);
    assert_eq!(
        hits(home.command().env("KLMCP_CONFIG", "~/two.toml").arg("--config=~/three.toml")),
        3
    );

    let missing = home.run(&["search", "x", "--config", "~/absent.toml"]);
    assert!(missing.status == 2 && missing.stderr.contains("absent.toml"), "{missing:?}");
    fs::remove_file(&home.file).unwrap();
    assert_eq!(home.run(&["search", "--demo", "is:patch"]).status, 0);
}

#[test]
fn paths_start_at_the_file_or_at_home_wherever_the_command_runs() {
    for is_at_home in [false, true] {
        let home = Home::with(if is_at_home { "data-dir = '~/mail'" } else { "data-dir = 'mail'" });
        let start = if is_at_home { home.folder.path() } else { home.file.parent().unwrap() };
        let refused = run(home.command().current_dir("/").args(["search", "x"]));
        let expected = format!("no archive in {}/mail;", start.display());
        assert!(refused.stderr.contains(&expected), "{refused:?}");
    }
}

#[test]
fn a_file_saved_on_windows_is_read() {
    let home = Home::with("\u{feff}demo = true\r\n\r\n[search]\r\nformat = 'json'\r\nlimit = '2'");
    assert_eq!(hits(&mut home.command()), 2);
}

#[test]
fn a_mistake_is_named_with_its_file_its_line_and_the_fix() {
    for (text, expected) in [
        ("\ndatadir = 'x'", "line 2: `datadir` is unknown; did you mean `data-dir`?"),
        ("[search]\nzzz = 1", "line 2: `zzz` is unknown; use one of: query, limit"),
        ("[server]", "line 1: `server` is unknown; did you mean `serve`?"),
        ("port = 1", "line 1: `port` is in the wrong place; move it below [serve]"),
        ("[serve]\ndata-dir = 'x'", "line 2: `data-dir` is in the wrong place; move it to the top"),
        ("data-dir = 'x'\ndata_dir = 'y'", "line 2: `data_dir` is set twice"),
        ("[serve]\nhttp = 'flase'", "line 2: `http` has the wrong type; give true or false"),
        ("[serve]\nport = [1]", "line 2: `port` has the wrong type; give one value"),
        ("[serve]\nport = true", "line 2: `port` has the wrong type; give a number"),
        ("[serve]\nport = 70000", "line 2: `port` has a bad value; the value is not in 0..=65535"),
        (
            "[search]\nsort = 'best'",
            "line 2: `sort` has a bad value; use one of: relevance, newest",
        ),
        ("data-dir = 5", "line 1: `data-dir` has the wrong type; give a path in quotes"),
        ("data-dir = '${NOWHERE}/x'", "line 1: `data-dir` needs the variable NOWHERE; set it"),
        ("data-dir = '${NOWHERE:-}'", "line 1: `data-dir` has a bad value; it is empty"),
        (
            "data-dir = '$HOME/x'",
            "line 1: `data-dir` has a bad value; write a variable with braces",
        ),
        ("data-dir = '~ada/x'", "line 1: `data-dir` has a bad value; that home folder is unknown"),
        ("\n\ndata-dir: x", "line 3: "),
    ] {
        let home = Home::with(text);
        let refused = home.run(&["search", "x"]);
        let expected = format!("{}, {expected}", home.file.display());
        assert!(refused.status == 2 && refused.stderr.contains(&expected), "{text}: {refused:?}");
    }
}

#[test]
fn no_value_shows_in_help_or_in_an_error() {
    for (text, is_sound) in [
        ("cursor-key = 'hunter2'", true),
        ("cursor-key = hunter2", false),
        ("cursor-key = 'hunter2", false),
        ("cursor-key = \"hunter2\\q\"", false),
        ("cursor-key = 'hunter2'\ncursor-key = 'hunter2'", false),
        ("cursor-key = ['hunter2']", false),
        ("cursor-key = '${hunter2'", false),
        ("cursorkey = 'hunter2'", false),
        ("port = 'hunter2'", false),
        ("log = 'hunter2'", false),
        ("allowed-origin = ['https://example.org,hunter2']", false),
    ] {
        let home = Home::with(format!("[serve]\n{text}"));
        for (line, status) in [
            (&["serve", "--help"][..], 0),
            (&["help", "serve"], 0),
            (&["serve", "--port"], 2),
            (&["search", "--demo", "is:patch"], if is_sound { 0 } else { 2 }),
        ] {
            let run = home.run(line);
            assert!(
                run.status == status && !format!("{run:?}").contains("hunter"),
                "{text}: {run:?}"
            );
        }
    }
}
