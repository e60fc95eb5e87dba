//! A public site in small: a writer, S3, two replicas, and nginx as it is shipped.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use klmcp_testkit::{
    Nginx, Process, Server, TestArchive, has_programs, hit_names, numbered, run, search_request,
    wait_until,
};
use serde_json::{Value, json};

use super::seaweed::{Seaweed, command, exchange};
use crate::support::{Binary, done};

const URL: &str = "s3://lore/all";

const CLIENTS: usize = 4;

fn serve(replica: &TestArchive) -> Server {
    let mut command = replica.command();
    Server::http(
        command.arg("serve").envs([("KLMCP_CURSOR_KEY", "shared"), ("KLMCP_RATE_LIMIT", "0")]),
    )
}

fn port(server: &Server) -> u16 {
    server.address.rsplit(':').next().unwrap().parse().unwrap()
}

/// A page of the numbered mails, or what came instead.
fn search(port: u16, arguments: Value) -> Result<Value, String> {
    let mut request = search_request(1, "common rt:all");
    let all = request["params"]["arguments"].as_object_mut().unwrap();
    all.extend(arguments.as_object().unwrap().clone());
    let response =
        exchange(port, "POST /mcp", &request.to_string()).map_err(|error| error.to_string())?;
    let body = response.split_once("\r\n\r\n").map_or("", |(_, body)| body);
    let page =
        serde_json::from_str::<Value>(body).unwrap_or_default()["result"]["structuredContent"]
            .take();
    if page["hits"][0].is_object() { Ok(page) } else { Err(response) }
}

fn newest(port: u16) -> String {
    hit_names([&search(port, json!({ "sort": "newest", "limit": 1 })).unwrap()]).concat()
}

/// Ends the load even if the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
fn under_load_mail_reaches_both_replicas_cursors_cross_and_a_switch_loses_no_request() {
    let Some(s3) = has_programs(&["nginx"]).then(Seaweed::start).flatten() else { return };
    let writer = TestArchive::of(&numbered(0..10));
    let publish =
        || done(run(command(&writer, &s3.endpoint, true).args(["publish", URL, "--grace=0"])));
    publish();
    let replicas = [(); 2].map(|()| TestArchive::new());
    let _watches = replicas.each_ref().map(|replica| {
        Process::start(command(replica, &s3.endpoint, true).args([
            "pull",
            URL,
            "--watch",
            "--interval=1",
        ]))
    });
    let has_pulled = |one: &TestArchive| {
        klmcp_provenance::Replica::read(&one.dir).is_some_and(|one| one.last_success.is_some())
    };
    wait_until(|| replicas.iter().all(has_pulled));
    let blue = replicas.each_ref().map(serve);
    let nginx = Nginx::shipped(&blue.each_ref(), "");
    let get = |path: &str| exchange(nginx.port, &format!("GET {path}"), "").unwrap();
    assert!(
        get("/robots.txt").ends_with("Disallow: /\n")
            && get("/metrics").starts_with("HTTP/1.1 404")
    );

    let (is_over, requests) = (AtomicBool::new(false), AtomicUsize::new(0));
    let load = || {
        let mut lost = Vec::new();
        while !is_over.load(SeqCst) {
            lost.extend(search(nginx.port, json!({ "limit": 3 })).err());
            requests.fetch_add(1, SeqCst);
        }
        lost
    };
    let await_load = || {
        let before = requests.load(SeqCst);
        wait_until(|| requests.load(SeqCst) > before + 50);
    };
    let add = |number: i64, servers: &[Server; 2]| {
        writer.add("dev", &numbered([number]));
        publish();
        wait_until(|| servers.iter().all(|server| newest(port(server)) == format!("m{number:03}")));
        await_load();
    };
    let lost = thread::scope(|scope| {
        let (clients, stop) = ([(); CLIENTS].map(|()| scope.spawn(load)), Stop(&is_over));
        (10..13).for_each(|number| add(number, &blue));

        // One by relevance is good only in the generation that it was made in.
        for sort in ["relevance", "newest"] {
            let first = search(port(&blue[0]), json!({ "sort": sort, "limit": 7 })).unwrap();
            let rest = json!({ "sort": sort, "limit": 7, "cursor": first["next_cursor"] });
            let mut names = hit_names([&first, &search(port(&blue[1]), rest).unwrap()]);
            names.sort();
            assert_eq!(names, (0..13).map(|number| format!("m{number:03}")).collect::<Vec<_>>());
        }

        let green = replicas.each_ref().map(serve);
        nginx.switch_to(&green.each_ref());
        for server in blue {
            server.signal("TERM");
            server.finish();
        }
        add(13, &green);
        done(writer.run(&["redact", "m013@example.org"]));
        publish();
        wait_until(|| green.iter().all(|server| newest(port(server)) == "m012"));
        assert_eq!(newest(nginx.port), "m012");

        drop(stop);
        clients.map(|client| client.join().unwrap()).concat()
    });
    assert!(lost.is_empty(), "{} of {requests:?} were lost: {:?}", lost.len(), lost.first());
}
