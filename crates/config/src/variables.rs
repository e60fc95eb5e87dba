//! Expands `${NAME}` and `${NAME:-default}` as a shell does.

use crate::Fault;

pub(crate) fn from_environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// `text` with its variables filled in. What a variable holds is not expanded again.
pub(crate) fn expand(text: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String, Fault> {
    let mut expanded = String::new();
    // One entry for each enclosing `:-default`: whether that default is being used.
    let mut defaults: Vec<bool> = Vec::new();
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        let is_used = defaults.last().copied().unwrap_or(true);
        let (piece, after): (String, &str) = if let Some(after) = rest.strip_prefix("$${") {
            ("${".to_owned(), after)
        } else if let Some(inside) = rest.strip_prefix("${") {
            let (name, after) = split_name(inside)?;
            if let Some(after) = after.strip_prefix(":-") {
                let value: String = lookup(name).unwrap_or_default();
                defaults.push(is_used && value.is_empty());
                (value, after)
            } else {
                let after = after.strip_prefix('}').ok_or(Fault::BrokenVariable)?;
                match lookup(name) {
                    None if is_used => return Err(Fault::UnsetVariable(name.to_owned())),
                    value => (value.unwrap_or_default(), after),
                }
            }
        } else if letter == '}' && defaults.pop().is_some() {
            (String::new(), &rest[1..])
        } else {
            (letter.to_string(), &rest[letter.len_utf8()..])
        };
        expanded.extend(is_used.then_some(piece));
        rest = after;
    }
    if defaults.is_empty() { Ok(expanded) } else { Err(Fault::BrokenVariable) }
}

fn split_name(text: &str) -> Result<(&str, &str), Fault> {
    match text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
        Some(0) | None => Err(Fault::BrokenVariable),
        Some(end) => Ok(text.split_at(end)),
    }
}

#[test]
fn variables_expand_as_in_a_shell() {
    let lookup = |name: &str| match name {
        "SET" => Some("${é}".to_owned()),
        "EMPTY" => Some(String::new()),
        _ => None,
    };
    for (text, expected) in [
        ("a${SET}b${EMPTY}", Ok("a${é}b")),
        ("${SET:-x}${EMPTY:-y}${UNSET:-z}${UNSET:-}", Ok("${é}yz")),
        ("${UNSET:-${EMPTY:-é}/b}c", Ok("é/bc")),
        ("${SET:-${UNSET}}", Ok("${é}")),
        ("$${SET} $SET $$ {} $", Ok("${SET} $SET $$ {} $")),
        ("${EMPTY:-${UNSET}}", Err(Fault::UnsetVariable("UNSET".to_owned()))),
        ("${SET", Err(Fault::BrokenVariable)),
        ("${SET:-x", Err(Fault::BrokenVariable)),
        ("${SET-x}", Err(Fault::BrokenVariable)),
        ("${}", Err(Fault::BrokenVariable)),
    ] {
        assert_eq!(expand(text, lookup), expected.map(str::to_owned), "{text}");
    }
}
