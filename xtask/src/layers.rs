//! Checks that the crates depend strictly downward, and that none knows what it must not.

use anyhow::ensure;
use serde_json::Value;

/// From the bottom up.
const LAYERS: &[&[&str]] = &[
    &["klmcp-config", "klmcp-datadir", "klmcp-mail"],
    &["klmcp-store", "klmcp-metadata", "klmcp-trigram", "klmcp-bm25", "klmcp-trees"],
    &["klmcp-query-router", "klmcp-ingest"],
    &["klmcp-research", "klmcp-mirror"],
    &["klmcp-server", "klmcp-ops"],
    &["klmcp"],
    &["xtask", "klmcp-benches", "klmcp-fuzz"],
];

/// Dependencies that point downward, and are wrong all the same.
const FORBIDDEN: &[(&str, &str)] = &[
    ("klmcp-store", "klmcp-mail"),
    ("klmcp-trigram", "klmcp-mail"),
    ("klmcp-bm25", "klmcp-mail"),
    ("klmcp-research", "klmcp-ingest"),
    ("klmcp-server", "klmcp-ingest"),
    ("klmcp-server", "gix"),
    ("klmcp-server", "klmcp-mirror"),
    ("klmcp-mirror", "klmcp-query-router"),
];

pub(crate) fn check() -> anyhow::Result<()> {
    let faults: Vec<String> = faults(&crate::workspace::metadata()?);
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    println!("every crate depends strictly downward");
    Ok(())
}

/// Dependencies of tests count too: a crate must be testable alone.
fn faults(metadata: &Value) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let mut faults: Vec<String> = Vec::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let name: &str = package["name"].as_str().unwrap_or_default();
        let Some(own) = layer(name) else {
            faults.push(format!("{name} has no layer"));
            continue;
        };
        for dependency in package["dependencies"].as_array().into_iter().flatten() {
            let used: &str = dependency["name"].as_str().unwrap_or_default();
            if layer(used).is_some_and(|other| other >= own) || FORBIDDEN.contains(&(name, used)) {
                faults.push(format!("{name} must not depend on {used}"));
            }
        }
    }
    faults
}

#[test]
fn sideways_upward_forbidden_and_unplaced_crates_are_faults() {
    let metadata = serde_json::json!({ "packages": [
        { "name": "klmcp-store", "dependencies": [
            { "name": "klmcp-datadir" }, { "name": "zstd" },
            { "name": "klmcp-bm25" }, { "name": "klmcp-ingest" }, { "name": "klmcp-mail" },
        ] },
        { "name": "klmcp-new", "dependencies": [] },
    ] });
    let wrong = ["bm25", "ingest", "mail"]
        .map(|name| format!("klmcp-store must not depend on klmcp-{name}"));
    assert_eq!(faults(&metadata), [&wrong[..], &["klmcp-new has no layer".to_owned()]].concat());
}
