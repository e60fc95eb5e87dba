//! Reads public-inbox shards into a klmcp archive and builds its index tiers
