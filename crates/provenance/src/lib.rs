//! Records of where an archive's contents came from, which the operator's jobs write and a server reads.
//!
//! An [`Inventory`] is a lock file: it names what an archive held at one time, and says how the
//! archive has drifted since. A [`Replica`] record says how the last pull of a snapshot went. This
//! crate knows neither the network nor how to change an archive.
//!
//! ```no_run
//! use klmcp_provenance::Inventory;
//! use klmcp_query_router::Archive;
//!
//! let frozen = Inventory::read("paper.lock".as_ref())?;
//! for difference in frozen.drift(&*Archive::new("/var/lib/klmcp").snapshot()?)? {
//!     println!("{difference}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod drift;
mod inventory;
mod replica;

pub use inventory::{Inventory, InventoryError};
pub use replica::{Replica, Stale, StaleCause};
