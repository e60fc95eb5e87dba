//! What mail programs do to a text changes no search, verdict or patch.

use klmcp_mail::MAX_INFLATED_BYTES;
use serde_json::json;

use crate::support::{Draft, TestArchive, mail, time};

fn patch() -> Draft {
    mail("p").subject("[PATCH] lark: sing").diff("lark.c", &["+\tsing();"])
}

#[test]
fn a_verdict_that_a_third_person_quotes_changes_no_state() {
    let quote =
        "Which board?\n\nFrom: Cy Wren <cy@example.org>\nSent: Monday\nSubject: Re: lark\n\n";
    for (verdict, state) in [("Applied, thanks.", "applied"), ("NAK.", "rejected")] {
        let state_after = |text: String| {
            let reply = mail("r").from("Bo Tern <bo@example.org>").at(time("2025-03-02"));
            let reply = reply.subject("Re: [PATCH] lark: sing").below(&["p"]).text(text);
            let archive = TestArchive::of(&[patch(), reply]);
            archive.check(&[("wombat", "r")]);
            archive.run(&["fate", "p@example.org", "--format=json"]).json()["state"].clone()
        };
        assert_eq!(state_after(format!("{verdict}\n\nwombat")), state);
        assert_eq!(
            state_after(format!("{quote}{verdict}\n\nwombat")),
            state_after("wombat".to_owned())
        );
    }
}

#[test]
fn composed_and_decomposed_accents_find_each_other() {
    let written = |name: &str, word: &str| {
        mail(name).subject(word).text(word).diff("a.c", &[format!("+{word}")])
    };
    let archive =
        TestArchive::of(&[written("composed", "Zoë"), written("decomposed", "Zoe\u{308}")]);
    for word in ["Zoë", "Zoe\u{308}"] {
        for query in
            [format!("s:{word}"), format!("b:{word}"), format!("dfb:{word}"), format!("/{word}$/")]
        {
            archive.check(&[(&query, "composed decomposed")]);
        }
    }
    let diff =
        archive.serve().call("lore_patch", &json!({ "message_id": "decomposed@example.org" }));
    assert!(diff["diff"].as_str().unwrap().contains("+Zoe\u{308}\n"), "{diff}");
}

#[test]
fn patch_says_when_a_diff_will_not_apply() {
    let wrapped = mail("wrapped").diff("lark.c", &["+\tsing(a,\nb);", "+\trest();"]);
    let archive = TestArchive::of(&[patch(), wrapped]);
    archive.check(&[("dfb:rest", "wrapped")]);
    let says_so = |id: &str| {
        archive.serve().text("lore_patch", &json!({ "message_id": id })).contains("will not apply")
    };
    assert!(says_so("wrapped@example.org") && !says_so("p@example.org"));
}

/// Together they are more than a reindex parses at once.
#[test]
fn mails_that_inflate_past_the_limit_are_counted_and_their_start_is_found() {
    let log = [b"wombat\n>", &vec![b' '; 2 * MAX_INFLATED_BYTES][..]].concat();
    let packed = data_encoding::BASE64.encode(&zstd::encode_all(&log[..], 1).unwrap());
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let archive = TestArchive::new();
    let report = archive.add(
        "dev",
        &names.map(|name| mail(name).header("Content-Transfer-Encoding", "base64").text(&packed)),
    );
    assert_eq!(Vec::from_iter(report.defects), [("inflated_too_large", 8)]);
    archive.check_with_reindex(&[("wombat", &names.join(" "))]);
}
