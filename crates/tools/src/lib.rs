//! The questions that klmcp answers. Each tool has a typed request and a typed reply.
//!
//! A [`Service`] runs them on one archive. The terminal, the MCP server, plans and your own program
//! all call the same tools, and so get the same answers. A reply also has a text form, and a cursor
//! if there are more pages. This crate knows nothing of MCP, HTTP or terminals, and never writes.
//!
//! ```no_run
//! use klmcp_query_router::Archive;
//! use klmcp_tools::{Service, search, status};
//!
//! let service = Service::new(Archive::new("/var/lib/klmcp"))?;
//! let found = service.run(&search::Request::new("dfn:fs/smb/ is:patch"))?;
//! for hit in &found.output.hits {
//!     let reply = service.run(&status::Request::of_message(&hit.cite_key))?;
//!     println!("{}: {}", reply.output.state, hit.subject);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod address;
mod arguments;
mod body;
mod call;
#[allow(missing_docs, reason = "the fields are those of the manual")]
pub mod checkout;
mod common;
mod cursor;
mod error;
pub mod guides;
mod lock;
mod lookup;
mod mailbox;
mod markdown;
mod paging;
#[allow(missing_docs, reason = "doc comments go into the schemas, which must stay small")]
pub mod parts;
#[allow(missing_docs, reason = "doc comments go into the schemas, which must stay small")]
pub mod plan;
mod question;
mod reply;
mod room;
mod schema;
mod scope;
mod service;
mod text;
mod time;
mod tones;
mod tool;
#[allow(missing_docs, reason = "doc comments go into the schemas, which must stay small")]
mod tools;

pub use body::{Mark, Tone};
pub use common::{Common, NextAction};
pub use cursor::KeyError;
pub use error::{ErrorCode, ToolError, catch_panic};
pub use mailbox::Mailbox;
pub use reply::Reply;
pub use schema::choices;
pub use service::{Service, all_tools, tool_named};
pub use text::{MailText, abridge, clip, printable};
pub use tool::{AnyTool, Tool};
pub use tools::*;
