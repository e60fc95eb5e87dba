//! What upstream sees of us, and what is left when it does not answer.

use std::time::Duration;

use klmcp_mirror::{Clones, Remote, Result, Update};
use klmcp_testkit::{Reply, World, files, wait_until};

/// Clones upstream's first shard into the folder `clones`.
fn clone(world: &World, remote: &Remote) -> Result<Update> {
    let shards = remote.manifest(None)?.shards();
    Clones::new(world.scratch("clones")).update(remote, &shards[0], None)
}

fn remote(world: &World) -> Remote {
    Remote::new(world.site.url.parse().unwrap())
}

#[test]
fn every_request_names_klmcp() {
    let world = World::new();
    world.shard("dev", 0, "a");
    clone(&world, &remote(&world)).unwrap();
    let requests = world.site.requests();
    let name = concat!("klmcp/", env!("CARGO_PKG_VERSION"));
    assert!(requests.len() > 2, "git's are among them");
    assert!(requests.iter().all(|request| request.header("user-agent").unwrap().contains(name)));
}

#[test]
fn a_git_that_hangs_is_stopped_with_its_helpers() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.site.answer("/dev/", Reply::Silence);
    let error = clone(&world, &remote(&world).git_timeout(Duration::from_secs(1))).err().unwrap();
    assert!(error.to_string().contains("git did not finish in 1 s"), "{error}");
    wait_until(|| world.site.waiting() == 0);
    assert!(files(&world.scratch("clones")).is_empty());
}
