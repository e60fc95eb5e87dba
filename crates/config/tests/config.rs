//! Kinds of options, on a command line made for the purpose.

#![allow(clippy::unwrap_used)]

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use klmcp_config::{Error, Fault, Result};
use tempfile::TempDir;

#[derive(Debug, Parser)]
struct Program {
    #[arg(long, global = true)]
    data_dir: Option<PathBuf>,
    #[command(subcommand)]
    job: Job,
}

#[derive(Debug, Subcommand)]
enum Job {
    Sync(Sync),
    Idle,
}

#[derive(Debug, Default, PartialEq, Args)]
struct Sync {
    #[arg(required = true)]
    lists: Vec<String>,
    #[arg(long)]
    watch: bool,
    #[arg(long, conflicts_with = "watch")]
    once: bool,
    #[arg(long, default_value_t = 0)]
    every: u32,
    #[arg(long)]
    since: Option<String>,
}

#[derive(Debug, Parser)]
struct Alone {
    #[arg(long, global = true)]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    sync: Sync,
}

/// The command line `typed`, with a file that holds `text`.
fn line(text: &str, typed: &str) -> (Vec<std::ffi::OsString>, TempDir) {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("config.toml");
    std::fs::write(&file, text).unwrap();
    let words = ["program"].into_iter().chain(typed.split_whitespace()).chain(["--config"]);
    (words.map(Into::into).chain([file.into()]).collect(), folder)
}

fn sync(text: &str, typed: &str) -> Sync {
    let (line, _folder) = line(text, typed);
    match klmcp_config::parse::<Program>(line).unwrap().job {
        Job::Sync(sync) => sync,
        Job::Idle => panic!("{typed} is no sync"),
    }
}

fn alone(text: &str) -> Result<Alone> {
    let (line, _folder) = line(text, "a");
    klmcp_config::parse_as("sync", line)
}

fn fault<T: std::fmt::Debug>(outcome: Result<T>) -> Fault {
    match outcome {
        Err(Error::Key { fault, .. }) => fault,
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_kind_of_value_reaches_its_option() {
    let text = "[sync]\nlists = ['a', 'b']\nwatch = true\nevery = 0x1_0\nsince = 2025-01-31";
    let (lists, since) = (vec!["a".into(), "b".into()], Some("2025-01-31".into()));
    assert_eq!(sync(text, "sync"), Sync { lists, watch: true, once: false, every: 16, since });
    let text = "sync = { lists = 'a', watch = '${KLMCP_TEST_UNSET:-false}', every = '1' }";
    assert_eq!(sync(text, "sync"), Sync { lists: vec!["a".into()], every: 1, ..Sync::default() });
}

#[test]
fn what_is_typed_replaces_the_value_and_those_that_it_excludes() {
    let text = "[sync]\nlists = ['a', 'b']\nwatch = true\nevery = '${KLMCP_TEST_UNSET}'";
    let expected = Sync { lists: vec!["c".into()], once: true, every: 2, ..Sync::default() };
    assert_eq!(sync(text, "sync c --once --every 2"), expected);
    assert!(!sync("sync.once = true", "sync c --watch").once);
}

#[test]
fn a_table_is_checked_when_another_command_runs_but_needs_no_variables() {
    let idle = |text| {
        let (line, _folder) = line(text, "idle");
        klmcp_config::parse::<Program>(line)
    };
    assert!(idle("sync.every = '${KLMCP_TEST_UNSET}'").is_ok());
    assert!(matches!(fault(idle("sync.every = -1")), Fault::BadValue(_)));
    assert_eq!(fault(idle("sync.evry = 1")), Fault::Misspelt("every".into()));
}

#[test]
fn a_program_of_one_subcommand_reads_the_top_level_and_its_own_table() {
    let read = alone("data_dir = '/a'\n[sync]\nevery = 3\n[other]\nevery = 4\nmore = 5").unwrap();
    assert_eq!((read.data_dir, read.sync.every), (Some("/a".into()), 3));
    assert_eq!(fault(alone("every = 3")), Fault::BelongsBelow("sync".into()));
    assert_eq!(fault(alone("[sync]\ndata-dir = '/a'")), Fault::BelongsOnTop);
    assert_eq!(fault(alone("[Syncs]\nevery = 3")), Fault::Misspelt("sync".into()));
}
