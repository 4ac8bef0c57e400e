//! Non-maximum suppression: choosing boxes that score well and do not overlap much.

use alloc::vec::Vec;

use super::OpError;
use crate::{array::room, kernels::Float};

/// The indices of up to `most` boxes, best score first, and of equal scores the earlier. Each box
/// is two opposite corners. One is passed over unless its score `is_candidate`, or if its
/// intersection over union with a chosen box `is_too_close`.
pub(crate) fn suppress<T: Float>(
    (boxes, scores): (&[[T; 4]], &[T]),
    most: usize,
    is_candidate: impl Fn(T) -> bool,
    is_too_close: impl Fn(T) -> bool,
) -> Result<Vec<i64>, OpError> {
    let mut order: Vec<usize> = room::collect(0..boxes.len().min(scores.len()))?;
    order.retain(|&index| !scores[index].is_nan() && is_candidate(scores[index]));
    order.sort_unstable_by(|&a, &b| {
        scores[b].partial_cmp(&scores[a]).expect("NaN is left out").then(a.cmp(&b))
    });
    let mut chosen: Vec<i64> = room::with_capacity(most.min(order.len()))?;
    for index in order {
        let hides = |&other: &i64| is_too_close(overlap(boxes[index], boxes[other as usize]));
        if chosen.len() == most {
            break;
        } else if !chosen.iter().rev().any(hides) {
            chosen.push(index as i64);
        }
    }
    Ok(chosen)
}

/// The intersection over the union, which is 0 if either box has no area.
fn overlap<T: Float>(first: [T; 4], second: [T; 4]) -> T {
    let spans = |[a, b, c, d]: [T; 4]| [(a.smaller(c), a.larger(c)), (b.smaller(d), b.larger(d))];
    let area = |spans: [(T, T); 2]| {
        let [height, width] = spans.map(|(start, end)| (end - start).larger(T::ZERO));
        height * width
    };
    let (first, second) = (spans(first), spans(second));
    if area(first) <= T::ZERO || area(second) <= T::ZERO {
        return T::ZERO;
    }
    let shared =
        area([0, 1].map(|axis| {
            (first[axis].0.larger(second[axis].0), first[axis].1.smaller(second[axis].1))
        }));
    shared / (area(first) + area(second) - shared)
}
