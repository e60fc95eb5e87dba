//! The tools that a user might pick instead. Like is compared with like: a new process for each
//! query with ours, and a running server with ours.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::chart::Comparison;
use crate::corpus::Corpus;
use crate::inbox::Inbox;
use crate::program::{Cost, at_home, klmcp, megabytes_on_disk};
use crate::questions::{Options, Question};
use crate::served::Served;
use crate::times::Times;

/// The kinds of question that lei supports, by our names for them.
const LEI_KINDS: [&str; 6] = ["from", "subject", "prose", "phrase", "file", "added"];
/// The prefixes that notmuch supports, as pairs of our spelling and its own.
const NOTMUCH_PREFIXES: [(&str, &str); 4] =
    [("f:", "from:"), ("s:", "subject:"), ("nq:", "body:"), ("b:", "body:")];

/// Times ripgrep on all mail, stored as one file per list, which is its best case.
pub(super) fn ripgrep(
    dir: &Path,
    questions: &[Question],
    scratch: &Path,
) -> anyhow::Result<Vec<Comparison>> {
    let (corpus, flat) = (Corpus::open(dir)?, scratch.join("flat"));
    fs::create_dir(&flat)?;
    for list in corpus.lists()? {
        let mut file = BufWriter::new(File::create(flat.join(list))?);
        corpus.mails(list).try_for_each(|mail| anyhow::Ok(file.write_all(&mail?.raw)?))?;
        file.into_inner()?.sync_all()?;
    }
    println!("\n# ripgrep, over {:.0} MB", megabytes_on_disk(&flat)?);
    let kinds: [(&str, &str, &str, &str); 2] =
        [("fragment", "df:\"", "\"", "--fixed-strings"), ("regex", "/", "/", "--no-fixed-strings")];
    let mut all: Vec<Comparison> = Vec::new();
    for (kind, start, end, flag) in kinds {
        let mut times = Times::default();
        for question in questions.iter().filter(|question| question.kind == kind) {
            let pattern =
                question.query().strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            let mut rg = Command::new("rg");
            rg.args(["--no-config", "--text", flag, "-e", pattern.context("not a pattern")?]);
            answer(rg.arg(&flat), &mut times)?;
        }
        let asked = questions.iter().filter(|question| question.kind == kind);
        all.push(compare(&format!("ripgrep, {kind}"), &times, &our_process(dir, asked)?));
    }
    fs::remove_dir_all(flat)?;
    Ok(all)
}

/// Has klmcp, public-inbox and notmuch index `list`, and times them on questions drawn from it.
pub(super) fn indexers(
    mirror: &Path,
    list: &str,
    scratch: &Path,
) -> anyhow::Result<[Comparison; 3]> {
    println!("\n# {list} alone");
    let (dir, home) = (scratch.join("one"), scratch.join("home"));
    fs::create_dir(&home)?;
    println!(
        "{:<22}{}",
        "klmcp ingest",
        Cost::of(klmcp(&dir)?.arg("ingest").arg(mirror.join(list)))?
    );
    println!("{:<22}{:6.0} MB", "on disk", megabytes_on_disk(&dir)?);
    let questions: Vec<Question> = Options::default().gather(&dir)?;
    let inbox = Inbox::serve(&mirror.join(list), &home)?;
    // Only the time is printed: the work is done by child processes, whose memory is not sampled.
    println!("{:<22}{:6.1} s", "public-inbox-index", inbox.index_seconds);
    println!("{:<22}{:6.0} MB", "on disk, with packs", megabytes_on_disk(&inbox.folder)?);

    let mut asked = questions.clone();
    asked.retain(|question| LEI_KINDS.contains(&question.kind.as_str()));
    let lei = compare("lei q", &lei(&inbox.folder, &asked, &home)?, &our_process(&dir, &asked)?);
    let httpd = servers(&inbox, &dir, &asked)?;
    asked = questions.into_iter().filter(|question| for_notmuch(question).is_some()).collect();
    let theirs: Times = notmuch(&Corpus::open(&dir)?, list, &asked, &home)?;
    Ok([lei, compare("notmuch search", &theirs, &our_process(&dir, &asked)?), httpd])
}

