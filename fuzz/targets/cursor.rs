//! Runs [`klmcp_fuzz::cursor`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::cursor(input));
