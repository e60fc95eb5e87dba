//! Reads a TOML file as the defaults of a clap command line.
