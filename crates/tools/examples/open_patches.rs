//! Lists the patches that match a query and were not applied, by calling two tools.
//!
//!     cargo run --package klmcp-tools --example open_patches -- fixtures/format-1 rt:all

use std::env;
use std::error::Error;

use klmcp_query_router::Archive;
use klmcp_tools::{Service, search, status};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [data_dir, query] = &arguments[..] else {
        return Err("usage: open_patches DATA_DIR QUERY".into());
    };
    let service = Service::new(Archive::new(data_dir))?;

    let mut request = search::Request::new(format!("is:patch ({query})"));
    request.sort = search::Sort::Newest;
    loop {
        let page = service.run(&request)?;
        page.common.notes.iter().for_each(|note| eprintln!("note: {note}"));
        for hit in &page.output.hits {
            let state = service.run(&status::Request::of_message(&hit.cite_key))?.output.state;
            if state != "applied" {
                println!("{} {state:<10} {}", hit.cite_key, hit.subject);
            }
        }
        request.cursor = page.common.next_cursor;
        if request.cursor.is_none() {
            return Ok(());
        }
    }
}
