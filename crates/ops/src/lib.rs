//! The operator's jobs on a klmcp archive: sync, status, verify and takedowns.
