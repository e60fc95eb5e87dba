//! What became of a patch, by its mail alone.

use klmcp_query_router::{Budget, State};
use klmcp_research::{Research, Sign};
use klmcp_testkit::series::{BO, CY, patch, reply, series};
use klmcp_testkit::{TestArchive, mail};

#[test]
fn each_state_comes_with_its_evidence() {
    let mut mails = Vec::from(
        ["taken", "old", "naked", "acked", "alone"].map(|name| patch(name, "PATCH", 0, name)),
    );
    let thanks = "Applied, thanks!\n\n[1/1] lark: taken\n      commit: a1a1a1a1a1a1";
    mails.extend([
        reply("ty", CY, &["taken"], thanks),
        patch("new", "PATCH v2", 5, "old'"),
        reply("nak", CY, &["naked"], "Sorry, NAK. This is the wrong place."),
        reply("ack", BO, &["acked"], &format!("Acked-by: {BO}")),
        mail("question"),
    ]);
    let archive = TestArchive::of(&mails);
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let fate = |name: &str| research.fate(archive.doc(name)).unwrap();
    for (name, state, sign) in [
        ("taken", State::Applied, Some(Sign::Thanks)),
        ("old", State::Superseded, Some(Sign::Revision)),
        ("naked", State::Rejected, Some(Sign::Nak)),
        ("acked", State::Reviewed, Some(Sign::Review)),
        ("alone", State::Unanswered, None),
    ] {
        let fate = fate(name).unwrap();
        assert_eq!((fate.state, fate.evidence.first().map(|it| it.sign)), (state, sign), "{name}");
    }
    assert_eq!(fate("taken").unwrap().commits, ["a1a1a1a1a1a1"]);
    assert!(fate("question").is_none());
}

#[test]
fn a_cover_has_the_fate_of_each_of_its_patches() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.push(reply("ack", BO, &["a-0", "a-2"], &format!("Acked-by: {BO}")));
    let archive = TestArchive::of(&mails);
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let parts = research.fate(archive.doc("a-0")).unwrap().unwrap().parts;
    assert_eq!(
        parts.iter().map(|part| part.state == State::Reviewed).collect::<Vec<_>>(),
        [false, true]
    );
}
