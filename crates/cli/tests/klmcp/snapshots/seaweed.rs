//! A real S3 server on loopback.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use klmcp_testkit::{Process, TestArchive, free_ports, has_programs, isolated, wait_until};
use serde_json::json;
use tempfile::TempDir;

use crate::support::Binary;

pub(super) const KEY_ID: &str = "AKIAINVENTEDKEYID";

pub(super) const SECRET: &str = "an-invented-secret-key";

/// It has the bucket `lore`, which takes our keys to write to, and none to read.
pub(super) struct Seaweed {
    pub(super) endpoint: String,
    _process: Process,
    _folder: TempDir,
}

impl Seaweed {
    /// `None` without seaweedfs.
    pub(super) fn start() -> Option<Self> {
        has_programs(&["weed"]).then_some(())?;
        let folder = TempDir::new().unwrap();
        let identities = json!({ "identities": [
            { "name": "anonymous", "actions": ["Read"] },
            {
                "name": "writer",
                "credentials": [{ "accessKey": KEY_ID, "secretKey": SECRET }],
                "actions": ["Admin", "Read", "List", "Write"],
            },
        ] });
        fs::write(folder.path().join("s3.json"), identities.to_string()).unwrap();
        let mut weed = isolated("weed");
        weed.current_dir(&folder).envs([("HOME", folder.path()), ("TMPDIR", folder.path())]);
        weed.args([
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-s3.ip.bind=127.0.0.1",
        ])
        .args(["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32"])
        .args(["-master.raftHashicorp", "-master.electionTimeout=1s", "-volume.minFreeSpace=0"])
        .args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"])
        .args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        let ports: [u16; 8] = free_ports();
        for (part, [http, grpc]) in
            ["master", "volume", "filer", "s3"].iter().zip(ports.as_chunks().0)
        {
            weed.args([format!("-{part}.port={http}"), format!("-{part}.port.grpc={grpc}")]);
        }
        let process = Process::start(&mut weed);
        // A folder of its filer is a bucket, and a file can be stored once a volume has joined.
        let body = "x".repeat(4096);
        wait_until(|| succeeds(ports[4], "PUT /buckets/lore/first", &body));
        wait_until(|| succeeds(ports[6], "GET /lore/first", ""));
        let endpoint = format!("http://127.0.0.1:{}", ports[6]);
        Some(Self { endpoint, _process: process, _folder: folder })
    }
}

/// The binary, pointed at `archive` and at the S3 server `endpoint`.
pub(super) fn command(archive: &TestArchive, endpoint: &str, has_keys: bool) -> Command {
    let mut command = archive.command();
    command
        .env("AWS_ENDPOINT_URL", endpoint)
        .env_remove("AWS_SESSION_TOKEN")
        .env_remove("AWS_REGION");
    let keys = if has_keys { [KEY_ID, SECRET] } else { [""; 2] };
    command.envs(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].into_iter().zip(keys));
    command
}

fn succeeds(port: u16, request: &str, body: &str) -> bool {
    exchange(port, request, body).is_ok_and(|response| response.get(9..10) == Some("2"))
}

/// The whole response to a request such as `GET /status`.
pub(super) fn exchange(port: u16, request: &str, body: &str) -> std::io::Result<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    let text = format!(
        "{request} HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(text.as_bytes())?;
    let mut response = String::new();
    stream.read_to_string(&mut response).map(|_| response)
}
