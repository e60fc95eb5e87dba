//! `klmcp setup`, with a real checkout and an upstream on loopback.

use std::fs::{self, File};

use klmcp_testkit::series::assert_says;
use klmcp_testkit::{MANIFEST, Repository, Run, World, held, isolated, pipe, run};

use crate::support::{Binary, done, refused};

const MAINTAINERS: &str = "\
LARK FILE SYSTEM
M:\tBo Lind <bo@example.org>
L:\tlinux-lark@example.org
L:\tlark-private@example.org
F:\tfs/lark/

WREN DRIVER
L:\tnetdev@example.org
F:\tdrivers/wren/

THE REST
L:\tlinux-kernel@example.org
F:\t*
F:\t*/
";

/// `origin` has a commit to the driver by somebody else. The user's own, to the file system, is local.
fn checkout() -> Repository {
    let checkout = Repository::new();
    checkout.git(&["config", "user.email", "ada@example.org"]);
    checkout
        .write("MAINTAINERS", MAINTAINERS)
        .write("drivers/wren/tx.c", "tx")
        .git(&["add", "--all"]);
    checkout.git(&["commit", "--message=a", "--author=Bo Lind <bo@example.org>"]);
    checkout.git(&["update-ref", "refs/remotes/origin/master", "HEAD"]);
    checkout.write("fs/lark/file.c", "file").git(&["add", "--all"]);
    // Only recent commits count, so this one has today's date.
    let commit = ["-c", "user.name=Ada Voss", "commit", "--message=b"];
    pipe(isolated("git").current_dir(&checkout.path).args(commit), b"");
    checkout
}

fn upstream() -> World {
    let world = World::new();
    for (list, name) in [("linux-lark", "lark"), ("netdev", "net"), ("lkml", "all")] {
        world.shard(list, 0, name);
    }
    world
}

fn setup(world: &World, checkout: &Repository, options: &[&str], typed: &str) -> Run {
    fs::write(world.scratch("typed"), typed).unwrap();
    let mut command = world.archive.command();
    command.args(["setup", "--since", "2024", "--upstream", &world.site.url]).args(options);
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(checkout.path.join("fs"));
    run(command.stdin(File::open(world.scratch("typed")).unwrap()))
}

#[test]
fn it_goes_from_the_users_commits_to_an_archive_with_their_lists_tree_and_maintainers() {
    let (world, checkout) = (upstream(), checkout());
    let said = done(setup(&world, &checkout, &[], "y\n"));
    assert_says(
        &said,
        &["linux-lark ", "at most 1.00 GiB", "lark-private@example.org", "left out"],
    );
    world.holds("lark");
    assert_eq!(held(&world.archive), "origin:a", "the user's own commit is not applied yet");
    assert_says(world.archive.run(&["activity", "--file", "fs/lark/file.c"]).stdout, &["Bo Lind"]);

    let line =
        said.lines().find_map(|line| line.split_once("claude mcp add kernel-lore -- ")).unwrap().1;
    let words = shlex::split(line).unwrap();
    let mut client =
        klmcp_testkit::Client::start(klmcp_testkit::program(&words[0]).args(&words[1..]));
    assert_eq!(client.call("lore_search", &serde_json::json!({ "query": "rt:all" }))["total"], 1);
}

#[test]
fn it_downloads_and_follows_nothing_without_a_yes() {
    let (world, checkout) = (upstream(), checkout());
    for typed in ["", "n\n"] {
        let run = setup(&world, &checkout, &[], typed);
        assert!(run.status == 1 && run.stderr.contains("nothing was fetched"), "{run:?}");
        assert_eq!(world.site.paths(), [MANIFEST]);
    }
    done(setup(&world, &checkout, &["--list", "netdev,linux-kernel", "--yes"], ""));
    world.holds("all net");
}

#[test]
fn it_says_what_to_do_where_it_has_nothing_to_go_by() {
    let (world, checkout) = (upstream(), checkout());
    checkout.git(&["config", "user.email", "new@example.org"]);
    refused(setup(&world, &checkout, &[], ""), "name some with --list");
    checkout.remove("MAINTAINERS");
    refused(setup(&world, &checkout, &[], ""), "give the path of a kernel checkout");
    assert_eq!(world.site.paths(), [""; 0]);
}

#[test]
fn it_leaves_the_time_of_an_earlier_sync_alone() {
    let (world, checkout) = (upstream(), checkout());
    done(world.archive.run(&["sync", "--upstream", &world.site.url, "netdev"]));
    done(run(world.archive.command().args(["setup", "--yes"]).arg(&checkout.path)));
    let status = done(world.archive.run(&["status"]));
    assert!(status.contains("linux-lark") && !status.contains("since"), "{status}");
}
