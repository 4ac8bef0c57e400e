//! Attention in one step, whose scores never leave the cache.
//!
//! A block of queries is turned into one panel, so that each lane of a vector belongs to one query.
//! The keys and then the values are the left operands of tiles, read in place at any strides, and
//! the softmax between the two products folds no lanes.

use pulp::{Arch, Simd, WithSimd};

use super::{
    lanes::{Lane, Widths},
    tile::{After, Depth, Panel},
};
use crate::{
    DType,
    array::engine,
    kernels::{product::Factor, vector::exp_of_nonpositive, walk::Walk},
    ops::{OpError, Program, Tensor},
};

/// With fewer queries, most lanes would be idle.
const LEAST_QUERIES: i64 = 3;

/// The most threads that share the work. Each has scratch of its own.
const MOST_PARTS: usize = 16;

/// How many multiply-adds weigh as much as one element of the thread thresholds.
const TERMS_PER_ELEMENT: usize = 1024;

/// How many rows are handed to the tiles at once.
const ROWS: usize = 96;

/// `softmax(queries · keys × scale + mask) · values`.
#[derive(Clone, Copy)]
pub(crate) struct Attention {
    pub scale: f32,
    /// Whether a query whose softmax is NaN, as when all its keys are masked, gives zeros.
    pub zeroes_undefined: bool,
}

/// The sizes of one use, and the strides of its operands along batch, head, row and column.
struct Shapes {
    op: Attention,
    heads: usize,
    queries: usize,
    keys: usize,
    features: usize,
    value_features: usize,
    /// Those of the queries, the keys, the values and the mask.
    strides: [[usize; 4]; 4],
    /// The ways along the features of a key, and along the keys of a value's feature.
    depths: [Depth; 2],
    panel: usize,
}

impl Attention {
    /// The operands are `[batch, heads, queries, features]`, `[batch, heads, features, keys]` and
    /// `[batch, heads, keys, value features]`, all with or all without the heads. The mask is
    /// stretched to the scores. There is no result if separate steps must do the work.
    pub fn try_emit(
        self,
        program: &mut Program<'_>,
        operands: [&Tensor; 3],
        mask: Option<&Tensor>,
    ) -> Result<Option<Tensor>, OpError> {
        let is_plain = |it: &Tensor| {
            it.dtype() == DType::F32
                && !it.is_empty()
                && it.window().strides().iter().all(|&it| it >= 0)
        };
        let arch = Arch::new();
        if !program.target().is_host()
            || matches!(arch, Arch::Scalar)
            || !operands.into_iter().chain(mask).all(is_plain)
        {
            return Ok(None);
        }
        let (
            [outer @ .., queries, features],
            [key_outer @ .., depth, keys],
            [value_outer @ .., height, width],
        ) = (operands[0].dims(), operands[1].dims(), operands[2].dims())
        else {
            return Ok(None);
        };
        let fits = (outer, outer, features, keys) == (key_outer, value_outer, depth, height);
        let mask =
            mask.map(|mask| mask.broadcast(&[outer, &[*queries, *keys]].concat())).transpose();
        let (&[batch, ref heads @ ..], Ok(mask), true) =
            (outer, mask, fits && outer.len() <= 2 && *queries >= LEAST_QUERIES)
        else {
            return Ok(None);
        };
        let strides =
            [Some(operands[0]), Some(operands[1]), Some(operands[2]), mask.as_ref()].map(|it| {
                match *it.map_or(&[][..], |it| it.window().strides()) {
                    [batch, head, row, column] => [batch, head, row, column].map(|it| it as usize),
                    [batch, row, column] => [batch, 0, row, column].map(|it| it as usize),
                    _ => [0; 4],
                }
            });
        let depth = |len: i64, step: usize| Depth::new(Walk::over(&[len], [&[step as i64], &[]]));
        let shapes = Shapes {
            op: self,
            heads: heads.first().map_or(1, |&heads| heads as usize),
            queries: *queries as usize,
            keys: *keys as usize,
            features: *features as usize,
            value_features: *width as usize,
            strides,
            depths: [depth(*features, strides[1][2]), depth(*keys, strides[2][2])],
            panel: Widths::of::<f32>(arch).panel,
        };
        let parts = (batch as usize).saturating_mul(shapes.blocks()).min(MOST_PARTS);

        let mut step = program.step();
        step.cannot_fail();
        let (operands, mask) =
            (operands.map(|it| step.read_strided(it)), mask.map(|it| step.read_strided(&it)));
        // Heads are nearly always joined next, and in this order that is a view.
        let mixed = step.write::<f32>(&[&[batch, *queries], heads, &[*width]].concat())?;
        let scratch =
            step.scratch::<f32>(&[parts as i64, features + keys + width, shapes.panel as i64])?;
        let [mixed] = step.run(move |io| {
            let [queries, keys, values] = operands.map(|it| Factor::of(io.source(it)));
            let mask = mask.map(|it| Factor::of(io.source(it))).transpose()?;
            shapes.run(
                arch,
                ([queries?, keys?, values?], mask),
                io.write(mixed),
                (io.write(scratch), parts),
            );
            Ok(())
        })?;
        if heads.is_empty() { Ok(Some(mixed)) } else { mixed.permute(&[0, 2, 1, 3]).map(Some) }
    }
}

