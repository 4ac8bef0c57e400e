//! The product of floats on a host.
//!
//! The right operand is [`pack`]ed into panels a few vectors wide. The left one is read where it is,
//! one element at a time, so its rows may be transposed, or overlap as a convolution's patches do.
//! Each sum is taken in the order of the depth, whatever the tile, thread or batch it falls in.

#[cfg(feature = "onnx")]
mod attention;
mod lanes;
mod pack;
#[cfg(test)]
mod tests;
mod tile;

use core::ops::Range;

use pulp::{Arch, Simd, WithSimd};

#[cfg(feature = "onnx")]
pub(crate) use self::attention::Attention;
use self::{
    lanes::{Lane, Widths},
    tile::{After, Depth, Panel, ROW_VECTORS, TILE_ROWS},
};
use super::{Finish, helpers::batch_strides};
use crate::{
    DType,
    array::{Element, Window, engine},
    ir::Product,
    kernels::{Number, product::Factor, walk::Walk},
    ops::{OpError, Program, Tensor, program::Activation},
};

/// The rows that meet every panel before the next ones do, and meanwhile stay in the cache.
const BLOCK_ROWS: usize = 16 * TILE_ROWS;

/// Starting and finishing a tile takes as long as this much more depth.
const TILE_OVERHEAD: usize = 24;

/// How many multiply-adds weigh as much as one element of the thread thresholds.
const TERMS_PER_ELEMENT: usize = 2048;

#[derive(Debug)]
pub(crate) struct Tiled {
    arch: Arch,
    widths: Widths,
    batch: Walk,
    rows: Walk,
    depth: Depth,
    columns: usize,
    /// The distance between the right operand's rows, if it is not packed.
    right_step: Option<usize>,
    /// The work, in elements of the thread thresholds.
    weight: usize,
    /// Each piece of rows reads a whole right operand, so it should be a block or more.
    most_pieces: usize,
}

impl Tiled {
    /// All but empty sums, and lone dot products, which packing would blow up to a vector's width.
    pub fn suits(left: &Window, right: &Tensor, op: Product) -> bool {
        let is_single = |dims: &[i64]| dims.iter().all(|&dim| dim == 1);
        matches!(left.dtype(), DType::F32 | DType::F64)
            && !left.is_empty()
            && !(is_single(op.of_left(left.dims())[1]) && is_single(op.of_right(right.dims())[2]))
    }

    pub fn new(
        program: &mut Program<'_>,
        left: &Window,
        right: &Tensor,
        op: Product,
    ) -> Result<(Self, Tensor), OpError> {
        Self::for_arch(Arch::new(), program, left, right, op)
    }

    fn for_arch(
        arch: Arch,
        program: &mut Program<'_>,
        left: &Window,
        right: &Tensor,
        op: Product,
    ) -> Result<(Self, Tensor), OpError> {
        let widths = with_float!(left.dtype(), T => Widths::of::<T>(arch));
        let ([batch, rows, depth], strides) = (op.of_left(left.dims()), op.of_left(left.strides()));
        let rows = Walk::over(rows, [strides[1], &[]]);
        let depth = Depth::new(Walk::over(depth, [strides[2], &[]]));
        let columns = op.of_right(right.dims())[2].iter().product::<i64>() as usize;

        let right_step =
            step_in_place(right, op, widths, rows.len()).filter(|_| right.dtype() == left.dtype());
        let right = match right_step {
            Some(_) => right.clone(),
            None => {
                with_float!(left.dtype(), T => pack::pack::<T>(program, right, op, widths)?)
            }
        };
        let batch = Walk::over(batch, [strides[0], &batch_strides(right.window(), op)]);
        // Few rows wait for memory, and take about as long as a full tile.
        let terms = [
            batch.len(),
            rows.len().max(TILE_ROWS / 2),
            depth.len().saturating_add(TILE_OVERHEAD),
            columns.next_multiple_of(widths.vector),
        ];
        let weight = terms.into_iter().fold(1, usize::saturating_mul) / TERMS_PER_ELEMENT;
        let most_pieces = match (batch.len(), rows.len()) {
            (1, 1) => usize::MAX,
            (matrices, rows) => matrices.saturating_mul((rows / BLOCK_ROWS).max(1)),
        };
        Ok((
            Self { arch, widths, batch, rows, depth, columns, right_step, weight, most_pieces },
            right,
        ))
    }

