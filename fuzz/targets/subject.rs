//! Runs [`klmcp_fuzz::subject`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::subject(input));
