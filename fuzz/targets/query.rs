//! Runs [`klmcp_fuzz::query`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::query(input));
