//! Tells the lines of a reply that say something from those that only frame it.

use crate::Mail;
use crate::text::{is_one_of, starts_with_any, strip_prefix_folded};

const GREETINGS: [&str; 9] =
    ["hi", "hello", "hallo", "hey", "hej", "dear", "greetings", "morning", "ciao"];
/// What signs a mail off, or marks a cut in a quote.
const FRAME_WORDS: &str = "regards regard best kind kindest warm with wishes br rgds cheers sincerely \
                           yours and snip snipped cut trim trimmed skip skipped 8";
const THANKS: [&str; 7] = ["thanks", "thank", "thx", "tnx", "thanx", "thks", "tks"];
/// A line with no other words than these asks for nothing.
const COURTESY_WORDS: &str = "you many very much a lot again ok okay sure yes ack agreed lgtm looks look \
                              good fine great nice to me this it the patch series all otherwise overall";
/// How an attribution ends, in the languages that are common on the lists.
const WROTE: [&str; 12] = [
    "wrote",
    "writes",
    "schrieb",
    "a écrit",
    "ha scritto",
    "escribió",
    "kirjoitti",
    "napisał(a)",
    "pisze",
    "пишет",
    "写道",
    "寫道",
];
/// No greeting, name or attribution is longer.
const MAX_FRAME_BYTES: usize = 200;

/// How much a line of prose says, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A greeting, an attribution, a name, a sign-off, a snip mark or a `*-by` trailer.
    Frame,
    /// Thanks or assent, and no more.
    Courtesy,
    /// Anything else.
    Substance,
}

impl Mail {
    /// How much `line` of this mail says, and the line without a greeting at its start.
    ///
    /// ```
    /// use klmcp_mail::{Mail, Weight};
    ///
    /// let mail = Mail::parse(b"From: Bo Lind <bo@example.org>\n\n");
    /// assert_eq!(mail.weigh("Hi Ada, it hangs."), (Weight::Substance, "it hangs."));
    /// assert_eq!(mail.weigh("-Bo").0, Weight::Frame);
    /// ```
    pub fn weigh<'a>(&self, line: &'a str) -> (Weight, &'a str) {
        let line = line.trim();
        if line.len() > MAX_FRAME_BYTES {
            return (Weight::Substance, line);
        }
        let rest = without_greeting(line);
        if is_attribution(line) || is_credit(line) || is_address(rest) {
            return (Weight::Frame, rest);
        }
        let lower = rest.to_lowercase();
        let mailbox = self.sender.address.split('@').next().unwrap_or_default();
        let names = format!("{} {mailbox}", self.sender.name).to_lowercase();
        // People sign with initials, with a short form of their name, or with its accents.
        let is_name = |word: &str| {
            let start = &word[..word.floor_char_boundary(4)];
            let is_word = word == "no" || (word.len() == 1 && !rest.contains(char::is_uppercase));
            !is_word
                && words(&names).any(|name| {
                    name.starts_with(if word.is_ascii() || start.len() < 3 { word } else { start })
                })
        };
        let is_frame = |word: &str| is_listed(word, FRAME_WORDS) || is_name(word);
        let is_thanks = |word: &str| THANKS.contains(&word);
        let weight = if rest.contains('?') {
            Weight::Substance
        } else if words(&lower)
            .all(|word| is_frame(word) || (is_thanks(word) && rest.ends_with(',')))
        {
            Weight::Frame
        } else if words(&lower)
            .all(|it| is_frame(it) || is_thanks(it) || is_listed(it, COURTESY_WORDS))
            || is_thanks_for_something(&lower)
        {
            Weight::Courtesy
        } else {
            Weight::Substance
        };
        (weight, rest)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_listed(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|known| known == word.as_bytes())
}

