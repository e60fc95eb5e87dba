//! Recognises the attribution line above a quote, such as `On Monday, Ada wrote:`.

/// The verbs that end an attribution, without the colon.
#[rustfmt::skip]
const LAST_WORDS: [&str; 22] = [
    " wrote", " writes", " a écrit", " escribió", " va escriure", " ha scritto", " escreveu", " schrieb",
    " geschrieben", " geschreven", " napisał", " napisał(a)", " pisze", " napsal(a)", " kirjoitti", " írta",
    " пишет", " написал", " написал(а)", "写道", "寫道", "작성",
];
/// Verbs that stand before the name or the date.
const MIDDLE_WORDS: [&str; 5] = [" wrote on ", " Quoting ", " schrieb ", " schreef ", " skrev "];
const MAX_BYTES: usize = 250;

/// Whether `line` ends an attribution, which may have been wrapped after `previous`.
pub(super) fn is_attribution(previous: &str, line: &str) -> bool {
    let line = line.trim_ascii_start().trim_end_matches([' ', '\t', '-']);
    let Some(end) = line.strip_suffix([':', '：']).filter(|_| line.len() <= MAX_BYTES) else {
        let is_zoho = line.starts_with("---- On ") && line.ends_with(" wrote");
        return is_zoho || (line.starts_with(">>> ") && line.ends_with(" >>>") && has_date(line));
    };
    let is_wrapped =
        (line.split(' ').count() <= 3) && previous.len() <= MAX_BYTES && has_date(previous);
    let whole = format!("{} {}", if is_wrapped { previous } else { "" }, end.trim_end());
    let names_mail = whole.contains('@') || has_date(&whole);
    match LAST_WORDS.iter().find_map(|verb| whole.strip_suffix(verb)) {
        Some(who) => names_mail || is_name(who),
        None if MIDDLE_WORDS.iter().any(|verb| whole.contains(verb)) => names_mail,
        // In many languages Gmail writes only the date and the sender.
        None => whole.ends_with('>') && whole.contains('@') && has_date(&whole),
    }
}

/// Whether `text` has a time of day, or a year and another number.
pub(super) fn has_date(text: &str) -> bool {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    let is_year =
        |number: &str| number.len() == 4 && (number.starts_with("19") || number.starts_with("20"));
    let is_time = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
    (numbers.clone().any(is_year) && numbers.nth(1).is_some())
        || text.as_bytes().windows(4).any(is_time)
}

/// Whether `text` looks like a name. `As Ada` does not: it starts the writer's own sentence.
fn is_name(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    (1..=4).contains(&words.len())
        && !matches!(
            words[0],
            "As" | "I" | "You" | "But" | "And" | "Like" | "He" | "She" | "We" | "They" | "It"
        )
        && words.iter().all(|word| word.trim_start_matches('"').starts_with(char::is_uppercase))
}
