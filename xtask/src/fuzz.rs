//! Runs the targets of `fuzz/` under cargo-fuzz.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use tempfile::TempDir;

const TARGETS: [&str; 7] = ["query", "diff", "subject", "trace", "cursor", "maintainers", "index"];

/// A sanitizer needs a nightly compiler, and has little to find in safe code.
const BUILD: [&str; 4] =
    ["--features=libfuzzer", "--sanitizer=none", "--debug-assertions", "--codegen-units=16"];
/// At this input length, quadratic work takes seconds. Without `-len_control=0`, libFuzzer would
/// not get near that length in ten minutes.
const LIMITS: [&str; 4] =
    ["-max_len=262144", "-len_control=0", "-timeout=10", "-rss_limit_mb=1024"];

#[derive(Args)]
pub(crate) struct Options {
    /// The one to run; without it, each in turn
    #[arg(value_parser = PossibleValuesParser::new(TARGETS))]
    target: Option<String>,
    /// How long each runs
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(Options { target, seconds }: &Options) -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace")?;
    let is_installed = cargo_fuzz(root).arg("--version").output()?.status.success();
    ensure!(is_installed, "cargo-fuzz is missing; run `cargo install --locked cargo-fuzz`");

    for name in TARGETS.into_iter().filter(|name| target.as_deref().is_none_or(|one| one == *name))
    {
        // libFuzzer adds to the first folder that it is given, so the seeds stay as they are.
        let corpus = root.join("fuzz/corpus").join(name);
        fs::create_dir_all(&corpus)?;
        // A fuzz target cannot delete its temporary files, so put them in a folder that we delete.
        let scratch = TempDir::new()?;
        let mut command = cargo_fuzz(root);
        command.env("TMPDIR", scratch.path()).arg("run").args(BUILD).arg(name).arg(corpus);
        command.arg(format!("fuzz/seeds/{name}/")).arg("--").args(LIMITS);
        command.arg(format!("-dict=fuzz/dictionaries/{name}.dict"));
        command.arg(format!("-max_total_time={seconds}")).arg("-print_final_stats=1");
        ensure!(command.status()?.success(), "`{name}` failed; see above");
    }
    Ok(())
}

fn cargo_fuzz(root: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root).arg("fuzz");
    command
}

#[test]
fn every_target_is_run_and_has_seeds_and_a_dictionary() {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz");
    assert_eq!(fs::read_dir(fuzz.join("targets")).unwrap().count(), TARGETS.len());
    for name in TARGETS {
        assert!(fuzz.join(format!("targets/{name}.rs")).is_file(), "{name}");
        assert!(fuzz.join(format!("dictionaries/{name}.dict")).is_file(), "{name}");
        assert!(fs::read_dir(fuzz.join("seeds").join(name)).unwrap().next().is_some(), "{name}");
    }
}
