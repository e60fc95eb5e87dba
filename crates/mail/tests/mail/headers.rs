//! Ids, people, references, times and the identity of copies.

use klmcp_mail::{Defect, Mail, lore_url, message_id_from_url};

use crate::{raw, sample, shown};

const SENT: i64 = 1_700_000_000;
const ARCHIVED: i64 = 1_750_000_000;

#[test]
fn an_ordinary_patch() {
    let mail = sample("patch");
    assert_eq!(mail.message_id, "one@example.org");
    assert_eq!(mail.sender.to_string(), "Ada Quill <ada@example.org>");
    assert_eq!(shown(&mail.authors), ["Bo Tern <bo@example.org>"]);
    assert_eq!(
        shown(&mail.to),
        ["demo@lists.example.org", "Cy Wren <cy@example.org>", "di@example.org"]
    );
    assert_eq!(shown(&mail.cc), ["Tern, Bo <bo@example.org>", "ed@example.org"]);
    assert_eq!(mail.list_id.as_deref(), Some("demo.lists.example.org"));
    assert_eq!(mail.defects, []);
}

#[test]
fn framing_does_not_matter() {
    let text = String::from_utf8(raw("patch")).unwrap();
    for framed in [
        format!("From ada@example.org Tue Nov 14 22:13:20 2023\n{text}"),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.trim_end().to_owned(),
    ] {
        assert_eq!(Mail::parse(framed.as_bytes()), sample("patch"));
    }
}

#[test]
fn odd_message_ids_are_kept_as_written() {
    assert_eq!(sample("bare-id").message_id, "1234abcd-0000-1111");
    assert_eq!(sample("folded-id").message_id, "a/b+c=$d%e@example.org/");
}

#[test]
fn the_first_of_several_ids_names_the_mail() {
    let mail = sample("several-ids");
    assert_eq!(mail.message_id, "one@example.org");
    assert_eq!(mail.other_ids, ["two@example.org", "three@example.org"]);
    assert_eq!(mail.defects, [Defect::SeveralMessageIds]);
}

#[test]
fn a_missing_id_is_derived_from_the_content() {
    let mail = sample("no-id");
    assert_eq!(mail.defects, [Defect::MissingMessageId]);
    let relayed = [b"Received: by b; 14 Nov 2023 22:15:00 +0000\n".to_vec(), raw("no-id")].concat();
    assert_eq!(Mail::parse(&relayed).message_id, mail.message_id);
    let longer = [raw("no-id"), b"More.\n".to_vec()].concat();
    assert_ne!(Mail::parse(&longer).message_id, mail.message_id);
}

#[test]
fn two_senders_and_no_subject() {
    let mail = sample("two-senders-no-subject");
    assert_eq!(mail.sender.to_string(), "Quill, Ada <ada@example.org>");
    assert_eq!(shown(&mail.authors), ["Bo Tern <bo@example.org>"]);
    assert_eq!(mail.defects, [Defect::MissingSubject]);
    assert!(mail.is_patch());
}

#[test]
fn rewritten_senders_are_restored() {
    for name in ["patch-via-mailman", "b4-relay"] {
        assert_eq!(sample(name).sender.to_string(), "Ada Quill <ada@example.org>", "{name}");
    }
    let pasted =
        String::from_utf8(raw("patch-via-mailman")).unwrap().replace(" via ", "\u{a0}via\u{a0}");
    assert_eq!(Mail::parse(pasted.as_bytes()).sender.address, "ada@example.org");
}

#[test]
fn references_end_in_the_parent() {
    let (root, last) = ("root@example.org", "last@example.org");
    for (name, references) in [
        ("empty-in-reply-to", &[root, last][..]),
        ("misordered-references", &[root, last]),
        ("encoded-in-reply-to", &[root, last]),
        ("self-reference", &[root]),
        ("lone-gateway-id", &[]),
        ("junk-references", &[]),
    ] {
        let mail = sample(name);
        assert_eq!(mail.references, references, "{name}");
        assert_eq!(mail.parent.as_deref(), references.last().copied(), "{name}");
    }
}

