//! An MCP server over an archive of the Linux kernel's mailing lists.
//!
//! A [`Service`] answers tool calls, whatever carries them: the `klmcp` command line calls the same
//! tools as an MCP client does. No caller authenticates, no tool changes anything, and the only request
//! made from here is to the operator's collector of traces. This crate knows neither git nor how
//! to write an index.
//!
//! ```
//! use klmcp_query_router::Archive;
//! use klmcp_server::{ErrorCode, Service};
//!
//! let service = Service::new(Archive::new("/nowhere"))?;
//! let error = service.call("lore_search", &serde_json::json!({"query": "is:patch"})).unwrap_err();
//! assert_eq!(error.code, ErrorCode::NoArchive);
//! # Ok::<(), klmcp_server::ServeError>(())
//! ```

mod arguments;
mod blocking;
mod body;
mod call;
mod client;
mod cursor;
mod error;
mod handler;
mod http;
mod lock;
mod observe;
mod options;
mod prompts;
mod reply;
mod resources;
mod scheduler;
mod schema;
mod scrub;
mod serve;
mod service;
mod signals;
mod stdio;
mod text;
mod tones;
mod tools;

pub use body::{Mark, Tone};
pub use error::{ErrorCode, ServeError, ToolError};
pub use options::{ArchiveOptions, ServeOptions};
pub use reply::Reply;
pub use serve::serve;
pub use service::Service;
pub use text::printable;
pub use tools::{MAX_PASTED_BYTES, MAX_PLAN_BYTES, Mailbox, choices};
