//! The tools that read threads, patches, series and activity.

mod activity;
mod bounds;
mod builders;
mod cursors;
mod fate;
mod grouping;
mod ids;
mod maintainers;
mod message;
mod patch;
mod patch_diff;
mod revisions;
mod terminal;
mod thread;
mod trailers;
