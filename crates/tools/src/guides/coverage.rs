//! The page to read before concluding anything from an empty search.

use klmcp_query_router::{Budget, Coverage, ListCoverage, Tree};

use crate::room::REPLY_BYTES;
use crate::text::printable;
use crate::{ErrorCode, Service, ToolError};

/// More gaps would leave no room on the page for the lists.
const MAX_GAPS: usize = 50;

/// What no search can find, as paragraphs and lines that start with `- `.
pub const UNSEEN: &str = "\
Finding nothing here does not show that nobody knows. No public archive has:
- reports to the private security list, security@kernel.org
- vendors' and distributions' own backports
- syzbot findings that are not published yet
- what is still in research firms' pipelines
- CVEs under embargo
- talk off the lists: private mail, IRC, conferences

This archive also lacks every list that is not named below, and mail since its last ingest.

Within a mail, no search reaches:
- quoted lines, a short signature and a list's footer
- an attached kernel configuration (.config)
- attachments that are not text, such as images, programs, PDF and office files and winmail.dat
- what is packed as rar, .lzma or uuencode, or zipped by a method other than deflate
- what compressed attachments hold past 16 MiB, 250,000 lines or 1,000 files

";

/// The lists and dates that `archive` holds, its gaps, and what no public archive has.
pub fn coverage(service: &Service, budget: &Budget) -> Result<String, ToolError> {
    let held: String = match service.snapshot() {
        Ok(snapshot) => describe(&snapshot.coverage(budget)?, &snapshot.trees()),
        Err(error) if error.code == ErrorCode::NoArchive => {
            "There is no archive yet; `klmcp sync LIST` or `klmcp ingest PATH` makes one.\n"
                .to_owned()
        }
        Err(error) => return Err(error),
    };
    Ok(format!("{UNSEEN}{held}"))
}

fn describe(
    Coverage { messages, lag_seconds, lists, gaps, missing_epochs, .. }: &Coverage,
    trees: &[Tree],
) -> String {
    let mut text = format!("Messages held: {messages}.\n");
    let of_trees = trees
        .iter()
        .filter_map(|tree| Some(format!("the git tree {} lacks {}", tree.name, tree.lacks()?)));
    let of_lists =
        missing_epochs.iter().map(ToString::to_string).chain(gaps.iter().map(ToString::to_string));
    let gaps: Vec<String> = of_lists.chain(of_trees).collect();
    for gap in gaps.iter().take(MAX_GAPS) {
        text.push_str(&format!("Gap: {}.\n", printable(gap)));
    }
    if gaps.len() > MAX_GAPS {
        text.push_str(&format!("There are {} more gaps.\n", gaps.len() - MAX_GAPS));
    }
    if let Some(seconds) = lag_seconds {
        let (days, hours, minutes): (i64, i64, i64) =
            (seconds / 86_400, seconds / 3_600 % 24, seconds / 60 % 60);
        text.push_str(&format!(
            "The newest is {days}d {hours}h {minutes}m old; lore may have later mail.\n\n\
             list, messages, dates:\n"
        ));
    }
    for (shown, ListCoverage { name, messages, oldest, newest, .. }) in lists.iter().enumerate() {
        if UNSEEN.len() + text.len() > REPLY_BYTES {
            text.push_str(&format!("and {} more lists\n", lists.len() - shown));
            break;
        }
        let [oldest, newest] = [oldest, newest].map(|time| time.strftime("%F"));
        text.push_str(&format!("{} {messages} {oldest}..{newest}\n", printable(name)));
    }
    text
}
