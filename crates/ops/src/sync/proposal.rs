//! What following some lists would fetch, for a user to agree to first.

use klmcp_datadir::DataDir;

use super::options::Since;
use super::session::Session;
use crate::folder::Folder;
use crate::state::State;
use crate::{Result, SyncOptions};

/// public-inbox starts a new epoch at this size.
const EPOCH_BYTES: u64 = 1 << 30;

/// A list that someone has asked about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offer {
    /// The name or address, as it was given.
    pub asked: String,
    /// Upstream's name for it; `None` if upstream does not have it.
    pub list: Option<String>,
    /// How many epochs it has in all.
    pub epochs: usize,
    /// The most that a sync would download of it. A manifest has no sizes, so this counts each epoch
    /// that is recent enough as full.
    pub max_bytes: u64,
}

/// What upstream offers for each of `lists`, which are names or addresses, back to `options.since`. It
/// costs one request, and follows nothing.
pub fn offers(dir: &DataDir, options: &SyncOptions, lists: &[String]) -> Result<Vec<Offer>> {
    let manifest = Session::open(dir, options)?.browse()?;
    let (shards, since) = (manifest.shards(), options.since.and_then(Since::time));
    let offer = |asked: &String| {
        let name = asked.split('@').next().unwrap_or_default().to_lowercase();
        let name = manifest.list_named(&name);
        let own = || shards.iter().filter(|shard| shard.id.list() == name);
        let wanted = own().filter(|shard| !shard.is_over_before(since)).count();
        let list = (wanted > 0).then(|| name.to_owned());
        Offer {
            asked: asked.clone(),
            list,
            epochs: own().count(),
            max_bytes: wanted as u64 * EPOCH_BYTES,
        }
    };
    Ok(lists.iter().map(offer).collect())
}

/// How far back the lists that are followed are fetched; `None` if there are none.
pub fn followed_since(dir: &DataDir) -> Result<Option<Since>> {
    let state = State::load(&Folder::of(dir).state_path())?;
    Ok((!state.lists.follow.is_empty()).then_some(Since(state.since)))
}