type Operands<'a> = ([Factor<'a, f32>; 3], Option<Factor<'a, f32>>);

/// Some blocks of queries, counted through the whole batch, with their rows of the result.
struct Part<'a> {
    blocks: core::ops::Range<usize>,
    out: &'a mut [f32],
    scratch: &'a mut [f32],
}

impl Shapes {
    /// The blocks of queries in one example.
    fn blocks(&self) -> usize {
        self.queries.div_ceil(self.panel)
    }

    /// The first query of a block, counted through the whole batch.
    fn first_query(&self, block: usize) -> usize {
        block / self.blocks() * self.queries + block % self.blocks() * self.panel
    }

    fn run(
        &self,
        arch: Arch,
        operands: Operands<'_>,
        mut out: &mut [f32],
        (scratch, count): (&mut [f32], usize),
    ) {
        let row_len = self.heads * self.value_features;
        let (rows, mut parts) = (out.len() / row_len, heapless::Vec::<Part<'_>, MOST_PARTS>::new());
        let all = rows / self.queries * self.blocks();
        for (index, scratch) in scratch.chunks_exact_mut(scratch.len() / count).enumerate() {
            let blocks = all * index / count..all * (index + 1) / count;
            let len = (self.first_query(blocks.end) - self.first_query(blocks.start)) * row_len;
            parts.extend([Part {
                blocks,
                out: out.split_off_mut(..len).expect("rows of the part"),
                scratch,
            }]);
        }
        let terms = [rows, self.heads, self.keys, self.features + self.value_features];
        let weight = terms.into_iter().fold(1, usize::saturating_mul) / TERMS_PER_ELEMENT;
        engine::share(&mut parts, 1, weight, |_, parts| {
            // One thread keeps to one scratch, which so stays in its cache.
            let scratch = core::mem::take(&mut parts[0].scratch);
            for Part { blocks, out, .. } in parts {
                let part = Part { blocks: blocks.clone(), out, scratch };
                arch.dispatch(Work { shapes: self, operands, part });
            }
        });
    }
}

struct Work<'a> {
    shapes: &'a Shapes,
    operands: Operands<'a>,
    part: Part<'a>,
}

impl WithSimd for Work<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { shapes, operands, part: Part { blocks, mut out, scratch } } = self;
        let row_len = shapes.heads * shapes.value_features;
        for block in blocks {
            let first = block % shapes.blocks() * shapes.panel;
            let count = shapes.panel.min(shapes.queries - first);
            let rows = out.split_off_mut(..count * row_len).expect("rows of the block");
            for head in 0..shapes.heads {
                let block = Block {
                    shapes,
                    operands,
                    example: block / shapes.blocks(),
                    head,
                    first,
                    count,
                };
                block.attend(simd, &mut rows[head * shapes.value_features..], scratch);
            }
        }
    }
}

/// The queries of one panel, for one head.
struct Block<'a> {
    shapes: &'a Shapes,
    operands: Operands<'a>,
    example: usize,
    head: usize,
    first: usize,
    count: usize,
}

