//! Every kind of path that `ingest` takes.
