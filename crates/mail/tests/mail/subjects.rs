//! Prefixes, tags, revisions and counters.

use klmcp_mail::Subject;

/// The parts of a subject as `reply tags version counter title`, with `-` for what is absent.
fn parts(subject: &str) -> String {
    let subject = Subject::parse(subject);
    let number = |number: Option<u32>| number.map_or("-".to_owned(), |number| number.to_string());
    format!(
        "{}[{}] v{} {}/{} {}",
        if subject.is_reply { "reply " } else { "" },
        subject.tags.join("|"),
        number(subject.version),
        number(subject.index),
        number(subject.total),
        subject.title,
    )
}

#[test]
fn subjects_are_taken_apart() {
    for (subject, expected) in [
        ("[PATCH1/8] t", "[PATCH] v- 1/8 t"),
        ("[PATCHv2 03/10] t", "[PATCH|v2] v2 3/10 t"),
        ("[PATCH 10/9 V4] t", "[PATCH|V4] v4 10/9 t"),
        ("[v3,net-next,RFC/PATCH 001 of 5] t", "[v3|net-next|RFC|PATCH] v3 1/5 t"),
        ("[PATCH v6.1 012/200] t", "[PATCH|v6.1] v- 12/200 t"),
        ("[PATCH 5.10/5.15] t", "[PATCH|5.10/5.15] v- -/- t"),
        ("[RESEND][PATCHSET [demo] 0/2]: t [x]", "[RESEND|PATCHSET|demo] v- 0/2 t [x]"),
        ("[demo-dev] [GIT PULL] t", "[GIT PULL] v- -/- t"),
        ("[patchwork] t", "[patchwork] v- -/- t"),
        ("RE: AW: Fwd: Re[2]: [PATCH] t", "reply [PATCH] v- -/- t"),
        ("答复: 回复：[PATCH] t", "reply [PATCH] v- -/- t"),
        ("[EXTERNAL] Re: [PATCH] t", "reply [EXTERNAL|PATCH] v- -/- t"),
        ("FW: t", "reply [] v- -/- t"),
        ("[PATCH] Re: t", "[PATCH] v- -/- t"),
        ("rv: add a monitor", "[] v- -/- rv: add a monitor"),
        ("[PATCH] 1/2: t", "[PATCH] v- 1/2 t"),
        ("Re: [RFC] (00/12) t", "reply [RFC] v- 0/12 t"),
        ("[PATCH] v3 11/40 demo: t", "[PATCH|v3] v3 11/40 demo: t"),
        ("[PATCH] 2/3 - t", "[PATCH] v- 2/3 t"),
        ("[PATCH] t (2/3)", "[PATCH] v- 2/3 t (2/3)"),
        ("[PATCH] 10/100 Ethernet", "[PATCH] v- -/- 10/100 Ethernet"),
        ("[PATCH] 32/64 bit fixes", "[PATCH] v- -/- 32/64 bit fixes"),
        ("[PATCH 4/5] 1/2: t", "[PATCH] v- 4/5 1/2: t"),
        ("[PATCH] 1 of 2: t", "[PATCH] v- 1/2 t"),
        ("PATCH v2 1/2: t", "[PATCH|v2] v2 1/2 t"),
        ("[PATCH] 2/5 Fix t", "[PATCH] v- 2/5 Fix t"),
        ("[PATCH 1/2] t [ver #3]", "[PATCH] v3 1/2 t [ver #3]"),
        ("[PATCH] t [ver #x]", "[PATCH] v- -/- t [ver #x]"),
        ("[PATCH] 1/2 duplex", "[PATCH] v- -/- 1/2 duplex"),
        ("1/2: t", "[] v- -/- 1/2: t"),
        ("[PATCH unclosed", "[] v- -/- [PATCH unclosed"),
    ] {
        assert_eq!(parts(subject), expected, "{subject}");
    }
}
