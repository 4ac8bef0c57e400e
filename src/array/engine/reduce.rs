//! Reductions: many elements of a source into each element of a target.

use core::mem;

use super::{
    Cost, Existing, Source, TILE_BYTES, Thresholds,
    grid::Grid,
    kernel,
    nest::{Block, Loop, LoopNest},
    threads, vectorized,
};
use crate::{
    array::{ArrayError, BriefDims, Element, SPECIALISED, layout::Layout},
    shape::{MAX_RANK, axes::AxisSet},
};

/// A way to fold elements. How they are grouped depends on the layout, and never on the number of
/// threads.
pub(crate) trait Reducer: Sync {
    type Input: Element;
    type Partial: Copy;
    type Output: Element;

    /// What no elements fold to.
    fn identity(&self) -> Self::Partial;
    fn lift(&self, element: Self::Input) -> Self::Partial;
    fn combine(&self, left: Self::Partial, right: Self::Partial) -> Self::Partial;
    fn finish(&self, partial: Self::Partial) -> Self::Output;

    /// Moves a partial result into a total, and gives what to go on from. For a sum of floats that
    /// is what rounding lost, so that the error does not grow with the length.
    #[inline(always)]
    fn carry(&self, total: &mut Self::Partial, partial: Self::Partial) -> Self::Partial {
        *total = self.combine(*total, partial);
        self.identity()
    }
}

/// How many results are worked on at once.
const PARTIALS: usize = TILE_BYTES / 4;

/// How many independent partial results a run is folded into: several vector registers' worth.
const LANES: usize = if SPECIALISED { 32 } else { 4 };

/// As [`LANES`], for short runs.
const NARROW: usize = 4;

/// How many terms a partial result takes one after another before it is [carried](Reducer::carry).
const TERMS: usize = 128;

/// The length of a run that gives each lane so many terms.
const PIECE: usize = TERMS * LANES;

/// The results that are being worked on.
struct Strip<'a, R: Reducer> {
    reducer: &'a R,
    partials: &'a mut [R::Partial],
    /// Empty until the partials are first carried.
    totals: &'a mut heapless::Vec<R::Partial, PARTIALS>,
    /// How many terms each partial has taken since.
    terms: usize,
}

impl<R: Reducer> Strip<'_, R> {
    /// Notes that each partial is about to take so many terms, and first carries it if it is full.
    #[inline(always)]
    fn make_room(&mut self, terms: usize) {
        if self.terms + terms > TERMS {
            // There is room, as a strip has no more partials than this.
            let _ = self.totals.resize(self.partials.len(), self.reducer.identity());
            for (total, partial) in self.totals.iter_mut().zip(&mut *self.partials) {
                *partial = self.reducer.carry(total, *partial);
            }
            self.terms = 0;
        }
        self.terms += terms;
    }

    /// Leaves each result in its partial.
    fn close(self) {
        for (&total, partial) in self.totals.iter().zip(self.partials) {
            *partial = self.reducer.combine(total, *partial);
        }
        self.totals.clear();
    }
}

/// Folds the source along `axes` into the target, whose dims must be the source's other ones.
pub(crate) fn reduce<R: Reducer>(
    target: Existing<'_>,
    source: Source<'_>,
    axes: AxisSet,
    cost: Cost,
    reducer: &R,
) -> Result<(), ArrayError> {
    let input = source.memory::<R::Input>()?;
    let layout = target.0.layout;
    check_output(layout, source.layout, axes)?;
    if layout.len() == 0 {
        return layout.check_dtype(R::Output::DTYPE);
    }
    let kept = kept_loops((target.0.offset, layout), source, axes);
    let folded = (source.layout.len() != 0).then(|| folded_loops(source.layout, axes));
    let along = folded.as_ref().is_some_and(|folded| folds_along(&kept, folded, layout.len()));
    let parts = threads::parts(source.layout.len(), cost).min(layout.len() / Thresholds::tads());

    kernel::split(target, &kept, parts, |kept, out: &mut [R::Output]| {
        let mut partials = [reducer.identity(); PARTIALS];
        let totals = &mut heapless::Vec::new();
        for_each_strip(kept, &mut |to, from, width| {
            let partials = &mut partials[..width];
            if let Some(folded) = &folded {
                let mut strip = Strip { reducer, partials, totals, terms: 0 };
                folded.for_each_block(&mut |block| {
                    vectorized(
                        #[inline(always)]
                        || match along {
                            true => fold_along(&mut strip, input, from, block),
                            false => fold_across(&mut strip, input, from, block),
                        },
                    );
                });
                strip.close();
            }
            let finish =
                |partial: &mut _| reducer.finish(mem::replace(partial, reducer.identity()));
            if to.column == 1 {
                let results = out[to.start..][..width].iter_mut().zip(partials);
                results.for_each(|(result, partial)| *result = finish(partial));
            } else {
                let results = partials.iter_mut().enumerate();
                results.for_each(|(column, partial)| out[to.at(0, column)] = finish(partial));
            }
        });
    })
}

