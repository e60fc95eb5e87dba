//! What a tree adds to `lore_patch_status`.

use klmcp_testkit::{Draft, Repository, TestArchive, mail, time};
use serde_json::{Value, json};

use crate::support::Serve;

/// The last commit, as it was posted before it was made.
fn posted(repository: &Repository, name: &str, subject: &str) -> Draft {
    let diff = repository.git(&["show", "--format=", "HEAD"]);
    mail(name)
        .at(time("2024-12-01") + name.len() as i64)
        .subject(subject)
        .text("Why.\n---")
        .text(diff)
}

#[test]
fn a_tree_makes_it_certain_and_leads_from_any_commit_to_its_mail() {
    let repository = Repository::new();
    repository.write("a.c", "one\n").commit("start");
    let first = repository.write("a.c", "one\ntwo\n").commit("lark: as the maintainer puts it");
    let mut mails = vec![
        posted(&repository, "v1", "[PATCH] lark: two"),
        posted(&repository, "v2-", "[PATCH v2] lark: two"),
    ];
    let second = repository
        .write("b.c", "b\n")
        .commit("lark: b\n\nLink: https://lore.kernel.org/r/b1@example.org");
    mails.extend([
        posted(&repository, "b1", "[PATCH] lark: b"),
        posted(&repository, "b2-", "[PATCH v2] lark: b"),
    ]);
    let fix = repository
        .write("c.c", "c\n")
        .commit(&format!("lark: c\n\nFixes: {} (\"x\")", &first[..12]));
    let undo = repository
        .remove("b.c")
        .commit(&format!("Revert \"lark: b\"\n\nThis reverts commit {second}."));
    let archive = TestArchive::of(&mails);
    archive.check(&[("applied:yes", "")]);

    repository.add_to(&archive, "linux");
    archive.check_with_reindex(&[("applied:yes", "v2- b1"), (&format!("applied:{first}"), "v2-")]);
    let mut client = archive.serve();
    let mut fate =
        |commit: &str| client.call("lore_patch_status", &json!({ "commit": &commit[..10] }));
    let one = fate(&first);
    assert_eq!(
        [&one["confidence"], &one["commit"], &one["later_fixes"][0]["commit"]],
        ["certain", &first, &fix]
    );
    assert_eq!(one["patch"]["message_id"], "v2-@example.org");
    assert_eq!(fate(&second)["reverts"][0]["commit"], undo);
    let unposted = fate(&fix);
    assert_eq!(
        (&unposted["patch"], &unposted["evidence"][0]["branch"]),
        (&Value::Null, &json!("linux"))
    );
}

#[test]
fn a_link_ties_an_edited_and_retitled_commit_to_its_posting_but_not_a_follow_up() {
    let repository = Repository::new();
    let start = repository.write("a.c", "one\n").commit("start");
    let author = format!("Ada <{}>", repository.git(&["show", "-s", "--format=%ae"]).trim());
    let patch = |name: &str| {
        let draft = mail(name).at(time("2024-12-01")).from(&author);
        draft.subject(&format!("[PATCH] lark: {name}")).diff("a.c", &[format!("+{name}();")])
    };
    let link = |name: &str| format!("Link: https://patch.msgid.link/{name}@example.org");
    let edited = repository.write("a.c", "2\n").commit(&format!("lark: 2\n\n{}", link("edited")));
    let fixes = format!("Fixes: {} (\"start\")", &start[..12]);
    repository.write("a.c", "3\n").commit(&format!("lark: 3\n\n{fixes}\n{}", link("fixed")));
    repository.write("a.c", "4\n").commit(&format!("lark: 4\n\n{}\n{}", link("cited"), link("x")));
    let archive = TestArchive::of(&["edited", "fixed", "cited"].map(patch));
    repository.add_to(&archive, "linux");
    archive.check(&[("applied:yes", "edited")]);
    let fate = archive.serve().call("lore_patch_status", &json!({ "commit": edited }));
    assert_eq!([&fate["confidence"], &fate["evidence"][0]["kind"]], ["high", "git_tree_link"]);
}
