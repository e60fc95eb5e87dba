//! Requests to public-inbox's routes, and mail to ask them for.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;
use klmcp_datadir::Tier;
use klmcp_mail::Mail;
use reqwest::blocking::Response;
use sha2::{Digest, Sha256};

use crate::{Draft, Endpoint, TestArchive, http_client, mail, time};

/// Sends a request such as `GET /all/ID/raw`, and reads no more than the head of its reply.
pub fn send(address: &str, request: &str, body: &str) -> Response {
    let (method, path) = request.split_once(' ').unwrap();
    let request = http_client().request(method.parse().unwrap(), format!("http://{address}{path}"));
    if method == "POST" { request.body(body.to_owned()) } else { request }.send().unwrap()
}

/// The text of a reply as far as it arrived, and whether it is complete as HTTP and as gzip.
pub fn read(mut response: Response) -> (String, [bool; 2]) {
    let is_zipped = response.headers()["content-type"] == "application/gzip";
    let (mut bytes, mut text) = (Vec::new(), Vec::new());
    let is_whole = response.read_to_end(&mut bytes).is_ok();
    let is_valid = !is_zipped || GzDecoder::new(&bytes[..]).read_to_end(&mut text).is_ok();
    (String::from_utf8(if is_zipped { text } else { bytes }).unwrap(), [is_whole, is_valid])
}

/// The short names of the mail in an mboxrd, in order.
pub fn names_in(mbox: &str) -> String {
    let mails = mbox.split("From mboxrd@z Thu Jan  1 00:00:00 1970\n").skip(1);
    let id = |raw: &str| Mail::parse(raw.split("\n\n").next().unwrap().as_bytes()).message_id;
    mails.map(id).collect::<Vec<_>>().join(" ").replace("@example.org", "")
}

/// The names of the mail in the reply, or else its status.
pub fn answer(server: &Endpoint, request: &str, body: &str) -> String {
    let response = send(&server.address, request, body);
    let status = response.status().as_u16();
    let (text, is_whole) = read(response);
    assert_eq!(is_whole, [true; 2], "{request}");
    if status == 200 { names_in(&text) } else { status.to_string() }
}

/// Checks requests against their [`answer`]s, and reports all that differ.
#[track_caller]
pub fn check(server: &Endpoint, table: &[(impl AsRef<str>, &str)]) {
    let fault = |(request, expected): &(_, &str)| {
        let request = AsRef::as_ref(request);
        let found = answer(server, request, "");
        (found != *expected).then(|| format!("{request:.200}: expected {expected}, found {found}"))
    };
    let faults = table.iter().filter_map(fault).collect::<Vec<_>>();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// As Python's `quote_plus`, which b4 uses for ids and queries.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' ' => "+".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

/// The request that searches all lists.
pub fn search(query: &str) -> String {
    format!("POST /all/?x=m&q={}", quoted(query))
}

/// Dates `mails` a minute apart, long before the default date range.
pub fn long_ago(mails: impl IntoIterator<Item = Draft>) -> Vec<Draft> {
    let at = |(mail, minute): (Draft, i64)| mail.at(time("2012-03-01T12:00:00") + 60 * minute);
    mails.into_iter().zip(0..).map(at).collect()
}

/// A thread across the lists `dev` and `fs`, and an unrelated mail with the same subject.
pub fn two_lists() -> TestArchive {
    let mails = long_ago([
        mail("root").subject("lark").text("alpha\nFrom here on\n>From there"),
        mail("twin").subject("lark").text("beta"),
        mail("both").subject("Re: lark").below(&["root"]).text("beta"),
        mail("fs").subject("Re: lark").below(&["ghost", "root"]).text("gamma"),
    ]);
    let archive = TestArchive::of(&mails[..3]);
    archive.add("fs", &[mails[2].clone().relayed_by("fs"), mails[3].clone()]);
    archive
}

/// One thread of `big0`, `big1` ..., each with 200 KB that do not compress.
pub fn long_thread(count: usize) -> Vec<Draft> {
    long_ago((0..count).map(|number| {
        let line = |line: usize| {
            let noise = Sha256::digest(format!("{number} {line}"));
            data_encoding::BASE64.encode(&[&noise[..], &Sha256::digest(noise)[..25]].concat())
        };
        mail(&format!("big{number}"))
            .below(&["big0"][..number.min(1)])
            .header("Content-Type", "application/gzip")
            .header("Content-Transfer-Encoding", "base64")
            .text((0..2600).map(line).collect::<Vec<_>>().join("\n"))
    }))
}

/// An archive with a [`long_thread`], damaged so that a download fails after its first piece.
pub fn damaged_halfway() -> TestArchive {
    let archive = TestArchive::of(&long_thread(9));
    let generation = archive.dir.generation().unwrap();
    let path = &archive.dir.paths(&generation, Tier::Store, klmcp_store::EXTENSION)[0];
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0x10;
    fs::write(path, bytes).unwrap();
    archive
}
