//! The table of tools. To add one, write its module and give it a row.

pub mod activity;
pub mod bug;
pub mod count;
pub mod message;
pub mod patch;
pub mod patch_diff;
pub mod queue;
pub mod review;
pub mod search;
pub mod seen_before;
pub mod series;
pub mod status;
pub mod thread;

use std::sync::LazyLock;

use crate::tool::AnyTool;

/// In the order in which clients list them. `lore_plan` calls these, and so is not among them.
pub(crate) static TABLE: LazyLock<Vec<AnyTool>> = LazyLock::new(|| {
    vec![
        AnyTool::of::<search::Request>(),
        AnyTool::of::<message::Request>(),
        AnyTool::of::<thread::Request>(),
        AnyTool::of::<patch::Request>(),
        AnyTool::of::<series::Request>(),
        AnyTool::of::<patch_diff::Request>(),
        AnyTool::of::<review::Request>(),
        AnyTool::of::<queue::Request>(),
        AnyTool::of::<activity::Request>(),
        AnyTool::of::<status::Request>(),
        AnyTool::of::<bug::Request>(),
        AnyTool::of::<seen_before::Request>(),
        AnyTool::of::<count::Request>(),
    ]
});
