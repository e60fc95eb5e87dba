//! A trace as another build of the kernel would print it.

use std::sync::LazyLock;

use regex_automata::meta::{BuildError, Regex};

use crate::lot::lot;

/// Two patterns: a frame, plain or inlined; and an offset, address, line number or timestamp.
static PATTERNS: LazyLock<Result<(Regex, Regex), Box<BuildError>>> = LazyLock::new(|| {
    let number = r"(?-u)0x[0-9a-f]+|\b[0-9a-f]{8,16}\b|\.[chS]:[0-9]+|[0-9]+\.[0-9]{6}";
    Ok((Regex::new(r"\+0x[0-9a-f]+|\[inline\]")?, Regex::new(number)?))
});

/// `trace` with its numbers changed and a fifth of its frames dropped. The headline
/// is never dropped.
pub(super) fn altered(trace: &str, seed: u64) -> anyhow::Result<String> {
    let (frame, number): &(Regex, Regex) = PATTERNS.as_ref().map_err(Clone::clone)?;
    let lines: Vec<&str> = trace.lines().collect();
    let is_frame =
        |line: &str| frame.is_match(line) && !line.contains("BUG: ") && !line.contains("WARNING: ");
    let mut dropped: Vec<usize> = (0..lines.len()).filter(|&at| is_frame(lines[at])).collect();
    dropped.sort_by_key(|&at| lot(seed, (at as u64).to_le_bytes()));
    dropped.truncate(dropped.len().div_ceil(5));
    dropped.sort_unstable();

    let kept = (0..lines.len()).filter(|at| dropped.binary_search(at).is_err());
    let kept: String = kept.flat_map(|at| [lines[at], "\n"]).collect();
    let mut bytes = kept.clone().into_bytes();
    for found in number.find_iter(&kept) {
        let start: usize =
            found.start() + if kept[found.range()].starts_with("0x") { 2 } else { 0 };
        for (byte, at) in bytes[start..found.end()].iter_mut().zip(start as u64..) {
            if byte.is_ascii_digit() {
                *byte = b'0' + (lot(seed, at.to_le_bytes()) % 10) as u8;
            }
        }
    }
    Ok(String::from_utf8(bytes)?)
}

#[test]
fn names_and_the_headline_stay_and_numbers_and_a_fifth_of_the_frames_do_not() -> anyhow::Result<()>
{
    let frames: String = (0..10).map(|n| format!(" f2_{n}+0x123456/0x654321\n")).collect();
    let trace = format!("BUG: KASAN: double-free in lark+0x123456/0x654321\n{frames}");
    let other = altered(&trace, 1)?;
    assert!(other.starts_with("BUG: KASAN: double-free in lark+0x") && !other.contains("123456"));
    assert_eq!(other.matches(" f2_").count(), 8);
    assert_eq!(other, altered(&trace, 1)?);
    assert_ne!(other, altered(&trace, 2)?);
    Ok(())
}
