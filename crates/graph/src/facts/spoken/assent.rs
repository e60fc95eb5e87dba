//! The words with which a reviewer agrees to a patch.

use klmcp_mail::Mail;

use super::grammar::sentences_near;
use crate::facts::pattern::Pattern;

static ASSENT: Pattern = Pattern::new(
    r"\blgtm\b|\blooks (good|fine|ok|okay) to me\b|\bno objections? (from me|any ?more)|
    \bi(('|’)m| am) (now )?(ok|okay|fine|happy) with (it|this( \w+)?|the (patch|series|change))( now| then)?\W*$|
    \bi (hereby )?(withdraw|retract|rescind|take back) (my|the) (nac?k|objection)",
);
/// With one of these, a sentence agrees only in part, or not yet.
static RESERVATION: Pattern = Pattern::new(
    r"\?$|n('|’)t\b|\b(not|never|if|once|when|unless|would|but|except|otherwise|other|rest|apart|long as)\b",
);

/// Whether a mail agrees in plain words and without reservation, as with "LGTM".
pub(in crate::facts) fn assents(mail: &Mail) -> bool {
    let mut sentences = mail.own_runs().flat_map(|(_, run)| sentences_near(run, &ASSENT));
    sentences.any(|sentence| ASSENT.is_in(sentence) && !RESERVATION.is_in(sentence))
}

/// Whether a mail gives its tags "for the whole series".
pub(in crate::facts) fn speaks_for_series(mail: &Mail) -> bool {
    const PHRASES: [&str; 5] = [
        "for the series",
        "for the whole series",
        "for the entire series",
        "for whole series",
        "for all patches",
    ];
    const HEADINGS: [&str; 4] = ["series is", "whole series is", "whole series", "entire series"];
    let is_for_all = |line: &str| {
        let line = line.to_lowercase();
        let line = line.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != '?');
        // "Series is:" stands right above the tag.
        let is_heading = HEADINGS.contains(&line.trim_start_matches("the "));
        is_heading
            || (PHRASES.iter().any(|phrase| line.ends_with(phrase)) && !line.contains("thank"))
    };
    mail.own_runs().flat_map(|(_, run)| run.lines()).any(is_for_all)
}
