//! Lock files through upkeep, and on a replica.

use klmcp_ops::Status;
use klmcp_testkit::{Fleet, numbered};

use crate::support::Transfers;

#[test]
fn compact_reindex_and_a_replica_are_no_drift() {
    let fleet = Fleet::of(0..3);
    let mails = numbered(3..6);
    fleet.writer.shard("net", 0).add(&mails[..2]).remove(&mails[0]);
    fleet.writer.shard("emptied", 0).add(&mails[2..]).remove(&mails[2]);
    fleet.writer.ingest();
    fleet.writer.redact("m001");
    let lock = fleet.writer.scratch("klmcp.lock");
    klmcp_ops::freeze(&fleet.writer.dir, &lock).unwrap();
    for job in ["status", "compact", "reindex"] {
        match job {
            "status" => drop(Status::of(&fleet.writer.dir).unwrap()),
            "compact" => drop(fleet.writer.writer().compact().unwrap()),
            _ => drop(fleet.writer.writer().reindex().unwrap()),
        }
        fleet.publish();
        fleet.pull();
        for archive in [&fleet.writer, &fleet.replica] {
            let (inventory, drift) = klmcp_ops::drift(&archive.dir, &lock).unwrap();
            assert_eq!((inventory.messages, drift), (3, vec![]), "{job}");
        }
    }
}
