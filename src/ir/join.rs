//! Ops that put their input among other elements.

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    operand::{count, push, shared_dtype},
    operation::parameters,
};
use crate::{
    DType,
    kernels::runs::{copy, divide, part, part_mut, rows, rows_mut},
};

parameters! {
    /// One or more inputs, joined along an axis on which alone their dims may differ.
    pub struct Concat {
        /// The axis.
        pub axis: u32,
    }
}

parameters! {
    /// What a [`Pad`] puts around its input.
    pub enum Border {
        /// One value.
        Constant = 0,
        /// The input mirrored about its outermost elements, which are not repeated.
        Reflect = 1,
        /// The input mirrored about its edges.
        Symmetric = 2,
        /// The outermost elements, over and over.
        Edge = 3,
        /// The input again, as if its ends were joined.
        Wrap = 4,
    }
}

parameters! {
    /// The first input with borders. The second is the one value of a constant border, and is not
    /// read for the others. The third is `[rank, 2]`: the widths before and after each axis.
    pub struct Pad {
        /// What the borders hold.
        pub border: Border,
    }
}

impl Operation for Concat {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [first, others @ ..] = inputs else { return Err(OpFault::Malformed) };
        first.dim(self.axis)?;
        push(dims, first.dims)?;
        for other in others {
            let mut fits = other.dims.len() == dims.len();
            for (axis, (dim, &own)) in dims.iter_mut().zip(other.dims).enumerate() {
                match axis == self.axis as usize {
                    true => {
                        *dim = dim.checked_add(own).ok_or(OpFault::Shapes("a total below 2^63"))?
                    }
                    false => fits &= *dim == own,
                }
            }
            if !fits {
                return Err(OpFault::Shapes("dims that differ only on the axis"));
            }
        }
        shared_dtype(inputs)
    }
}

impl Concat {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let blocks = count(frame.dims().get(..self.axis as usize).ok_or(OpFault::Malformed)?);
        let (inputs, y) = (frame.inputs, frame.output::<u8>()?);
        let ((block_len, _), mut start) = (divide(y.len(), blocks), 0);
        for input in inputs {
            let (len, _) = divide(input.bytes.len(), blocks);
            for (block, own) in rows_mut(y, block_len).zip(rows(input.bytes, len)) {
                copy(part_mut(block, start, len), own);
            }
            start += len;
        }
        Ok(())
    }
}

impl Border {
    /// How many elements at an edge are left out of its mirror image, if there is one.
    pub(crate) fn skipped(self) -> Option<i64> {
        match self {
            Self::Constant | Self::Edge | Self::Wrap => None,
            Self::Reflect => Some(1),
            Self::Symmetric => Some(0),
        }
    }

    /// The cell that stands at a position which may be outside, unless the constant does.
    fn source(self, position: isize, dim: isize) -> Option<usize> {
        let cell = match position {
            _ if self == Self::Edge => position.min(dim - 1).max(0),
            _ if self == Self::Wrap => position.checked_rem_euclid(dim)?,
            ..0 => self.skipped()? as isize - 1 - position,
            _ if position >= dim => dim - (position - dim) - 1 - self.skipped()? as isize,
            _ => position,
        };
        Some(cell as usize)
    }
}

impl Operation for Pad {
    const PLANNED_FROM: usize = 2;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let &[x, value, widths] = inputs else { return Err(OpFault::Malformed) };
        if widths.dims != [x.dims.len() as i64, 2] {
            return Err(OpFault::Shapes("two paddings for each axis"));
        } else if value.len() != 1 {
            return Err(OpFault::Shapes("a single value to pad with"));
        }
        for (&dim, pair) in x.dims.iter().zip(rows(widths.ints()?, 2)) {
            let mut total = dim;
            for &value in pair {
                let wrong = |expected| OpFault::Argument { name: "a padding", value, expected };
                if value > 0 && self.border.skipped().is_some_and(|skipped| value > dim - skipped) {
                    return Err(wrong("no more than there is to mirror"));
                }
                if value > 0 && dim == 0 && self.border != Border::Constant {
                    return Err(wrong("0 where there is nothing to repeat"));
                }
                total =
                    total.checked_add(value).filter(|_| value >= 0).ok_or(wrong("from 0 up"))?;
            }
            push(dims, &[total])?;
        }
        shared_dtype(&[x, value])
    }
}

impl Pad {
    pub(super) fn run(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let [x, value, widths] = frame.inputs else { return Err(OpFault::Malformed) };
        let (widths, _) = widths.ints()?.as_chunks::<2>();
        let (padded, y) = (frame.dims(), frame.output::<u8>()?);
        // The axes after the last one that has a border are moved as one cell.
        let Some(last) = widths.iter().rposition(|&pair| pair != [0, 0]) else {
            copy(y, x.bytes);
            return Ok(());
        };
        let (Some([dim, finer @ ..]), Some(&[before, _]), Some((outer, [width, ..]))) =
            (x.dims.get(last..), widths.get(last), padded.split_at_checked(last))
        else {
            return Err(OpFault::Malformed);
        };
        let cell_len = count(finer) * x.dtype.size();
        for (mut index, line) in rows_mut(y, *width as usize * cell_len).enumerate() {
            let (mut start, mut step) = (Some(0_usize), (*dim as usize).wrapping_mul(cell_len));
            for ((&total, &dim), &[before, _]) in outer.iter().zip(x.dims).zip(widths).rev() {
                let position;
                (index, position) = divide(index, total as usize);
                let cell = self.border.source(position as isize - before as isize, dim as isize);
                start = start.zip(cell).map(|(start, cell)| start + cell * step);
                step = step.wrapping_mul(dim as usize);
            }
            for (position, to) in (-before as isize..).zip(rows_mut(line, cell_len)) {
                match start.zip(self.border.source(position, *dim as isize)) {
                    Some((start, cell)) => {
                        copy(to, part(x.bytes, start + cell * cell_len, cell_len))
                    }
                    None => rows_mut(to, value.bytes.len()).for_each(|to| copy(to, value.bytes)),
                }
            }
        }
        Ok(())
    }
}
