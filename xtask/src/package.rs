//! Installs the programs as users do, and has them index and serve outside the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::questions::Question;
use crate::session::Session;
use crate::times::Times;
use crate::workspace::{self, Package, ROOT, cargo};

const PROGRAMS: [&str; 2] = ["klmcp", "klmcp-server"];
const MAIL: &str =
    "From: ada@example.org\nSubject: a stray quokka\nMessage-ID: <1@example.org>\n\nHello.\n";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install without optimising, which takes a fraction of the time
    #[arg(long)]
    debug: bool,
}

struct Trial<'a> {
    options: &'a Options,
    scratch: &'a Path,
    /// The checkout's target directory, shared so that third-party crates are built only once.
    target: &'a Path,
}

/// Tests the last commit. cargo refuses to package while there are uncommitted changes.
pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let (metadata, scratch): (Value, TempDir) = (workspace::metadata()?, TempDir::new()?);
    let target = Path::new(metadata["target_directory"].as_str().context("no target")?);
    let trial = Trial { options, scratch: scratch.path(), target };
    trial.with_git()?;
    trial.with_packages(&workspace::published(&metadata)?)
}

impl Trial<'_> {
    fn with_git(&self) -> anyhow::Result<()> {
        let url = format!("file://{}", Path::new(ROOT).canonicalize()?.display());
        succeed(self.install("git").args(["--locked", "--git", &url]).args(PROGRAMS))?;
        self.index_and_serve("git")
    }

    fn with_packages(&self, packages: &[Package]) -> anyhow::Result<()> {
        // This also builds each crate from its package alone.
        let chosen = packages.iter().flat_map(|package| ["--package", &package.name]);
        succeed(cargo().args(["package", "--locked"]).args(chosen))?;

        let mut patches: Vec<String> = Vec::new();
        for package in packages {
            let folder = self.unpack(package)?;
            // The unpacked packages stand in for the registry.
            patches.push(format!("--config=patch.crates-io.{}.path={folder:?}", package.name));
        }
        for package in packages.iter().filter(|package| PROGRAMS.contains(&&*package.name)) {
            let folder = self.scratch.join(stem(package));
            succeed(self.install("packages").args(&patches).arg("--path").arg(folder))?;
        }
        self.index_and_serve("packages")
    }

    fn unpack(&self, package: &Package) -> anyhow::Result<PathBuf> {
        let file = self.target.join(format!("package/{}.crate", stem(package)));
        succeed(Command::new("tar").arg("-xzf").arg(file).current_dir(self.scratch))?;
        let folder = self.scratch.join(stem(package));
        for name in ["LICENSE", "README.md"] {
            ensure!(folder.join(name).is_file(), "{} has no {name}", package.name);
        }
        Ok(folder)
    }

    fn install(&self, source: &str) -> Command {
        let mut install: Command = cargo();
        install
            .current_dir(self.scratch)
            .arg("install")
            .args(self.options.debug.then_some("--debug"));
        install.arg("--root").arg(self.scratch.join(source)).arg("--target-dir").arg(self.target);
        install
    }

    fn index_and_serve(&self, source: &str) -> anyhow::Result<()> {
        let home = self.scratch.join(source);
        let installed = |program: &str| {
            let mut command = Command::new(home.join("bin").join(program));
            command.current_dir(&home).env_clear().env("HOME", &home);
            command
        };
        std::fs::write(home.join("one.eml"), MAIL)?;
        succeed(installed("klmcp").args(["ingest", "one.eml"]))?;
        succeed(installed("klmcp").args(["count", "--demo", "is:patch"]))?;
        for (program, arguments) in PROGRAMS.into_iter().zip([&["serve"][..], &[]]) {
            let mut session = Session::with(installed(program).args(arguments))?;
            let page: Value =
                session.ask(&Question::search("", "quokka"), &mut Times::default())?;
            ensure!(page["hits"][0]["message_id"] == "1@example.org", "{program} answers {page}");
            println!("{program}, installed from {source}, serves what was indexed");
        }
        Ok(())
    }
}

fn stem(package: &Package) -> String {
    format!("{}-{}", package.name, package.version)
}

fn succeed(command: &mut Command) -> anyhow::Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?}: {status}");
    Ok(())
}
