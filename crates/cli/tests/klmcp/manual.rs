//! The manual's examples are run, and its links followed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use klmcp_testkit::{Run, TestArchive, mail, run};
use tempfile::TempDir;

use crate::support::{Binary, klmcp};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A call of `klmcp` in a block of code.
#[derive(Debug)]
struct Example {
    /// Up to the first pipe or redirection.
    arguments: Vec<String>,
    input: String,
    /// What is shown below it, if it follows a prompt.
    output: Option<String>,
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|file| file.unwrap().path());
    let paths = docs.chain(["README.md", "SECURITY.md"].map(|name| Path::new(ROOT).join(name)));
    let paths = paths.filter(|path| path.extension().is_some_and(|last| last == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The blocks that are indented.
fn blocks(page: &str) -> Vec<String> {
    let lines: Vec<&str> = page.lines().collect();
    let is_code = |line: &str| line.is_empty() || line.starts_with("    ");
    let runs = lines.chunk_by(|one, next| is_code(one) == is_code(next));
    let unindented = |run: &[&str]| {
        run.iter().map(|line| line.get(4..).unwrap_or("")).collect::<Vec<_>>().join("\n")
    };
    runs.filter(|run| is_code(run[0])).map(unindented).collect()
}

fn examples(block: &str) -> Vec<Example> {
    let block = block.replace("\\\n", " ");
    let (mut lines, mut found) = (block.lines().peekable(), Vec::new());
    while let Some(line) = lines.next() {
        let starts = ["klmcp ", "cargo run --bin klmcp -- "];
        let Some(typed) =
            starts.iter().find_map(|start| line.trim_start_matches("$ ").strip_prefix(start))
        else {
            continue;
        };
        let words = shlex::split(typed).unwrap_or_else(|| panic!("no shell would take {line}"));
        let is_argument = |word: &String| {
            !word.starts_with(['|', '>', '&']) && !word.starts_with("<<") && word != "<"
        };
        let mut below = |goes_on: fn(&&str) -> bool| -> String {
            std::iter::from_fn(|| lines.next_if(goes_on)).flat_map(|line| [line, "\n"]).collect()
        };
        found.push(Example {
            arguments: words.into_iter().take_while(is_argument).collect(),
            input: if typed.ends_with("<<'END'") {
                below(|line| *line != "END")
            } else {
                String::new()
            },
            output: line.starts_with("$ ").then(|| below(|line| !line.starts_with("$ "))),
        });
    }
    found
}

/// In a folder of its own, which has the repository's fixtures.
fn call(command: &mut Command, input: &str) -> Run {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink(Path::new(ROOT).join("fixtures"), folder.path().join("fixtures"))
        .unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let input = fs::File::open(folder.path().join("input")).unwrap();
    run(command
        .current_dir(&folder)
        .env("HOME", folder.path())
        .env_remove("XDG_DATA_HOME")
        .stdin(input))
}

#[test]
fn commands_on_the_demo_do_what_is_shown_and_all_others_are_understood() {
    let (mut were_run, mut were_compared) = (0, 0);
    for (path, page) in pages() {
        for example in blocks(&page).iter().flat_map(|block| examples(block)) {
            let Example { arguments, input, output } = &example;
            let is_demo = arguments.contains(&"--demo".to_owned()) && arguments[0] != "serve";
            let mut command = klmcp();
            command.args(arguments);
            let (run, worst) = match arguments[0].as_str() {
                _ if is_demo => (call(&mut command, input), 0),
                // The demo may have no such mail.
                "search" | "count" => (call(command.arg("--demo"), input), 1),
                "watch" if arguments[1] == "add" => {
                    assert_eq!(call(command.arg("--help"), "").status, 0, "{arguments:?}");
                    (call(klmcp().args(["count", "--demo", &arguments[3]]), ""), 1)
                }
                // It would ask lore, or serve for ever. Arguments are checked up to `--help`.
                _ => (call(command.arg("--help"), ""), 0),
            };
            assert!(run.status <= worst, "{path:?}: {arguments:?}: {run:?}");
            were_run += usize::from(is_demo);
            if let Some(shown) = output {
                let printed = run.stdout + &run.stderr;
                assert_eq!(
                    printed.replace('\t', "    ").trim_end(),
                    shown.trim_end(),
                    "{path:?}: {arguments:?}"
                );
                were_compared += 1;
            }
        }
    }
    assert!(were_run >= 10 && were_compared > 0, "{were_run}, {were_compared}");
}

#[test]
fn every_example_of_a_query_is_one() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/queries.md")).unwrap();
    let mut queries: Vec<String> = blocks(&page).join("\n").lines().map(str::to_owned).collect();
    queries.retain(|line| !line.is_empty() && !line.starts_with("klmcp "));
    assert!(!queries.is_empty());
    queries.extend(klmcp_query_router::PREFIXES.iter().map(|prefix| prefix.example.to_owned()));
    let archive = TestArchive::new();
    archive.add("netdev", &[mail("one")]);
    for query in queries {
        let run = archive.run(&["search", &query]);
        assert!(run.status < 2 && !run.stderr.contains("was taken as"), "{query}: {run:?}");
    }
}

#[test]
fn every_link_leads_to_a_page_and_a_heading_and_the_readme_lists_every_page() {
    let anchor = |heading: &str| -> String {
        let kept = heading.trim_start_matches(['#', ' ']).chars();
        let kept = kept.filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
        kept.collect::<String>().replace(' ', "-").to_lowercase()
    };
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    for (path, page) in pages() {
        let name = path.strip_prefix(ROOT).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("]({name})")),
            "{name} is not listed"
        );
        let links = page.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{name} links to {link}");
            if !heading.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|line| anchor(line) == heading), "{name} links to {link}");
            }
        }
    }
}