#[test]
fn implausible_times_are_overruled() {
    for (name, date, sent, received, defects) in [
        ("patch", Some(SENT), SENT, SENT + 100, &[][..]),
        ("date-gmt", Some(SENT), SENT, SENT, &[]),
        ("date-without-zone", Some(SENT), SENT, SENT, &[]),
        ("date-1853", Some(-3_692_131_200), ARCHIVED, ARCHIVED, &[Defect::ImplausibleDate]),
        ("date-2077", Some(3_376_684_800), SENT + 100, SENT + 100, &[Defect::ImplausibleDate]),
        ("date-unreadable", None, ARCHIVED, ARCHIVED, &[Defect::MissingDate]),
    ] {
        let mail = sample(name);
        assert_eq!(mail.date, date, "{name}");
        let times = mail.times(ARCHIVED);
        assert_eq!((times.sent, times.received), (sent, received), "{name}");
        assert_eq!(mail.defects, defects, "{name}");
    }
}

#[test]
fn copies_share_an_identity_and_rank_by_alteration() {
    for (pristine, altered, alteration) in [
        ("patch", "patch-via-mailman", 3),
        ("reply-with-html-and-image", "reply-stripped-by-mailman", 2),
    ] {
        let (pristine, altered) = (sample(pristine), sample(altered));
        assert_eq!(pristine.identity(), altered.identity());
        assert_eq!((pristine.alteration(), altered.alteration()), (0, alteration));
    }
}

#[test]
fn a_reused_id_does_not_merge_different_mail() {
    let text = String::from_utf8(raw("patch")).unwrap();
    for (old, new) in [
        ("v2 1/3", "v3 1/3"),
        ("1/3", "2/3"),
        ("the leak", "a leak"),
        ("kfree", "vfree"),
        ("<one@", "<two@"),
    ] {
        let other = Mail::parse(text.replace(old, new).as_bytes());
        assert_ne!(other.identity(), sample("patch").identity(), "{new}");
    }
}

#[test]
fn links_name_message_ids() {
    for (url, id) in [
        ("https://lore.kernel.org/r/a@example.org", Some("a@example.org")),
        ("lore.kernel.org/demo-list/a@example.org/T/#u", Some("a@example.org")),
        ("http://lore.kernel.org/a@example.org/raw", Some("a@example.org")),
        ("https://lore.kernel.org/all/a%2Fb+c%40example.org/t.mbox.gz", Some("a/b+c@example.org")),
        ("https://lore.kernel.org/all/Ya/b@example.org/", Some("Ya/b@example.org")),
        ("https://lore.kernel.org/Ya/b@example.org/", Some("Ya/b@example.org")),
        ("https://patch.msgid.link/a@example.org", Some("a@example.org")),
        ("https://lkml.kernel.org/r/a@example.org", Some("a@example.org")),
        ("https://patchwork.freedesktop.org/patch/msgid/a@example.org", Some("a@example.org")),
        ("https://patchwork.kernel.org/project/lark/patch/a@example.org/", Some("a@example.org")),
        ("https://patchwork.ozlabs.org/project/lark/cover/a@example.org/", Some("a@example.org")),
        ("https://patchwork.kernel.org/project/lark/list/", None),
        ("https://patchwork.kernel.org/patch/1234/", None),
        ("https://lore.kernel.org/demo-list/", None),
        ("https://lore.kernel.org/all/?q=f:a@example.org", None),
        ("https://lore.kernel.org/patchwork/patch/1234/", None),
        ("https://example.org/r/a@example.org", None),
    ] {
        assert_eq!(message_id_from_url(url).as_deref(), id, "{url}");
    }
    for id in ["a/b+c=$d%e#f?@example.org/", "1234abcd-0000-1111"] {
        assert_eq!(message_id_from_url(&lore_url(id)).as_deref(), Some(id));
    }
}

#[test]
fn a_slip_in_an_address_field_hides_nobody() {
    for (value, first) in [
        ("ada@example.org bo@example.org", "ada@example.org"),
        ("Ada <ada@example.org, Bo <bo@example.org>", "Ada <ada@example.org>"),
        ("\"Ada <ada@example.org>, bo@example.org", "Ada <ada@example.org>"),
    ] {
        let mail = Mail::parse(format!("To: {value}\n\n").as_bytes());
        assert_eq!(shown(&mail.to), [first, "bo@example.org"], "{value}");
    }
}
