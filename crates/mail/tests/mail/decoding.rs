//! Text is read as its writer meant it, and `git am` gets the same.

use klmcp_mail::{Defect, FileDiff, Mail, has_compressed_parts, patch_mails};

use crate::{diff_lines, prose, raw, sample};

fn for_git_am(name: &str) -> String {
    String::from_utf8(patch_mails(&raw(name), &[]).concat()).expect("the sample is UTF-8")
}

#[test]
fn accents_are_composed_except_in_what_is_applied_or_hashed() {
    let mail = sample("decomposed");
    assert_eq!((&*mail.subject.title, &*mail.sender.name), ("démo: fix", "Zoë Lark"));
    assert_eq!(prose(&mail), "Café time.\n---\n");
    assert_eq!(diff_lines(&mail), ["-a", "+Zoë"]);
    assert!(
        mail.as_written([mail.patches[0].span.clone()]).all(|diff| diff.ends_with("+Zoe\u{308}\n"))
    );
    assert_eq!(mail.patch_ids(), ["32d68e7c3f22ed7d53c0e41c9189714b225c3c0f"]);
    let rewritten = for_git_am("decomposed");
    assert!(
        rewritten.contains("Subject: [PATCH] démo: fix\n") && rewritten.ends_with("+Zoe\u{308}\n")
    );
}

#[test]
fn a_character_may_be_split_over_two_encoded_words() {
    let mail = sample("split-words");
    assert_eq!((&*mail.subject.raw, &*mail.sender.name), ("demo: café au lait", "你好"));
}

#[test]
fn the_zone_names_of_rfc_5322_count() {
    let zones = [("UT", 0), ("GMT", 0), ("EST", 5), ("EDT", 4), ("CST", 6), ("CDT", 5)];
    for (zone, hours) in zones.into_iter().chain([("MST", 7), ("MDT", 6), ("PST", 8), ("PDT", 7)]) {
        for stamp in [
            format!("00:00:00 {zone}"),
            format!("00:00 {zone}"),
            format!("00:00:00 {} (a)", zone.to_lowercase()),
        ] {
            let mail = Mail::parse(
                format!("Date: 1 Jan 2000 {stamp}\nReceived: by a; Sat, 1 Jan 2000 {stamp}\n\n")
                    .as_bytes(),
            );
            let expected = Some(946_684_800 + hours * 3600);
            assert_eq!((mail.date, mail.received), (expected, expected), "{stamp}");
        }
    }
}

#[test]
fn flowed_lines_are_joined() {
    let mail = sample("flowed-delsp");
    assert_eq!(prose(&mail), "It is in demo_open, and elsewhere.\n---\n");
    assert!(!mail.files().any(FileDiff::is_damaged));
    assert!(for_git_am("flowed-delsp").ends_with("\n+call(first, second);\n"));

    for (body, expected) in [
        ("One \ntwo.\n", "One two.\n"),
        (">> One \n>> two \n> three \nfour.\n", ">> One two \n> three \nfour.\n"),
        (
            "Acked-by: Bo \n<bo@example.org> \nCc: cy@example.org\n",
            "Acked-by: Bo <bo@example.org> \nCc: cy@example.org\n",
        ),
        ("Bye \n-- \nAda\n", "Bye \n-- \nAda\n"),
        ("+trailing \n+space\n", "+trailing \n+space\n"),
    ] {
        let mail =
            Mail::parse(format!("Content-Type: text/plain; format=flowed\n\n{body}").as_bytes());
        assert_eq!(mail.text, expected);
    }
}

#[test]
fn inline_pgp_leaves_no_trace() {
    let mail = sample("clearsigned");
    assert_eq!(prose(&mail), "Why.\n---\nAnd below.\n");
    assert_eq!(diff_lines(&mail), ["-a", "+b"]);
    assert!(for_git_am("clearsigned").contains("\n\nWhy.\n---\ndiff --git a/x b/x\n--- a/x\n"));
}

#[test]
fn a_byte_order_mark_names_the_charset_and_a_log_may_have_nuls() {
    let expected = "Zoë: see attached.\nZoë in LE\nZoë in BE\nbefore the reset\nafter it\n";
    assert_eq!(prose(&sample("marked-attachments")), expected);
}

#[test]
fn compressed_text_is_read_and_the_rest_is_left_out() {
    let mail = sample("compressed");
    let logs = ["gzip", "xz", "bzip2", "zstd", "zip", "7z", "tar", "gzip in tar"];
    assert_eq!(
        prose(&mail),
        format!("See attached.\n{}", logs.map(|name| format!("log in {name}\n")).concat())
    );
    assert_eq!(mail.defects, []);
    assert!(
        has_compressed_parts(&raw("compressed"))
            && !has_compressed_parts(&raw("marked-attachments"))
    );
}

