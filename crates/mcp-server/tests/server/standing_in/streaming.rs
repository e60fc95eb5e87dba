//! Replies of many pieces, and the ways in which they end early.

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;

use klmcp_testkit::inbox::{damaged_halfway, long_thread, names_in, quoted, read, search, send};
use klmcp_testkit::{Nginx, Response, TestArchive, has_programs, mail};

use super::{NO_SCRUB, serve};

const THREAD: &str = "GET /all/big0@example.org/t.mbox.gz";

/// The thread is larger than the buffers of a socket, so most of it waits for the reader.
#[test]
fn a_download_goes_at_its_readers_pace_on_one_snapshot_until_it_is_left_or_redacted() {
    const MAILS: usize = 56;
    let archive = TestArchive::of(&long_thread(MAILS));
    let mut server = serve(&archive, &[("KLMCP_CLIENT_TIMEOUT", "2")]);
    let start = || send(&server.address, THREAD, "");
    let (first, second) = (start(), start());
    // Longer than the reader of any other reply may take.
    std::thread::sleep(std::time::Duration::from_secs(4));
    archive.add("dev", &[mail("late").below(&["big0"])]);
    let (whole, is_whole) = read(first);
    let all = (0..MAILS).map(|number| format!("big{number}")).collect::<Vec<_>>().join(" ");
    assert_eq!((names_in(&whole), is_whole), (all, [true; 2]));

    archive.redact(&format!("big{}", MAILS - 1));
    let (mbox, is_whole) = read(second);
    assert_eq!(is_whole, [false; 2]);
    assert!(whole.starts_with(&mbox) && !mbox.contains(&format!("<big{}@", MAILS - 1)));

    drop(start());
    let outcomes = [(); 3].map(|()| server.await_log("public-inbox/thread: "));
    let outcomes = outcomes.each_ref().map(|line| line.split(' ').next().unwrap());
    assert_eq!(outcomes, ["ok", "not_found", "cancelled"]);

    let mut impatient = serve(&archive, &[("KLMCP_MBOX_TIMEOUT", "1")]);
    let stalled = send(&impatient.address, THREAD, "");
    assert!(impatient.await_log("public-inbox/thread: ").starts_with("cancelled"));
    assert_eq!(read(stalled).1, [false; 2]);
}

#[test]
fn a_reply_that_fails_is_a_start_of_the_true_one_and_lacks_its_end() {
    let archive = damaged_halfway();
    let mut server = serve(&archive, &[NO_SCRUB]);
    let (mbox, is_whole) = read(send(&server.address, THREAD, ""));
    assert_eq!(is_whole, [false; 2]);
    let sent = long_thread(3).into_iter().flat_map(|mail| klmcp_mail::mboxrd(&mail.bytes()));
    assert!(!mbox.is_empty() && sent.collect::<Vec<_>>().starts_with(mbox.as_bytes()));
    assert!(server.await_log("public-inbox/thread: ").starts_with("bad_archive"));

    // There, the end of the connection would pass for the end of the reply.
    let server = serve(&archive, &[NO_SCRUB]);
    let mut old = TcpStream::connect(&server.address).unwrap();
    write!(old, "{THREAD} HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
    let refused = Response::read(old);
    assert!(refused.status == 400 && refused.body.contains("needs HTTP/1.1"), "{refused:?}");
}

#[test]
fn nginx_passes_these_routes_only_if_told_to_and_hides_no_failure() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let (archive, odd) = (damaged_halfway(), "a//b+c%2Fd=$");
    archive.add("dev", &[mail(odd).text("lark")]);
    let server = serve(&archive, &[NO_SCRUB]);
    let id = quoted(&format!("{odd}@example.org"));
    let requests = [
        format!("GET /all/{id}/raw"),
        format!("HEAD /{id}/"),
        search("b:lark"),
        search(&(format!("patchid:{:040} OR ", 1).repeat(1000) + "b:lark")),
        "HEAD /manifest.js.gz".to_owned(),
        "GET /metrics".to_owned(),
    ];
    let ask =
        |nginx: &Nginx, request: &str| send(&format!("127.0.0.1:{}", nginx.port), request, "");
    let statuses =
        |nginx: &Nginx| requests.each_ref().map(|request| ask(nginx, request).status().as_u16());
    assert_eq!(statuses(&Nginx::shipped(&[&server], "")), [404, 404, 403, 414, 404, 404]);

    let routes = "../../deploy/nginx/klmcp/public-inbox.conf";
    let routes = Path::new(env!("CARGO_MANIFEST_DIR")).join(routes);
    let nginx = Nginx::shipped(&[&server], &format!("include {routes:?};"));
    assert_eq!(statuses(&nginx), [200, 307, 200, 200, 200, 404]);
    assert_eq!(read(ask(&nginx, THREAD)).1, [false; 2]);
}
