//! An MCP server over an archive of the Linux kernel's mailing lists.
//!
//! [`serve`] offers the tools of a [`Service`] over stdio or HTTP. This crate is the protocol, the
//! transports, admission and metrics; the tools themselves are in `klmcp-tools`. No caller
//! authenticates, no tool changes anything, and the only request made from here is to the operator's
//! collector of traces. This crate knows neither git nor how to write an index.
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

mod blocking;
mod client;
mod error;
mod handler;
mod http;
mod observe;
mod options;
mod prompts;
mod resources;
mod scheduler;
mod scrub;
mod serve;
mod signals;
mod stdio;

pub use error::ServeError;
pub use klmcp_tools::{ErrorCode, Service};
pub use options::{ArchiveOptions, ServeOptions};
pub use serve::serve;
