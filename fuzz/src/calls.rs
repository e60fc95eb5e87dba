//! Tool calls that together read all of the tiny archive.

/// A tool and its arguments. These are in alphabetical order and spell out every choice, as a
/// cursor is bound to them.
pub(crate) type Call = (&'static str, &'static [(&'static str, &'static str)]);

const COVER: &str = "extent-cache-v3-0@example.org";
const FIX: &str = "truncate-fix.devi@example.org";
const TRACE: &str = "BUG: KASAN: slab-use-after-free in larkfs_truncate+0x1b4/0x210\n\
                     larkfs_setattr+0x2e1/0x4a0\nnotify_change+0x6a6/0x1230\n";
const CHANGE: &str =
    "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-\tkfree(ext);\n+\tlarkfs_drop_extent(li, ext);\n";
const WORDS: &str = "larkfs* OR the OR s:kept OR a* OR \"extent cache\" OR b:\"the ext*\"";
const DIFFS: &str = "dfb:extent OR dfa:return OR /lark.*(ext|inode)/i OR diff:kfree";
const TERMS: &str = "f:ada OR c:* OR l:netdev OR dfn:**.c OR dfhh:lark* OR reviewed-by:lind* OR \
                     tag:v2 OR fixes:1234567 OR z:..2k OR d:2025-03 OR thread:{is:cover}";

#[rustfmt::skip]
pub(crate) const CALLS: &[Call] = &[
    ("lore_search", &[("group", "message"), ("query", WORDS), ("sort", "relevance")]),
    ("lore_search", &[("group", "thread"), ("query", DIFFS), ("sort", "newest")]),
    ("lore_search", &[("group", "series"), ("query", TERMS), ("sort", "oldest")]),
    ("lore_search", &[("group", "message"), ("query", "absent f:nobody"), ("sort", "newest")]),
    ("lore_count", &[("by", "none"), ("query", "/^.$/ OR state:applied")]),
    ("lore_count", &[("by", "sender"), ("query", WORDS)]),
    ("lore_count", &[("by", "directory"), ("query", DIFFS)]),
    ("lore_count", &[("by", "thread"), ("query", TERMS)]),
    ("lore_count", &[("by", "month"), ("query", "rt:all")]),
    ("lore_message", &[("message_id", FIX), ("view", "raw")]),
    ("lore_thread", &[("message_id", COVER), ("view", "text")]),
    ("lore_patch", &[("message_id", FIX)]),
    ("lore_series_versions", &[("message_id", COVER)]),
    ("lore_patch_diff", &[("new", COVER), ("view", "full")]),
    ("lore_review", &[("message_id", COVER)]),
    ("lore_queue", &[("file", "fs/larkfs/"), ("group", "all")]),
    ("lore_activity", &[("file", "fs/larkfs/"), ("since", "1y")]),
    ("lore_patch_status", &[("message_id", FIX)]),
    ("lore_patch_status", &[("commit", "71a55ec")]),
    ("lore_seen_before", &[("text", TRACE)]),
    ("lore_seen_before", &[("text", CHANGE)]),
];

/// The call that a byte of input stands for.
pub(crate) fn chosen(byte: u8) -> &'static Call {
    &CALLS[usize::from(byte) % CALLS.len()]
}

pub(crate) fn arguments((_, pairs): &Call) -> serde_json::Value {
    pairs.iter().copied().collect()
}
