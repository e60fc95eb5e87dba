//! Runs [`klmcp_fuzz::diff`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::diff(input));
