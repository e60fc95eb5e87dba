//! Whether two spellings of a name and an address are one person.

use klmcp_mail::Person;

/// The Latin letters and their accents end here. Other scripts are left as they are.
const FIRST_GREEK: char = '\u{370}';

/// By name in any order, or by address without its `+tag` and up to a subdomain.
pub(crate) fn is_same_person(one: &Person, other: &Person) -> bool {
    fn mailbox(address: &str) -> Option<(&str, &str)> {
        let (local, host) = address.rsplit_once('@')?;
        Some((local.split('+').next()?, host))
    }
    let is_below =
        |inner: &str, outer: &str| inner.split_once('.').is_some_and(|(_, rest)| rest == outer);
    let is_same_mailbox = mailbox(&one.address).zip(mailbox(&other.address)).is_some_and(
        |((local, host), (other_local, other_host))| {
            local == other_local
                && (host == other_host || is_below(host, other_host) || is_below(other_host, host))
        },
    );
    is_same_mailbox || (!name_words(one).is_empty() && name_words(one) == name_words(other))
}

/// `Voss, Ada (Lark Labs)` is `Ada Voss`.
fn name_words(person: &Person) -> Vec<String> {
    let name: String = unaccented(person.name.split('(').next().unwrap_or_default());
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    let mut words: Vec<String> =
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect();
    words.sort();
    words
}

/// Many people have accents in their From header, and type their trailers without.
fn unaccented(name: &str) -> String {
    let mut plain = String::new();
    for letter in name.chars() {
        match deunicode::deunicode_char(letter).filter(|_| letter < FIRST_GREEK) {
            Some(spelling) => plain.push_str(spelling),
            None => plain.push(letter),
        }
    }
    plain
}

#[test]
fn accents_do_not_count_however_they_are_encoded() {
    let is_same = |one: &str, other: &str| {
        let [one, other] =
            [one, other].map(|name| Person { name: name.into(), address: "".into() });
        is_same_person(&one, &other)
    };
    assert!(is_same("Łucja Żurawß", "zurawss, lucja") && is_same("Rene\u{301}e Ost", "Renée Øst"));
    assert!(!is_same("林雀", "琳鹊") && !is_same("", ""));
}