    #[inline]
    pub fn run<T: Number>(&self, operands: [Factor<'_, T>; 2], out: &mut [T], end: &Finish<'_, T>) {
        match T::DTYPE {
            DType::F32 => self.run_as::<T, f32>(operands, out, end),
            DType::F64 => self.run_as::<T, f64>(operands, out, end),
            _ => unreachable!("only floats are tiled"),
        }
    }

    /// `F` is `T`, under the bound that has vectors.
    #[inline(always)]
    fn run_as<T: Number, F: Lane>(
        &self,
        operands: [Factor<'_, T>; 2],
        out: &mut [T],
        end: &Finish<'_, T>,
    ) {
        let operands =
            operands.map(|it| Factor { memory: bytemuck::cast_slice(it.memory), start: it.start });
        let biases = end.biases.map(|bias| bias.map(bytemuck::cast_slice::<T, F>));
        let end = &Finish { biases, activation: end.activation };
        let is_one_row = out.len() == self.columns;
        let unit = if is_one_row { self.widths.panel } else { TILE_ROWS * self.columns };
        engine::share_coarsely(
            bytemuck::cast_slice_mut(out),
            unit,
            (self.weight, self.most_pieces),
            |first, out| {
                let (rows, columns) = match is_one_row {
                    true => (0..1, first..first + out.len()),
                    false => {
                        (first / self.columns..(first + out.len()) / self.columns, 0..self.columns)
                    }
                };
                self.arch.dispatch(Piece { tiled: self, operands, end, rows, columns, out });
            },
        );
    }
}

/// The distance between the rows of a right operand that tiles had better read where it is: one
/// that is a panel already, or that too few rows meet to pay for packing.
fn step_in_place(right: &Tensor, op: Product, widths: Widths, rows: usize) -> Option<usize> {
    let (dims, strides) = (op.of_right(right.dims()), op.of_right(right.window().strides()));
    let [depth, columns] = [1, 2].map(|part| Walk::over(dims[part], [&[], strides[part]]));
    let step = usize::try_from(depth.inner.steps[1] as isize).ok()?;
    let is_readable = depth.is_straight()
        && columns.is_straight()
        && columns.inner.steps[1] == 1
        && columns.len().is_multiple_of(widths.vector);
    let is_better = step <= widths.panel || rows <= 2 * TILE_ROWS;
    (is_readable && is_better && !right.is_weight()).then_some(step)
}

/// One thread's part of a result: whole rows, counted through all batches, or panels of the only one.
struct Piece<'a, T> {
    tiled: &'a Tiled,
    operands: [Factor<'a, T>; 2],
    end: &'a Finish<'a, T>,
    rows: Range<usize>,
    columns: Range<usize>,
    out: &'a mut [T],
}

impl<T: Lane> WithSimd for Piece<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let Tiled { batch, rows, .. } = self.tiled;
        let [left, right] = self.operands;
        let (mut matrix, mut row) = match self.rows.start {
            0 => (0, 0),
            first => (first / rows.len(), first % rows.len()),
        };
        let mut starts = heapless::Vec::<usize, BLOCK_ROWS>::new();
        while !self.rows.is_empty() {
            let count = self.rows.len().min(rows.len() - row).min(BLOCK_ROWS);
            let from = batch.at([left.start, right.start], matrix);
            starts.resize(count, 0).expect("a block has no more rows");
            rows.list(from, 0, row, &mut starts);
            self.multiply_block(simd, &starts, &right.memory[from[1]..]);
            self.rows.start += count;
            (matrix, row) =
                if row + count == rows.len() { (matrix + 1, 0) } else { (matrix, row + count) };
        }
    }
}

impl<T: Lane> Piece<'_, T> {
    /// Writes the next rows of the piece, and takes them off [`out`](Self::out).
    #[inline(always)]
    fn multiply_block<S: Simd>(&mut self, simd: S, starts: &[usize], right: &[T]) {
        let Tiled { depth, right_step, .. } = self.tiled;
        let (lanes, Range { start, end }) = (T::lanes::<S>(), self.columns.clone());
        let width = lanes * lanes::tile_vectors::<S>();
        let out =
            self.out.split_off_mut(..starts.len() * (end - start)).expect("rows of the piece");
        let after = match self.end.activation {
            Some(Activation::Clamp { low, high }) => After::Clamp([low.cast(), high.cast()]),
            Some(Activation::Scale(factor)) => After::Scale(factor.cast()),
            Some(Activation::InPlace(_)) | None => After::Nothing,
        };
        // The columns that a lone row takes in its own wide tiles.
        let wide = ROW_VECTORS * lanes;
        let wide_end = if starts.len() == 1 { (end - start) / wide * wide } else { 0 };
        // Last to first, so that whatever the last panel spills is overwritten.
        let mut remaining = end - start;
        while remaining != 0 {
            let passed = if remaining <= wide_end {
                remaining - wide
            } else {
                (remaining - 1) / width * width
            };
            let (first, vectors) = (start + passed, (remaining - passed).div_ceil(lanes));
            let column_step = if right_step.is_some() { 1 } else { depth.len() };
            let tiles = Panel {
                left: self.operands[0].memory,
                depth,
                right: &right[first * column_step..],
                right_step: right_step.unwrap_or(width.min(vectors * lanes)),
                panel_step: width * column_step,
                ahead: match right_step {
                    None => &right[(first - passed.min(width)) * column_step..first * column_step],
                    Some(_) => &right[..0],
                },
                vectors,
                biases: self.end.biases.map(|bias| bias.map(|bias| &bias[first..])),
                after,
                out_step: end - start,
            };
            tiles.multiply(simd, starts, &mut out[passed..]);
            remaining = passed;
        }
        if let Some(Activation::InPlace(activate)) = self.end.activation {
            activate(bytemuck::cast_slice_mut(out));
        }
    }
}
