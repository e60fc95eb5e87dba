//! Odd mail, as files in `samples/`, and what must be read from it. All people in them are invented.

mod bodies;
mod damaged;
mod decoding;
mod diffs;
mod headers;
mod keys;
mod kinds;
mod limits;
mod mime;
mod quotes;
mod robustness;
mod subjects;
mod trailers;

use std::path::{Path, PathBuf};

use klmcp_mail::{Mail, Person};

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mail/samples")
}

fn raw(name: &str) -> Vec<u8> {
    std::fs::read(samples().join(format!("{name}.eml"))).expect("the sample exists")
}

fn sample(name: &str) -> Mail {
    Mail::parse(&raw(name))
}

fn prose(mail: &Mail) -> String {
    mail.prose_runs().map(|(_, run)| run).collect()
}

fn own_words(mail: &Mail) -> String {
    mail.own_runs().map(|(_, run)| run).collect()
}

fn diff_lines(mail: &Mail) -> Vec<&str> {
    mail.diff_lines().map(|(_, line)| line).collect()
}

fn shown(people: &[Person]) -> Vec<String> {
    people.iter().map(Person::to_string).collect()
}
