//! The tools that read threads, patches, series and activity.

mod activity;
mod bounds;
mod caps;
mod costly;
mod cursors;
mod deadlines;
mod fate;
mod grouping;
mod ids;
mod maintainers;
mod memory;
mod message;
mod patch;
mod patch_diff;
mod queue;
mod review;
mod reviewers;
mod revisions;
mod thread;
mod trailers;
