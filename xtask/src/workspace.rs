//! This checkout, as cargo sees it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A crate that is published.
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) folder: PathBuf,
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ROOT);
    cargo
}

/// What `cargo metadata` says of the workspace's own crates.
pub(crate) fn metadata() -> anyhow::Result<Value> {
    let cargo = cargo().args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    ensure!(cargo.status.success(), "{}", String::from_utf8_lossy(&cargo.stderr));
    Ok(serde_json::from_slice(&cargo.stdout)?)
}

pub(crate) fn published(metadata: &Value) -> anyhow::Result<Vec<Package>> {
    let describe = |package: &Value| {
        Some(Package {
            name: package["name"].as_str()?.to_owned(),
            version: package["version"].as_str()?.to_owned(),
            folder: Path::new(package["manifest_path"].as_str()?).parent()?.to_owned(),
        })
    };
    let all = metadata["packages"].as_array().into_iter().flatten();
    let packages: Option<Vec<Package>> =
        all.filter(|package| package["publish"].is_null()).map(describe).collect();
    packages.context("cargo's metadata lacks a field")
}
