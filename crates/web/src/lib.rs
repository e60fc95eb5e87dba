//! HTTP routes over an archive: pages for people, and those of public-inbox that b4 and lei call.
//!
//! The routes say what work a request needs. The server that mounts them says where and when that
//! work runs, by giving each request a [`Runner`]. This crate knows nothing of MCP.
//!
//! ```
//! use std::sync::Arc;
//!
//! use axum::{Extension, Router};
//! use klmcp_query_router::Archive;
//! use klmcp_tools::Service;
//! use klmcp_web::Unlimited;
//!
//! let service = Arc::new(Service::new(Archive::new("/var/lib/klmcp"))?);
//! let app: Router = klmcp_web::inbox_routes::<Unlimited>(service, 100_000).layer(Extension(Unlimited));
//! assert!(app.has_routes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod inbox;
mod pages;
mod runner;
mod status;

pub use inbox::{inbox_routes, inbox_routes_beside_pages, refuse_search};
pub use pages::{no_page, page_routes};
pub use runner::{Runner, Unlimited};
