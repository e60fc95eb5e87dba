//! Erased mail reaches no storage and stays on no replica.

use std::cell::Cell;
use std::time::Duration;

use klmcp_datadir::failpoint::with_failures;
use klmcp_ingest::Takedown;
use klmcp_ops::PublishOptions;
use klmcp_testkit::{Draft, Fleet, checksums, mail, numbered, save, traces};

use crate::support::Transfers;

const NONE: [&str; 0] = [];

fn secret() -> Draft {
    mail("secret").text("wombat").diff("wombat.c", &["+wombat"])
}

/// Writer, storage and replica all have the mail.
fn fleet() -> Fleet {
    let fleet = Fleet::of(0..2);
    fleet.writer.add("dev", &[secret()]);
    fleet.publish();
    fleet.pull();
    assert!(traces(&fleet.storage, "wombat").contains(&"store"));
    fleet
}

fn take_down(fleet: &Fleet) -> klmcp_ingest::Result<()> {
    let takedown = Takedown::MessageId("secret@example.org".into());
    fleet.writer.writer().redact(&takedown, false).map(drop)
}

fn publish(fleet: &Fleet, progress: &dyn Fn(klmcp_ops::Moved)) -> klmcp_ops::Result<()> {
    klmcp_ops::publish(&fleet.writer.dir, &fleet.location(), PublishOptions::default(), progress)
        .map(drop)
}

#[test]
fn a_takedown_leaves_the_storage_at_once_also_in_objects_that_were_retired_before() {
    let fleet = fleet();
    fleet.writer.writer().compact().unwrap();
    assert!(fleet.publish().contains("old files deleted: 0,"));
    fleet.writer.redact("secret");
    fleet.publish_with(|options| options.grace = Duration::from_secs(999_999_999_999));
    assert_eq!(traces(&fleet.storage, "wombat"), NONE);
    fleet.pull();
    assert_eq!(fleet.replica.traces("wombat"), NONE);

    fleet.writer.add("dev", &numbered([5]));
    fleet.writer.writer().compact().unwrap();
    fleet.publish();
    assert!(fleet.objects().len() > checksums(&fleet.writer).len(), "later files have their grace");
}

#[test]
fn publish_finishes_an_erasure_that_was_cut_off() {
    let fleet = fleet();
    let restore = save(fleet.writer.dir.root());
    let is_hidden_at = |&at: &u64| {
        restore();
        with_failures(fleet.writer.dir.root(), at..u64::MAX, || take_down(&fleet)).0.unwrap_err();
        fleet.writer.search("wombat").unwrap().hits.is_empty()
    };
    (0..).find(is_hidden_at).unwrap();
    assert!(fleet.writer.traces("wombat").contains(&"store"));
    fleet.publish();
    assert_eq!([fleet.writer.traces("wombat"), traces(&fleet.storage, "wombat")], [NONE; 2]);
}

#[test]
fn a_publish_that_is_cut_off_leaves_its_deletions_to_the_next() {
    let fleet = fleet();
    take_down(&fleet).unwrap();
    let restore = [save(fleet.writer.dir.root()), save(&fleet.storage)];
    for at in 0..with_failures(&fleet.storage, 0..0, || publish(&fleet, &|_| ())).1 {
        restore.iter().for_each(|restore| restore());
        with_failures(&fleet.storage, at..u64::MAX, || publish(&fleet, &|_| ())).0.unwrap_err();
        publish(&fleet, &|_| ()).unwrap();
        assert_eq!(traces(&fleet.storage, "wombat"), NONE, "at {at}");
    }
}

#[test]
fn a_takedown_during_a_publish_is_not_uploaded() {
    let (fleet, is_first) = (Fleet::of(0..2), Cell::new(true));
    fleet.writer.add("dev", &[secret()]);
    let interfere = |_| {
        if is_first.replace(false) {
            take_down(&fleet).unwrap();
        }
        assert_eq!(traces(&fleet.storage, "wombat"), NONE);
    };
    publish(&fleet, &interfere).unwrap();
    assert_eq!(traces(&fleet.storage, "wombat"), NONE);
    fleet.pull();
    fleet.replica.check(&[("rt:all", "m000 m001")]);
}
