//! What matches what. Each case is put both to `Text::find` and to an index.

use klmcp_bm25::{Error, Scope, Text};

use crate::archive::{Archive, doc, text};

/// In each of `hits`, braces enclose the match.
#[track_caller]
fn check(typed: &str, hits: &[&str], misses: &[&str]) {
    let text = text(typed);
    let cases = || (0..).zip(hits.iter().chain(misses));
    let docs: Vec<_> =
        cases().map(|(id, case)| doc(id, "", &case.replace(['{', '}'], ""))).collect();
    let proposed = Archive::of(&[&docs]).propose(&text, Scope::Prose);
    for ((id, case), doc) in cases().zip(&docs) {
        let expected = case.find('{').zip(case.find('}')).map(|(open, close)| open..close - 1);
        assert_eq!(text.find(&doc.prose[0]), expected, "{typed} in {case}");
        if expected.is_some() || !text.is_phrase() {
            assert_eq!(proposed.contains(id), expected.is_some(), "index: {typed} in {case}");
        }
    }
}

#[test]
fn a_word_matches_whole_in_any_case() {
    check("Lock", &["a {LOCK}.", "un-{lock}", "it's {lock}'s"], &["locks", "unlock", "lock2"]);
    check("kfree()", &["{kfree}(p)"], &["kvfree()"]);
    check("Müller", &["{MÜLLER}", "“{müller}”"], &["Muller", "Müllers"]);
    check("οδος", &["{ΟΔΟΣ}"], &[]);
    check("İz", &["{İZ}"], &["z"]);
}

#[test]
fn an_identifier_is_found_by_its_parts_but_is_not_split() {
    check("unlink", &["__skb_{unlink}", "{unlink}_at", "é_{unlink}"], &["skb_unlinked"]);
    check("skb_unlink", &["{skb_unlink}()"], &["__skb_unlink", "skb unlink", "skb_unlink_all"]);
}

#[test]
fn a_star_makes_a_prefix_of_the_word_it_touches() {
    check("unl*", &["{unl}", "{Unlock}", "skb_{unlink}"], &["un", "runlevel"]);
    check("skb_*", &["{skb_put}"], &["skb", "__skb_put"]);
    check("struct page *", &["{struct page} *p"], &["struct pagevec"]);
    check("use after fr*", &["{use-after-free}"], &["use after skb_free", "user after free"]);
    check("CVE-2024-12*", &["{CVE-2024-12345}"], &["CVE-2024-21345"]);
}

#[test]
fn a_phrase_is_whole_words_in_order() {
    check(
        "use-after-free",
        &["a {use after\n  free}", "use {use, after (free})"],
        &["use_after_free", "reuse after free", "free after use", "use after the free"],
    );
    check("fs/f2fs/data.c", &["a/{fs/f2fs/data.c}:120"], &["fs/f2fs/data.h"]);
    check("a a b", &["a {a a b}"], &["a b"]);
}

#[test]
fn each_cjk_character_is_a_word() {
    check("内核", &["Linux{内核}文档"], &["核内"]);
    check("linux", &["在{Linux}内核"], &[]);
    check("커널", &["{커널}은"], &[]);
}

#[test]
fn an_address_is_one_term_wherever_it_stands() {
    let hits = [
        "Foo <{Foo@Example.org}>",
        "Ask {foo@example.org}.",
        "mailto:{foo@example.org}?subject=x",
        "https://lore.kernel.org/r/{foo@example.org}/T/",
        "--to={foo@example.org},bar@example.org",
        "see...{foo@example.org}--or not",
        "'{foo@example.org}'",
        "联系{foo@example.org}谢谢",
    ];
    let misses = ["foo example org", "a.foo@example.org", "foo@example.org.uk", "foo@example.orgy"];
    for typed in ["foo@example.org", "<foo@example.org>", "FOO@example.org."] {
        assert!(!text(typed).is_phrase());
        check(typed, &hits, &misses);
    }
    check("example", &["foo@{example}.org"], &[]);
    check("2024.12-1-a+b@x.y", &["/r/{2024.12-1-a+b@x.y}/"], &["2024.12-2-a+b@x.y"]);
}

#[test]
fn an_odd_address_is_a_phrase() {
    assert!(text("CA+x=y/z@mail.example").is_phrase());
    check("CA+x=y/z@mail.example", &["/r/{CA+x=y/z@mail.example}/"], &["z@mail.example"]);
    check("torvalds@linux", &["{torvalds@linux}-foundation.org"], &[]);
}

#[test]
fn a_cve_id_is_one_term() {
    assert!(!text("CVE-2024-1234").is_phrase());
    check(
        "CVE-2024-1234",
        &["({cve-2024-1234}).", "{CVE-2024-\n1234}", "{CVE‑2024‑1234}", "fix_{CVE_2024_1234}_v2"],
        &["CVE-2024-12345", "CVE-2023-1234 in 2024"],
    );
    check("2024", &["CVE-{2024}-1234"], &[]);
}

#[test]
fn no_word_is_too_long() {
    for len in [40, 127, 128, 129, 70_000] {
        for letter in ["a", "é"] {
            let word = format!("x{}", letter.repeat(len - 1));
            let (hit, longer) = (format!("{{{word}}}"), format!("{word}b"));
            let other = format!("x{}b", letter.repeat(len - 2));
            check(&word, &[&hit], &[&longer, &other]);
            check(&format!("{word}*"), &[&hit, &format!("{{{longer}}}")], &[&other]);
        }
    }
}

#[test]
fn punctuation_alone_is_no_text() {
    for typed in ["", " ", "*", "->", "—"] {
        assert_eq!(Text::parse(typed), None);
    }
}

#[test]
fn a_phrase_is_never_answered_as_a_bag_of_words() {
    let archive = Archive::of(&[&[doc(0, "b a", "")]]);
    assert!(matches!(archive.index.matching(&text("a b"), Scope::Both), Err(Error::Phrase)));
}

#[test]
fn pair_filters_drop_nearly_all_that_only_hold_the_words() {
    let filler = |id: u32| (0..40 + id % 50).map(|n| format!("w{id}x{n} ")).collect::<String>();
    let docs: Vec<_> = (0..1000).map(|id| doc(id, "", &(filler(id) + "been has"))).collect();
    let archive = Archive::of(&[&docs]);
    assert_eq!(archive.propose(&text("been has"), Scope::Both).len(), 1000);
    assert!(archive.propose(&text("has been"), Scope::Both).len() < 30);
}
