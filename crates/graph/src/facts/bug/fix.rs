//! The reports that a patch says it fixes.

use klmcp_mail::{Mail, Ticket, message_id_from_url, stable_hash};

use super::MAX_SAYINGS;
use crate::facts::{Facts, Identity, fixed_commits};
use crate::{Confidence, FixSign};

/// The trailers that say "this fixes that report". `Fixes:` does so when it has a URL.
const CLOSING: [&str; 5] = ["closes", "buglink", "bugzilla", "resolves", "fixes"];

/// Each id that `patch` links to, with what the link means.
pub(super) fn closes(patch: &Mail) -> Vec<(u64, FixSign, Confidence)> {
    let mut all: Vec<(u64, FixSign, Confidence)> = Vec::new();
    let mut is_under_report = false;
    for trailer in patch.trailers.iter().filter(|trailer| trailer.name != "cc") {
        let name: &str = &trailer.name;
        // Before `Closes:`, a `Link:` under `Reported-by:` said the same.
        let closes = CLOSING.contains(&name) || (name == "link" && is_under_report);
        is_under_report = name == "reported-by" || (is_under_report && name == "tested-by");
        let ticket = Ticket::parse(&trailer.value);
        let (sign, confidence) = match (&ticket, name) {
            _ if closes => (FixSign::Closes, Confidence::High),
            (Some(Ticket::Syzbot(_)), "reported-by" | "tested-by") => {
                (FixSign::SyzbotId, Confidence::High)
            }
            _ => (FixSign::Links, Confidence::Medium),
        };
        let url = trailer.value.split_whitespace().next().unwrap_or_default();
        let id = ticket
            .map(|it| it.to_string())
            .or_else(|| message_id_from_url(url.trim_matches(['<', '>'])));
        all.extend(id.map(|id| (stable_hash(id), sign, confidence)));
    }
    // A link in its prose may be mere background, unless the patch is a fix by its own account.
    let is_fix = patch.trailers.iter().any(|it| it.name == "fixes" || it.name == "reported-by");
    let confidence = if is_fix { Confidence::Medium } else { Confidence::Low };
    let tickets = patch.own_runs().flat_map(|(_, run)| Ticket::all_in(run));
    let urls = tickets.filter(|it| matches!(it, Ticket::Bugzilla { .. })).map(|it| it.to_string());
    let others = urls.chain(patch.linked_ids()).take(MAX_SAYINGS);
    all.extend(others.map(|id| (stable_hash(id), FixSign::Links, confidence)));
    all.sort_by_key(|&(id, sign, confidence)| (id, confidence, sign));
    all.dedup_by_key(|&mut (id, ..)| id);
    all.sort_by_key(|&(_, _, confidence)| confidence);
    all.truncate(MAX_SAYINGS);
    all
}

/// The people in the trailers called `name`.
pub(super) fn people(patch: &Mail, name: &str) -> Vec<Identity> {
    let trailers = patch.trailers.iter().filter(|trailer| trailer.name == name);
    let people = trailers.filter_map(|trailer| trailer.person.as_ref());
    people.map(Identity::of).take(MAX_SAYINGS).collect()
}

/// What a backport or a notice with a whole commit fixes. That may be the archive's only trace of the
/// fix, which was posted to another list.
pub(super) fn mends(copy: &Mail, facts: &Facts) -> Vec<String> {
    let has_one_commit = facts.notice.as_ref().is_some_and(|notice| notice.entries.len() == 1);
    let fixed = fixed_commits(copy).filter(|_| facts.is_backport || has_one_commit);
    fixed.map(|(id, _)| id.to_owned()).take(MAX_SAYINGS).collect()
}
