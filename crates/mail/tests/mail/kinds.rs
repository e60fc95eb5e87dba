//! Patch, cover, reply, pull request, backport or bot.

use klmcp_mail::Mail;

use crate::sample;

const DIFF: &str = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n";
const REQUEST: &str =
    "The following changes since commit 1234567:\n\nfor you to fetch changes up to 89abcde:\n";

fn kinds(mail: &Mail) -> String {
    let kinds = [
        ("patch", mail.is_patch()),
        ("cover", mail.is_cover()),
        ("reply", mail.is_reply()),
        ("pull", mail.is_pull()),
        ("backport", mail.is_backport()),
        ("bot", mail.is_bot()),
    ];
    let names: Vec<_> =
        kinds.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect();
    names.join(" ")
}

#[test]
fn kinds_follow_from_headers_and_body() {
    for (headers, body, expected) in [
        ("Subject: demo: no brackets\nIn-Reply-To: <v1@example.org>", DIFF, "patch"),
        ("Subject: [PATCH] no diff", "", ""),
        ("Subject: [PATCH 0/2] t", DIFF, "cover"),
        ("Subject: Re: [PATCH 0/2] t", DIFF, "reply"),
        ("Subject: [GIT PULL] t", DIFF, "pull"),
        ("Subject: pull-request: demo", "", "pull"),
        ("Subject: Updates for 6.2", REQUEST, "pull"),
        ("Subject: Re: [GIT PULL] t\nFrom: pr-tracker-bot@example.org", "", "reply bot"),
        ("Subject: [PATCH AUTOSEL 6.1 1/9] t", DIFF, "patch backport"),
        ("Subject: [PATCH 6.1 000/200] t\nTo: stable@vger.kernel.org", "", "cover backport"),
        ("Subject: [PATCH 6.1.y] t", DIFF, "patch backport"),
        ("Subject: [PATCH 6.2] a fix for the next release", DIFF, "patch"),
        ("Subject: FAILED: patch \"t\" failed to apply to 6.1-stable tree", DIFF, "backport"),
        ("Subject: Patch \"t\" has been added to the 6.1-stable tree", DIFF, "backport"),
        ("Subject: [tip: demo/core] t\nFrom: tip-bot2@example.org", DIFF, "bot"),
        ("Subject: Re: [PATCH] t\nFrom: patchwork-bot+demo@example.org", "", "reply bot"),
        ("Subject: [syzbot] t\nFrom: syzbot+1234@example.org", "", "bot"),
        ("Subject: [Bug 1] t\nFrom: bugzilla-daemon@example.org", "", "bot"),
        ("Subject: t\nFrom: kernel test robot <ada@example.org>", "", "bot"),
        ("Subject: t\nFrom: abbot@example.org", "", ""),
    ] {
        assert_eq!(
            kinds(&Mail::parse(format!("{headers}\n\n{body}").as_bytes())),
            expected,
            "{headers}"
        );
    }
    assert_eq!(kinds(&sample("backport")), "patch backport");
}
