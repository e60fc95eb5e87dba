//! Whose words are whose.

use klmcp_mail::Mail;

use crate::{diff_lines, own_words, prose, sample, shown};

const DIFF: &str = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+fresh\n";
const SIGN_OFF: &str = "Signed-off-by: Bo Tern <bo@example.org>\n";
const OUTLOOK: &str = "From: Bo Tern <bo@example.org>\nSent: Tuesday, March 4, 2025\nTo: Ada Quill\n\
                       Subject: [PATCH] demo: close the leak\n";

fn with_subject(subject: &str, body: &str) -> Mail {
    let header = "From: Ada Quill <ada@example.org>\nIn-Reply-To: <parent@example.org>\n";
    Mail::parse(format!("{header}Subject: {subject}\n\n{body}").as_bytes())
}

fn reply(body: &str) -> Mail {
    with_subject("Re: [PATCH] demo: close the leak", body)
}

fn trailers(mail: &Mail) -> Vec<&str> {
    mail.trailers.iter().map(|trailer| trailer.name.as_str()).collect()
}

#[test]
fn an_unmarked_quote_can_be_found_and_is_not_the_senders_own() {
    let subject = "[PATCH] demo: close the leak";
    for opening in [
        OUTLOOK,
        &format!("-----Original Message-----\n{OUTLOOK}"),
        &OUTLOOK.replace('\n', "\n\n"),
        "-------- Original message --------\n",
        &format!(
            "*From:* Bo Tern [mailto:bo@example.org]\n*Sent:* Tuesday\n*Subject:* {subject}\n"
        ),
        &format!(
            "From: Bo Tern <bo@example.org>\nDate: Tuesday\nTo: Ada,\nCy\nSubject: {subject}\n"
        ),
        "Von: Bo Tern\nGesendet: Dienstag\nAn: Ada\nBetreff: anders\n",
        "发件人：Bo Tern\n发送时间：2025年3月4日\n主题：别的\n",
        &format!("Από: Bo Tern <bo@example.org>\nΣτάλθηκε: Τρίτη\nΘέμα: {subject}\n"),
        "On Tue, 4 Mar 2025, Bo Tern <bo@example.org> wrote:\n",
        "Am 04.03.2025 um 10:00 schrieb Bo Tern:\n",
        "Bo Tern writes:\n",
        "Bo Tern <bo@example.org> wrote on 03/04/2025 10:00:00 AM:\n",
        "Quoting Bo Tern <bo@example.org>:\n",
        ">>> Bo Tern <bo@example.org> 03/04/25 10:00 AM >>>\n",
        " ---- On Tue, 04 Mar 2025 Bo Tern <bo@example.org> wrote ----\n",
        "-------- Original message --------From: Bo Tern Date: 3/4/25\n",
        &format!("      {}", OUTLOOK.replace('\n', "\n ")),
    ] {
        let quoted =
            format!("Applied, thanks.\n\n{SIGN_OFF}---\n{DIFF}\nbase-commit: 1a2b3c4d5e6f\n");
        let mail = reply(&format!("Which board?\n\n{opening}\n{quoted}"));
        assert_eq!(own_words(&mail), "Which board?\n\n", "{opening}");
        assert!(prose(&mail).ends_with(&quoted), "{opening}");
        assert!(mail.trailers.is_empty() && mail.authors.is_empty(), "{opening}");
        assert!(!mail.has_patch() && mail.patch_ids().is_empty() && mail.base_commit.is_none());
    }
}

#[test]
fn what_stands_above_an_unmarked_quote_is_own() {
    let mail = reply(&format!(
        "Acked-by: Ada Quill <ada@example.org>\n{DIFF}\n{OUTLOOK}\n{SIGN_OFF}{DIFF}"
    ));
    assert_eq!(trailers(&mail), ["acked-by"]);
    assert_eq!(diff_lines(&mail), ["-old", "+fresh"]);
}

#[test]
fn a_diff_that_answers_an_unmarked_report_is_own() {
    let report = OUTLOOK.replace("[PATCH] demo: close the leak", "it hangs");
    let body = format!("{report}\nIt hangs.\n\nTry this:\n{DIFF}");
    let mail = with_subject("Re: it hangs", &body);
    assert_eq!(diff_lines(&mail), ["-old", "+fresh"]);
    assert!(mail.authors.is_empty() && mail.own_words.is_empty());
    assert!(!with_subject("Re: it hangs", &format!("That helps.\n{body}")).has_patch());
}

