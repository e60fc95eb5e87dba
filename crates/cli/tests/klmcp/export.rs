//! `klmcp export`, as real DuckDB reads it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{TestArchive, mail, numbered, run};
use crate::sync::support::has_programs;

/// Every way in which a later ingest changes what an earlier one wrote.
fn with_overlays() -> TestArchive {
    let archive = TestArchive::new();
    let (cross_post, removed) = (mail("cross").text("both"), mail("removed").text("gone"));
    let (early, late) = (mail("early").below(&["joint"]), mail("late").text("root"));
    let cover = mail("cover").subject("[PATCH 0/1] things").text("why");
    let better = mail("better").subject("relayed").text("once");
    let mut first = numbered(0..40);
    first.extend([cross_post.clone().header("To", "one@example.org"), removed.clone(), cover]);
    first.extend([early, late, mail("redacted"), better.clone().relayed_by("dev")]);
    let mut dev = archive.shard("dev", 0);
    dev.add(&first);
    archive.ingest();

    let patch = (mail("patch").subject("[PATCH 1/1] thing").below(&["cover"]))
        .text("Reviewed-by: Cy Ode <cy@example.org>")
        .diff("fs/Kconfig", &["+y"]);
    let joint = mail("joint").from("Bo Lind <bo@example.org>").subject("Re: root").below(&["late"]);
    dev.remove(&removed);
    archive.ingest();
    archive.add("other", &[cross_post.header("To", "two@example.org"), patch, joint, better]);
    assert_eq!(archive.run(&["redact", "redacted@example.org"]).status, 0);
    archive
}

fn export(archive: &TestArchive, folder: &Path) {
    let exported = run(archive.command().arg("export").arg(folder));
    assert_eq!(exported.status, 0, "{exported:?}");
}

fn duckdb(folder: &Path, query: &str) -> Vec<Value> {
    let mut command = Command::new("duckdb");
    command.current_dir(folder).args(["-init", "/dev/null", "-json", "-c"]);
    let query = format!("SET autoinstall_known_extensions = false; {query}");
    let ran = run(command.arg(query).env("TZ", "UTC"));
    assert_eq!(ran.status, 0, "{ran:?}");
    serde_json::from_str(&ran.stdout).unwrap()
}

#[test]
fn duckdb_counts_what_lore_count_counts() {
    if !has_programs(&["duckdb"]) {
        return;
    }
    let (archive, folder) = (with_overlays(), TempDir::new().unwrap());
    for job in ["verify", "compact"] {
        assert_eq!(archive.run(&[job]).status, 0);
        export(&archive, folder.path());
        let count = |by| archive.run(&["count", "rt:all", "--format=json", "--by", by]).json();
        let ask = |query: &str| duckdb(folder.path(), &query.replace('@', "'messages.parquet'"));
        assert_eq!(ask("SELECT count(*) AS n FROM @")[0]["n"], count("none")["total"]);
        for (by, group) in [
            ("list", "unnest(lists)"),
            ("sender", "\"from\""),
            ("file", "unnest(touched_files)"),
            ("kind", "unnest(kinds)"),
            ("day", "strftime(date::TIMESTAMP, '%Y-%m-%d')"),
            ("reviewer", "regexp_extract(unnest(reviewed_by), '<(.*)>', 1)"),
            ("thread", "first(cite_key) OVER (PARTITION BY tid ORDER BY date, cite_key)"),
        ] {
            let rows = ask(&format!(
                "SELECT key, count(*) AS count FROM (SELECT {group} AS key FROM @) GROUP BY key"
            ));
            let table = |rows: &[Value]| -> BTreeMap<String, u64> {
                let pair = |row: &Value| (row["key"].to_string(), row["count"].as_u64().unwrap());
                rows.iter().map(pair).collect()
            };
            assert_eq!(table(&rows), table(count(by)["groups"].as_array().unwrap()), "{by}");
        }

        let column = |name: &str, column: &str| {
            let rows =
                ask(&format!("SELECT {column} AS it FROM @ WHERE message_id LIKE '{name}%'"));
            rows.into_iter().map(|mut row| row["it"].take()).collect::<Value>()
        };
        assert_eq!(
            column("cross", "array_to_string(\"to\", ' ')"),
            json!(["one@example.org two@example.org"])
        );
        assert_eq!(column("cover", "touched_files[1]"), json!(["fs/Kconfig"]));
        assert_eq!(column("better", "subject_raw"), json!(["relayed"]));
        assert_eq!(column("early", "tid"), column("late", "tid"));
        assert_eq!(ask("SELECT count(*) AS n FROM @ WHERE message_id LIKE 're%'")[0]["n"], 0);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);

    let manual = include_str!("../../../../docs/export.md");
    let queries = manual.split("```sql").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let answered = queries.filter(|query| !duckdb(folder.path(), query).is_empty());
    assert_eq!(answered.count(), 3);
}

#[test]
fn an_export_that_fails_says_why_and_leaves_nothing() {
    let (archive, folder) = (TestArchive::new(), TempDir::new().unwrap());
    let failed = run(archive.command().arg("export").arg(folder.path().join("out")));
    assert!(failed.status == 2 && !folder.path().join("out").exists(), "{failed:?}");

    archive.add("dev", &numbered(0..1));
    std::fs::create_dir(folder.path().join("messages.parquet")).unwrap();
    let failed = run(archive.command().arg("export").arg(folder.path()));
    assert!(failed.status == 2 && failed.stderr.contains("messages.parquet"), "{failed:?}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
