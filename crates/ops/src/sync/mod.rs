//! Keeps an archive current: the manifest, then the shards that changed, then their mail.

mod download;
mod options;
mod proposal;
mod report;
mod round;
mod session;
mod watch;

use std::collections::BTreeMap;

use klmcp_datadir::DataDir;
use klmcp_ingest::Ingest;
use klmcp_mirror::{Error as MirrorError, Manifest, Pattern, ShardId};

pub use options::{CredentialSource, Since, SyncOptions};
pub use proposal::{Offer, followed_since, offers};
pub use report::{Problem, SyncReport};
pub use watch::SyncWatch;

use crate::state::Positions;
use crate::takedown::erase_blobs;
use crate::trees::{sync_trees, tree_sources};
use crate::{Error, Result};
use round::Round;
use session::Session;

/// Brings every list that is followed up to date, and every git tree whose source is known. With
/// nothing new, that costs one request for the lists, and one exchange for each tree with a URL.
///
/// `on_fetch` is called before each shard is fetched. A shard that fails is listed in
/// [`SyncReport::problems`], and the others continue.
pub fn sync(
    dir: &DataDir,
    options: &SyncOptions,
    ingest: &Ingest<'_>,
    on_fetch: &dyn Fn(&ShardId),
) -> Result<SyncReport> {
    sync_in(&mut Session::open(dir, options)?, ingest, on_fetch)
}

fn sync_in(
    session: &mut Session<'_>,
    ingest: &Ingest<'_>,
    on_fetch: &dyn Fn(&ShardId),
) -> Result<SyncReport> {
    if session.options.follow.is_empty() && session.state.lists.follow.is_empty() {
        // An archive that is filled by `ingest` may still have trees to keep current.
        let has_trees = !tree_sources(session.dir)?.is_empty();
        return if has_trees {
            sync_trees(session.dir, session.options, ingest)
        } else {
            Err(Error::NoLists)
        };
    }
    // The trees go first, so that they stay current while the lists' upstream is down.
    let trees = session.recording(|session| sync_trees(session.dir, session.options, ingest))?;
    // Check the archive first, so that upstream is not contacted for nothing.
    let remote = session.recording(|session| {
        Positions::of(session.dir)?;
        // Erase before connecting: upstream may be down, or have nothing new, for a long time.
        ingest.finish_erasure()?;
        erase_blobs(&session.clones, &session.clones.all()?, &ingest.redacted_blobs()?)?;
        session.connect()
    })?;
    let manifest = session.recording(|session| session.manifest(&remote))?;
    session.recording(|session| session.choose(&manifest))?;
    let mut report = session
        .recording(|session| Round::new(session, &remote, ingest, on_fetch).run(&manifest))?;
    report.trees = trees.trees;
    report.problems.extend(trees.problems);
    session.conclude(&report)?;
    Ok(report)
}

/// The lists that upstream offers, each with its number of epochs. It costs one request.
///
/// A non-empty `options.follow` filters the result. This does not start following anything.
pub fn available(dir: &DataDir, options: &SyncOptions) -> Result<BTreeMap<String, usize>> {
    let parse = |name: &str| name.parse::<Pattern>();
    options.follow.iter().try_for_each(|name| parse(name).map(drop))?;
    let manifest = Session::open(dir, options)?.browse()?;
    let names = options.follow.iter().map(|name| manifest.list_named(name));
    let patterns: Vec<Pattern> = names.map(parse).collect::<klmcp_mirror::Result<_>>()?;
    let mut lists: BTreeMap<String, usize> = manifest.lists();
    lists.retain(|list, _| patterns.is_empty() || patterns.iter().any(|one| one.matches(list)));
    Ok(lists)
}

/// Stops following `options.forget`, without a request. Their clones are deleted; their mail stays.
pub fn forget(dir: &DataDir, options: &SyncOptions) -> Result<()> {
    let mut session = Session::open(dir, options)?;
    for name in &options.forget {
        let never_synced = || MirrorError::NotFollowed(name.clone());
        let manifest: &Manifest = session.state.manifest.as_ref().ok_or_else(never_synced)?;
        session.state.lists.forget(name, manifest)?;
    }
    session.save()?;
    // Delete only clones of unfollowed lists: the others may have been kept on purpose.
    for clone in session.clones.all()? {
        if !options.keep_shards && !session.state.lists.includes(clone.list())? {
            session.clones.delete(&clone)?;
        }
    }
    Ok(())
}
