//! Matches a path that the user typed against a patch's files.

use globset::{Glob, GlobBuilder, GlobSet};

/// Matches as the `dfn:` of a query does: whole components in any case, from the root if `typed`
/// starts with `/`, and with or without git's `a/` or `b/`. A malformed glob matches nothing.
pub(crate) fn matcher(typed: &str) -> GlobSet {
    let typed = typed.trim().trim_start_matches("./").trim_end_matches('/');
    let unprefixed = typed.strip_prefix(['a', 'b']).filter(|rest| rest.starts_with('/'));
    let stems = std::iter::once(typed)
        .chain(unprefixed)
        .map(|path| path.strip_prefix('/').map_or_else(|| format!("**/{path}"), str::to_owned));
    let glob = |pattern: String| {
        GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(true).build().ok()
    };
    let globs: Vec<Glob> =
        stems.flat_map(|stem| [format!("{stem}/**"), stem]).filter_map(glob).collect();
    GlobSet::new(globs).unwrap_or_default()
}

#[test]
fn a_typed_path_stands_for_whole_components() {
    let matches = |typed: &&str| matcher(typed).is_match("fs/lark/one.c");
    let hits = ["one.c", "lark/", "/fs", "b/fs/lark/one.c", "./FS/lark", "*.c", "fs/*/o*.[ch]"];
    assert_eq!(hits.into_iter().filter(matches).collect::<Vec<_>>(), hits);
    assert_eq!(
        ["ne.c", "/lark", "*.h", "fs/*.c", "fs/[", "b/one.c"].into_iter().find(matches),
        None
    );
}
