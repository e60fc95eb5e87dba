//! How `--maintainers` is read.

use klmcp_testkit::series::{assert_says, patch};
use klmcp_testkit::{Run, TestArchive};
use tempfile::NamedTempFile;

use crate::support::Binary;

fn saved(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

fn activity(archive: &TestArchive, content: impl AsRef<[u8]>) -> Run {
    let file = saved(content);
    let path = file.path().to_str().unwrap();
    archive.run(&["activity", "one.c", "--since=all", "--format=json", "--maintainers", path])
}

#[test]
fn another_file_or_a_broken_pattern_is_refused_with_the_cause() {
    let archive = TestArchive::of(&[patch("a", "PATCH", 0, "one")]);
    for (content, says) in [("Dear all,\n", "no section"), ("LARK\nF:\tfs/\nN:\t(lark\n", "line 3")]
    {
        let run = activity(&archive, content);
        assert_eq!(run.status, 2);
        assert_says(run.stderr, &[says]);
    }
}
