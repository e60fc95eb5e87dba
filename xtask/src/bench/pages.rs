//! The pages for a browser, over HTTP.

use std::collections::BTreeMap;
use std::path::Path;

use klmcp_tools::address;

use super::targets::{Limit, Scale, Targets};
use crate::program::klmcp;
use crate::questions::Question;
use crate::served::Served;
use crate::times::Times;

const REPEATS: usize = 3;

/// Times the page that answers each of `questions`, where there is one.
pub(super) fn run<'a>(
    dir: &Path,
    questions: impl Iterator<Item = &'a Question>,
    targets: &mut Targets,
) -> anyhow::Result<()> {
    let server = Served::start(klmcp(dir)?, &["--web"])?;
    let client = server.client("127.0.0.1")?;
    let mut kinds: BTreeMap<&str, Times> = BTreeMap::new();
    for (kind, page) in questions.filter_map(page_of) {
        let (url, times) = (format!("{}{page}", server.site()), kinds.entry(kind).or_default());
        (0..REPEATS).try_for_each(|_| times.measure(|| client.get(&url)).map(drop))?;
    }
    println!("\n# Pages");
    for (kind, times) in kinds {
        println!("{kind:<22}{times}");
        let limit = Limit::Max(&[(Scale::Million, 20.0)]);
        targets.hold(&format!("{kind} page: median, ms"), times.median() * 1e3, limit);
    }
    Ok(())
}

fn page_of(question: &Question) -> Option<(&'static str, String)> {
    let given = |name: &str| question.arguments[name].as_str().unwrap_or_default();
    Some(match question.tool {
        "lore_search" => ("search", address::with("/", [("q", given("query"))])),
        "lore_message" => ("mail", address::of_mail(given("message_id"))),
        "lore_thread" => ("thread", address::of_mail(given("message_id")) + "T/"),
        "lore_review" => ("series", address::of_series(given("message_id"))),
        "lore_queue" => {
            ("queue", address::with("/queue", ["list", "since"].map(|name| (name, given(name)))))
        }
        "lore_bug" => ("bug", address::of_bug(given("id"))),
        _ => return None,
    })
}
