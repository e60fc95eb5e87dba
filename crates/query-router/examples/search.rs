//! Prints every match of a query in an archive, page by page, each page within a deadline.
//!
//! ```text
//! cargo run -p klmcp-query-router --example search -- ~/.local/share/klmcp 'dfn:fs/smb/ is:patch'
//! ```

use std::env;
use std::error::Error;
use std::time::Duration;

use klmcp_query_router::{Archive, Budget, Hit, Request};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [data_dir, query] = &arguments[..] else { return Err("usage: search DIR QUERY".into()) };

    // One snapshot for all pages, so that an ingest meanwhile changes nothing.
    let snapshot = Archive::new(data_dir).snapshot()?;
    let mut request = Request::new(query);
    loop {
        let page = snapshot.search(&request, &Budget::time(Duration::from_secs(1)))?;
        for Hit { message, .. } in &page.hits {
            // A subject is a stranger's text, and `{:?}` keeps its escapes from the terminal.
            println!("{} {:?}", message.row.key, message.mail.subject.raw);
        }
        request.after = page.next;
        if request.after.is_none() {
            page.notes.iter().for_each(|note| eprintln!("note: {note}"));
            return Ok(());
        }
    }
}
