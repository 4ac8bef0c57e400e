//! Ops that make new arrays.

mod fill;
mod lin_space;
mod range;

use crate::{
    DType,
    ops::{Args, Op, OpClass, Yields},
};

/// The dtype argument, or else the dtype of input 0.
fn asked_or_given(inputs: &[DType], args: &Args, _: usize) -> Option<DType> {
    args.dtypes.first().or(inputs.first()).copied()
}

pub(super) const OPS: &[Op] = &[
    Op::new(&["zeros_as", "zeroslike", "zeros_like"], |call, program| {
        fill::constant_as(call, program, 0)
    })
    .yielding(Yields::Computed(asked_or_given)),
    Op::new(&["ones_as"], |call, program| fill::constant_as(call, program, 1))
        .yielding(Yields::Computed(asked_or_given)),
    Op::new(&["fill"], fill::fill).yielding(Yields::Computed(|inputs, args, _| {
        Some(fill::dtype(inputs.get(1).copied(), args))
    })),
    Op::new(&["range"], range::range).yielding(Yields::Computed(|inputs, args, _| {
        Some(range::dtype(inputs.first().copied(), args))
    })),
    Op::new(&["lin_space"], lin_space::lin_space)
        .legacy(&[(OpClass::RANDOM, 4, "linspace"), (OpClass::RANDOM, 4, "linspace_random")])
        .yielding(Yields::Computed(|inputs, args, _| {
            Some(lin_space::dtype(inputs.first().copied(), args))
        })),
];