impl Block<'_> {
    /// An operand from this block's matrix on, and the strides of that matrix.
    #[inline(always)]
    fn matrix<'m>(&self, index: usize, operand: Factor<'m, f32>) -> (&'m [f32], [usize; 2]) {
        let [example, head, row, column] = self.shapes.strides[index];
        (
            &operand.memory[operand.start + self.example * example + self.head * head..],
            [row, column],
        )
    }

    #[inline(always)]
    fn attend<S: Simd>(&self, simd: S, out: &mut [f32], scratch: &mut [f32]) {
        let (shapes, ([queries, keys, values], mask)) = (self.shapes, self.operands);
        let width = self.count.next_multiple_of(f32::lanes::<S>());
        let (panel, rest) = scratch.split_at_mut(shapes.features * width);
        let (scores, rest) = rest.split_at_mut(shapes.keys * width);
        let mixed = &mut rest[..shapes.value_features * width];

        let (queries, [query_step, feature_step]) = self.matrix(0, queries);
        if width != self.count {
            panel.fill(0.);
        }
        for lane in 0..self.count {
            let query = &queries[(self.first + lane) * query_step..];
            for (feature, row) in panel.chunks_exact_mut(width).enumerate() {
                row[lane] = query[feature * feature_step];
            }
        }
        let (keys, [_, key_step]) = self.matrix(1, keys);
        multiply(
            simd,
            (keys, key_step, &shapes.depths[0]),
            (panel, width),
            After::Scale(shapes.op.scale),
            scores,
        );
        if let Some(mask) = mask {
            self.add_mask(simd, self.matrix(3, mask), (scores, width));
        }
        let totals = &mut panel[..width];
        exponentiate(simd, scores, totals);
        let (values, [_, feature_step]) = self.matrix(2, values);
        multiply(
            simd,
            (values, feature_step, &shapes.depths[1]),
            (scores, width),
            After::Nothing,
            mixed,
        );

        let row_len = shapes.heads * shapes.value_features;
        for (lane, &total) in totals[..self.count].iter().enumerate() {
            let (row, share) = (&mut out[lane * row_len..][..shapes.value_features], 1. / total);
            for (out, sums) in row.iter_mut().zip(mixed.chunks_exact(width)) {
                *out = sums[lane] * share;
            }
            if total.is_nan() && shapes.op.zeroes_undefined {
                row.fill(0.);
            }
        }
    }

    #[inline(always)]
    fn add_mask<S: Simd>(
        &self,
        simd: S,
        (mask, [query_step, key_step]): (&[f32], [usize; 2]),
        (scores, width): (&mut [f32], usize),
    ) {
        for (key, row) in scores.chunks_exact_mut(width).enumerate() {
            let column = &mask[self.first * query_step + key * key_step..];
            if query_step == 0 {
                let term = simd.splat_f32s(column[0]);
                for score in S::as_mut_simd_f32s(row).0 {
                    *score = simd.add_f32s(*score, term);
                }
            } else {
                for (lane, score) in row[..self.count].iter_mut().enumerate() {
                    *score += column[lane * query_step];
                }
            }
        }
    }
}

/// Fills `out` with the products of a panel and of rows that start `step` apart.
#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    (left, step, depth): (&[f32], usize, &Depth),
    (right, width): (&[f32], usize),
    after: After<f32>,
    out: &mut [f32],
) {
    let vectors = width / f32::lanes::<S>();
    let tiles = Panel {
        left,
        depth,
        right,
        right_step: width,
        panel_step: 0,
        ahead: &right[..0],
        vectors,
        biases: [None; 2],
        after,
        out_step: width,
    };
    for (block, out) in out.chunks_mut(ROWS * width).enumerate() {
        let starts = (0..out.len() / width).map(|row| (block * ROWS + row) * step);
        tiles.multiply(simd, &heapless::Vec::<usize, ROWS>::from_iter(starts), out);
    }
}

/// Replaces the scores in each lane by their powers from the greatest down, and sums those.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [f32], totals: &mut [f32]) {
    let (scores, totals) = (S::as_mut_simd_f32s(scores).0, S::as_mut_simd_f32s(totals).0);
    let vectors = totals.len();
    for (vector, total) in totals.iter_mut().enumerate() {
        let mut greatest = scores[vector];
        for row in scores.chunks_exact(vectors) {
            greatest = simd.max_f32s(greatest, row[vector]);
        }
        let mut sum = simd.splat_f32s(0.);
        for row in scores.chunks_exact_mut(vectors) {
            row[vector] = exp_of_nonpositive(simd, simd.sub_f32s(row[vector], greatest));
            sum = simd.add_f32s(sum, row[vector]);
        }
        *total = sum;
    }
}
