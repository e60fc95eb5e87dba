//! Who works on a file.

use klmcp_query_router::Budget;
use klmcp_research::{Activity, Research};
use klmcp_testkit::TestArchive;
use klmcp_testkit::series::{BO, CY, id, patch, reply, series};

#[test]
fn each_series_counts_once_and_backports_not_at_all() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(series("b", "PATCH v2", 40, "cache", "one two'"));
    mails.extend([
        reply("review", CY, &["b-0"], &format!("Reviewed-by: {CY}")),
        patch("stable", "PATCH 6.1.y", 50, "one").from(CY),
        patch("c", "PATCH", 20, "mend").from(BO),
    ]);
    let archive = TestArchive::of(&mails);
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let docs = snapshot.select("dfn:fs/lark/ is:patch", snapshot.now(), &budget).unwrap();
    let activity = Activity::new(&research, &docs).unwrap();

    let leads = activity.topics(None).map(|it| it.unwrap().posting.lead().mail.message_id.clone());
    assert_eq!(leads.collect::<Vec<_>>(), [id("b-0"), id("c")]);
    assert_eq!(activity.backports(), 1);

    let people = activity.people(10).unwrap();
    let counts = people.iter().map(|one| {
        (one.person.address.as_str(), one.patches, one.trailers.get("reviewed-by").copied())
    });
    let expected =
        [("cy@example.org", 0, Some(2)), ("ada@example.org", 2, None), ("bo@example.org", 1, None)];
    assert_eq!(counts.collect::<Vec<_>>(), expected);
}
