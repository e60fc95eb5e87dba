//! What a hit has in common with a description, for a reader to judge it by.

use std::ops::Range;

use klmcp_mail::Mail;
use klmcp_vectors::{Bag, Passages, telling_lines};

use super::description::{Sought, Word};
use super::scan::shared_numbers;

/// So many lines of a hit are looked at for its snippet.
const MAX_LINES: usize = 200;

/// The telling words that both have, the weightiest first, followed by their numbers; and the files that
/// `mail` patches and the description names. A word that is only there as a part of an identifier is left out.
pub(super) fn words_and_files(sought: &Sought<'_>, mail: &Mail) -> (Vec<String>, Vec<String>) {
    let whole: Bag = Passages::of(mail).whole();
    let shared: Vec<&str> = sought
        .words
        .iter()
        .filter(|word| sought.is_telling(word) && whole.weight(word.term).is_some())
        .map(|word| &*word.text)
        .collect();
    let identifiers: Vec<&str> = shared.iter().copied().filter(|word| word.contains('_')).collect();
    let is_part =
        |word: &str| identifiers.iter().any(|name| name.split('_').any(|part| part == word));
    let words =
        shared.into_iter().filter(|word| !is_part(word)).chain(shared_numbers(mail, sought));

    let text: &str = &sought.mail.text[..sought.mail.text.floor_char_boundary(64 << 10)];
    let is_named = |path: &&str| {
        let name = crate::review::file_name(path);
        name.contains('.') && (text.contains(name) || sought.mail.subject.title.contains(name))
    };
    let files = mail.files().take(MAX_LINES).filter_map(|file| file.path()).filter(is_named);
    (words.map(str::to_owned).collect(), files.map(str::to_owned).collect())
}

/// The lines of `mail` from the first of those that share the most.
pub(super) fn place(sought: &Sought<'_>, mail: &Mail) -> Range<usize> {
    let weight = |line: &str| -> f32 {
        let bag = Bag::of(&line[..line.floor_char_boundary(1000)]);
        sought.words.iter().filter(|word| bag.weight(word.term).is_some()).map(Word::weight).sum()
    };
    let lines = telling_lines(mail).filter(|line| !line.is_empty()).take(MAX_LINES);
    let best =
        lines.map(|line| (weight(line), line)).min_by(|one, other| other.0.total_cmp(&one.0));
    let start = best.map_or(0, |(_, line)| line.as_ptr().addr() - mail.text.as_ptr().addr());
    crate::seen::lines_from(&mail.text, start)
}
