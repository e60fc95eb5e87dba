//! The queries that b4 and lei send, and those that their users wrote for lore.

use klmcp_mail::Mail;
use klmcp_query_router::Phrases;
use klmcp_testkit::inbox::{check, long_ago, search};
use klmcp_testkit::{Draft, Endpoint, TestArchive, mail, time};

use crate::support::{serve, serve_reader};

#[track_caller]
fn check_queries(server: &Endpoint, table: &[(&str, &str)]) {
    check(server, &table.iter().map(|&(query, names)| (search(query), names)).collect::<Vec<_>>());
}

#[test]
fn both_ends_of_a_date_range_count() {
    let times = ["01T00:00:00", "02T23:59:59", "03T00:00:00"];
    let at = |(name, at): (&str, &str)| mail(name).at(time(&format!("2012-03-{at}"))).text("lark");
    let mails = ["a", "b", "c"].into_iter().zip(times).map(at).collect::<Vec<_>>();
    let table = [
        ("lark", "c b a"),
        ("d:20120301..20120302", "b a"),
        ("lark AND d:20120302..", "c b"),
        ("lark AND d:..2012-03-02", "b a"),
        ("f:\"ada@example.org\" AND dt:20120302235959..20120303000000", "c b"),
        ("(lark OR wren) AND dt:20120303000000..", "c"),
        ("rt:1330732799..1330732800", "c b"),
        ("rt:0..", "c b a"),
        ("rt:86400..1330560000", "a"),
        ("d:20120304..", "404"),
        ("d:garbage..", "400"),
    ];
    check_queries(&serve(&TestArchive::of(&mails)), &table);
}

#[test]
fn a_change_id_is_found_wherever_it_stands_even_if_phrases_are_refused() {
    let id = "20120301-lark-1a2b3c4d5e6f";
    let mails = long_ago([
        mail("prose").text(format!("---\nchange-id: {id}")),
        mail("signature").text(format!("text\n-- \n2.39.5\n-- \nchange-id: {id}")),
        mail("dependent").text(format!("prerequisite-change-id: {id}:v1")),
        mail("gerrit").text("Change-Id: I1a2b3c"),
        mail("other").text("change-id: 20120301-lark-ffffffffffff"),
    ]);
    let all = "dependent signature prose";
    let table = [
        (&*format!("(nq:\"change-id: {id}\") AND d:20120301.."), all),
        (&*format!("nq:\"change-id:{id}\""), all),
        (&*format!("\"change-id: {id}\""), all),
        ("nq:\"change-id: I1a2b3c\"", "gerrit"),
    ];
    let archive = TestArchive::of(&mails);
    check_queries(&serve_reader(archive.reader().with_phrases(Phrases::Reject)), &table);
}

