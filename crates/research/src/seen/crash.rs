//! A crash report, reduced to what is the same in any build of the kernel.

use klmcp_query_router::Budget;

use super::{BugKind, trace};

/// One kernel bug report, without the addresses and offsets that differ between builds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Crash {
    /// What its headline says, if it has one.
    pub kind: Option<BugKind>,
    /// The line on which it begins, from 1.
    pub line: usize,
    /// The offset of that line.
    pub(super) start: usize,
    /// Each function once, in the order of the report.
    pub(super) frames: Vec<Frame>,
    pub(super) has_stack: bool,
    pub(super) is_doubtful: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Frame {
    pub(super) name: String,
    /// How many frames are above it in its stack. An inline frame has the depth of its caller.
    pub(super) depth: usize,
    pub(super) is_inline: bool,
    /// It belongs to a secondary stack, such as where the object was freed.
    pub(super) is_history: bool,
}

impl Crash {
    /// The crashes in `text`, in order.
    ///
    /// ```
    /// let log = "[ 7.1] BUG: KASAN: use-after-free in lark_put.isra.0+0x1b/0x70\n\
    ///            [ 7.2]  kasan_report+0xd9/0x110\n\
    ///            [ 7.2]  ? lark_stale+0x4/0x10\n\
    ///            [ 7.2]  __x64_sys_close+0xa9/0x110\n";
    /// let crashes = klmcp_research::Crash::all_in(log);
    /// assert_eq!(crashes[0].kind, Some(klmcp_research::BugKind::UseAfterFree));
    /// assert!(crashes[0].functions().eq(["lark_put", "sys_close"]));
    /// ```
    pub fn all_in(text: &str) -> Vec<Self> {
        trace::crashes([(0, text)], &Budget::unlimited())
    }

    /// Its functions, innermost first, stack by stack.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().map(|frame| frame.name.as_str())
    }

    /// False if the crash is only a title, such as `WARNING in lark_put`.
    pub fn has_stack(&self) -> bool {
        self.has_stack
    }

    /// Whether it has no reliable frame, so that frames with a `?`, or else those of the reporting
    /// code, are used instead.
    pub fn is_doubtful(&self) -> bool {
        self.is_doubtful
    }
}