fn check_output(output: &Layout, source: &Layout, axes: AxisSet) -> Result<(), ArrayError> {
    let kept = || source.axes_outside(axes).map(|(dim, _)| dim);
    if kept().eq(output.dims().iter().copied()) {
        return Ok(());
    }
    let expected = BriefDims::new(&kept().collect::<heapless::Vec<i64, MAX_RANK>>());
    Err(ArrayError::OutputDims { expected, found: BriefDims::new(output.dims()) })
}

/// The loops over the results, with the source as second operand.
fn kept_loops((offset, layout): (usize, &Layout), source: Source<'_>, axes: AxisSet) -> LoopNest {
    // The strides of a source without elements are not bounded by its memory.
    let reads = isize::from(source.layout.len() != 0);
    let loops = layout.axes().zip(source.layout.axes_outside(axes));
    let loops = loops.map(|((dim, to), (_, from))| Loop {
        len: dim as usize,
        steps: [to as isize, from as isize * reads, 0, 0],
    });
    LoopNest::new([offset, source.offset, 0, 0], loops)
}

/// The loops over what goes into one result, from position 0.
fn folded_loops(source: &Layout, axes: AxisSet) -> LoopNest {
    let loops = source.axes().enumerate().filter(|&(axis, _)| axes.contains(axis));
    let loops =
        loops.map(|(_, (dim, from))| Loop { len: dim as usize, steps: [from as isize, 0, 0, 0] });
    LoopNest::new([0; _], loops)
}

/// Whether to finish one result after another. The alternative advances many results side by side.
fn folds_along(kept: &LoopNest, folded: &LoopNest, results: usize) -> bool {
    let Loop { len, steps: [step, ..] } = folded.innermost();
    let is_finest = kept.axes.iter().all(|axis| axis.steps[1].unsigned_abs() > step.unsigned_abs());
    len >= 8 && (is_finest || results < 8)
}

/// Visits the results in strips that run along the source's finest axis. `visit` gets where a
/// strip's results go, where their elements start, and how many results there are.
fn for_each_strip(kept: &LoopNest, visit: &mut dyn FnMut(Grid, Grid, usize)) {
    kept.for_each_block(&mut |&block| {
        let block = if block.grids[1].is_crosswise() { block.transposed() } else { block };
        let [to, from, ..] = block.grids;
        for row in 0..block.rows {
            for column in (0..block.columns).step_by(PARTIALS) {
                let width = PARTIALS.min(block.columns - column);
                visit(to.moved(row, column), from.moved(row, column), width);
            }
        }
    });
}

#[inline(always)]
fn fold_along<R: Reducer>(
    strip: &mut Strip<'_, R>,
    input: &[R::Input],
    from: Grid,
    &Block { rows, columns, grids: [grid, ..] }: &Block,
) {
    strip.make_room(1);
    let (reducer, partials) = (strip.reducer, &mut *strip.partials);
    if SPECIALISED && rows == 1 && grid.column == 1 && columns < 2 * LANES {
        for (result, partial) in partials.iter_mut().enumerate() {
            let run = &input[grid.start.wrapping_add(from.at(0, result))..][..columns];
            *partial =
                reducer.combine(*partial, fold_short(reducer, [reducer.identity(); NARROW], run));
        }
        return;
    }
    let longest = if grid.column == 1 { PIECE } else { TERMS };
    for (result, partial) in partials.iter_mut().enumerate() {
        let grid = Grid { start: grid.start.wrapping_add(from.at(0, result)), ..grid };
        let (mut total, mut rest) = (reducer.identity(), reducer.identity());
        for row in 0..rows {
            for column in (0..columns).step_by(longest) {
                let (grid, len) = (grid.moved(row, column), longest.min(columns - column));
                let piece = match grid.column {
                    1 => fold_run(reducer, &input[grid.start..][..len]),
                    _ => (0..len).fold(reducer.identity(), |partial, column| {
                        reducer.combine(partial, reducer.lift(input[grid.at(0, column)]))
                    }),
                };
                rest = reducer.carry(&mut total, reducer.combine(rest, piece));
            }
        }
        *partial = reducer.combine(*partial, total);
    }
}

#[inline(always)]
fn fold_run<R: Reducer>(reducer: &R, run: &[R::Input]) -> R::Partial {
    const QUARTER: usize = LANES / 4;
    let (mut wide, mut narrow) = ([reducer.identity(); LANES], [reducer.identity(); QUARTER]);
    let (chunks, rest) = run.as_chunks::<LANES>();
    for chunk in chunks {
        absorb(reducer, &mut wide, chunk);
    }
    for quarter in wide.as_chunks::<QUARTER>().0 {
        narrow.iter_mut().zip(quarter).for_each(|(sum, &lane)| *sum = reducer.combine(*sum, lane));
    }
    fold_short(reducer, narrow, rest)
}

