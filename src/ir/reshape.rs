//! Ops that give the same elements other dims, and the one that gives the dims themselves.

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    operand::push,
    operation::{check_dims, no_parameters, parameters},
};
use crate::{
    DType, ShapeError,
    kernels::runs::{copy, divide},
};

no_parameters! {
    /// The first input with the dims that the second lists. One of them may be -1, for what the
    /// others leave. Beside a 0 any dim would do, so the zeros on both sides are then passed over.
    pub struct Reshape;
}

parameters! {
    /// The input as a matrix.
    pub struct Flatten {
        /// The first of the axes that make up the columns. It may be the rank.
        pub axis: u32,
    }
}

parameters! {
    /// The input without some axes, whose dims must be 1.
    pub struct Squeeze {
        /// Bit `n` is set to drop axis `n`.
        pub axes: u32,
    }
}

parameters! {
    /// The input with more axes, whose dims are 1.
    pub struct ExpandDims {
        /// Bit `n` is set if axis `n` of the result is new.
        pub axes: u32,
    }
}

no_parameters! {
    /// The dims of the input, as a vector of `i64`. It reads no element.
    pub struct ShapeOf;
}

/// The kernel of the ops that relabel, for a result that cannot share its input's bytes.
pub(super) fn relabel<O>(_: &O, frame: Frame<'_, '_>) -> Result<(), OpFault> {
    let x = frame.input::<u8>(0)?;
    frame.output().map(|y| copy(y, x))
}

/// Whether a dim is 0, and the product of those that are above 0.
#[inline(never)]
fn extent(dims: &[i64]) -> (bool, u64) {
    dims.iter().fold((false, 1), |(is_empty, product), &dim| {
        (is_empty || dim == 0, product.saturating_mul(dim.max(1).cast_unsigned()))
    })
}

impl Operation for Reshape {
    const PLANNED_FROM: usize = 1;
    const IS_RELABELLING: bool = true;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, listed] = inputs else { return Err(OpFault::Malformed) };
        let listed = listed.ints()?;
        push(dims, listed)?;
        let ((was_empty, total), (lists_zero, given)) = (extent(x.dims), extent(listed));
        let mut open = dims.iter_mut().filter(|dim| **dim == -1);
        match (open.next(), open.next()) {
            (None, _) => {}
            (Some(open), None) if was_empty && !lists_zero => *open = 0,
            (Some(open), None) => {
                let total = usize::try_from(total).map_err(|_| OpFault::TooLarge)?;
                let given = usize::try_from(given).unwrap_or(usize::MAX);
                *open = divide(total, given).0 as i64;
            }
            _ => return Err(OpFault::Shapes("new dims with at most one -1")),
        }
        check_dims(dims)?;
        let (is_empty, held) = extent(dims);
        match was_empty == is_empty && (is_empty || held == total) {
            true => Ok(x.dtype),
            false => Err(OpFault::Shapes("new dims that hold the same number of elements")),
        }
    }
}

impl Operation for Flatten {
    const IS_RELABELLING: bool = true;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let outside = ShapeError::AxisOutOfRange { axis: self.axis.into(), rank: x.dims.len() };
        let (rows, columns) = x.dims.split_at_checked(self.axis as usize).ok_or(outside)?;
        let product = |dims: &[i64]| dims.iter().fold(1_i64, |all, &dim| all.wrapping_mul(dim));
        push(dims, &[product(rows), product(columns)]).map(|()| x.dtype)
    }
}

impl Operation for Squeeze {
    const IS_RELABELLING: bool = true;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let mut dropped = self.axes;
        for (axis, &dim) in x.dims.iter().enumerate() {
            match dropped & 1 {
                0 => push(dims, &[dim])?,
                _ if dim == 1 => {}
                _ => return Err(ShapeError::NotUnitAxis { axis, dim }.into()),
            }
            dropped >>= 1;
        }
        if dropped == 0 {
            Ok(x.dtype)
        } else {
            Err(OpFault::Shapes("every axis that is to be dropped"))
        }
    }
}

impl Operation for ExpandDims {
    const IS_RELABELLING: bool = true;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        let (mut added, mut old) = (self.axes, x.dims.iter());
        while added != 0 {
            let dim = if added & 1 == 1 { Some(&1) } else { old.next() };
            push(dims, &[*dim.ok_or(OpFault::Shapes("an axis for each place before a new one"))?])?;
            added >>= 1;
        }
        push(dims, old.as_slice()).map(|()| x.dtype)
    }
}

impl Operation for ShapeOf {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x] = inputs else { return Err(OpFault::Malformed) };
        push(dims, &[x.dims.len() as i64]).map(|()| DType::I64)
    }
}

impl ShapeOf {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let [x] = frame.inputs else { return Err(OpFault::Malformed) };
        frame.output().map(|y| copy(y, x.dims))
    }
}
