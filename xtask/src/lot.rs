//! Seeded draws. The standard library's hashers may change between releases, and these must not.

/// A number that looks random, and is the same for the same `seed` and `name`.
pub(crate) fn lot(seed: u64, name: impl AsRef<[u8]>) -> u64 {
    let mix = |state: u64, &byte: &u8| {
        (state ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    seed.to_le_bytes().iter().chain(name.as_ref()).fold(0, mix)
}