#[inline(always)]
fn fold_short<R: Reducer, const WIDTH: usize>(
    reducer: &R,
    mut lanes: [R::Partial; WIDTH],
    run: &[R::Input],
) -> R::Partial {
    let (chunks, rest) = run.as_chunks::<WIDTH>();
    for chunk in chunks {
        absorb(reducer, &mut lanes, chunk);
    }
    let partials = lanes[1..].iter().copied().chain(rest.iter().map(|&last| reducer.lift(last)));
    partials.fold(lanes[0], |left, right| reducer.combine(left, right))
}

#[inline(always)]
fn absorb<R: Reducer>(reducer: &R, partials: &mut [R::Partial], run: &[R::Input]) {
    for (partial, &element) in partials.iter_mut().zip(run) {
        *partial = reducer.combine(*partial, reducer.lift(element));
    }
}

#[inline(always)]
fn fold_across<R: Reducer>(
    strip: &mut Strip<'_, R>,
    input: &[R::Input],
    from: Grid,
    &Block { rows, columns, grids: [grid, ..] }: &Block,
) {
    // Long lines are taken a few at a time, so that each is read as a stream.
    let group = if strip.partials.len() > 4 * LANES { 8 } else { TERMS / 2 };
    for row in 0..rows {
        for column in (0..columns).step_by(group) {
            // This must not go by the group, whose size depends on how the threads have cut the
            // strips.
            if column % TERMS == 0 {
                strip.make_room(TERMS.min(columns - column));
            }
            let (reducer, partials) = (strip.reducer, &mut *strip.partials);
            let start = from.start.wrapping_add(grid.at(row, column));
            let lines = Lines {
                grid: Grid { start, row: grid.column, column: from.column },
                count: group.min(columns - column),
            };
            let mut done = 0;
            if SPECIALISED && from.column == 1 {
                done = lines.absorb::<R, LANES>(reducer, partials, done, input);
                done = lines.absorb::<R, { LANES / 2 }>(reducer, partials, done, input);
                done = lines.absorb::<R, { LANES / 4 }>(reducer, partials, done, input);
                done = lines.absorb::<R, NARROW>(reducer, partials, done, input);
            }
            lines.absorb::<R, 1>(reducer, partials, done, input);
        }
    }
}

/// Lines that each hold the next element of every result in a strip.
struct Lines {
    grid: Grid,
    count: usize,
}

impl Lines {
    /// Takes the lines, in their sequence, into the partials from `first` on, `WIDTH` neighbours
    /// at a time, which stay in registers. Gives the first partial that is left over.
    #[inline(always)]
    fn absorb<R: Reducer, const WIDTH: usize>(
        &self,
        reducer: &R,
        partials: &mut [R::Partial],
        mut first: usize,
        input: &[R::Input],
    ) -> usize {
        for neighbours in partials[first..].as_chunks_mut::<WIDTH>().0 {
            let mut held = *neighbours;
            for line in 0..self.count {
                absorb(reducer, &mut held, &input[self.grid.at(line, first)..][..WIDTH]);
            }
            *neighbours = held;
            first += WIDTH;
        }
        first
    }
}

/// Counts the elements that `test` accepts.
#[inline]
pub(crate) fn count<T: Element>(
    source: Source<'_>,
    cost: Cost,
    test: impl Fn(T) -> bool + Sync,
) -> Result<usize, ArrayError> {
    let input = source.memory::<T>()?;
    Ok(count_lines(source, cost, &|line, len| match line.column {
        1 => vectorized(
            #[inline(always)]
            || count_run(&input[line.start..][..len], &test),
        ),
        _ => (0..len).filter(|&column| test(input[line.at(0, column)])).count(),
    }))
}

#[inline(always)]
fn count_run<T: Copy>(run: &[T], test: &impl Fn(T) -> bool) -> usize {
    let mut total = 0;
    for piece in run.chunks(PIECE) {
        // A narrow counter packs more lanes into a register.
        let mut count = 0_u32;
        for &element in piece {
            count = count.wrapping_add(test(element).into());
        }
        total += count as usize;
    }
    total
}

type LineCounter<'a> = dyn Fn(Grid, usize) -> usize + Sync + 'a;

#[inline]
fn count_lines(source: Source<'_>, cost: Cost, count: &LineCounter<'_>) -> usize {
    let len = source.layout.len();
    if len == 0 {
        0
    } else if source.layout.is_packed() && !threads::may_split(len, cost) {
        count(Grid { start: source.offset, ..Grid::packed(len) }, len)
    } else {
        let nest = LoopNest::broadcasting(&[(source.offset, source.layout)]);
        count_planned(&nest, threads::parts(len, cost), count)
    }
}

fn count_planned(nest: &LoopNest, parts: usize, count: &LineCounter<'_>) -> usize {
    if nest.is_divisible(parts) {
        let [(head, head_parts), (tail, tail_parts)] = nest.divide(parts);
        let (head, tail) = threads::join(
            || count_planned(&head, head_parts, count),
            || count_planned(&tail, tail_parts, count),
        );
        return head + tail;
    }
    let mut total = 0;
    nest.for_each_block(&mut |&Block { rows, columns, grids: [grid, ..] }| {
        total += (0..rows).map(|row| count(grid.moved(row, 0), columns)).sum::<usize>();
    });
    total
}
