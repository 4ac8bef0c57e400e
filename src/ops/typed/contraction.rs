//! A product whose layouts are settled, and the choice of its kernel.

#[cfg(not(target_os = "none"))]
use super::tiled::Tiled;
use super::{Finish, helpers::batch_strides};
use crate::{
    array::{Element, Window, engine::Source},
    ir::Product,
    kernels::{
        Number,
        product::{Factor, Loops},
        walk::Walk,
    },
    ops::{OpError, Program, Tensor},
};

impl<'a, T: Element> Factor<'a, T> {
    #[inline]
    pub fn of(source: Source<'a>) -> Result<Self, OpError> {
        Ok(Self { memory: source.memory()?, start: source.offset() })
    }
}

impl Loops {
    pub(super) fn over(left: &Window, right: &Window, op: Product) -> Self {
        let ([batch, rows, depth], strides) = (op.of_left(left.dims()), op.of_left(left.strides()));
        let [_, right_depth, column_strides] = op.of_right(right.strides());
        Self {
            batch: Walk::over(batch, [strides[0], &batch_strides(right, op)]),
            rows: Walk::over(rows, [strides[1], &[]]),
            depth: Walk::over(depth, [strides[2], right_depth]),
            columns: Walk::over(op.of_right(right.dims())[2], [&[], column_strides]),
        }
    }

    pub(super) fn run<T: Number>(
        &self,
        factors: [Factor<'_, T>; 2],
        out: &mut [T],
        end: &Finish<'_, T>,
    ) {
        self.multiply(factors, &[], (out, self.columns.len()));
        out.chunks_exact_mut(self.columns.len()).for_each(|row| end.apply(row));
    }
}

/// Multiplies operands of two layouts into a row-major result.
#[derive(Debug)]
pub(crate) enum Contraction {
    Portable(Loops),
    #[cfg(not(target_os = "none"))]
    Tiled(Tiled),
}

impl Contraction {
    /// Prepares for a left operand laid out as `left`, and gives the tensor to read for `right`.
    ///
    /// `left` has a working dtype and no negative stride. Its batch dims are the result's, which
    /// those of `right` stretch to. Their depths agree, and the result has elements. An operand
    /// with more axes than a [`Walk`] has levels is dense.
    pub fn new(
        program: &mut Program<'_>,
        left: &Window,
        right: &Tensor,
        op: Product,
    ) -> Result<(Self, Tensor), OpError> {
        #[cfg(not(target_os = "none"))]
        if program.target().is_host() && Tiled::suits(left, right, op) {
            let (tiled, right) = Tiled::new(program, left, right, op)?;
            return Ok((Self::Tiled(tiled), right));
        }
        let right = program.cast(right, left.dtype())?;
        Ok((Self::Portable(Loops::over(left, right.window(), op)), right))
    }

    #[inline]
    pub fn run<T: Number>(&self, factors: [Factor<'_, T>; 2], out: &mut [T], end: &Finish<'_, T>) {
        match self {
            Self::Portable(loops) => loops.run(factors, out, end),
            #[cfg(not(target_os = "none"))]
            Self::Tiled(tiled) => tiled.run(factors, out, end),
        }
    }
}
