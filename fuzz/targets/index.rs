//! Runs [`klmcp_fuzz::index`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::index(input));
