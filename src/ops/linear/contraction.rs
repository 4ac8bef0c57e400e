//! A product whose layouts are settled, and the choice of its kernel.

#[cfg(not(target_os = "none"))]
use super::tiled::Tiled;
use super::{Finish, portable::Portable};
use crate::{
    array::{Element, Window, engine::Source},
    ops::{OpError, Program, Tensor, math::Number},
};

/// How many axes two operands have in common. The left one's are `[batch.., rows.., depth..]`, the
/// right one's `[batch.., depth.., columns..]` and the result's `[batch.., rows.., columns..]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shared {
    pub batch: usize,
    pub depth: usize,
}

impl Shared {
    /// The last axis of the left operand with the first of the right one.
    pub const MATRICES: Self = Self { batch: 0, depth: 1 };

    /// The batch, rows and depth among the left operand's dims or strides.
    #[cfg(not(target_os = "none"))]
    pub(super) fn of_left(self, axes: &[i64]) -> [&[i64]; 3] {
        let (batch, rest) = axes.split_at(self.batch);
        let (rows, depth) = rest.split_at(rest.len() - self.depth);
        [batch, rows, depth]
    }

    /// The batch, depth and columns among the right operand's dims or strides.
    pub(super) fn of_right(self, axes: &[i64]) -> [&[i64]; 3] {
        let (batch, rest) = axes.split_at(self.batch);
        let (depth, columns) = rest.split_at(self.depth);
        [batch, depth, columns]
    }
}

/// The memory that an operand is in, and where its first element is.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a, T> {
    pub memory: &'a [T],
    pub start: usize,
}

impl<'a, T: Element> Operand<'a, T> {
    #[inline]
    pub fn of(source: Source<'a>) -> Result<Self, OpError> {
        Ok(Self { memory: source.memory()?, start: source.offset() })
    }
}

/// Multiplies operands of two layouts into a row-major result.
#[derive(Debug)]
pub(crate) struct Contraction(Kernel);

#[derive(Debug)]
enum Kernel {
    Portable(Portable),
    #[cfg(not(target_os = "none"))]
    Tiled(Tiled),
}

impl Contraction {
    /// Prepares for a left operand laid out as `left`, and gives the tensor to read for `right`.
    ///
    /// `left` has a working dtype and no negative stride. Its batch dims are the result's, which
    /// those of `right` stretch to. Their depths agree, and the result has elements.
    pub fn new(
        program: &mut Program<'_>,
        left: &Window,
        right: &Tensor,
        shared: Shared,
    ) -> Result<(Self, Tensor), OpError> {
        #[cfg(not(target_os = "none"))]
        if program.target().is_host() && Tiled::suits(left, right, shared) {
            let (tiled, right) = Tiled::new(program, left, right, shared)?;
            return Ok((Self(Kernel::Tiled(tiled)), right));
        }
        let right = program.cast(right, left.dtype())?;
        Ok((Self(Kernel::Portable(Portable::new(left, right.window(), shared))), right))
    }

    #[inline]
    pub fn run<T: Number>(
        &self,
        operands: [Operand<'_, T>; 2],
        out: &mut [T],
        end: &Finish<'_, T>,
    ) {
        match &self.0 {
            Kernel::Portable(portable) => portable.run(operands, out, end),
            #[cfg(not(target_os = "none"))]
            Kernel::Tiled(tiled) => tiled.run(operands, out, end),
        }
    }
}