/// Times `klmcp search`, for the first 20 hits.
fn our_process<'a>(
    dir: &Path,
    questions: impl IntoIterator<Item = &'a Question>,
) -> anyhow::Result<Times> {
    let mut times = Times::default();
    for question in questions {
        let query = format!("rt:all {}", question.query());
        answer(klmcp(dir)?.args(["search", "--limit=20", "--format=json", &query]), &mut times)?;
    }
    Ok(times)
}

/// Times the first page of 20 hits from both web servers, each over one connection.
fn servers(inbox: &Inbox, dir: &Path, questions: &[Question]) -> anyhow::Result<Comparison> {
    let served = Served::start(klmcp(dir)?, &["--web"])?;
    let (client, mut theirs, mut ours) = (served.client("")?, Times::default(), Times::default());
    for question in std::iter::repeat_n(questions, 3).flatten() {
        let query = utf8_percent_encode(question.query(), NON_ALPHANUMERIC);
        let url = format!("http://{}/all/?l=20&q={query}", inbox.address);
        if let Err(error) = theirs.measure(|| client.get(&url)) {
            println!("no hit: {error}");
        }
        ours.measure(|| client.get(&format!("{}/?q=rt:all+{query}", served.site())))?;
    }
    Ok(compare("public-inbox-httpd", &theirs, &ours))
}

fn lei(inbox: &Path, questions: &[Question], home: &Path) -> anyhow::Result<Times> {
    let ask = |question: &Question, times: &mut Times| {
        let mut lei: Command = at_home("lei", home);
        lei.args(["q", "--no-save", "--no-remote", "--limit=20", "--format=jsonl", "--only"]);
        // Drop the quotes, since lei treats an argument with spaces as a phrase.
        answer(lei.arg(inbox).arg(question.query().replace('"', "")), times)
    };
    let mut times = Times::default();
    // The first call starts lei's daemon, so it is not timed.
    let asked = (questions.iter().take(1).try_for_each(|first| ask(first, &mut Times::default())))
        .and_then(|()| questions.iter().try_for_each(|question| ask(question, &mut times)));
    Cost::of(at_home("lei", home).arg("daemon-kill"))?;
    asked.map(|()| times)
}

fn notmuch(
    corpus: &Corpus,
    list: &str,
    questions: &[Question],
    home: &Path,
) -> anyhow::Result<Times> {
    // This is where notmuch looks for mail when it has no configuration.
    let maildir = home.join("mail");
    fs::create_dir(&maildir)?;
    for (number, mail) in corpus.mails(list).enumerate() {
        fs::write(maildir.join(number.to_string()), mail?.raw)?;
    }
    let command = |job: &str| {
        let mut command = at_home("notmuch", home);
        command.args(["--config=", job]);
        command
    };
    println!("{:<22}{}", "notmuch new", Cost::of(&mut command("new"))?);
    println!("{:<22}{:6.0} MB", "on disk, with mail", megabytes_on_disk(&maildir)?);
    let mut times = Times::default();
    for query in questions.iter().filter_map(for_notmuch) {
        answer(command("search").args(["--limit=20", "--format=json", &query]), &mut times)?;
    }
    Ok(times)
}

fn for_notmuch(question: &Question) -> Option<String> {
    let respelled =
        |(ours, its): &(&str, &str)| Some(format!("{its}{}", question.query().strip_prefix(ours)?));
    NOTMUCH_PREFIXES.iter().find_map(respelled)
}

fn answer(command: &mut Command, times: &mut Times) -> anyhow::Result<()> {
    let output = times.measure(|| command.output()).with_context(|| format!("{command:?}"))?;
    // ripgrep exits with 1 if it finds nothing, as when the match is in an encoded body.
    let found_nothing = command.get_program() == "rg" && output.status.code() == Some(1);
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() || found_nothing, "{command:?}: {complaint}");
    // Each of these programs prints under ten bytes for an empty result.
    if output.stdout.len() < 10 {
        println!("no hit for {:?}", command.get_args().last().unwrap_or_default());
    }
    Ok(())
}

fn compare(name: &str, theirs: &Times, ours: &Times) -> Comparison {
    let (median, ratio): (f64, f64) = (ours.median() * 1e3, theirs.median() / ours.median());
    println!("{name:<22}{theirs}; our median {median:.2} ms, {ratio:.1} times as fast");
    Comparison { peer: name.to_owned(), theirs: theirs.median(), ours: ours.median() }
}
