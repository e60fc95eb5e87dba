//! What `lore_seen_before` makes of the text that it is given.

use klmcp_testkit::crash::{report, trace};
use klmcp_testkit::{TestArchive, hit_names, mail, seeded, time};
use proptest::collection::vec;
use proptest::sample::select;
use serde_json::json;

use crate::seen_crashes::ask;
use crate::support::{Client, Serve, demo};

const UAF: &str = "BUG: KASAN: use-after-free";

/// Reports, and the kind and frames that are left of each.
const FORMS: &[(&str, &str)] = &[
    (
        "BUG: kernel NULL pointer dereference, address: 0000000000000008\nOops: 0000 [#1] SMP\n\
         RIP: 0010:lark_put.isra.0+0x1b/0x70 [lark]\nCall Trace:\n ? __die+0x2/0x9\n ? stale+0x2/0x9\n \
         lark_close.cold+0x2/0x9 [lark]\n __x64_sys_close+0x2/0x9\n do_syscall_64+0x2/0x9\n\
         RIP: 0033:0x7f00deadbeef\nKernel panic - not syncing: Fatal exception",
        "null-dereference lark_put lark_close sys_close",
    ),
    (
        "Unable to handle kernel paging request at virtual address dead000000000100\n\
         Internal error: Oops: 96000004 [#1] SMP\npc : lark_put+0x1b/0x70\nlr : stale+0x2/0x9\n\
         Call trace:\n lark_put+0x1b/0x70 (P)\n __arm64_sys_close+0x2/0x9\n el0_svc+0x2/0x9",
        "bad-access lark_put sys_close",
    ),
    (
        "kernel BUG at fs/lark.c:7!\nCall Trace:\n [<ffffffff81000001>] lark_put+0x1b/0x70\n \
         [<ffffffff81000002>] ? stale+0x2/0x9\n [<ffffffff81000003>] SyS_close+0x2/0x9",
        "bug lark_put sys_close",
    ),
    (
        "BUG: KASAN: slab-out-of-bounds in lark_bit fs/lark.h:3 [inline]\n\
         BUG: KASAN: slab-out-of-bounds in lark_put+0x1b/0x70 fs/lark.c:7\nCall Trace:\n \
         helper mm/kasan/report.c:3 [inline]\n kasan_report+0x2/0x9 mm/kasan/report.c:9\n \
         __do_sys_close fs/open.c:1 [inline]\n __se_sys_close+0x2/0x9 fs/open.c:1\n\n\
         Allocated by task 7:\n __kmalloc+0x2/0x9\n lark_open+0x2/0x9\n\n\
         page last allocated via order 0\n prep_new_page+0x2/0x9",
        "out-of-bounds lark_bit lark_put sys_close lark_open",
    ),
    (
        "WARNING: possible circular locking dependency detected\n-> #1 (&a){+.+.}-{3:3}:\n \
         __mutex_lock+0x2/0x9\n lark_put+0x2/0x9\n-> #0 (&b){+.+.}-{3:3}:\n lock_acquire+0x2/0x9\n \
         lark_get+0x2/0x9\n #0: ffff8880 (&c){+.+.}-{3:3}, at: bystander+0x2/0x9",
        "locking lark_put lark_get",
    ),
    (
        "INFO: task a:7 blocked for more than 143 seconds.\nCall Trace:\n __schedule+0x2/0x9\n \
         lark_wait+0x2/0x9\nShowing all locks held in the system:\nCall Trace:\n idler+0x2/0x9",
        "hung-task lark_wait",
    ),
    (
        "Showing all locks held in the system:\n1 lock held by khungtaskd/6:\n \
         #0: ffff8870 (rcu_read_lock){....}-{1:2}, at: debug_show_all_locks+0x2/0x9\n\
         2 locks held by a/7:\n \
         #0: ffff8880 (&ring){+.+.}-{3:3}, at: lark_enter+0x2/0x9\n \
         #1: ffff8888 (writers){++++}-{0:0}, at: lark_issue+0x2/0x9\n1 lock held by b/8:\n \
         #0: ffff8888 (writers){++++}-{0:0}, at: lark_freeze+0x2/0x9",
        "- lark_enter lark_issue lark_freeze",
    ),
    (
        "rcu: INFO: rcu_preempt self-detected stall on CPU\nCall Trace:\n <IRQ>\n \
         rcu_sched_clock_irq+0x2/0x9\n </IRQ>\nRIP: 0010:lark_spin+0x2/0x9",
        "stall lark_spin",
    ),
    (
        "BUG: KCSAN: data-race in lark_get / lark_put\n\nwrite to 0xffff8880 of 4 bytes by task 7:\n \
         lark_put+0x2/0x9\n\nread to 0xffff8880 of 4 bytes by task 8:\n lark_get+0x2/0x9",
        "data-race lark_get lark_put",
    ),
    (
        "BUG: KMSAN: uninit-value in lark_put+0x2/0x9\nUninit was created at:\n lark_open+0x2/0x9",
        "uninit-value lark_put lark_open",
    ),
    (
        "UBSAN: shift-out-of-bounds in fs/lark.c:7:2\nCall Trace:\n \
         __ubsan_handle_shift_out_of_bounds+0x2/0x9\n lark_put.constprop.0+0x2/0x9",
        "undefined-behaviour lark_put",
    ),
    (
        "refcount_t: underflow; use-after-free.\n\
         WARNING: CPU: 1 PID: 7 at lib/refcount.c:28 refcount_warn_saturate+0x2/0x9\nCall Trace:\n\
         lark_put (./include/linux/kref.h:64 fs/lark.c:7) lark\n? stale (fs/lark.c:9)\nlark_close",
        "refcount lark_put lark_close",
    ),
    ("WARNING in lark_put", "warning lark_put"),
];

