//! What the pages hold. `.ci/browser` follows them in a real browser.

use std::collections::BTreeSet;

use klmcp_testkit::series::assert_says;
use klmcp_testkit::{TestArchive, mail, numbered};

use crate::support::{Served, serve_pages};

#[track_caller]
fn page(served: &Served, address: &str) -> String {
    let response = served.ask(&format!("GET {address}"), &[]);
    assert_eq!(response.status, 200, "{address}: {}", response.body);
    response.body
}

/// The addresses on this site that a page links to.
fn links(html: &str) -> Vec<String> {
    let ends = html.split("href=\"/").skip(1).map(|rest| rest.split('"').next().unwrap());
    ends.map(|end| format!("/{}", end.replace("&#38;", "&").split('#').next().unwrap())).collect()
}

#[test]
fn every_link_in_the_demo_leads_to_a_page_and_no_page_has_an_address() {
    let archive = TestArchive::demo();
    let served = serve_pages(&archive);
    let mut next = vec!["/".to_owned(), "/?q=rt%3Aall".to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(address) = next.pop() {
        // A chart's bars narrow a query without end.
        if address.contains("q=%28") || !seen.insert(address.clone()) {
            continue;
        }
        let html = page(&served, &address);
        let mut before_hosts = html.rsplit("@example.").skip(1);
        assert!(before_hosts.all(|text| text.ends_with('…')), "{address}: {html}");
        next.extend(links(&html));
    }
    for kind in ["/T/", "/series", "/queue?list=", "/bug?id=", "/archive"] {
        assert!(seen.iter().any(|address| address.contains(kind)), "{kind}");
    }
}

#[test]
fn a_report_with_a_diff_has_the_state_of_its_bug() {
    let report = mail("r").subject("[BUG] lark hangs").text("This shows it:");
    let archive = TestArchive::of(&[report.diff("lark.c", &["+WARN_ON(asleep);"])]);
    assert_says(page(&serve_pages(&archive), "/all/r@example.org/"), &["Bug: open"]);
}

#[test]
fn a_search_marks_its_matches_and_its_pages_hold_each_hit_once() {
    let archive = TestArchive::of(&numbered(0..45));
    let served = serve_pages(&archive);
    let pages = [1, 2, 3].map(|number| page(&served, &format!("/?q=common+rt:all&page={number}")));
    assert_says(&pages[0], &["45 matches", "<mark>common</mark>"]);
    assert_eq!(pages.each_ref().map(|html| html.contains("rel=\"next\"")), [true, true, false]);
    let mails: Vec<String> = pages
        .iter()
        .flat_map(|html| links(html))
        .filter(|link| link.starts_with("/all/"))
        .collect();
    assert_eq!((mails.len(), mails.iter().collect::<BTreeSet<_>>().len()), (45, 45));
}

#[test]
fn a_search_without_matches_shows_what_is_most_like_it() {
    let archive = TestArchive::demo();
    let html = page(&serve_pages(&archive), "/?q=the+transmit+queue+hangs+during+sendfile");
    assert_says(html, &["0 matches", "Most like these words", "stalls the wren"]);
}

#[test]
fn a_mail_is_at_lores_address_whatever_its_id_and_its_quotes_fold() {
    let quote = "> earlier words\n".repeat(30);
    let odd = mail("a/b+c%d?e#f").text(quote).text("my words").diff("a.c", &["-old", "+new"]);
    let archive = TestArchive::of(&[odd]);
    let served = serve_pages(&archive);
    let html = page(&served, "/all/a%2Fb+c%25d%3Fe%23f@example.org/");
    assert_says(&html, &["<details", "my words", "class=\"added\"", "class=\"removed\""]);
    let own = "/all/a%2Fb%2Bc%25d%3Fe%23f%40example.org/";
    assert!(links(&page(&served, "/?q=rt:all")).contains(&own.to_owned()));
    assert_says(
        served.ask(&format!("GET {}", own.trim_end_matches('/')), &[]).head,
        &[&own.to_lowercase()],
    );
}

#[test]
fn a_failure_is_a_page_with_its_cause_and_its_status() {
    let archive = TestArchive::demo();
    let served = serve_pages(&archive);
    for (address, status, cause) in [
        ("/all/%3Ci%3Eno@example.org/", 404, "no "),
        ("/?q=d:%3Ci%3E", 400, "is no date"),
        ("/?q=a&page=0", 400, "from 1 to 50"),
        ("/?q=a&sort=%3Ci%3E", 400, "sort"),
    ] {
        let response = served.ask(&format!("GET {address}"), &[]);
        assert_eq!(response.status, status, "{address}");
        assert!(
            response.body.contains(cause) && !response.body.contains("<i>"),
            "{}",
            response.body
        );
        assert_says(response.head, &["content-security-policy: default-src 'none'"]);
    }
}

#[test]
fn crawlers_are_turned_away() {
    let archive = TestArchive::demo();
    let served = serve_pages(&archive);
    let crawler = ["User-Agent: Mozilla/5.0 (compatible; ExampleBot/1.0)"];
    assert_eq!(served.ask("GET /", &crawler).status, 403);
    assert_says(served.ask("GET /robots.txt", &crawler).body, &["Disallow: /\n"]);
    assert_says(served.ask("GET /", &[]).head, &["x-robots-tag: noindex, nofollow"]);
}