/// `line` without `Hi Ada,` or `Hi Ada and Cy!`. It is empty if the line is no more than that.
fn without_greeting(line: &str) -> &str {
    const MAX_WORDS: usize = 6;
    let opening = strip_prefix_folded(line, "good ").unwrap_or(line);
    if !words(opening).next().is_some_and(|first| is_one_of(first, &GREETINGS)) {
        return line;
    }
    let is_name = |word: &str| {
        !word.starts_with(char::is_lowercase)
            || is_one_of(
                word,
                &["and", "all", "there", "folks", "others", "everyone", "guys", "team"],
            )
    };
    let rest = match line.split_once([',', '!', ':', '.', '，']) {
        Some((greeting, rest)) if words(greeting).count() <= MAX_WORDS => rest.trim_start(),
        None if words(line).count() <= MAX_WORDS && words(line).skip(1).all(is_name) => "",
        None if words(line).count() <= 2 => "",
        _ => line,
    };
    // More names may follow the first comma.
    let is_rest_of_greeting = words(rest).count() <= MAX_WORDS
        && words(rest).all(is_name)
        && (rest.ends_with([',', ':']) || !rest.ends_with(['.', '!', '?']));
    if is_rest_of_greeting { "" } else { rest }
}

/// Whether `line` only addresses somebody, as `Ada,` does, or says who is added to the recipients.
fn is_address(line: &str) -> bool {
    let is_called = line.ends_with(',')
        && words(line).count() <= 3
        && line.split_whitespace().all(|word| word.starts_with(char::is_uppercase));
    is_called
        || starts_with_any(&line.trim_start_matches(['[', '(']).to_lowercase(), &["+cc", "+ cc"])
}

/// Whether `line` is all or a part of `On DATE, NAME wrote:`.
fn is_attribution(line: &str) -> bool {
    let has_time = || {
        let is_time = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
        line.as_bytes().windows(4).any(is_time)
    };
    let is_dated = ["On ", "Am ", "Le ", "El ", "Il ", "Op ", "W dniu ", "在 ", "Quoting ", "* "]
        .iter()
        .any(|opening| line.starts_with(opening));
    let before_colon = line.strip_suffix([':', '：']).map(str::trim_end);
    (is_dated && has_time())
        || before_colon.is_some_and(|start| {
            WROTE.iter().any(|verb| start.ends_with(verb))
                || (start.contains('@') && start.ends_with('>'))
                || (start.contains(" schrieb ") && has_time())
        })
}

fn is_credit(line: &str) -> bool {
    let name = line.split_once(':').map_or("", |(name, _)| name);
    !name.contains(' ') && name.to_ascii_lowercase().ends_with("-by")
}

/// Whether `line`, in lower case, is one short clause such as `thanks for the quick fix.`
fn is_thanks_for_something(line: &str) -> bool {
    const MAX_WORDS: usize = 8;
    let is_one_clause = !line.trim_end_matches(['.', '!', ',']).contains([',', '.', ';']);
    let opens = ["thanks for ", "thank you for ", "thanks a lot for ", "many thanks for "];
    is_one_clause
        && opens.iter().any(|opening| line.starts_with(opening))
        && words(line).count() <= MAX_WORDS
        && words(line).all(|word| word != "but")
}

#[test]
fn lines_are_weighed_by_what_they_say() {
    let mail = Mail::parse(b"From: Bodil Lind <blind@example.org>\n\n");
    for (expected, lines) in [
        (
            Weight::Frame,
            "|...|[snip]|-- 8< --|Hi Ada|Hello Ada and others|Bodíl|Hello Ada, Cy and all,|Good morning!|Ada,|Thanks,|Best regards,|\
             Bodil|-Bo|B.|[+cc Cy]|On Mon, 3 Mar 2025 at 10:15, Ada Voss|<ada@example.org> wrote:|\
             Am 03.03.25 um 10:15 schrieb Ada Voss:|Reviewed-by: Bodil Lind <blind@example.org>",
        ),
        (Weight::Courtesy, "Thanks!|Looks good to me.|LGTM|OK|Hi Ada, thanks for the quick fix."),
        (
            Weight::Substance,
            "Why?|?|Fix this.|Ditto|No.|Hi Ada, this leaks.|Thanks for the fix, but it hangs.|\
             Applied, thanks!|On error this leaks:|High time.|Hi, NAK.",
        ),
    ] {
        for line in lines.split('|') {
            assert_eq!(mail.weigh(line).0, expected, "{line}");
        }
    }
}
