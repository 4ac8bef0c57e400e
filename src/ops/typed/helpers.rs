//! Short ways for a rule to emit the typed ops that most rules need.

use alloc::vec::Vec;

use super::list;
use crate::{
    DType,
    array::{Element, Window},
    ir::{
        Binary, Broadcast, Concat, ExpandDims, Product, Reshape, ShapeOf, StridedSlice, Transpose,
        Unary,
    },
    ops::{
        OpError, Program, Tensor,
        working::{common, is_integer},
    },
    shape::MAX_RANK,
};

/// The dtype that kernels compute this one in.
pub(crate) fn working(dtype: DType) -> DType {
    with_number!(dtype, T => T::DTYPE)
}

impl Program<'_> {
    /// A function of each element, in the working dtype. Integers become floats where it needs them.
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn unary(&mut self, function: Unary, x: &Tensor) -> Result<Tensor, OpError> {
        let x = self.cast(
            x,
            match function {
                Unary::Not => DType::Bool,
                _ if function.takes_integers() => working(x.dtype()),
                _ => common(x.dtype(), DType::F32),
            },
        )?;
        self.emit(function, &[&x])
    }

    /// A function of each pair of elements, in the working dtype where the two meet.
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn binary(
        &mut self,
        function: Binary,
        x: &Tensor,
        y: &Tensor,
    ) -> Result<Tensor, OpError> {
        let [x, y] = self.operands_for(function, [x, y])?;
        self.emit(function, &[&x, &y])
    }

    fn operands_for(
        &mut self,
        function: Binary,
        [x, y]: [&Tensor; 2],
    ) -> Result<[Tensor; 2], OpError> {
        let dtype = match function {
            Binary::And | Binary::Or | Binary::Xor => DType::Bool,
            Binary::Elu | Binary::Atan2 => common(common(x.dtype(), y.dtype()), DType::F32),
            _ => working(common(x.dtype(), y.dtype())),
        };
        Ok([self.cast(x, dtype)?, self.cast(y, dtype)?])
    }

    /// An input that lists dims, axes or other integers, as the `i64` that typed ops take.
    pub(crate) fn as_list(&mut self, ints: &Tensor) -> Result<Tensor, OpError> {
        if !is_integer(ints.dtype()) && !ints.is_empty() {
            return Err(OpError::DType { expected: "integers", found: ints.dtype() });
        } else if ints.is_known() && (ints.dtype() == DType::U64 || ints.len() > Tensor::MAX_INTS) {
            ints.ints()?;
        }
        self.cast(ints, DType::I64)
    }

    /// Reorders the axes: the new axis `i` is the old `order[i]`.
    pub(crate) fn permute(
        &mut self,
        x: &Tensor,
        order: impl IntoIterator<Item = usize>,
    ) -> Result<Tensor, OpError> {
        let op = Transpose::new(order);
        let is_same = (0..).zip(&op.order[..x.rank()]).all(|(place, &axis)| place == axis);
        if is_same { Ok(x.clone()) } else { self.emit(op, &[x]) }
    }

    /// The tensor with one axis moved to another place.
    pub(crate) fn move_axis(
        &mut self,
        x: &Tensor,
        from: usize,
        to: usize,
    ) -> Result<Tensor, OpError> {
        let others = (0..x.rank()).filter(|&axis| axis != from);
        self.permute(x, others.clone().take(to).chain([from]).chain(others.skip(to)))
    }

    /// The tensor with dims of 1 at these axes of the result.
    pub(crate) fn expand(
        &mut self,
        x: &Tensor,
        axes: core::ops::Range<usize>,
    ) -> Result<Tensor, OpError> {
        if axes.is_empty() {
            return Ok(x.clone());
        }
        crate::array::check_rank(x.rank() + axes.len())?;
        let axes = axes.fold(0, |set, axis| set | 1 << (axis % MAX_RANK));
        self.emit(ExpandDims { axes }, &[x])
    }

    /// The tensor at one index of an axis, which is dropped.
    pub(crate) fn index(&mut self, x: &Tensor, axis: usize, index: i64) -> Result<Tensor, OpError> {
        let op = StridedSlice { indices: 1 << axis, ..StridedSlice::default() };
        self.slice_one(op, x, axis, [index, 0])
    }

    /// The part of an axis from `start` to `end`, or without one as far as it goes.
    pub(crate) fn narrow(
        &mut self,
        x: &Tensor,
        axis: usize,
        (start, end): (i64, Option<i64>),
    ) -> Result<Tensor, OpError> {
        self.slice_one(StridedSlice::default(), x, axis, [start, end.unwrap_or(i64::MAX)])
    }

    fn slice_one(
        &mut self,
        op: StridedSlice,
        x: &Tensor,
        axis: usize,
        [start, end]: [i64; 2],
    ) -> Result<Tensor, OpError> {
        let entries = |whole: i64, own: i64| {
            let mut all = [whole; MAX_RANK];
            all[axis] = own;
            list(&all[..=axis])
        };
        self.emit(op, &[x, &entries(0, start)?, &entries(i64::MAX, end)?, &entries(1, 1)?])
    }

    /// `x` stretched to the dims of `model`.
    pub(crate) fn broadcast_like(&mut self, x: &Tensor, model: &Tensor) -> Result<Tensor, OpError> {
        let dims = self.emit(ShapeOf, &[model])?;
        self.emit(Broadcast, &[x, &dims])
    }

    /// The tensor with its first `kept` dims, whatever they are, and then these.
    pub(crate) fn reshape_after(
        &mut self,
        x: &Tensor,
        kept: usize,
        dims: &[i64],
    ) -> Result<Tensor, OpError> {
        let own = self.emit(ShapeOf, &[x])?;
        let kept = self.narrow(&own, 0, (0, Some(kept as i64)))?;
        let dims = self.emit(Concat { axis: 0 }, &[&kept, &list(dims)?])?;
        self.emit(Reshape, &[x, &dims])
    }
}

/// The strides of a right operand's batch axes, once they are stretched to the result's.
pub(super) fn batch_strides(right: &Window, op: Product) -> Vec<i64> {
    let axes = right.layout().axes().take(op.batch as usize);
    axes.map(|(dim, stride)| if dim == 1 { 0 } else { stride }).collect()
}
