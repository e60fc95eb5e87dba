//! What `lore_activity` makes of a MAINTAINERS file.

use klmcp_testkit::TestArchive;
use klmcp_testkit::series::{BO, CY, items, patch};
use serde_json::json;

use crate::support::Serve;

const FILE: &str = "\
List of maintainers
\tF:\tthis/explains/the/field/

LARK
M:\t\"Bo Lind\" <bo@example.org>
R:\tCy Okon <cy@example.org> (on leave)
R:\tAda Voss <ada@work.example.org>
L:\tlark@lists.example.org (moderated for non-subscribers)
L:\tLark Team <team@example.org>
S:\tOdd Fixes
F:\tfs/lark/
X:\tfs/lark/nest/
F:\tinclude/lark*.h
F:\tlib/lark.c
F:\ttools/lark
F:\tarch/*/lark/
F:\tmm/egg?.[ch]
F:\tdoc/**/feather*.rst

FILESYSTEMS
F:\tfs/*

NEST
F:\tfs/lark/nest/

BIRDS
N:\t[^a-z]wren
X:\tnet/

ALL OF FS
F:\tfs/

THE REST
M:\tDee Rest <dee@example.org>
F:\t*
F:\t*/
";

#[test]
fn patterns_cover_what_they_do_for_get_maintainer() {
    let archive = TestArchive::of(&[patch("a", "PATCH", 0, "one")]);
    let mut client = archive.serve_with(FILE);
    for (path, expected) in [
        ("fs/lark/deep/er.c", "LARK, ALL OF FS"),
        ("fs/lark/nest/a.c", "NEST, ALL OF FS"),
        ("fs/lark/nest", "NEST, ALL OF FS"),
        ("fs/open.c", "FILESYSTEMS, ALL OF FS"),
        ("include/lark_io.h", "LARK"),
        ("include/lark/io.h", ""),
        ("lib/lark.conf", "LARK"),
        ("lib/larkxc", ""),
        ("tools/lark/main.c", "LARK"),
        ("tools/larkspur/main.c", ""),
        ("arch/arm/lark/a/b.c", "LARK"),
        ("mm/eggs.h", "LARK"),
        ("mm/egg.c", ""),
        ("doc/a/b/feathers.rst", "LARK"),
        ("drivers/usb-wren.c", "BIRDS"),
        ("drivers/lawrence.c", ""),
        ("net/wren.c", ""),
        ("this/explains/the/field/a.c", ""),
    ] {
        let reply = client.call("lore_activity", &json!({ "file": path }));
        let sections = items(&reply["maintainers"]).map(|it| it["section"].as_str().unwrap());
        assert_eq!(sections.collect::<Vec<_>>().join(", "), expected, "{path}");
    }
}

#[test]
fn people_lists_and_status_are_read_however_the_file_was_saved() {
    let archive = TestArchive::of(&[patch("a", "PATCH", 0, "one")]);
    let expected = json!({
        "section": "LARK",
        "status": "Odd Fixes",
        "maintainers": [BO],
        "reviewers": [CY, "Ada Voss <ada@work.example.org>"],
        "lists": ["lark@lists.example.org", "team@example.org"],
    });
    for content in [
        FILE.to_owned(),
        FILE.replace('\n', "\r"),
        format!("\u{feff}{}", FILE.replace('\n', "\r\n")),
        FILE.replace('\t', "  ").replace('\n', " \n\n"),
    ] {
        let reply = archive
            .serve_with(&content)
            .call("lore_activity", &json!({ "file": "one.c", "since": "all" }));
        assert_eq!(reply["maintainers"][0], expected);
        assert_eq!(reply["people"][0]["role"], "reviewer");
    }
}