#[test]
fn a_compressed_patch_applies() {
    assert_eq!(diff_lines(&sample("compressed-patch")), ["-a", "+b"]);
    let rewritten = for_git_am("compressed-patch");
    assert!(rewritten.contains("\n\nFrom: Bo Tern") && rewritten.ends_with("\n-a\n+b\n"));
}

#[test]
fn a_compressed_log_that_is_cut_short_keeps_its_start() {
    let log: String = (0..20_000).map(|n| format!("line {}\n", n * n)).collect();
    let packed = zstd::encode_all(log.as_bytes(), 1).unwrap();
    let cut = data_encoding::BASE64.encode(&packed[..packed.len() - 100]);
    let mail = Mail::parse(format!("Content-Transfer-Encoding: base64\n\n{cut}").as_bytes());
    assert!(mail.text.starts_with("line 0\nline 1\n"));
    assert!(mail.defects.contains(&Defect::UndecodablePart));
}

#[test]
fn the_symbols_in_a_compressed_binary_trace_are_no_text() {
    let symbols: String = (0..2000).map(|n| format!("ffffffff8100{n:04x} T lark_{n}\n")).collect();
    let text_with = |start: &[u8]| {
        let packed = zstd::encode_all(&[start, symbols.as_bytes()].concat()[..], 1).unwrap();
        let body = data_encoding::BASE64.encode(&packed);
        Mail::parse(format!("Content-Transfer-Encoding: base64\n\n{body}").as_bytes()).text
    };
    assert!(text_with(b"a log\0\0").contains("T lark_1999\n"));
    assert_eq!(text_with(b"\x17\x08\x44tracing6\0\0\x08\0\x10\0\0header_page\0"), "");
}

#[test]
fn addresses_and_links_are_restored() {
    assert_eq!(sample("pipermail").sender.to_string(), "Ada Quill <ada@example.org>");
    let rewritten = for_git_am("pipermail");
    assert!(rewritten.starts_with("From: \"Ada Quill\" <ada@example.org>\n"));
    assert!(rewritten.contains(
        "Acked-by: Bo Tern <bo@example.org>\nSigned-off-by: Ada Quill <ada@example.org>\n"
    ));

    for (written, meant) in [
        ("Cc: Bo <bo@example.org <mailto:bo@example.org> >", "Cc: Bo <bo@example.org>"),
        ("Cc: Bo <bo@example.org\n<mailto:bo@example.org>>", "Cc: Bo <bo@example.org>"),
        ("Cc: Bo <bo@example.org> [mailto:bo@example.org] # 6.1", "Cc: Bo <bo@example.org> # 6.1"),
        (
            "Cc: Bo <bo@example.org<mailto:bo@example.org<mailto:bo@example.org>>>",
            "Cc: Bo <bo@example.org>",
        ),
        ("Cc: Bo <[bo@example.org](mailto:bo@example.org)>", "Cc: Bo <bo@example.org>"),
        ("Cc: Bo <mailto:bo@example.org>", "Cc: Bo <bo@example.org>"),
        ("Cc: stable at example.org", "Cc: stable@example.org"),
        ("Reported-by: a tester at Example.org", "Reported-by: a tester at Example.org"),
        ("Link: https://example.org/1<https://example.org/1>", "Link: https://example.org/1"),
        ("Link: <https://example.org/1>", "Link: <https://example.org/1>"),
    ] {
        let mail = Mail::parse(format!("Subject: t\n\n{written}\n").as_bytes());
        assert_eq!(mail.trailers[0].to_string(), meant);
    }
}

#[test]
fn a_wrapped_mailto_stays_out_of_the_commit() {
    let raw = String::from_utf8(raw("pipermail")).unwrap().replace("<mailto", "\n<mailto");
    assert_eq!(patch_mails(raw.as_bytes(), &[]).concat(), for_git_am("pipermail").into_bytes());
}

#[test]
fn preformatted_html_keeps_its_lines() {
    let html = "<p>So:</p><pre>--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n\n-\ta  &lt; b\n+b\n</pre>";
    let mail = Mail::parse(format!("Content-Type: text/html\n\n{html}").as_bytes());
    assert_eq!(diff_lines(&mail), ["-\ta  < b", "+b"]);
    assert!(!mail.files().any(FileDiff::is_damaged));
}

#[test]
fn a_log_below_a_kernel_configuration_is_read() {
    let file = "CONFIG_DEMO=y\n".repeat(200) + "# end of Demo\nBUG: in demo_open\n";
    for bytes in [zstd::encode_all(file.as_bytes(), 1).unwrap(), file.into_bytes()] {
        let mail =
            Mail::parse(&[&b"Content-Type: application/octet-stream\n\n"[..], &bytes].concat());
        assert_eq!(prose(&mail), "BUG: in demo_open\n");
    }
}