#[test]
fn a_quote_within_an_unmarked_quote_does_not_end_it() {
    let outlook = OUTLOOK.replace("Subject:", "Subject: Re:");
    let attributed = format!("{OUTLOOK}\nOn 3 Mar 2025, Cy wrote:");
    for opening in
        [&outlook, &attributed, "On 4 Mar 2025, Bo wrote:\nHi,\n\nAll.\n\nOn 3 Mar 2025, Cy wrote:"]
    {
        let mail = reply(&format!("Why?\n{opening}\n> Inner.\n\nNacked-by: Bo <bo@example.org>\n"));
        assert_eq!(own_words(&mail), "Why?\n", "{opening}");
    }
}

#[test]
fn a_reply_whose_subject_lost_its_prefix_quotes_too() {
    let body = format!("Why?\n\n{OUTLOOK}\n{SIGN_OFF}{DIFF}");
    assert!(!with_subject("[PATCH] demo: close the leak", &body).is_patch());
}

#[test]
fn answers_to_a_marked_or_deleted_quote_are_own() {
    for above in [
        format!("Hi Bo,\n\n-----Original Message-----\n{OUTLOOK}\n> Quoted.\n"),
        "Thanks for this.\n\nOn 4 Mar 2025, Bo wrote:\nHi again,\n\nTwo things.\n> Quoted.\n"
            .to_owned(),
        "On Tue, 4 Mar 2025 10:00:00 +0000\nBo van Tern <bo@example.org> wrote:\n\n".to_owned(),
        "Bo!\n\nOn Tue, Mar 4 2025 at 10:00, Bo Tern wrote:\n\n".to_owned(),
        format!("CAUTION: external.\n{OUTLOOK}\nExternal email: use caution\n\n> Quoted.\n"),
        "Thanks for this.\nOn 4 Mar 2025, Bo wrote:\n[...]\n".to_owned(),
        "I checked.\nIn 2019 the vendor wrote:\nit hangs\n".to_owned(),
        "See this.\n----- Forwarded message from Cy -----\nCc: cy@example.org\n----- End forwarded message -----\n".to_owned(),
        "It is fine.\nAs Bo wrote:\nit hangs.\n".to_owned(),
        "From: Bo Tern <bo@example.org>\nDate: Tue, 4 Mar 2025\n\n> Quoted.\n".to_owned(),
        "I see this:\n\nName: @home\nUUID: 1\nSend time: never\n\n".to_owned(),
    ] {
        let mail = reply(&format!("{above}Applied.\n\nAcked-by: Ada Quill <ada@example.org>\n"));
        assert!(own_words(&mail).contains("Applied.\n"), "{above}");
        assert_eq!(trailers(&mail), ["acked-by"], "{above}");
    }
}

#[test]
fn an_indented_quote_is_in_doubt_and_the_answer_is_own() {
    let mail = reply("On 3/4/25, 10:00 AM, \"Bo\" <bo@example.org> wrote:\n    Applied.\nWhere?\n");
    assert!(prose(&mail).ends_with("wrote:\n    Applied.\nWhere?\n"));
    assert!(own_words(&mail).ends_with("wrote:\nWhere?\n"));
}

#[test]
fn a_patch_that_is_pasted_forwarded_or_cites_a_mail_stays_one() {
    let pasted = "From: Bo Tern <bo@example.org>\nDate: Tue, 4 Mar 2025\nSubject: [PATCH] demo: close the leak\n";
    let patch = format!("\nWhy.\n\n{SIGN_OFF}---\n{DIFF}");
    for mail in [
        reply(&format!("Like so.\n\n{pasted}{patch}")),
        reply(&format!("Like so.\n-- >8 --\nFrom: bo@example.org\nSubject: Re: demo\n{patch}")),
        with_subject("FW: [PATCH] demo: close the leak", &format!("For you.\n\n{OUTLOOK}{patch}")),
        with_subject("[PATCH] demo: other", &format!("As reported:\n\n{OUTLOOK}{patch}")),
    ] {
        assert_eq!(diff_lines(&mail), ["-old", "+fresh"], "{}", mail.text);
        assert_eq!(trailers(&mail), ["signed-off-by"], "{}", mail.text);
    }
}

#[test]
fn a_cover_letter_that_cites_a_mail_keeps_its_base() {
    let body = format!("As reported:\n\n{OUTLOOK}\nIt hangs.\n\nbase-commit: 1a2b3c4d5e6f\n");
    let cover = with_subject("[PATCH 0/2] demo: rework", &body);
    assert_eq!(cover.base_commit.as_deref(), Some("1a2b3c4d5e6f"));
}

#[test]
fn a_verdict_that_is_forwarded_is_not_own() {
    let inline =
        reply("See:\n---------- Forwarded message ---------\nFrom: bo@example.org\n\nApplied.\n");
    let attached = Mail::parse(
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee:\n--b\nContent-Type: message/rfc822\n\n\
          Subject: Re: demo\n\nApplied.\n--b--\n",
    );
    for mail in [inline, attached] {
        assert_eq!(own_words(&mail), "See:\n");
        assert!(prose(&mail).contains("Applied."));
    }
}

