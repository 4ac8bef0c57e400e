//! The product of int32 rows with a matrix of bytes, which a host reads without widening it first.

use crate::{
    DType,
    array::{Element, engine},
    kernels::widest,
    ops::{OpError, Program, Tensor},
};

/// The rows and columns whose sums stay in registers together.
const TILE: (usize, usize) = (4, 64);

/// How many multiply-adds weigh as much as one element of the thread thresholds.
const TERMS_PER_ELEMENT: usize = 1024;

impl Program<'_> {
    /// As a [`Product`](crate::ir::Product) over one axis, if this kernel is the one to use.
    pub(crate) fn narrow_product(
        &mut self,
        left: &Tensor,
        right: &Tensor,
    ) -> Result<Option<Tensor>, OpError> {
        let ([rows @ .., depth], &[height, width]) = (left.dims(), right.dims()) else {
            return Ok(None);
        };
        if !self.target().is_host() || *depth != height || right.is_empty() {
            return Ok(None);
        }
        let dims = [rows, &[width]].concat();
        match right.dtype() {
            DType::I8 => multiply::<i8>(self, [left, right], &dims).map(Some),
            DType::U8 => multiply::<u8>(self, [left, right], &dims).map(Some),
            _ => Ok(None),
        }
    }
}

fn multiply<T: Element + Into<i32>>(
    program: &mut Program<'_>,
    [left, right]: [&Tensor; 2],
    dims: &[i64],
) -> Result<Tensor, OpError> {
    let [depth, width] = [0, 1].map(|axis| right.dims()[axis] as usize);
    let mut step = program.step();
    step.cannot_fail();
    let (left, right, sums) =
        (step.read::<i32>(left)?, step.read::<T>(right)?, step.write::<i32>(dims)?);
    let [sums] = step.run(move |io| {
        let (left, right, sums) = (io.read(left), io.read(right), io.write(sums));
        let weight = sums.len().saturating_mul(depth) / TERMS_PER_ELEMENT;
        engine::share(sums, TILE.0 * width, weight, |first, sums| {
            let rows = left[first / width * depth..].chunks(TILE.0 * depth);
            widest(
                #[inline(always)]
                || {
                    for (sums, rows) in sums.chunks_mut(TILE.0 * width).zip(rows) {
                        multiply_rows(sums, (rows, depth), (right, width));
                    }
                },
            );
        });
        Ok(())
    })?;
    Ok(sums)
}

/// Up to a tile's height of rows. A short tile works its last row out several times.
#[inline(always)]
fn multiply_rows<T: Copy + Into<i32>>(
    sums: &mut [i32],
    (left, depth): (&[i32], usize),
    (right, width): (&[T], usize),
) {
    let rows: [&[i32]; TILE.0] =
        core::array::from_fn(|row| &left[(row * depth).min(left.len() - depth)..][..depth]);
    for start in (0..width).step_by(TILE.1) {
        let (len, mut tile) = (TILE.1.min(width - start), [[0_i32; TILE.1]; TILE.0]);
        let mut padded = [right[0]; TILE.1];
        for term in 0..depth {
            // Columns beyond the matrix are worked out too, from whatever follows, and dropped.
            let line = &right[term * width + start..];
            let line = line.first_chunk().unwrap_or_else(|| {
                padded[..line.len()].copy_from_slice(line);
                &padded
            });
            for (sums, row) in tile.iter_mut().zip(rows) {
                for (sum, &level) in sums.iter_mut().zip(line) {
                    *sum = sum.wrapping_add(row[term].wrapping_mul(level.into()));
                }
            }
        }
        for (sums, own) in sums.chunks_exact_mut(width).zip(&tile) {
            sums[start..start + len].copy_from_slice(&own[..len]);
        }
    }
}