fn sought(client: &mut Client, text: &str) -> String {
    let sought = ask(client, text)["sought"].take();
    let words = [&sought["bug_kind"]].into_iter().chain(sought["frames"].as_array().unwrap());
    words.map(|word| word.as_str().unwrap_or("-")).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_form_of_report_is_read_alike_behind_every_prefix() {
    let mut client = demo();
    for (form, expected) in FORMS {
        for (before, after) in [
            ("", "\n"),
            ("[   12.345678][ T123] ", "\r\n"),
            ("Mar 01 12:00:00 host kernel: ", "\n"),
            ("> > <4>[Sat Mar  1 12:00:00 2025] ", "\n"),
            ("4,812,5140900,-;", "\r"),
            ("\x1b[32m[    1.000000] \x1b[0m", "\x1b[0m\n"),
        ] {
            let text: String = form.lines().flat_map(|line| [before, line, after]).collect();
            assert_eq!(sought(&mut client, &format!("\u{feff}{text}")), *expected, "{text}");
        }
    }
    let encoded =
        "Content-Transfer-Encoding: quoted-printable\n\nWARNING: at lark_=\nput+0x2/0x9=0A";
    assert_eq!(sought(&mut client, encoded), "warning lark_put");
    let wrapped = "[ 1.0] BUG: KASAN: double-free in\nlark_put+0x2/0x9\n[ 1.0]  ?\nstale+0x2/0x9\n";
    assert_eq!(sought(&mut client, wrapped), "invalid-free lark_put");
}

#[test]
fn a_log_with_several_crashes_names_them_and_any_can_be_picked() {
    let archive =
        TestArchive::of(&[report("a", UAF, "a_1 a_2"), report("b", "BUG: KMSAN: x", "b_1 b_2")]);
    let mut client = archive.serve();
    let log = trace(UAF, "a_1 a_2").repeat(2) + &trace("BUG: KMSAN: x", "b_1 b_2");
    let page = ask(&mut client, &log);
    assert_eq!(hit_names([&page]), ["a"]);
    let note = page["notes"][0].as_str().unwrap();
    assert!(
        note.contains("2 different crashes") && note.contains("2: uninit-value at line 19"),
        "{note}"
    );
    let second = client.call("lore_seen_before", &json!({ "text": log, "crash": 2 }));
    assert_eq!(hit_names([&second]), ["b"]);
    let refusal =
        client.refusal("lore_seen_before", &json!({ "text": log, "crash": 3 }), "bad_argument");
    assert!(refusal.contains("from 1 to 2"), "{refusal}");
}

#[test]
fn a_text_with_nothing_to_seek_or_too_much_is_refused_with_the_cause() {
    let mut client = demo();
    for (arguments, cause) in [
        (json!({}), "give `text` with some words"),
        (json!({ "text": "0x10 ..." }), "give `text` with some words"),
        (json!({ "text": "my laptop hangs", "crash": 1 }), "no stack frame"),
        (json!({ "text": "my laptop hangs", "message_id": "a@example.org" }), "not both"),
    ] {
        let refusal = client.refusal("lore_seen_before", &arguments, "bad_argument");
        assert!(refusal.contains(cause), "{refusal}");
    }
    let log = "[ 1.0] usb 1-1: new device\n".repeat(40_000);
    assert!(
        client
            .refusal("lore_seen_before", &json!({ "text": log }), "too_large")
            .contains("512 KiB")
    );
}

#[test]
fn any_jumble_of_reports_and_diffs_is_answered_or_refused() {
    let archive = TestArchive::of(&[report("a", UAF, "lark_put lark_close")]);
    let reader = klmcp_query_router::Archive::new(archive.dir.root());
    let service = klmcp_tools::Service::new(reader).unwrap().unbounded();
    let odd = [
        "\n",
        " ",
        "é",
        "\u{a0}",
        "+0x",
        "[",
        "\x1b[",
        "\n@@ -1 +1 @@\n",
        "\n+",
        "\n-é",
        "> ",
        "\r",
    ];
    let words = FORMS.iter().flat_map(|(form, _)| form.split_inclusive([' ', '\n']));
    let pieces = words.chain(odd.repeat(20)).collect::<Vec<_>>();
    let check = |pieces: Vec<&str>| {
        let outcome = service.call("lore_seen_before", &json!({ "text": pieces.concat() }));
        assert!(
            outcome.err().is_none_or(|error| error.code == klmcp_tools::ErrorCode::BadArgument)
        );
        Ok(())
    };
    seeded(500).run(&vec(select(pieces), 0..80), check).unwrap();
}

#[test]
fn a_diff_finds_its_patch_id_first_and_then_what_is_nearly_the_same() {
    let lines = |last: &str| {
        ["+\tlark_first(inode);", "+\tlark_second(inode,\tpage);", "-\tlark_third();", last]
            .map(String::from)
    };
    let patch = |name: &str, day: &str, path: &str, lines: &[String]| {
        mail(name).at(time(day)).subject("[PATCH] lark").diff(path, lines)
    };
    let ours = lines("+\tlark_fourth(inode);");
    let reverted = ours
        .clone()
        .map(|line| format!("{}{}", if line.starts_with('+') { '-' } else { '+' }, &line[1..]));
    let archive = TestArchive::of(&[
        patch("near", "2012-01-01", "fs/lark.c", &lines("+\tlark_other(inode);")),
        patch("same", "2012-02-01", "fs/lark.c", &ours),
        patch("moved", "2012-03-01", "fs/lark/lark.c", &ours),
        patch("elsewhere", "2012-04-01", "fs/wren.c", &ours),
        patch("revert", "2012-05-01", "fs/lark.c", &reverted),
    ]);
    let mut client = archive.serve();
    let clean = String::from_utf8(patch("new", "2025-01-01", "fs/lark.c", &ours).bytes()).unwrap();
    let behind =
        |margin: &str| clean.lines().flat_map(|line| [margin, line, "\r\n"]).collect::<String>();
    let counts = clean.lines().find(|line| line.starts_with("@@")).unwrap();
    for text in [
        clean.clone(),
        behind("> "),
        behind("    "),
        clean.replace('\t', "        "),
        clean.replace(['\t', ' '], "\u{a0}"),
        clean.replace(counts, "@@ -1,0 +1,1 @@"),
    ] {
        let page = ask(&mut client, &text);
        assert_eq!(hit_names([&page]), ["same", "moved", "near", "elsewhere"], "{text}");
        assert_eq!(page["hits"][0]["matched"], json!({ "same_patch_id": true }));
        assert_eq!(page["hits"][2]["matched"]["lines"].as_array().unwrap().len(), 3);
    }
    let both = trace(UAF, "lark_put") + &clean;
    assert!(ask(&mut client, &both)["notes"][0].as_str().unwrap().contains("crash=1"));
    let page = client.call("lore_seen_before", &json!({ "text": both, "crash": "1" }));
    assert_eq!(page["sought"]["what"], "crash");
}
