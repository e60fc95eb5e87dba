//! The tools that read threads, patches, series and activity.
