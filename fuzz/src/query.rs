//! Queries: parsed, planned and run against the tiny archive.

use std::hint::black_box;
use std::sync::{Arc, LazyLock};

use klmcp_query_router::{
    Budget, CountRequest, Error, Message, Page, QueryTemplate, Request, Snapshot, join_arguments,
    most_expensive_tier,
};
use klmcp_trigram::Pattern;

use crate::archive::{FIXTURE, archive};

static SNAPSHOT: LazyLock<Arc<Snapshot>> =
    LazyLock::new(|| archive(FIXTURE).snapshot().expect("the fixture opens"));
static MESSAGES: LazyLock<Vec<Message>> = LazyLock::new(|| {
    SNAPSHOT.messages(SNAPSHOT.metadata().live(), &Budget::unlimited()).expect("its mail is read")
});

/// Runs a query. A refusal points into it; hits agree with a count, and a regex's with a scan.
///
/// Input with NULs is instead the pieces of a template and the arguments of a command.
pub fn query(input: &[u8]) {
    let query: &str = &String::from_utf8_lossy(input);
    if query.contains('\0') {
        return pieces(&query.split('\0').collect::<Vec<_>>());
    }
    black_box(most_expensive_tier(query));
    black_box(SNAPSHOT.select_as_lore(query, SNAPSHOT.metadata().live(), &Budget::unlimited()))
        .ok();
    let mut request = Request::new(query);
    request.limit = 3;
    let page: Page = match SNAPSHOT.search(&request, &Budget::unlimited()) {
        Ok(page) => page,
        Err(Error::QueryParse(fault) | Error::RegexComplexity(fault) | Error::TooLarge(fault)) => {
            assert!((1..=query.chars().count() + 1).contains(&fault.column), "{fault}");
            return;
        }
        Err(error) => panic!("a sound archive is blamed: {error}"),
    };
    for hit in &page.hits {
        let text: &str = &hit.message.mail.text;
        assert!(text.get(hit.snippet.clone()).is_some());
        if let Some(highlight) = &hit.highlight {
            assert!(text.get(highlight.clone()).is_some());
            assert!(hit.snippet.start <= highlight.start && highlight.end <= hit.snippet.end);
        }
    }

    let counts = SNAPSHOT.count(&CountRequest::new(query), &Budget::unlimited());
    let total: u64 = counts.expect("what can be sought can be counted").total;
    assert_eq!(page.hits.len(), request.limit.min(total as usize));
    assert!(if page.total_is_exact { page.total == total } else { page.total >= total });
    if let Some(pattern) = lone_regex(query) {
        let matches = |message: &&Message| {
            message.mail.diff_lines().any(|(_, line)| pattern.find(line.as_bytes()).is_some())
        };
        assert_eq!(total, MESSAGES.iter().filter(matches).count() as u64);
    }
}

/// The regex that `query` is, if the lexer can read it in no other way.
fn lone_regex(query: &str) -> Option<Pattern> {
    let (source, flags) = query.strip_prefix('/')?.split_once('/')?;
    let is_regex = ["", "i"].contains(&flags) && !source.ends_with('\\');
    let is_regex = is_regex && most_expensive_tier(query) == Some(klmcp_datadir::Tier::Trigram);
    is_regex.then(|| Pattern::regex(source, flags == "i").expect("the search compiled it"))
}

fn pieces(pieces: &[&str]) {
    black_box(join_arguments(pieces));
    // Every other piece is a value.
    let fixed: Vec<&str> = pieces.iter().step_by(2).copied().collect();
    let choices = |value: &&str| value.split('\n').map(str::to_owned).collect();
    let values: Vec<Vec<String>> = pieces[1..].iter().step_by(2).map(choices).collect();
    black_box(QueryTemplate::new(&fixed).and_then(|template| template.fill(&values)).ok());
}
