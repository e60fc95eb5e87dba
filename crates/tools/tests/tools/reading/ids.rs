//! The ways to name a mail, and names that name none.

use klmcp_testkit::TestArchive;
use klmcp_testkit::series::{BO, about, assert_says, id, patch, reply};
use serde_json::json;

use crate::support::Serve;

/// Each tool that takes an id, and its argument for it.
const TOOLS: [(&str, &str); 5] = [
    ("lore_message", "message_id"),
    ("lore_thread", "message_id"),
    ("lore_patch", "message_id"),
    ("lore_series_versions", "message_id"),
    ("lore_patch_diff", "new"),
];

#[test]
fn odd_ids_work_literally_and_in_urls() {
    let ids = [
        ("a/b+c=d$e", "a%2Fb+c=d$e"),
        ("f/g+h=i$j", "f%2Fg%2Bh%3Di%24j"),
        ("100%sure", "100%25sure"),
        // Decoded once too often, this is the first.
        ("a%2Fb+c=d$e", "a%252Fb+c=d$e"),
    ];
    let mut mails = vec![patch("first", "PATCH", 0, "one")];
    mails.extend(
        ids.iter().zip(2..).map(|((name, _), n)| patch(name, &format!("PATCH v{n}"), n, "one")),
    );
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    for (name, escaped) in ids {
        let shown = client.call("lore_message", &about(name));
        assert_eq!(shown["message_id"], id(name));
        let spellings = [
            format!(" <{}> ", id(name)),
            format!("https://lore.kernel.org/all/{}/T/#u", id(escaped)),
            format!("https://patch.msgid.link/{}", id(escaped)),
            shown["lore_url"].as_str().unwrap().to_owned(),
            shown["cite_key"].as_str().unwrap().to_owned(),
        ];
        for (tool, argument) in TOOLS {
            let expected = client.call(tool, &json!({ argument: id(name) }));
            for spelling in &spellings {
                assert_eq!(
                    client.call(tool, &json!({ argument: spelling })),
                    expected,
                    "{spelling}"
                );
            }
        }
    }
}

#[test]
fn an_unknown_id_is_told_what_is_held_and_where_to_look() {
    let archive = TestArchive::of(&[patch("a", "PATCH", 0, "one")]);
    archive.add("net", &[reply("b", BO, &["lost"], "Yes.")]);
    let mut client = archive.serve();
    for (tool, argument) in TOOLS {
        let message =
            client.refusal(tool, &json!({ argument: "<no/such@example.org>" }), "not_found");
        let url = "https://lore.kernel.org/all/no%2Fsuch@example.org/";
        assert_says(message, &["dev, net from 2025-01-01 to 2025-04-11", url]);
        client.refusal(tool, &json!({ argument: " " }), "bad_argument");
        client.refusal(tool, &json!({ argument: "x".repeat(5000) }), "too_large");
    }
    assert_says(client.refusal("lore_message", &about("lost"), "not_found"), &["lore_thread"]);
}
