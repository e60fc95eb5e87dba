//! A commit's patch-id is git's, and that of the mail that `git format-patch` makes of it.

use std::os::unix::fs::{PermissionsExt, symlink};

use klmcp_mail::Mail;
use klmcp_testkit::{CommitLookup, Repository, TestArchive, seeded};
use proptest::prelude::Rng;

/// Compares every commit, and returns how many have an id.
#[track_caller]
fn compare(git: &Repository) -> usize {
    let archive = TestArchive::new();
    git.add_to(&archive, "linux");
    let mut with_id = 0;
    for id in git.git(&["rev-list", "HEAD"]).lines() {
        let own = archive.snapshot().commits(&CommitLookup::Id(id.into())).unwrap().remove(0);
        let shown = git.pipe(&["show", "--full-index", "--diff-merges=off", id], b"");
        let printed = String::from_utf8(git.pipe(&["patch-id", "--stable"], &shown)).unwrap();
        assert_eq!(own.patch_id.as_deref(), printed.get(..40), "{}", shown.escape_ascii());
        if own.patch_id.is_some() && str::from_utf8(&shown).is_ok() {
            let posted = Mail::parse(&git.pipe(&["format-patch", "-1", "--stdout", id], b""));
            assert_eq!(posted.patch_ids(), Vec::from_iter(own.patch_id.clone()), "{}", own.subject);
        }
        with_id += usize::from(own.patch_id.is_some());
    }
    with_id
}

fn lines(word: &str, count: usize) -> String {
    (0..count).map(|number| format!("\t{word}({number});\n")).collect()
}

#[test]
fn every_kind_of_change() {
    let git = Repository::new();
    let chmod = |path: &str, mode| {
        std::fs::set_permissions(git.path.join(path), PermissionsExt::from_mode(mode)).unwrap();
    };
    let (a, b) = (lines("a", 40), lines("b", 30));
    git.write("a.c", &a).write("a/b.c", &b).write("a-z", "z\n").write("z", "z\n").commit("root");
    git.write("a.c", a.replace("(3)", "(x)").replace("(10)", "(y)").replace("(18)", "(z)"));
    git.commit("hunks that touch, and that do not");
    git.write("z", "no newline").commit("no newline at the end");
    git.write("z", "no newline\r\nand CRLF\r\n").commit("CRLF");
    git.write("z", b"Latin \xe9\n").commit("no UTF-8");
    chmod("a-z", 0o755);
    git.commit("a mode alone");
    chmod("a-z", 0o644);
    chmod("a.c", 0o755);
    git.write("a.c", &a).commit("a mode before a mode with a change");
    git.write("empty", "").write("z", "z\n").commit("an empty file before a change");
    git.remove("empty").write("void", "").commit("an empty file renamed");
    git.remove("void").commit("an empty file deleted");
    git.remove("a/b.c").write("m/b.c", &b).write("z", "y\n").commit("a rename before a change");
    git.remove("m/b.c").write("b.c", b.replace("(7)", "(seven)")).commit("a move with a change");
    git.remove("a.c").write("c.c", a.replace("(1", "(one")).commit("a rename, change and mode");
    git.remove("b.c").write("d.c", lines("b", 9) + &lines("d", 21)).commit("too unlike to pair");
    git.write("p/one", &a).write("p/two", &a).write("p/three", &b).commit("twins");
    git.remove("p/one").remove("p/two").remove("p/three").write("q/two", &a).write("q/x", &a);
    git.write("q/four", &b[..170]).write("q/five", &b[..210]).commit("twins and rivals renamed");
    git.write("logo", b"\0\x01").write("z", "x\n").commit("a binary file before a change");
    git.write("logo", b"\0\x02").commit("a binary file alone");
    git.remove("logo").commit("a binary file deleted");
    git.write("sp ace", "s\n").write("grüß \"x\"", "g\n").commit("odd names");
    git.remove("grüß \"x\"").write("größer", "g\n").commit("an odd name renamed");
    git.remove("z");
    symlink("c.c", git.path.join("z")).unwrap();
    git.commit("a file becomes a link");
    git.remove("a-z").write("a-z/in", "in\n").commit("a file becomes a folder");
    git.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},sub", "1".repeat(40))]);
    git.commit_index("a submodule");
    git.commit_index("nothing");
    git.git(&["checkout", "--quiet", "-b", "side", "HEAD~"]);
    git.write("side", "side\n").commit("on the side");
    git.git(&["merge", "--quiet", "--no-ff", "-m", "a merge", "master"]);
    assert_eq!(compare(&git), 25);
}

/// Code repeats its lines, so most edits of it have many diffs, of which git's must be found.
#[test]
fn random_edits_and_renames_of_repetitive_code() {
    let common =
        ["", "", "{", "}", "\t}", "\treturn 0;", "\tif (err)", "\t\tgoto out;", "/*", " */"];
    let (git, mut runner) = (Repository::new(), seeded(1));
    let mut below = |end: usize| runner.rng().next_u32() as usize % end;
    let mut files = [0, 1, 2].map(|number| (format!("{number}.c"), Vec::<String>::new()));
    for round in 0..60 {
        for (path, lines) in &mut files {
            for _ in 0..if round == 0 { 60 } else { below(8) } {
                let start = below(lines.len() + 1);
                let end = lines.len().min(start + below(5));
                let new = (0..below(9)).map(|_| match common.get(below(14)) {
                    Some(line) => format!("{line}\n"),
                    None => format!("\tcall({});\n", below(200)),
                });
                lines.splice(start..end, new.collect::<Vec<_>>());
            }
            if round > 0 && below(5) == 0 {
                git.remove(path);
                *path = format!("{round}/{}{}", ["", "x"][below(2)], &path[path.len() - 3..]);
            }
            git.write(path, lines.concat());
        }
        git.commit("edit");
    }
    assert_eq!(compare(&git), 60);
}
