//! Conditional requests, and what may come in place of a sound manifest.

use std::fs;

use klmcp_testkit::{MANIFEST, Reply, World, gzip, mails};
use serde_json::{Value, json};

use crate::support::Syncing;

#[test]
fn a_304_hides_neither_a_new_choice_nor_a_shard_that_failed() {
    let world = World::new();
    for list in ["a", "b", "c"] {
        world.shard(list, 0, list);
    }
    world.site.answer("/b/", Reply::new(500, &[], ""));
    world.fails(&["a", "b"], "b/git/0.git");
    assert_eq!(world.site.requests()[0].header("if-modified-since"), None);

    world.site.answer(MANIFEST, Reply::new(304, &[], ""));
    world.sync(&["c"]);
    world.holds("a b c");
    let request = &world.site.requests()[0];
    assert_eq!(request.header("if-modified-since"), Some("Mon, 30 Jun 2025 00:00:00 GMT"));
    assert!(request.header("if-none-match").is_some());
    world.check_nothing_new_costs_one_request();
}

#[test]
fn a_last_modified_that_stands_still_hides_a_change_for_an_hour_at_most() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    dev.add(&mails("b"));
    world
        .site
        .rule(|request| request.header("if-modified-since").map(|_| Reply::new(304, &[], "")));
    world.check_nothing_new_costs_one_request();

    let mut state: Value = serde_json::from_slice(&fs::read(world.state_path()).unwrap()).unwrap();
    let received = &mut state["manifest"]["validators"]["received"];
    *received = json!(received.as_i64().unwrap() - 3600);
    fs::write(world.state_path(), state.to_string()).unwrap();
    world.sync(&[]);
    world.holds("a b");
}

#[test]
fn what_is_no_manifest_is_named_and_changes_nothing() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    let (html, wall) = (&["Content-Type: text/html"], "\n<!doctype html><p>Are you a bot?");
    let sound = gzip(r#"{"/dev/git/0.git": {"fingerprint": "new"}}"#);
    for (reply, complaint) in [
        (Reply::new(200, html, wall), "bot wall"),
        (Reply::new(200, &[], gzip(wall)), "bot wall"),
        (Reply::new(403, html, wall), "bot wall"),
        (Reply::new(404, html, wall), "HTTP 404; check that --upstream"),
        (Reply::new(200, &[], &sound[..sound.len() - 4]), "no grokmirror manifest"),
        (Reply::new(200, &[], gzip("[1]")), "unexpected text at line 1"),
        (Reply::new(200, &[], gzip("{}")), "lists no repository"),
        (Reply::new(200, &[], vec![b' '; 5 << 20]), "over 4 MiB"),
        (Reply::new(200, &[], gzip(vec![b' '; 1 << 20]).repeat(17)), "over 16 MiB"),
        (Reply::Bytes(Vec::new()), "cannot reach"),
    ] {
        world.site.answer(MANIFEST, reply);
        world.fails_with(&[], |options| options.retry_now = true, complaint);
    }
    assert!(world.clone_of("dev", 0).exists());
    world.site.behave();
    assert_eq!(world.sync_with(&[], |options| options.retry_now = true).to_string(), "nothing new");
}
