//! Checks that the crates depend only on lower layers, and that none has a forbidden dependency.

use anyhow::ensure;
use serde_json::Value;

/// From the bottom up.
const LAYERS: &[&[&str]] = &[
    &["klmcp-config", "klmcp-datadir", "klmcp-mail"],
    &[
        "klmcp-store",
        "klmcp-metadata",
        "klmcp-trigram",
        "klmcp-bm25",
        "klmcp-trees",
        "klmcp-vectors",
    ],
    &["klmcp-graph"],
    &["klmcp-query-router", "klmcp-ingest"],
    &["klmcp-research", "klmcp-provenance", "klmcp-mirror"],
    &["klmcp-tools", "klmcp-ops"],
    &["klmcp-web"],
    &["klmcp-server"],
    &["klmcp"],
    &["xtask", "klmcp-benches", "klmcp-fuzz"],
];

/// The test kit is outside the layers: any crate may use it, but only as a dev-dependency.
const TEST_KIT: &str = "klmcp-testkit";

/// The highest crate that the test kit may depend on. With a higher one, the tests of a low crate
/// could come to rely on a high crate.
const TEST_KITS_TOP: &str = "klmcp-research";

/// Dependencies that the layers would allow, but that are forbidden.
const FORBIDDEN: &[(&str, &str)] = &[
    ("klmcp-store", "klmcp-mail"),
    ("klmcp-trigram", "klmcp-mail"),
    ("klmcp-bm25", "klmcp-mail"),
    ("klmcp-research", "klmcp-ingest"),
    ("klmcp-tools", "klmcp-ingest"),
    ("klmcp-tools", "rmcp"),
    ("klmcp-tools", "axum"),
    ("klmcp-tools", "clap"),
    ("klmcp-web", "rmcp"),
    ("klmcp-web", "klmcp-ingest"),
    ("klmcp-server", "klmcp-ingest"),
    ("klmcp-server", "gix"),
    ("klmcp-server", "klmcp-mirror"),
    ("klmcp-mirror", "klmcp-query-router"),
];

pub(crate) fn check() -> anyhow::Result<()> {
    let faults = faults(&crate::workspace::metadata()?);
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    println!("every crate depends strictly downward");
    Ok(())
}

/// Dependencies of tests count too: they use only their own crate, lower ones and the test kit.
fn faults(metadata: &Value) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let mut faults: Vec<String> = Vec::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let name: &str = package["name"].as_str().unwrap_or_default();
        let Some(own) = layer(if name == TEST_KIT { TEST_KITS_TOP } else { name }) else {
            faults.push(format!("{name} has no layer"));
            continue;
        };
        for dependency in package["dependencies"].as_array().into_iter().flatten() {
            let used: &str = dependency["name"].as_str().unwrap_or_default();
            let is_downward = layer(used).is_none_or(|other| other < own)
                || (name, used) == (TEST_KIT, TEST_KITS_TOP);
            if used == TEST_KIT && dependency["kind"] != "dev" {
                faults.push(format!("{name} may depend on {used} only in its tests"));
            } else if !is_downward || FORBIDDEN.contains(&(name, used)) {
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

#[test]
fn only_tests_may_use_the_test_kit_and_it_knows_nothing_above_research() {
    let metadata = serde_json::json!({ "packages": [
        { "name": "klmcp-ingest", "dependencies": [
            { "name": "klmcp-testkit", "kind": "dev" },
            { "name": "klmcp-query-router", "kind": "dev" },
        ] },
        { "name": "klmcp", "dependencies": [
            { "name": "klmcp-testkit", "kind": null }, { "name": "klmcp-testkit", "kind": "build" },
        ] },
        { "name": "klmcp-testkit", "dependencies": [
            { "name": "klmcp-ingest" }, { "name": "klmcp-research" },
            { "name": "klmcp-mirror" }, { "name": "klmcp-tools" },
        ] },
    ] });
    let expected = [
        "klmcp-ingest must not depend on klmcp-query-router",
        "klmcp may depend on klmcp-testkit only in its tests",
        "klmcp may depend on klmcp-testkit only in its tests",
        "klmcp-testkit must not depend on klmcp-mirror",
        "klmcp-testkit must not depend on klmcp-tools",
    ];
    assert_eq!(faults(&metadata), expected);
}
