//! The part of `verify` that the generation does not cover.

use klmcp_datadir::DataDir;

use crate::Result;
use crate::folder::Folder;
use crate::state::State;

/// Fails, with the remedy, if the next sync could not read what the last one left. The clones are
/// not checked: sync makes a damaged one anew by itself.
pub fn check_sync_state(dir: &DataDir) -> Result<()> {
    State::load(&Folder::of(dir).state_path()).map(drop)
}
