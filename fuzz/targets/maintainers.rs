//! Runs [`klmcp_fuzz::maintainers`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| klmcp_fuzz::maintainers(input));
