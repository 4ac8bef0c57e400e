//! Ops that send slices or counts to the places that indices name.

mod count;
mod partition;
mod scatter;
mod segment;

use super::indices::INT32_OR_ASKED;
use crate::{
    ir::Combine::{Add, Maximum, Minimum, Multiply, Replace},
    ops::{Op, Yields},
};

/// The op whose rule is `$rule` with one more argument.
macro_rules! op {
    ($name:literal, $rule:path, $how:expr) => {
        Op::new(&[$name], |call, program| $rule(call, program, $how))
    };
}

pub(super) const OPS: &[Op] = &[
    op!("scatter_nd_update", scatter::at_tuples, Replace),
    op!("scatter_nd_add", scatter::at_tuples, Add),
    Op::new(&["scatter_nd_sub"], scatter::subtract_at_tuples),
    Op::new(&["scatter_nd"], scatter::onto_zeros).yielding(Yields::Input(1)),
    op!("scatter_upd", scatter::at_rows, Replace),
    op!("scatter_add", scatter::at_rows, Add),
    Op::new(&["scatter_sub"], scatter::subtract_at_rows),
    op!("scatter_mul", scatter::at_rows, Multiply),
    Op::new(&["scatter_div"], scatter::divide_at_rows),
    op!("scatter_max", scatter::at_rows, Maximum),
    op!("scatter_min", scatter::at_rows, Minimum),
    op!("segment_sum", segment::sorted, Add),
    op!("segment_prod", segment::sorted, Multiply),
    op!("segment_max", segment::sorted, Maximum),
    op!("segment_min", segment::sorted, Minimum),
    Op::new(&["segment_mean"], segment::sorted_mean),
    op!("unsorted_segment_sum", segment::unsorted, Add),
    op!("unsorted_segment_prod", segment::unsorted, Multiply),
    op!("unsorted_segment_max", segment::unsorted, Maximum),
    op!("unsorted_segment_min", segment::unsorted, Minimum),
    Op::new(&["dynamic_partition"], partition::partition),
    Op::new(&["dynamic_stitch"], partition::stitch)
        .yielding(Yields::Computed(|inputs, _, _| inputs.get(inputs.len() / 2).copied())),
    Op::new(&["bincount"], count::bincount).yielding(Yields::Computed(count::bincount_dtype)),
    Op::new(&["histogram_fixed_width"], count::histogram).yielding(INT32_OR_ASKED),
];
