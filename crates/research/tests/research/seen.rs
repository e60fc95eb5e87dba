//! Earlier reports of a crash, and their fixes.

use klmcp_query_router::Budget;
use klmcp_research::{FixSign, Pasted, Research};
use klmcp_testkit::crash::{report, trace};
use klmcp_testkit::series::{day, id};
use klmcp_testkit::{TestArchive, mail};

const UAF: &str = "BUG: KASAN: slab-use-after-free";

const STACK: &str = "lark_put lark_evict lark_release lark_close";

#[test]
fn a_pasted_trace_is_its_own_frames_without_the_machinerys() {
    let pasted = Pasted::read(&trace(UAF, STACK));
    assert!(pasted.crashes.len() == 1 && pasted.changes.is_empty());
    assert_eq!(pasted.crashes[0].functions().collect::<Vec<_>>().join(" "), STACK);
}

#[test]
fn the_same_crash_comes_first_and_leads_to_the_patch_that_closes_it() {
    let closes = "Closes: https://lore.kernel.org/r/same@example.org";
    let archive = TestArchive::of(&[
        report("same", UAF, STACK),
        report("other-kind", "BUG: KCSAN: data-race", STACK),
        report("unrelated", UAF, "wren_peck wren_feed wren_open"),
        mail("fix").at(day(90)).subject("[PATCH] lark: mend").text(closes).diff("a.c", &["+x();"]),
    ]);
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let seen = research.seen_crash(&Pasted::read(&trace(UAF, STACK)).crashes[0], 10).unwrap();
    let found = seen.sightings.iter().map(|it| (it.message.mail.message_id.clone(), it.is_close));
    assert_eq!(found.collect::<Vec<_>>(), [(id("same"), true), (id("other-kind"), false)]);

    let fixes = research.fixes_of(&seen, &seen.sightings[0]).unwrap();
    let fixes = fixes
        .iter()
        .map(|fix| (fix.posting.as_ref().unwrap().mail.message_id.clone(), fix.link.unwrap().0));
    assert_eq!(fixes.collect::<Vec<_>>(), [(id("fix"), FixSign::Closes)]);
}
