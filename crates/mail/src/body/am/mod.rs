//! Rewrites a patch mail so that plain `git am` turns it into the intended commit.

mod commit;
mod lines;
mod openings;
mod sent;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use data_encoding::BASE64;

pub use self::sent::diff_as_sent;
use crate::header::{Fields, Headers, Reading};
use crate::{Mail, Person, Subject, Trailer, normalize};

/// The header fields that git reads, and those needed to reply to the mail.
const KEPT_FIELDS: [&str; 8] =
    ["From", "Date", "Subject", "To", "Cc", "Message-ID", "In-Reply-To", "References"];
/// 57 bytes encode to a base64 line of 76 characters.
const BASE64_LINE_BYTES: usize = 57;

/// Builds a single-part plain-text mail for each patch in `raw`, inline or attached, with
/// `trailers` added to the commit message. The message is in UTF-8; the diff keeps its bytes.
///
/// A body is base64-encoded if a line would need mbox quoting or ends in CR, because plain `git am`
/// would neither undo the quoting nor keep the CR.
///
/// ```
/// let diff = "---\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n";
/// let raw = format!("Subject: [PATCH] x\n\nWhy.\n{diff}");
/// let review = klmcp_mail::Mail::parse(b"Subject: Re: x\n\nAcked-by: Bo <bo@example.org>\n");
///
/// let mails = klmcp_mail::patch_mails(raw.as_bytes(), &[&review.trailers[0]]);
/// let end = format!("\n\nWhy.\n\nAcked-by: Bo <bo@example.org>\n{diff}");
/// assert!(mails.len() == 1 && mails[0].ends_with(end.as_bytes()));
/// ```
pub fn patch_mails(raw: &[u8], trailers: &[&Trailer]) -> Vec<Vec<u8>> {
    let raw = raw.trim_ascii_start();
    let header = header(raw);
    let bodies = commit::bodies(&lines::read(raw), trailers);
    let mails = bodies.into_iter().map(|body| [header.clone(), encoded(body)].concat());
    without_repeats(mails.collect())
}

/// Drops duplicate patches. The later copy is kept: people attach a diff as well when they expect
/// their mail program to damage the inline one.
fn without_repeats(mut mails: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    if mails.len() < 2 {
        return mails;
    }
    let mut seen: BTreeSet<Vec<String>> = BTreeSet::new();
    mails.reverse();
    mails.retain(|mail| {
        let ids = Mail::parse(mail).patch_ids();
        ids.is_empty() || seen.insert(ids)
    });
    mails.reverse();
    mails
}

fn header(raw: &[u8]) -> Vec<u8> {
    // A list that has put its own address into From must not become the author.
    let [repaired, literal] =
        [Reading::Repaired, Reading::Literal].map(|reading| Headers::parse(raw, reading));
    let garbled =
        || repaired.from.first().filter(|&sender| Some(sender) != literal.from.first()).cloned();
    let sender: Option<Person> = repaired.sender_behind_list().or_else(garbled);
    // git would treat a counter such as `1/2` outside the brackets as part of the title.
    let title = Subject::parse(repaired.subject.as_deref().unwrap_or_default()).title;
    let literal_title =
        Subject::parse_literally(literal.subject.as_deref().unwrap_or_default()).title;
    let title = Some(title).filter(|title| *title != normalize(&literal_title));
    let mut header: Vec<u8> = Vec::new();
    if let Some(Person { name, address }) = &sender {
        let is_syntax = |letter: char| letter.is_control() || "\"\\<>".contains(letter);
        let [name, address] = [name, address].map(|text| text.replace(is_syntax, ""));
        header.extend(format!("From: \"{name}\" <{address}>\n").bytes());
    }
    header
        .extend(title.iter().flat_map(|title| format!("Subject: [PATCH] {title}\n").into_bytes()));
    for field in Fields::new(raw) {
        let Some(name) = KEPT_FIELDS.into_iter().find(|name| field.is_named(name)) else {
            continue;
        };
        let is_replaced =
            (name == "From" && sender.is_some()) || (name == "Subject" && title.is_some());
        if !is_replaced {
            header.extend(name.bytes().chain([b':']));
            header.extend(field.value.trim_ascii_end().iter().filter(|&&byte| byte != b'\r'));
            header.push(b'\n');
        }
    }
    header
}

/// Encodes `body`, and puts the MIME fields and an empty line before it.
fn encoded(body: Vec<u8>) -> Vec<u8> {
    let is_from = |line: &[u8]| line.trim_start_with(|letter| letter == '>').starts_with(b"From ");
    let (encoding, body): (&str, Vec<u8>) =
        if body.find_byteset(b"\r\0").is_some() || body.lines().any(is_from) {
            let lines = body.chunks(BASE64_LINE_BYTES).map(|chunk| BASE64.encode(chunk) + "\n");
            ("base64", lines.collect::<String>().into_bytes())
        } else {
            ("8bit", body)
        };
    let fields = format!(
        "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n\
         Content-Transfer-Encoding: {encoding}\n\n"
    );
    [fields.into_bytes(), body].concat()
}
