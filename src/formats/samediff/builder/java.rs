//! Writing a node in the form that ND4J's Java loader takes.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::{
    DType, NdArray,
    graph::{OpRef, Property},
    ops::{Args, OpClass, Spelling},
};

/// For some custom ops, Java has a class only for the legacy twin. If the two mean the same, this
/// gives that twin and moves the arguments to where it reads them.
pub(super) fn respell(op: Spelling, inputs: &[DType], args: &mut Args) -> Spelling {
    let legacy = op.op().spellings().find(Spelling::is_legacy).unwrap_or(op);
    match legacy.class() {
        OpClass::TRANSFORM_SAME | OpClass::TRANSFORM_STRICT if !op.is_legacy() => legacy,
        OpClass::SCALAR | OpClass::SCALAR_BOOL => {
            let operand = args.floats.first().copied().or((op.name() == "relu").then_some(0.));
            if let (&[dtype], None, Some(operand)) = (inputs, &args.scalar, operand)
                && let Ok(scalar) = NdArray::scalar(operand).and_then(|it| it.cast(dtype))
            {
                (args.scalar, args.floats) = (Some(scalar), Vec::new());
            }
            legacy
        }
        // The twins differ on an axes input that is empty.
        OpClass::REDUCE_SAME | OpClass::REDUCE_FLOAT if !op.is_legacy() && inputs.len() == 1 => {
            args.bools = vec![args.bool_or(0, args.float_or(0, 0.) != 0.)];
            (args.axes, args.floats) = (mem::take(&mut args.ints), Vec::new());
            legacy
        }
        _ => op,
    }
}

/// ND4J writes out of bounds when it keeps a negative axis that is not given as an input.
pub(super) fn take_axes_for_input(
    op: Spelling,
    inputs: usize,
    args: &mut Args,
) -> Option<Vec<i64>> {
    let is_kept_negative = args.bool_or(0, false) && args.axes.iter().any(|&axis| axis < 0);
    (op.is_legacy() && inputs == 1 && is_kept_negative).then(|| mem::take(&mut args.axes))
}

/// Java tells its two classes for each of these ops apart by an alias.
pub(super) fn reference(op: Spelling) -> OpRef {
    let name = match op.name() {
        "zeros_as" => "zeroslike",
        "random_normal" => "randomnormal",
        name => name,
    };
    OpRef::new(op.class(), op.number(), name)
}

/// The arguments that Java reads from properties alone.
pub(super) fn properties(op: &OpRef, args: &Args) -> Vec<Property> {
    let flag = |name, value| Property { bools: vec![value], ..Property::new(name) };
    match op.class {
        OpClass::SUMMARY_STATS => vec![
            flag("keepDims", args.bool_or(0, false)),
            flag("biasCorrected", args.bool_or(1, args.int_or(0, 1) != 0)),
        ],
        OpClass::RANDOM if op.name.starts_with("distribution_") && !args.ints.is_empty() => {
            let (longs, dims) = (args.ints.clone(), vec![args.ints.len() as i32]);
            vec![Property { longs, dims, ..Property::new("shape") }]
        }
        _ => Vec::new(),
    }
}
