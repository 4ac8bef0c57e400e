//! From int8 weights as a file has them to the words that the quantised layers take.

use alloc::vec::Vec;

use crate::kernels::int8::{pack, pack_depthwise};

/// How the filters lie in a tensor of weights, and how they are to be packed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// One after another, in so many groups.
    Rows { groups: usize },
    /// Along the last axis, in so many groups.
    Columns { groups: usize },
    /// Along the last axis, for the depthwise kernel.
    Depthwise,
}

/// Packs `count` filters, and gives the dims of the words, the words, and the sum of each filter.
pub fn pack_filters(
    mut weights: Vec<i8>,
    count: usize,
    layout: Layout,
) -> ([i64; 2], Vec<i32>, Vec<i32>) {
    let depth = weights.len() / count;
    let column = |filter: usize| weights[filter..].iter().step_by(count).copied();
    let sum = |sum: i32, weight: i8| sum.wrapping_add(weight.into());
    let groups = match layout {
        Layout::Depthwise => {
            let sums = (0..count).map(|filter| column(filter).fold(0, sum)).collect();
            let words = pack_depthwise(&weights, count).collect();
            return ([count.div_ceil(4) as i64, depth as i64], words, sums);
        }
        Layout::Columns { groups } => {
            weights = (0..count).flat_map(column).collect();
            groups
        }
        Layout::Rows { groups } => groups,
    };
    let sums = weights.chunks(depth).map(|filter| filter.iter().copied().fold(0, sum)).collect();
    let words =
        weights.chunks(weights.len() / groups).flat_map(|group| pack(group, depth)).collect();
    ([count as i64, depth.div_ceil(4) as i64], words, sums)
}
