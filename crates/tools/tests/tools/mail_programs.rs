//! What mail programs do to a text changes no search, verdict or patch.

use klmcp_testkit::{Draft, TestArchive, mail, time};
use serde_json::json;

use crate::support::Serve;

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
            archive.serve().call("lore_patch_status", &json!({ "message_id": "p@example.org" }))["state"].clone()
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
