//! Turns a mail into a question that gives nothing away.

use klmcp_query_router::Snapshot;
use regex_automata::meta::Regex;

use super::cases::Case;

/// Trailers, links, commits with their titles, other ids, and addresses.
const GIVEAWAYS: &str = r#"(?m)^\s*([A-Z][\w-]*-by|Fixes|Closes|Link|Cc):.*$|\S*(://|@)\S*|\(\s*"[^"]*"\s*\)|\b[0-9a-f]{7,}\b"#;
const FRAME: &str = r"(?m)^.*(\+0x[0-9a-f]+/0x|\.[ch]:\d+( \[inline\])?$).*$";

/// How much of a mail is asked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Form {
    /// Its title alone
    Title,
    /// Its title and the next 700 bytes, without the lines of a trace
    Paragraph,
    /// Its title and the next 3,000 bytes
    Page,
}

pub(crate) struct Questions {
    giveaways: Regex,
    frame: Regex,
}

impl Questions {
    pub(crate) fn new() -> anyhow::Result<Self> {
        Ok(Self { giveaways: Regex::new(GIVEAWAYS)?, frame: Regex::new(FRAME)? })
    }

    pub(crate) fn text(
        &self,
        snapshot: &Snapshot,
        case: &Case,
        form: Form,
    ) -> anyhow::Result<String> {
        let mail = snapshot.message(case.asked)?.mail;
        let prose: String = match mail.patches.first().filter(|_| mail.is_patch()) {
            Some(patch) => mail.text[patch.message.clone()].to_owned(),
            None => mail.own_runs().flat_map(|(_, run)| [run, "\n"]).collect(),
        };
        let prose = without(&self.giveaways, &prose[..prose.floor_char_boundary(20_000)]);
        let (prose, bytes) = match form {
            Form::Title => (prose, 0),
            Form::Paragraph => (without(&self.frame, &prose), 700),
            Form::Page => (prose, 3000),
        };
        let prose = prose.split_whitespace().collect::<Vec<&str>>().join(" ");
        let title = without(&self.giveaways, &mail.subject.title);
        let mut text = format!("{title}. {}", &prose[..prose.floor_char_boundary(bytes)]);
        for &doc in &case.linked {
            text = text.replace(&snapshot.message(doc)?.mail.subject.title, " ");
        }
        Ok(text)
    }
}

fn without(pattern: &Regex, text: &str) -> String {
    pattern.split(text).map(|span| &text[span.range()]).collect::<Vec<&str>>().join(" ")
}

#[test]
fn ids_links_and_quoted_titles_are_taken_out() {
    let text = "Since 0123abcd4567 (\"lark: sleep\") it hangs, see https://x/1.\nReported-by: Bo <bo@example.org>\n";
    let left = without(&Questions::new().unwrap().giveaways, text);
    assert_eq!(left.split_whitespace().collect::<Vec<_>>(), ["Since", "it", "hangs,", "see"]);
}
