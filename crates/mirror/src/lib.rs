//! Mirrors public-inbox shards by grokmirror's manifest protocol, politely.
