//! Serves a folder of shards as a grokmirror site does, with nothing but git.

use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value, json};

use crate::{MANIFEST, Reply, Request, git, isolated, pipe};

/// The manifest's date never changes, just as a real one's does not after a purge.
const LAST_MODIFIED: &str = "Last-Modified: Mon, 30 Jun 2025 00:00:00 GMT";

pub(crate) fn serve(root: &Path, request: &Request) -> Reply {
    if request.path != MANIFEST {
        return http_backend(root, request);
    }
    let manifest = manifest(root).to_string();
    let etag = format!("\"{}\"", sha1(&manifest));
    if request.header("if-none-match") == Some(&etag) {
        Reply::new(304, &[], "")
    } else {
        Reply::new(200, &[&format!("ETag: {etag}"), LAST_MODIFIED], gzip(manifest))
    }
}

fn manifest(root: &Path) -> Value {
    let below = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut entries = Map::new();
    for shard in below(root).flat_map(|list| below(&list.join("git"))) {
        let path = format!("/{}", shard.strip_prefix(root).unwrap().display());
        entries.insert(path, json!({ "fingerprint": sha1(&git(&shard, &["show-ref"])) }));
    }
    entries.sort_keys();
    entries.into()
}

fn http_backend(root: &Path, request: &Request) -> Reply {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let header = |name| request.header(name).unwrap_or_default();
    let mut backend = isolated("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", &request.method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
        ("HTTP_GIT_PROTOCOL", header("git-protocol")),
    ]);
    let output = pipe(&mut backend, &request.body);
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let headers: Vec<_> = str::from_utf8(&output[..end]).unwrap().lines().collect();
    let status = headers[0].strip_prefix("Status: ").map_or(200, |text| text[..3].parse().unwrap());
    Reply::new(status, &headers, &output[end + 4..])
}

fn sha1(text: &str) -> String {
    String::from_utf8(pipe(&mut isolated("sha1sum"), text.as_bytes())[..40].to_vec()).unwrap()
}

/// `bytes` as a gzip file.
pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
