//! Pulling from a static web server that misbehaves.

use std::fs;
use std::path::Path;

use klmcp_testkit::{Fleet, Reply, Request, Site};

use crate::support::{Transfers, publish_to, pull_from, refused};

fn serve(root: &Path, request: &Request, has_ranges: bool) -> Reply {
    let Ok(bytes) = fs::read(root.join(&request.path[1..])) else {
        return Reply::new(404, &[], "");
    };
    let Some(range) = request.header("range").filter(|_| has_ranges) else {
        return Reply::new(200, &[], bytes);
    };
    let from: usize = range.trim_start_matches("bytes=").trim_end_matches('-').parse().unwrap();
    let range = format!("Content-Range: bytes {from}-{}/{}", bytes.len() - 1, bytes.len());
    Reply::new(206, &[&range], &bytes[from..])
}

fn site(fleet: &Fleet, has_ranges: bool) -> Site {
    fleet.publish();
    let root = fleet.storage.clone();
    Site::start(move |request| serve(&root, request, has_ranges))
}

#[test]
fn a_web_server_is_not_published_to_and_gets_no_password() {
    let fleet = Fleet::of(0..1);
    let site = site(&fleet, true);
    refused(publish_to(&fleet.writer, &site.url), "can only be pulled from");
    let url = site.url.replace("//", "//ada:hunter2@");
    assert!(!refused(pull_from(&fleet.replica, &url), "password").contains("hunter2"));
    assert!(site.requests().is_empty());
}

#[test]
fn a_redirect_is_followed_within_the_site_and_not_to_another() {
    let fleet = Fleet::of(0..3);
    let (site, other) = (site(&fleet, true), site(&fleet, true));
    let moved = |to: &str| Reply::new(302, &[&format!("Location: {to}/snapshot.json")], "");
    site.answer("/snapshot.json", moved(&other.url));
    refused(
        pull_from(&fleet.replica, &site.url),
        &format!("redirects to {}", other.url.trim_end_matches('/')),
    );
    assert!(other.requests().is_empty());

    site.behave();
    site.rule(|request| {
        let path = request.path.strip_prefix("/old")?;
        Some(Reply::new(302, &[&format!("Location: {path}")], ""))
    });
    pull_from(&fleet.replica, &format!("{}/old", site.url)).unwrap();
    assert_eq!(fleet.replica.sound_count(), 3);
}