#[test]
fn each_mark_has_its_voice() {
    for (body, is_prose, is_own) in [
        (" > Applied.\n", false, false),
        ("\t>> Applied.\n", false, false),
        ("&gt; Applied.\n", false, false),
        ("BT> Applied.\n", false, false),
        (">>>>> \"Bo\" == Bo Tern <bo@example.org> writes:\n\n    Bo> Applied.\n", false, false),
        ("| Applied.\n", true, false),
        (": Applied.\n", true, false),
        ("I ran:\n\n  > Applied.\n", true, false),
        ("crash> Applied.\n", true, false),
        ("> Quoted.\n  > Applied.\n", true, false),
        ("> Quoted.\nAQ> Applied.\n", true, true),
        ("  > 12\tApplied.\n", true, true),
        ("All errors (new ones prefixed by >>):\n\n>> Applied.\n", true, true),
    ] {
        let mail = reply(&format!("{body}Why?\n"));
        let has = |text: String| text.contains("Applied");
        assert_eq!((has(prose(&mail)), has(own_words(&mail))), (is_prose, is_own), "{body}");
        assert!(own_words(&mail).ends_with("Why?\n"), "{body}");
    }
    let report = Mail::parse(b"Subject: it hangs\n\n  > modprobe demo\n");
    assert_eq!(own_words(&report), "  > modprobe demo\n");
}

#[test]
fn an_answer_with_a_mark_inside_an_unmarked_quote_can_be_found() {
    assert!(
        prose(&reply(&format!("See inline.\n{OUTLOOK}\nWhy?\n  >> Because.\nXY> So.\n")))
            .ends_with("Because.\nXY> So.\n")
    );
}

#[test]
fn lotus_notes_quotes_without_labels() {
    for fields in [
        "\nTo\nAda\ncc\nSubject\nRe: demo: close the leak",
        "To: Ada\ncc:\nSubject: demo: close the leak",
    ] {
        let mail = reply(&format!("Why?\nBo Tern\n03/04/2025 10:00 AM\n{fields}\n\nApplied.\n"));
        assert!(
            !own_words(&mail).contains("Applied") && prose(&mail).contains("Applied"),
            "{fields}"
        );
    }
}

#[test]
fn the_senders_signed_patch_ends_an_unmarked_quote_at_its_scissors() {
    let patch = format!(
        "-- >8 --\nSubject: demo\n\nSigned-off-by: Ada Quill <ada@example.org>\n---\n{DIFF}"
    );
    let mail = reply(&format!("Like so?\n{OUTLOOK}\n{SIGN_OFF}{patch}"));
    assert_eq!(
        (trailers(&mail), diff_lines(&mail)),
        (vec!["signed-off-by"], vec!["-old", "+fresh"])
    );
}

#[test]
fn html_quotes_with_its_markup() {
    assert_eq!(sample("html-quote").text.trim_end(), "Why?\n> Applied.\n>  > Deeper.\nIndented.");
}

#[test]
fn a_mail_between_scissors_gives_no_author_and_no_trailer() {
    let excerpt = "---8<---\nFrom: Cy Wren <cy@example.org>\nSubject: a sample\n\n\
                   Nacked-by: Cy Wren <cy@example.org>\n--->8---\n";
    let patch =
        with_subject("[PATCH] demo", &format!("It takes:\n{excerpt}\n{SIGN_OFF}---\n{DIFF}"));
    assert_eq!(trailers(&patch), ["signed-off-by"]);
    assert_eq!((&patch.patches[0].author, &patch.patches[0].title), (&None, &None));
    let answer = reply(&format!("I got:\n{excerpt}Odd.\n"));
    assert!(answer.trailers.is_empty() && own_words(&answer).ends_with("Odd.\n"));
    for mail in [patch, answer] {
        assert_eq!(shown(&mail.authors), [""; 0]);
        assert!(prose(&mail).contains("Cy Wren"));
    }
}

#[test]
fn a_signature_is_short() {
    let log = "[    1.000000] demo: timeout\n";
    let long = "One line of many.\n".repeat(7);
    for (below, kept) in [
        ("Ada\nExample Ltd\n", ""),
        ("Ada\n\nPS: It hangs.\n", "\nPS: It hangs.\n"),
        (log, log),
        (&format!("Ada\n{log}"), &format!("Ada\n{log}")),
        (&long, &long),
        ("Ada\nReported-by: Ada <ada@example.org>\n", ""),
        ("Acked-by: Ada <ada@example.org>\n", "Acked-by: Ada <ada@example.org>\n"),
    ] {
        assert_eq!(own_words(&reply(&format!("Words.\n-- \n{below}"))), format!("Words.\n{kept}"));
    }
}
