//! The forms of a date, and the default window. The clock stands at 2025-07-01.

use klmcp_query_router::{Archive, Budget, Note, Request, Sort};
use klmcp_testkit::{TestArchive, mail, names, time};

#[test]
fn every_form_of_date() {
    let mails = [
        ("eve", "2024-12-31T23:59:59"),
        ("dawn", "2025-01-31T00:00:00"),
        ("noon", "2025-01-31T12:00:00"),
        ("dusk", "2025-01-31T23:59:59"),
        ("feb", "2025-02-01T00:00:00"),
        ("june", "2025-06-17T08:00:00"),
        ("last", "2025-06-30T08:00:00"),
    ];
    TestArchive::of(&mails.map(|(name, utc)| mail(name).at(time(utc)))).check(&[
        ("d:20250131", "dawn noon dusk"),
        ("d:2025-01-31", "dawn noon dusk"),
        ("d:2025-01", "dawn noon dusk"),
        ("d:2024", "eve"),
        ("d:2024..2025-01", "eve dawn noon dusk"),
        ("d:2025-01-31..2025-02-01", "dawn noon dusk feb"),
        ("d:..2025-01-30", "eve"),
        ("d:2025-02..", "feb june last"),
        ("d:20250131120000", "dawn noon dusk"),
        ("dt:20250131120000", "noon"),
        ("dt:2025-01-31T12:00:00Z", "noon"),
        ("dt:20250131120000..20250131235959", "noon dusk"),
        ("dt:20250131", "dawn noon dusk"),
        ("d:2.weeks.ago", "june"),
        ("d:2.weeks.ago..", "june last"),
        ("d:last.month", "june last"),
        ("d:yesterday", "last"),
        ("rt:90d", "june last"),
        ("rt:..90d", "eve dawn noon dusk feb"),
        ("rt:5y", "eve dawn noon dusk feb june last"),
        ("rt:1738324800", "noon"),
        ("rt:999999999..1738281600", "eve dawn"),
        ("d:1853 OR d:2200", ""),
    ]);
}

#[test]
fn days_are_in_utc_and_the_received_time_is_the_topmost() {
    let late = mail("a")
        .header("Date", "Fri, 31 Jan 2025 23:00:00 -0800")
        .received(time("2025-02-03"))
        .another("Received", "by first.example.org; Sun, 2 Feb 2025 00:00:00 +0000");
    TestArchive::of(&[late, mail("direct").without("Received")]).check(&[
        ("d:2025-02-01 rt:2025-02-03", "a"),
        ("d:2025-01-31 OR rt:2025-02-02", ""),
        ("rt:2025-03-01", "direct"),
    ]);
}

#[test]
fn the_default_window_gives_way_to_any_date_or_id() {
    let archive = TestArchive::of(&[
        mail("old").at(time("2020-06-30T23:59:59")).text("word"),
        mail("new").at(time("2020-07-01")).text("word"),
    ]);
    for query in ["word", "word f:ada@example.org", "thread:{word}", "word z:1.."] {
        let page = archive.search(query).unwrap();
        assert_eq!(names(&page.hits), ["new"], "{query}");
        assert_eq!(page.default_applied, ["rt:5y"]);
        assert_eq!(page.notes, [Note::OlderMail { count: 1, is_exact: true }]);
    }
    for term in [
        "rt:all",
        "d:1999",
        "dt:1999",
        "-rt:90d",
        "thread:{d:1999}",
        "mid:x@example.org",
        "old@example.org",
        "references:x@example.org",
        "thread:x@example.org",
        "0123456789ab",
        "fixes:0123456",
        "cherry:0123456",
        "patchid:0123456",
        "changeid:x",
    ] {
        let page = archive.search(&format!("word OR {term}")).unwrap();
        assert_eq!(names(&page.hits), ["old", "new"], "{term}");
        assert!(page.default_applied.is_empty(), "{term}");
    }
}

#[test]
fn a_cursor_keeps_the_clock_of_its_first_page() {
    let archive = TestArchive::of(&[mail("a"), mail("b").at(time("2025-04-01"))]);
    let mut request = Request::new("rt:1y");
    (request.limit, request.sort) = (1, Sort::Oldest);
    request.after = archive.snapshot().search(&request, &Budget::unlimited()).unwrap().next;

    let later = Archive::new(archive.dir.root()).with_clock(time("2040-01-01") as u32);
    let page = later.snapshot().unwrap().search(&request, &Budget::unlimited()).unwrap();
    assert_eq!(names(&page.hits), ["b"]);
}

#[test]
fn milliseconds_are_not_taken_for_months() {
    let archive = TestArchive::of(&[mail("one")]);
    assert!(archive.search("rt:12ms").is_err() && archive.search("rt:12m").is_ok());
}
