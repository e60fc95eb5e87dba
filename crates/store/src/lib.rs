//! An append-only store of zstd-compressed raw mail
