//! Images at another size.

use super::{Dims, Frame, OpFault, Operand, Operation, operand::push, operation::parameters};
use crate::{
    DType,
    kernels::{
        Element, Float,
        runs::{copy, part, rows_mut},
    },
};

/// The limit of each height and width, so that positions fit 32 bits with ten after the point.
const MAX_SIZE: i64 = 1 << 20;

parameters! {
    /// How a [`Resize`] finds a value between the cells.
    pub enum Interpolation {
        /// That of one cell.
        Nearest = 0,
        /// A blend of the four around it. For int8 the weights have ten bits.
        Linear = 1,
    }
}

parameters! {
    /// Where the cells of a [`Resize`]'s result lie over those of its input.
    pub enum Alignment {
        /// The first cells meet, and the spacing is the ratio of the sizes.
        FirstCells = 0,
        /// The first cells meet, and so do the last.
        CornerCells = 1,
        /// The outer edges meet.
        Edges = 2,
    }
}

parameters! {
    /// `[batch, height, width, channels]` at the height and width that the second input lists.
    pub struct Resize {
        /// How values are found.
        pub interpolation: Interpolation,
        /// Where.
        pub alignment: Alignment,
    }
}

impl Operation for Resize {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let [x, size] = inputs else { return Err(OpFault::Malformed) };
        let (&[batch, lines, cells, channels], &[height, width]) = (x.dims, size.ints()?) else {
            return Err(OpFault::Shapes("an input of rank 4, a height and a width"));
        };
        if ![lines, cells, height, width].iter().all(|size| (1..=MAX_SIZE).contains(size)) {
            return Err(OpFault::Shapes("heights and widths from 1 to 2^20"));
        }
        push(dims, &[batch, height, width, channels]).map(|()| x.dtype)
    }
}

/// One axis of a resize: `from` steps through the result make `to` steps through the input.
#[derive(Clone, Copy)]
struct Stretch {
    from: i32,
    to: i32,
    last: i32,
    alignment: Alignment,
}

impl Stretch {
    fn ratio(self) -> f32 {
        self.to as f32 / self.from as f32
    }

    fn nearest(self, at: i32) -> (usize, usize, ()) {
        let cell = match self.alignment {
            Alignment::FirstCells => at as f32 * self.ratio(),
            Alignment::CornerCells => libm::roundf(at as f32 * self.ratio()),
            Alignment::Edges => (at as f32 + 0.5) * self.ratio(),
        };
        ((cell as i32).min(self.last) as usize, 0, ())
    }

    /// The cells on either side of a position, and how far it is past the first.
    fn between(self, at: i32) -> (usize, usize, f32) {
        let position = match self.alignment {
            Alignment::Edges => (at as f32 + 0.5) * self.ratio() - 0.5,
            _ => at as f32 * self.ratio(),
        };
        let before = (position as i32).min(self.last);
        let after = (libm::ceilf(position) as i32).min(self.last);
        (before as usize, after as usize, position - before as f32)
    }

    /// The same in steps of 1/1024, with the ratio rounded to those.
    fn between_in_steps(self, at: i32) -> (usize, usize, i64) {
        let ratio = (1024 * self.to + self.from / 2) / self.from.max(1);
        let lead = if self.alignment == Alignment::Edges { ratio / 2 - 512 } else { 0 };
        let position = at * ratio + lead;
        let (before, after) = (position / 1024, (position + 1023) / 1024);
        let before = before.min(self.last);
        (before as usize, after.min(self.last) as usize, (position - 1024 * before).into())
    }
}

impl Resize {
    /// Calls `blend` for each cell of the result, with the four cells around it and its distances
    /// from the first. A cell has `size` elements of `T` for each channel.
    fn for_each_cell<T: bytemuck::Pod, D: Copy>(
        &self,
        (frame, size): (Frame<'_, '_>, usize),
        locate: fn(Stretch, i32) -> (usize, usize, D),
        blend: impl Fn(&mut [T], [&[T]; 4], D, D),
    ) -> Result<(), OpFault> {
        let (&[Operand { dims: &[_, lines, cells, channels], .. }, _], &[_, height, width, _]) =
            (frame.inputs, frame.dims())
        else {
            return Err(OpFault::Malformed);
        };
        let stretch = |len: i64, new_len: i64| {
            let lost = i32::from(self.alignment == Alignment::CornerCells && new_len > 1);
            let (len, alignment) = (len as i32, self.alignment);
            Stretch { from: new_len as i32 - lost, to: len - lost, last: len - 1, alignment }
        };
        let (down, across) = (stretch(lines, height), stretch(cells, width));
        let (x, cell_len) = (frame.input::<T>(0)?, channels as usize * size);
        let line_len = width as usize * cell_len;
        for (index, image) in rows_mut(frame.output()?, height as usize * line_len).enumerate() {
            let cell = |line: usize, cell: usize| {
                part(
                    x,
                    ((index * lines as usize + line) * cells as usize + cell) * cell_len,
                    cell_len,
                )
            };
            for (y, line) in (0..).zip(rows_mut(image, line_len)) {
                let (top, bottom, dy) = locate(down, y);
                for (x, out) in (0..).zip(rows_mut(line, cell_len)) {
                    let (left, right, dx) = locate(across, x);
                    let around = [
                        cell(top, left),
                        cell(bottom, left),
                        cell(top, right),
                        cell(bottom, right),
                    ];
                    blend(out, around, dy, dx);
                }
            }
        }
        Ok(())
    }

    pub(super) fn run_nearest(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let size = frame.inputs.first().map_or(0, |x| x.dtype.size());
        self.for_each_cell((frame, size), Stretch::nearest, |out: &mut [u8], [cell, ..], (), ()| {
            copy(out, cell);
        })
    }

    pub(super) fn run_linear<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.for_each_cell((frame, 1), Stretch::between, |out: &mut [T], [a, b, c, d], dy, dx| {
            let [dy, dx] = [dy, dx].map(Element::cast::<T>);
            for ((((out, &a), &b), &c), &d) in out.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                *out = (a * (T::ONE - dy) + b * dy) * (T::ONE - dx)
                    + (c * (T::ONE - dy) + d * dy) * dx;
            }
        })
    }

    pub(super) fn run_linear_int8(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let locate = Stretch::between_in_steps;
        self.for_each_cell((frame, 1), locate, |out: &mut [i8], [a, b, c, d], dy, dx| {
            let down = |top: i8, bottom: i8| i64::from(top) * (1024 - dy) + i64::from(bottom) * dy;
            for ((((out, &a), &b), &c), &d) in out.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                let sum = down(a, b) * (1024 - dx) + down(c, d) * dx;
                *out = ((sum + (sum >> 63) + (1 << 19)) >> 20) as i8;
            }
        })
    }
}
