//! The loss: each text should be nearer to its partner than to the partners of the others in its group.

use ndarray::{Array2, aview2};

use crate::Vector;
use crate::pairs::{Pair, Text};
use crate::vector::{DIMENSIONS, add, dot};

/// Cosines are multiplied by this before the softmax.
const SHARPNESS: f32 = 9.0;

pub(crate) type Row = [f32; DIMENSIONS];

/// For each text of `group`, the gradient of the loss by the sum of its words' rows in `table`.
pub(crate) fn gradients<'a>(group: &[&'a Pair], table: &[Row]) -> Vec<(&'a Text, Row)> {
    let [(left, left_lengths), (right, right_lengths)]: [(Vec<Row>, Vec<f32>); 2] =
        [0, 1].map(|side| group.iter().map(|pair| embed(&pair.sides[side], table)).unzip());
    let (lefts, rights) = (aview2(&left), aview2(&right));
    let errors: Array2<f32> = errors(lefts.dot(&rights.t()), group);
    let by_unit_vector: [Array2<f32>; 2] = [errors.dot(&rights), errors.t().dot(&lefts)];

    let mut all: Vec<(&Text, Row)> = Vec::with_capacity(2 * group.len());
    for (side, (units, lengths)) in
        [(left, left_lengths), (right, right_lengths)].iter().enumerate()
    {
        for (at, pair) in group.iter().enumerate() {
            let mut gradient: Row = std::array::from_fn(|axis| by_unit_vector[side][[at, axis]]);
            // A step along the vector itself would change no cosine.
            let along = dot(&gradient, &units[at]);
            add(&mut gradient, -along, &units[at]);
            all.push((&pair.sides[side], gradient.map(|value| value / lengths[at])));
        }
    }
    all
}

fn embed(text: &Text, table: &[Row]) -> (Row, f32) {
    let mut sum: Row = [0.0; DIMENSIONS];
    text.iter().for_each(|&(row, weight)| add(&mut sum, weight, &table[row as usize]));
    let (Vector(unit), length) = Vector::along(sum);
    (unit, length.max(f32::EPSILON))
}

/// The gradient by each of `cosines`, of the cross-entropy of its row plus that of its column.
fn errors(mut cosines: Array2<f32>, group: &[&Pair]) -> Array2<f32> {
    let (mut row_sums, mut column_sums) = (vec![0.0_f32; group.len()], vec![0.0_f32; group.len()]);
    for (row, mut values) in cosines.rows_mut().into_iter().enumerate() {
        for (column, value) in values.iter_mut().enumerate() {
            let is_left_out = row != column && group[row].topic == group[column].topic;
            *value = if is_left_out { 0.0 } else { (*value * SHARPNESS).exp() };
            row_sums[row] += *value;
            column_sums[column] += *value;
        }
    }
    let column_shares: Vec<f32> = column_sums.into_iter().map(f32::recip).collect();
    for (row, mut values) in cosines.rows_mut().into_iter().enumerate() {
        let row_share = row_sums[row].recip();
        values
            .iter_mut()
            .zip(&column_shares)
            .for_each(|(value, share)| *value *= row_share + share);
        values[row] -= 2.0;
    }
    cosines
}