#[test]
fn any_subject_that_b4_pastes_finds_its_mail() {
    let titles = [
        r"lark: handle C:\",
        r#"Revert "lark: don't free (twice)""#,
        "lark: a OR b AND NOT -c",
        "lark: fix /^a|b.*/ and {x} ) ( d:soon from:me",
        "lark: 100% + $5 & more; #1?",
        "lark: “größer” als 内核",
        "lark: take struct page *",
        "Re: lark: a[i] *ptr*",
        "1a2b3c4d5e6f",
        "...",
        "",
    ];
    let draft = |(title, number)| {
        let sender = format!("Bo <bo+{number}@example.org>");
        mail(&format!("m{number}")).subject(&format!("[PATCH v2] {title}")).from(&sender)
    };
    let archive = TestArchive::of(&long_ago(titles.iter().zip(0..).map(draft)));
    let server = serve(&archive);
    for (title, number) in titles.iter().zip(0..) {
        let title = title.replace('"', "");
        let query = format!("((s:\"{title}\" AND f:\"bo+{number}@example.org\")) AND d:20120301..");
        check_queries(&server, &[(&query, &format!("m{number}"))]);
    }
    check_queries(&server, &[(r#"s:"lark: handle C:\" AND f:"bo+1@example.org""#, "404")]);
}

#[test]
fn a_sender_is_also_the_list_that_put_itself_in_from() {
    let posted = |name: &str| mail(name).header("List-Id", "<dev.lists.example.org>");
    let mails = long_ago([
        posted("masked")
            .from("Ada Voss via Dev <dev@lists.example.org>")
            .header("Reply-To", "Ada Voss <ada@example.org>"),
        posted("plain").text("We are\nFrom: dev@lists.example.org"),
    ]);
    let table = [
        ("s:untitled AND f:\"Dev@lists.example.org\"", "masked"),
        ("f:ada@example.org", "plain masked"),
        ("f:nobody@example.org", "404"),
    ];
    check_queries(&serve(&TestArchive::of(&mails)), &table);
}

#[test]
fn a_thousand_patch_ids_are_one_query() {
    let mails = long_ago(["a", "b", "c"].map(|name| mail(name).diff("x.c", &[format!("+{name}")])));
    let term = |mail: &Draft| format!("patchid:{}", Mail::parse(&mail.bytes()).patch_ids()[0]);
    let (a, c) = (term(&mails[0]), term(&mails[2]));
    let absent = (0..1000).map(|number| format!("patchid:{number:040x}")).collect::<Vec<_>>();
    let table = [
        (&*format!("{a} OR {} OR {c}", absent.join(" OR ")), "c a"),
        (&*format!("{a} {c}"), "c a"),
        (&*format!("{a} AND {c}"), "404"),
        (&*format!("{a} dfb:c {c}"), "c"),
    ];
    check_queries(&serve(&TestArchive::of(&mails)), &table);
}

#[test]
fn words_are_also_found_in_tags_diffs_and_senders() {
    let mails = long_ago([
        mail("patch").subject("[RFC PATCH v2] lark: sing").diff("x.c", &["+floppy->ready = größe"]),
        mail("reply").subject("Re: lark").text("floppy").header("List-Id", "<dev.example.org>"),
        mail("pull").subject("[GIT PULL] wren").from("Bo Lind <bo@example.org>"),
        mail("near").diff("x.c", &["+nofloppy"]).header("List-Id", "<other.example.org>"),
    ]);
    let table = [
        ("s:rfc", "patch"),
        ("s:\"GIT PULL\"", "pull"),
        ("s:\"PATCH v2 lark: sing\"", "patch"),
        ("s:\"PATCH v3 lark: sing\"", "404"),
        ("s:lark AND NOT s:Re:", "patch"),
        ("nq:floppy", "reply patch"),
        ("b:\"Floppy ready\"", "patch"),
        ("bs:flop*", "reply patch"),
        ("größe", "patch"),
        ("s:floppy", "404"),
        ("lind", "pull"),
        ("lid:dev.example.org s:lark", "reply"),
        ("q:floppy", "400"),
    ];
    check_queries(&serve(&TestArchive::of(&mails)), &table);
}

#[test]
fn subjects_paths_addresses_and_diff_lines_are_words() {
    let mails = long_ago([
        mail("pull").subject("[GIT PULL] wren updates").header("Cc", "linux-wren@example.org"),
        mail("cover").subject("[PATCH net-next v2 0/6] lark: sing"),
        mail("reply").subject("Re: [PATCH v2 1/6] lark: fly"),
        mail("patch").diff("fs/lark/blk-key.c", &["-struct nest *egg;", "+struct Lark *lark;"]),
        mail("hunk").text("--- a/x\n+++ b/x\n@@ -1 +1 @@ int lark_sing(void)\n-a\n+b"),
    ]);
    let table = [
        ("s:PULL", "pull"),
        ("s:\"PULL wren\"", "pull"),
        ("s:\"PULL wren upd\"*", "pull"),
        ("s:\"PULL updates\"", "404"),
        ("s:next", "cover"),
        ("s:\"0/6\"", "cover"),
        ("s:\"Re: [PATCH v2\"", "reply"),
        ("nq:lark_sing", "hunk"),
        ("dfn:key", "patch"),
        ("dfn:lark/blk", "patch"),
        ("dfn:ke", "404"),
        ("c:wren@example.org", "pull"),
        ("dfb:\"struct lark lark\"", "patch"),
        ("dfb:\"struct nest egg\"", "404"),
        ("s:lark +s:fly", "reply"),
        ("m:pull@example.org", "pull"),
        ("m:pull", "400"),
        ("s:lark NEAR/3 s:fly", "400"),
        ("s:lark XOR s:wren", "400"),
    ];
    check_queries(&serve(&TestArchive::of(&mails)), &table);
}
