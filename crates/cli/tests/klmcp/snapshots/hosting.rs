//! A public site in small: a writer, S3, two replicas, and nginx as it is shipped.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::done;
use super::seaweed::{Process, Seaweed, command, exchange, free_ports};
use crate::support::{Server, TestArchive, hit_names, numbered, run, search_request};
use crate::sync::support::{has_programs, isolated, wait_until};

const URL: &str = "s3://lore/all";
const CLIENTS: usize = 4;

struct Nginx {
    port: u16,
    folder: TempDir,
    master: Process,
}

impl Nginx {
    fn start(upstream: &[&Server]) -> Self {
        let (folder, [port]) = (TempDir::new().unwrap(), free_ports());
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy/nginx/klmcp.conf");
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        fs::create_dir(folder.path().join("klmcp")).unwrap();
        write("klmcp/site.conf", &format!("listen 127.0.0.1:{port};"));
        write(
            "nginx.conf",
            &format!(
                "daemon off; pid nginx.pid; error_log error.log notice; events {{}}\n\
                 http {{ access_log off; {temporary} include {shipped:?}; }}"
            ),
        );
        set_upstream(folder.path(), upstream);
        let nginx = Self { port, master: Process::start(&mut nginx(folder.path())), folder };
        wait_until(|| exchange(port, "GET /robots.txt", "").is_ok());
        nginx
    }

    /// Returns when no worker has the old upstream any more.
    fn switch_to(&self, upstream: &[&Server]) {
        let log = || fs::read_to_string(self.folder.path().join("error.log")).unwrap();
        let exits = || log().matches("exited with code 0").count();
        let before = exits();
        set_upstream(self.folder.path(), upstream);
        done(run(nginx(self.folder.path()).args(["-s", "reload"])));
        wait_until(|| exits() > before);
    }
}

impl Drop for Nginx {
    /// Killing the master would leave its worker.
    fn drop(&mut self) {
        if run(nginx(self.folder.path()).args(["-s", "stop"])).status == 0 {
            self.master.0.wait().unwrap();
        }
    }
}

fn nginx(folder: &Path) -> Command {
    let mut nginx = isolated("nginx");
    nginx.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]);
    nginx
}

fn set_upstream(folder: &Path, servers: &[&Server]) {
    let lines: String =
        servers.iter().flat_map(|server| ["server ", &server.address, ";\n"]).collect();
    fs::write(folder.join("klmcp/upstream.conf"), lines).unwrap();
}

fn serve(replica: &TestArchive) -> Server {
    let mut command = replica.command();
    let mut server =
        Server::http(command.envs([("KLMCP_CURSOR_KEY", "shared"), ("KLMCP_RATE_LIMIT", "0")]));
    server.discard_log();
    server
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
    let has_pulled =
        |one: &TestArchive| one.dir.replica().is_some_and(|one| one.last_success.is_some());
    wait_until(|| replicas.iter().all(has_pulled));
    let blue = replicas.each_ref().map(serve);
    let nginx = Nginx::start(&blue.each_ref());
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
            assert_eq!(names, Vec::from_iter((0..13).map(|number| format!("m{number:03}"))));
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
