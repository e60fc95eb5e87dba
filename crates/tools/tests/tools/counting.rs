//! The replies of `lore_count`.

use std::collections::BTreeSet;

use klmcp_testkit::{Draft, TestArchive, numbered};
use serde_json::{Value, json};

use crate::support::Serve;

const COUNT: &str = "lore_count";

#[test]
fn many_groups_are_paged_until_the_archive_changes() {
    let sender = |(n, draft): (usize, Draft)| {
        draft.from(&format!("{}{}@example.org", "x".repeat(90), n % 300))
    };
    let archive =
        TestArchive::of(&numbered(0..310).into_iter().enumerate().map(sender).collect::<Vec<_>>());
    let mut client = archive.serve();
    let mut arguments = json!({ "query": "rt:all", "by": "sender", "limit": 1000 });
    let pages = client.pages(COUNT, &arguments);
    let groups: Vec<&Value> =
        pages.iter().flat_map(|page| page["groups"].as_array().unwrap()).collect();
    assert!(
        pages.len() > 1
            && pages.iter().all(|page| page["total"] == 310 && page["complete"] == true)
    );
    let counts = groups.iter().map(|group| group["count"].as_u64().unwrap());
    assert_eq!(counts.collect::<Vec<_>>(), [vec![2; 10], vec![1; 290]].concat());
    assert_eq!(
        groups.iter().map(|group| group["key"].as_str()).collect::<BTreeSet<_>>().len(),
        300
    );

    archive.add("dev", &numbered([400]));
    arguments["cursor"] = pages[0]["next_cursor"].clone();
    assert!(client.refusal(COUNT, &arguments, "bad_cursor").contains("archive has changed"));
}
