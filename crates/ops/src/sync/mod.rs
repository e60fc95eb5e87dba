//! Keeps an archive current: the manifest, then the shards that changed, then their mail.

mod options;
mod report;
mod round;
mod session;
mod watch;

use std::collections::BTreeMap;

use klmcp_datadir::DataDir;
use klmcp_ingest::Ingest;
use klmcp_mirror::{Error as MirrorError, Manifest, Pattern, Remote, ShardId};

pub use options::{CredentialSource, SyncOptions};
pub use report::{Problem, SyncReport};
pub use watch::SyncWatch;

use crate::state::Positions;
use crate::takedown::scrub;
use crate::{Error, Result};
use round::Round;
use session::Session;

/// Brings every list that is followed up to date. With nothing new, that costs one request.
///
/// `on_fetch` hears of each shard as its turn comes. One that fails is named in
/// [`SyncReport::problems`], and the others go on.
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
        return Err(Error::NoLists);
    }
    // An archive that cannot take the mail is no reason to trouble upstream.
    let remote: Remote = session.recording(|session| {
        Positions::of(session.dir)?;
        // Upstream may be down, or have nothing new, for a long time.
        ingest.finish_erasure()?;
        scrub(&session.clones, &session.clones.all()?, &ingest.redacted_blobs()?)?;
        session.connect()
    })?;
    let manifest: Manifest = session.recording(|session| session.manifest(&remote))?;
    session.recording(|session| session.choose(&manifest))?;
    let report: SyncReport = session
        .recording(|session| Round::new(session, &remote, ingest, on_fetch).run(&manifest))?;
    session.conclude(&report)?;
    Ok(report)
}

/// The lists that upstream offers, each with its number of epochs. It costs one request.
///
/// `options.follow` narrows them, unless it is empty, and nothing is followed.
pub fn available(dir: &DataDir, options: &SyncOptions) -> Result<BTreeMap<String, usize>> {
    let patterns: Vec<Pattern> =
        options.follow.iter().map(|name| name.parse()).collect::<klmcp_mirror::Result<_>>()?;
    let mut lists: BTreeMap<String, usize> = Session::open(dir, options)?.browse()?.lists();
    lists.retain(|list, _| patterns.is_empty() || patterns.iter().any(|one| one.matches(list)));
    Ok(lists)
}

/// Stops following `options.forget`, without a request. Their clones go and their mail stays.
pub fn forget(dir: &DataDir, options: &SyncOptions) -> Result<()> {
    let mut session = Session::open(dir, options)?;
    for name in &options.forget {
        let never_synced = || MirrorError::NotFollowed(name.clone());
        let manifest: &Manifest = session.state.manifest.as_ref().ok_or_else(never_synced)?;
        session.state.lists.forget(name, manifest)?;
    }
    session.save()?;
    // Those of other lists may have been kept on purpose.
    for clone in session.clones.all()? {
        if !options.keep_shards && !session.state.lists.includes(clone.list())? {
            session.clones.delete(&clone)?;
        }
    }
    Ok(())
}
