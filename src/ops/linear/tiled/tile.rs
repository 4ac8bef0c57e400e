//! The micro-kernel: a few rows times one panel, summed in registers over the whole depth.

use pulp::Simd;

use super::lanes::{Lane, tile_vectors};
use crate::ops::linear::walk::Walk;

/// The rows of a full tile.
pub(super) const TILE_ROWS: usize = 6;

/// Neighbouring columns of the right operand, and all else that their tiles share.
pub(super) struct Panel<'a, T> {
    pub left: &'a [T],
    pub depth: &'a Walk,
    /// How far a row of the left operand reaches from its start.
    pub reach: usize,
    /// From the panel's first element on, in rows of whole vectors that are `right_step` apart.
    pub right: &'a [T],
    pub right_step: usize,
    pub vectors: usize,
    /// From the panel's first column on.
    pub biases: [Option<&'a [T]>; 2],
    pub clamp: Option<[T; 2]>,
    pub out_step: usize,
}

impl<T: Lane> Panel<'_, T> {
    /// Multiplies the rows that begin at `starts`. `out` begins at the first one's first sum.
    ///
    /// Sums are stored as whole vectors wherever `out` has room, so a panel that ends inside a
    /// vector spills into the first columns of later rows.
    #[inline(always)]
    pub fn multiply<S: Simd>(&self, simd: S, starts: &[usize], out: &mut [T]) {
        match self.vectors {
            1 => self.with_width::<S, 1>(simd, starts, out),
            3 if const { tile_vectors::<S>() >= 3 } => self.with_width::<S, 3>(simd, starts, out),
            4 if const { tile_vectors::<S>() >= 4 } => self.with_width::<S, 4>(simd, starts, out),
            _ => self.with_width::<S, 2>(simd, starts, out),
        }
    }

    #[inline(always)]
    fn with_width<S: Simd, const VECTORS: usize>(&self, simd: S, starts: &[usize], out: &mut [T]) {
        // A short tile takes the next height up, and computes its last row twice.
        let short = Some(starts.len() % TILE_ROWS).filter(|&rows| rows <= 4).unwrap_or(0);
        let (full, rest) = starts.split_at(starts.len() - short);
        if !full.is_empty() {
            self.tiles::<S, TILE_ROWS, VECTORS>(simd, full, out);
        }
        let passed = full.len() * self.out_step;
        match short {
            0 => {}
            1 => self.tiles::<S, 1, VECTORS>(simd, rest, &mut out[passed..]),
            2 => self.tiles::<S, 2, VECTORS>(simd, rest, &mut out[passed..]),
            _ => self.tiles::<S, 4, VECTORS>(simd, rest, &mut out[passed..]),
        }
    }

    /// A function of its own for each size, so that each has all the registers to itself.
    #[inline(never)]
    fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        starts: &[usize],
        out: &mut [T],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (index, starts) in starts.chunks(ROWS).enumerate() {
                    let mut sums = self.sums::<S, ROWS, VECTORS>(simd, starts);
                    self.finish(simd, &mut sums);
                    let out = &mut out[index * ROWS * self.out_step..];
                    self.store(simd, &sums, starts.len(), out);
                }
            },
        );
    }

    #[inline(always)]
    fn sums<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        starts: &[usize],
    ) -> [[T::Vector<S>; VECTORS]; ROWS] {
        // Rows of one length need one bounds check between them.
        let mut rows: [&[T]; ROWS] = [&[]; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &self.left[starts[index.min(starts.len() - 1)]..][..self.reach];
        }
        let width = VECTORS * T::lanes::<S>();
        let last_row = self.right.len().checked_sub(width).expect("a panel has a row");
        let Walk { inner, middle, planes, .. } = *self.depth;
        let mut sums = [[T::splat(simd, T::ZERO); VECTORS]; ROWS];
        let mut right_at = 0;
        for plane in 0..planes {
            let [plane_at, _] = self.depth.plane([0; 2], plane);
            for line in 0..middle.len {
                let mut left_at = plane_at + line * middle.steps[0];
                for _ in 0..inner.len {
                    assert!(right_at <= last_row && left_at < self.reach);
                    let right = bytemuck::cast_slice(&self.right[right_at..right_at + width]);
                    let right: [T::Vector<S>; VECTORS] = bytemuck::pod_read_unaligned(right);
                    for (sums, row) in sums.iter_mut().zip(&rows) {
                        let factor = T::splat(simd, row[left_at]);
                        for (sum, &right) in sums.iter_mut().zip(&right) {
                            *sum = T::multiply_add(simd, [factor, right, *sum]);
                        }
                    }
                    left_at += inner.steps[0];
                    right_at += self.right_step;
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn finish<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &mut [[T::Vector<S>; VECTORS]; ROWS],
    ) {
        for bias in self.biases {
            let Some(bias) = bias else { continue };
            for vector in 0..VECTORS {
                let bias = &bias[vector * T::lanes::<S>()..];
                let bias = match bias.get(..T::lanes::<S>()) {
                    Some(whole) => bytemuck::pod_read_unaligned(bytemuck::cast_slice(whole)),
                    None => T::load_some(simd, bias),
                };
                for row in sums.iter_mut() {
                    row[vector] = T::sum(simd, [row[vector], bias]);
                }
            }
        }
        if let Some([low, high]) = self.clamp {
            let (low, high) = (T::splat(simd, low), T::splat(simd, high));
            for sum in sums.as_flattened_mut() {
                *sum = T::confine(simd, [*sum, low, high]);
            }
        }
    }

    #[inline(always)]
    fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &[[T::Vector<S>; VECTORS]; ROWS],
        rows: usize,
        out: &mut [T],
    ) {
        let lanes = T::lanes::<S>();
        for (index, sums) in sums.iter().enumerate() {
            if index < rows {
                let (whole, last) =
                    out[index * self.out_step..].split_at_mut((VECTORS - 1) * lanes);
                whole.copy_from_slice(bytemuck::cast_slice(&sums[..VECTORS - 1]));
                match last.get_mut(..lanes) {
                    Some(last) => last.copy_from_slice(bytemuck::cast_slice(&sums[VECTORS - 1..])),
                    None => T::store_some(simd, last, sums[VECTORS - 1]),
                }
            }
        }
    }
}
