//! Pulling from a static web server that misbehaves.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use klmcp_testkit::{Fleet, Process, Reply, Request, Site, numbered, run, wait_until};

use crate::support::{Binary, Transfers, done, refused};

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
    fleet.publish(&[]);
    let root = fleet.storage.clone();
    Site::start(move |request| serve(&root, request, has_ranges))
}

fn stale_cause(fleet: &Fleet) -> serde_json::Value {
    fleet.replica.run(&["status", "--format", "json"]).json()["replica"]["stale"]["cause"].take()
}

#[test]
fn a_pull_that_is_killed_goes_on_within_the_file_with_or_without_ranges() {
    for has_ranges in [true, false] {
        let fleet = Fleet::of(0..3);
        let site = site(&fleet, has_ranges);
        let generation = fleet.writer.dir.generation().unwrap();
        let (last, root) = (generation.files.last().unwrap(), fleet.storage.clone());
        let path = format!("/objects/{}", last.sha256);
        let cut = path.clone();
        site.rule(move |request| {
            (request.path == cut).then(|| {
                match (request.header("range"), serve(&root, request, false)) {
                    (None, Reply::Bytes(bytes)) => {
                        Reply::Bytes(bytes[..bytes.len() - 100].to_vec())
                    }
                    _ => Reply::Silence,
                }
            })
        });
        let mut pull = fleet.replica.command();
        let mut pull = pull.args(["pull", &site.url]).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| site.waiting() == 1);
        pull.kill().unwrap();
        pull.wait().unwrap();
        assert_eq!(stale_cause(&fleet), "unfinished");

        site.behave();
        site.requests();
        done(fleet.replica.run(&["pull", &site.url]));
        let requests = site.requests();
        let asked =
            requests.iter().map(|one| (&*one.path, one.header("range"))).collect::<Vec<_>>();
        let rest = format!("bytes={}-", last.size - 100);
        assert_eq!(asked, [("/snapshot.json", None), (&path, Some(&*rest))]);
        assert_eq!(fleet.replica.sound_count(), 3);
    }
}

#[test]
fn a_watch_outlasts_storage_that_is_down() {
    let fleet = Fleet::of(0..2);
    let site = site(&fleet, true);
    done(fleet.replica.run(&["pull", &site.url]));
    site.answer("/", Reply::new(503, &[], ""));
    refused(fleet.replica.run(&["pull", &site.url]), "HTTP 503");
    assert_eq!((stale_cause(&fleet), fleet.replica.sound_count()), ("unreachable".into(), 2));

    site.requests();
    let _watch = Process::start(fleet.replica.command().args([
        "pull",
        "--watch",
        "--interval=1",
        &site.url,
    ]));
    wait_until(|| !site.requests().is_empty());
    fleet.writer.add("dev", &numbered(2..3));
    fleet.publish(&[]);
    site.behave();
    wait_until(|| stale_cause(&fleet).is_null());
    assert_eq!(fleet.replica.sound_count(), 3);
}

#[test]
fn plain_http_needs_no_root_certificates() {
    let fleet = Fleet::of(0..1);
    let (site, mut pull) = (site(&fleet, true), fleet.replica.command());
    pull.env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", &fleet.replica.mirror);
    done(run(pull.args(["pull", &site.url])));
    assert_eq!(fleet.replica.sound_count(), 1);
}
