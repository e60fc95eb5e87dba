//! A text's vector, and the four bits to a dimension in which it is stored.

pub(crate) const DIMENSIONS: usize = 128;
/// A code has four dimensions in each of its lanes.
pub(crate) const LANES: usize = DIMENSIONS / 4;

/// A coordinate of a unit vector deviates by 1/√128. This many steps to the unit put seven steps at
/// 2.5 deviations, which loses least.
const CODE_STEPS: f32 = 32.0;
/// The same for a query, which has fifteen steps. Then no sum of products overflows an `i16`.
const PROBE_STEPS: f32 = 56.0;

/// Where a text stands among all others. It has length 1, or 0 for a text without a known word.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector(pub(crate) [f32; DIMENSIONS]);

/// A [`Vector`] in 64 bytes. The default is near to nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Code(pub(crate) [i16; LANES]);

/// A query, laid out as the nibbles of a [`Code`] are.
pub(crate) struct Probe([[i16; LANES]; 4]);

impl Vector {
    /// `sum` at length 1, and the length that it had.
    pub(crate) fn along(mut sum: [f32; DIMENSIONS]) -> (Self, f32) {
        let length = dot(&sum, &sum).sqrt();
        sum.iter_mut().for_each(|value| *value /= length.max(f32::EPSILON));
        (Self(sum), length)
    }

    /// The cosine of the two: 1 for the same direction, and about 0 for unrelated texts.
    pub fn likeness(&self, other: &Self) -> f32 {
        dot(&self.0, &other.0)
    }

    /// Whether its text had no known word.
    pub fn is_zero(&self) -> bool {
        self.0 == [0.0; DIMENSIONS]
    }

    /// The form in which it is stored.
    pub fn code(&self) -> Code {
        let mut lanes: [i16; LANES] = [0; LANES];
        for (at, value) in self.0.iter().enumerate() {
            let steps = (value * CODE_STEPS).round().clamp(-7.0, 7.0) as i16;
            lanes[at % LANES] |= (steps & 0xf) << (4 * (at / LANES));
        }
        Code(lanes)
    }

    pub(crate) fn probe(&self) -> Probe {
        let steps = |at: usize| (self.0[at] * PROBE_STEPS).round().clamp(-15.0, 15.0) as i16;
        Probe(std::array::from_fn(|nibble| {
            std::array::from_fn(|lane| steps(nibble * LANES + lane))
        }))
    }
}

impl Probe {
    /// The cosine with `code`, in units of its own. Shifts and 16-bit products compile to vector
    /// instructions on any processor.
    #[inline(always)]
    pub(crate) fn dot(&self, code: &[i16; LANES]) -> i16 {
        let [first, second, third, fourth] = &self.0;
        let mut sum: i16 = 0;
        for (at, &lane) in code.iter().enumerate() {
            sum += (lane << 12 >> 12) * first[at]
                + (lane << 8 >> 12) * second[at]
                + (lane << 4 >> 12) * third[at]
                + (lane >> 12) * fourth[at];
        }
        sum
    }

    /// The cosine for a result of [`dot`](Self::dot).
    pub(crate) fn cosine(dot: i16) -> f32 {
        f32::from(dot) / (CODE_STEPS * PROBE_STEPS)
    }
}

/// It keeps eight sums, since a single one could not be vectorized without changing its rounding.
#[inline]
pub(crate) fn dot(one: &[f32; DIMENSIONS], other: &[f32; DIMENSIONS]) -> f32 {
    let mut sums: [f32; 8] = [0.0; 8];
    for (one, other) in one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0) {
        (0..8).for_each(|at| sums[at] += one[at] * other[at]);
    }
    sums.iter().sum()
}

/// Adds `factor` times `values` to `sum`.
#[inline]
pub(crate) fn add<T: Copy + Into<f32>>(
    sum: &mut [f32; DIMENSIONS],
    factor: f32,
    values: &[T; DIMENSIONS],
) {
    sum.iter_mut().zip(values).for_each(|(sum, &value)| *sum += factor * value.into());
}
