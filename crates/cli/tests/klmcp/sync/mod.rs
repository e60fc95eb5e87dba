//! Keeping current from an upstream on loopback.
