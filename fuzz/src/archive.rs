//! The tiny archive that the targets ask: the demo mail, in two segments, and a git tree.

use std::path::Path;
use std::sync::Once;

use klmcp_query_router::Archive;

pub(crate) const FIXTURE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/format-1-mail-2");
/// 1 July 2025, just after its last mail.
const NOW: u32 = 1_751_328_000;

/// The fixture or a copy, set up so that one input always takes the same path.
pub(crate) fn archive(root: impl AsRef<Path>) -> Archive {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("nothing has used the pool yet");
    });
    Archive::new(root.as_ref()).with_clock(NOW)
}
