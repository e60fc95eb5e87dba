//! An export, as real DuckDB reads it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use klmcp_query_router::{Budget, By, CountRequest};
use klmcp_testkit::series::{BO, patch, reply};
use klmcp_testkit::{TestArchive, has_programs, mail, numbered, run};
use serde_json::{Value, json};
use tempfile::TempDir;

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
    archive.redact("redacted");
    archive
}

fn export(archive: &TestArchive, folder: &Path) {
    let exported = klmcp_ops::export(&archive.dir, folder);
    assert!(exported.is_ok(), "{exported:?}");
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
        let is_done = match job {
            "verify" => {
                archive.dir.verify().is_ok_and(|verification| verification.faults.is_empty())
            }
            _ => archive.writer().compact().is_ok(),
        };
        assert!(is_done, "{job}");
        export(&archive, folder.path());
        let count = |by| {
            let mut request = CountRequest::new("rt:all");
            request.by = By::named(by);
            archive.snapshot().count(&request, &Budget::unlimited()).unwrap()
        };
        let ask = |query: &str| duckdb(folder.path(), &query.replace('@', "'messages.parquet'"));
        assert_eq!(ask("SELECT count(*) AS n FROM @")[0]["n"], count("none").total);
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
            let pair = |row: &Value| {
                (row["key"].as_str().unwrap().to_owned(), row["count"].as_u64().unwrap())
            };
            assert_eq!(
                rows.iter().map(pair).collect::<BTreeMap<_, _>>(),
                BTreeMap::from_iter(count(by).groups),
                "{by}"
            );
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
fn each_patch_has_its_series_and_what_became_of_it() {
    if !has_programs(&["duckdb"]) {
        return;
    }
    let thanks = "Applied, thanks!\n\n[1/1] lark: cache\n      commit: 1a2b3c4d5e6f";
    let archive = TestArchive::of(&[
        patch("v1", "PATCH", 0, "cache"),
        patch("v2", "PATCH v2", 1, "cache'"),
        reply("thanks", BO, &["v2"], thanks),
        mail("other"),
    ]);
    let folder = TempDir::new().unwrap();
    export(&archive, folder.path());
    let rows = duckdb(
        folder.path(),
        "SELECT concat_ws(' ', split_part(a.message_id, '@', 1), split_part(s.message_id, '@', 1), \
           split_part(r.message_id, '@', 1), a.state, a.confidence, a.commit) AS it \
         FROM 'messages.parquet' a LEFT JOIN 'messages.parquet' s ON s.cite_key = a.series \
           LEFT JOIN 'messages.parquet' r ON r.cite_key = a.revision ORDER BY it",
    );
    assert_eq!(
        rows.iter().map(|row| row["it"].as_str().unwrap()).collect::<Vec<_>>(),
        ["other", "thanks v1 v2", "v1 v1 v1 superseded", "v2 v1 v2 applied high 1a2b3c4d5e6f"]
    );
}
