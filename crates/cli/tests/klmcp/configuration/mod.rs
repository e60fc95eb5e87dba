//! The configuration file, under flags and environment.
