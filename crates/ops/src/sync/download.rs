//! Shows how a download goes on. git does not know its size, but the clone grows with it.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use klmcp_mirror::{Clones, Depth, Remote, Result, Shard, Update};

const SHOWN_EVERY: Duration = Duration::from_millis(250);

/// Updates the clone of `shard`, and calls `show` with the bytes that have arrived, now and then and at
/// the end. Returns those too.
pub(super) fn update(
    clones: &Clones,
    remote: &Remote,
    shard: &Shard,
    depth: Depth<'_>,
    show: &(dyn Fn(u64) + Sync),
) -> (Result<Update>, u64) {
    let before = clones.bytes(&shard.id);
    let arrived = || clones.bytes_so_far(&shard.id).saturating_sub(before);
    let update = thread::scope(|scope| {
        let (_running, ended) = channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(SHOWN_EVERY) == Err(RecvTimeoutError::Timeout) {
                show(arrived());
            }
        });
        clones.update_to(remote, shard, depth)
    });
    let bytes = arrived();
    show(bytes);
    (update, bytes)
}
