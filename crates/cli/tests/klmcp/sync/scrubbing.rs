//! Every command that writes also erases from the clones.

use klmcp_ingest::Takedown;
use klmcp_testkit::{World, has_letter, letter};

use crate::support::{Binary, Syncing};

fn take_down(world: &World, name: &str) {
    let takedown = Takedown::MessageId(format!("{name}@example.org"));
    world.archive.writer().redact(&takedown, false).unwrap();
}

#[test]
fn redact_reaches_the_clones_and_so_does_the_next_writer_if_it_was_killed() {
    for command in [&["redact", "secret@example.org"][..], &["reindex"], &["compact"]] {
        let world = World::new();
        world.shard("dev", 0, "secret a");
        world.sync(&["dev"]);
        if command[0] != "redact" {
            take_down(&world, "secret");
        }
        assert!(has_letter(&world.clone_of("dev", 0), "secret"));
        assert_eq!(world.archive.run(command).status, 0);
        assert!(!has_letter(&world.clone_of("dev", 0), "secret"), "{command:?}");
    }
}

#[test]
fn a_purge_that_is_learnt_from_another_mirror_reaches_the_clone() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "secret a");
    world.sync(&["dev"]);
    dev.purge_and_say_so(&letter("secret"));
    assert_eq!(world.archive.run(&["ingest", dev.path.to_str().unwrap()]).status, 0);
    assert!(!has_letter(&world.clone_of("dev", 0), "secret"));
}
