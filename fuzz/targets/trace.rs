//! Runs [`klmcp_fuzz::trace`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::trace(input));
