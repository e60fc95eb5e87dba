//! Queries that old mail can come to match.

use std::time::Duration;

use klmcp_ops::{Destination, Error, PullOptions, SaveOptions};
use klmcp_testkit::watches::{take, watch_dir};
use klmcp_testkit::{Draft, TestArchive, mail, numbered, time};

use super::{add, deliver, ingest, save, searches, with_old_segment};
use crate::support::{location, publish_to};

const BO: &str = "Bo Lind <bo@example.org>";

/// Saves each query, and after each step compares what it has delivered. `|` parts the steps.
#[track_caller]
fn check(archive: &TestArchive, steps: &[(&str, &dyn Fn())], table: &[(&str, &str)]) {
    let name = |index: usize| format!("w{index}");
    let mut found = vec![Vec::new(); table.len()];
    table.iter().enumerate().for_each(|(index, (query, _))| save(archive, &name(index), query));
    for (day, step) in steps {
        step();
        deliver(archive, day);
        found.iter_mut().enumerate().for_each(|(index, all)| all.push(take(archive, &name(index))));
    }
    let found = found.iter().map(|steps| steps.join("|")).collect::<Vec<_>>();
    let found = table.iter().zip(&found).map(|((query, _), found)| (*query, found.as_str()));
    assert_eq!(found.collect::<Vec<_>>(), table);
}

fn patch(name: &str, tags: &str, line: &str) -> Draft {
    let subject = format!("[{tags}] lark: {name}");
    mail(name).subject(&subject).text("Why.").diff(&format!("fs/{name}.c"), &[line])
}

#[test]
fn threads_states_lists_and_diffs() {
    let cover = mail("cover").subject("[PATCH 0/1] lark: a series");
    let archive = with_old_segment(&[patch("p", "PATCH", "+kfree(old);"), cover, mail("root")]);
    add(&archive, "mm", &[mail("first-of-mm")]);
    let reply = |name: &str| mail(name).from(BO).subject("Re: it").below(&["p"]);
    let first =
        [reply("why").text("Why?"), patch("q", "PATCH 1/1", "+kfree(b);").below(&["cover"])];
    let second = [reply("ack").text(format!("Acked-by: {BO}")), mail("join").below(&["root", "p"])];
    check(
        &archive,
        &[
            ("2025-07-01", &|| add(&archive, "dev", &first)),
            ("2025-07-01", &|| add(&archive, "dev", &second)),
            ("2025-07-01", &|| add(&archive, "mm", &[mail("root")])),
        ],
        &[
            ("thread:{f:lind}", "p why|ack join root|"),
            ("thread:p@example.org", "why|ack join root|"),
            ("mid:join@example.org", "|join|"),
            ("state:discussed", "p||"),
            ("state:reviewed", "|p|"),
            ("dfn:fs/q.c", "cover q||"),
            (r"/^\+kfree\(.*\);/", "q||"),
            ("l:mm OR b:\"acked by\"", "|ack|root"),
        ],
    );
}

#[test]
fn a_removal_frees_the_rest_of_a_thread_that_was_excluded() {
    let answer = mail("answer").from(BO).below(&["ask"]);
    let archive = with_old_segment(&[mail("ask").text("zebra")]);
    let mut shard = archive.shard("mm", 0);
    shard.add(std::slice::from_ref(&answer));
    ingest(&archive);
    shard.remove(&answer);
    check(
        &archive,
        &[("2025-07-01", &|| ingest(&archive))],
        &[("zebra -thread:{f:lind}", "ask"), ("zebra -thread:answer@example.org", "ask")],
    );
}

#[test]
fn relative_dates_miss_nothing_between_runs_and_need_no_new_mail() {
    let on = |day: &str| mail(&day[5..]).at(time(day) + 3600).text("zebra");
    let archive = with_old_segment(&[on("2025-06-01"), on("2025-06-28")]);
    let new = [on("2025-05-01"), on("2025-07-02"), on("2025-07-09")];
    check(
        &archive,
        &[("2025-07-10", &|| add(&archive, "dev", &new)), ("2025-08-01", &|| ())],
        &[
            ("zebra rt:1d", "07-02 07-09|"),
            ("zebra d:today", "07-02 07-09|"),
            ("zebra d:..1.week.ago", "05-01 06-28 07-02|07-09"),
            ("zebra -rt:1w", "05-01 06-28 07-02|07-09"),
            ("thread:{zebra d:2.weeks.ago}", "|06-28 07-02 07-09"),
            ("zebra d:2025-05", "05-01|"),
        ],
    );
}

#[test]
fn a_search_of_old_mail_has_a_time_limit_in_whole_seconds() {
    let archive = TestArchive::of(&[patch("p", "PATCH", "+x")]);
    let add = |name: &str, query: &str, timeout: Duration| {
        let mut options = SaveOptions::default();
        options.timeout = timeout;
        let command = Destination::command("cat").unwrap();
        searches(&archive, "2025-07-01").add(name, query, command, options)
    };
    assert!(matches!(add("a", "state:reviewed", Duration::ZERO), Err(Error::SearchTooSlow(0))));
    add("b", "lark", Duration::from_millis(500)).unwrap();
    let stored = std::fs::read_to_string(watch_dir(&archive).join("b/watch.json")).unwrap();
    assert!(stored.contains("\"timeout\": 1\n"), "{stored}");
}

#[test]
fn a_bare_message_id_finds_the_old_mail_that_names_it_once_its_own_mail_is_taken_down() {
    let archive = with_old_segment(&[mail("mention").text("see gone@example.org")]);
    add(&archive, "dev", &[mail("gone")]);
    let take_down = || _ = klmcp_ops::redact(&archive.dir, "gone@example.org", false).unwrap();
    check(&archive, &[("2025-07-01", &take_down)], &[("gone@example.org", "mention")]);
}

#[test]
fn mail_that_an_older_snapshot_brings_back_is_new() {
    let archive = with_old_segment(&[]);
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("back").text("zebra")]).add(&numbered(0..40));
    ingest(&archive);
    let storage = archive.scratch("storage").display().to_string();
    assert!(publish_to(&archive, &storage).is_ok());
    shard.remove(&mail("back").text("zebra"));
    ingest(&archive);
    let mut options = PullOptions::default();
    options.replace = true;
    let pull = || _ = klmcp_ops::pull(&archive.dir, &location(&storage), options, &|_| ()).unwrap();
    check(&archive, &[("2025-07-01", &pull)], &[("zebra", "back")]);
}
