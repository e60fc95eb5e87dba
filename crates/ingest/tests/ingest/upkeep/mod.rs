//! An archive over the years: merges, takedowns, crashes, damage and old formats.

mod compaction;
mod crashes;
mod cross_posts;
mod damage;
mod erasure;
mod old_formats;
mod takedowns;
