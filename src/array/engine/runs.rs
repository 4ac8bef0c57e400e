//! Cutting strided operands into the contiguous runs that kernels take.
//!
//! Each function here covers every element of its target exactly once. The runs it hands over
//! are equally long, aligned as their operands are, and made of whole elements.

use super::{
    Byte, Cost, Sink, Source, TILE_BYTES,
    grid::{self, Grid},
    nest::{Block, LoopNest, OPERANDS},
    threads,
};
use crate::{
    Order,
    array::{ArrayError, layout::Layout},
};

/// The runs of the sources, followed by empty ones.
pub(super) type Inputs<'a> = [&'a [Byte]; OPERANDS - 1];

pub(super) type Kernel<'a> = dyn Fn(&mut [Byte], &Inputs<'_>) + Sync + 'a;

/// What a kernel does with the target's run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Overwrites it unread.
    Write,
    /// Needs the values that are there.
    Update,
}

/// Rows shorter than this are gathered several to a tile, to spread the cost of calling a kernel.
const SHORT_ROW: usize = 32;

#[repr(align(64))]
struct Tile([Byte; TILE_BYTES]);

impl Tile {
    const UNWRITTEN: Self = Self([Byte::uninit(); TILE_BYTES]);
}

/// Runs `kernel` over the target and the sources, which are broadcast to it.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn apply(
    target: Sink<'_>,
    sources: &[Source<'_>],
    access: Access,
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<(), ArrayError> {
    let len = target.layout.len();
    if !sources.iter().all(|source| source.layout.runs_with(target.layout))
        || threads::may_split(len, cost)
    {
        return apply_planned(target, sources, access, cost, kernel);
    }
    let mut inputs = Inputs::default();
    for (input, source) in inputs.iter_mut().zip(sources) {
        *input = source.run(source.offset, len);
    }
    let size = target.layout.dtype().size();
    kernel(&mut target.bytes[target.offset * size..][..len * size], &inputs);
    Ok(())
}

/// The loops over the target and the broadcast sources; `None` if there are no elements.
fn nest(target: &Sink<'_>, sources: &[Source<'_>]) -> Result<Option<LoopNest>, ArrayError> {
    let mut operands = [(target.offset, target.layout); OPERANDS];
    for (operand, source) in operands[1..].iter_mut().zip(sources) {
        source.layout.check_broadcast(target.layout.dims(), target.layout.len())?;
        *operand = (source.offset, source.layout);
    }
    Ok((target.layout.len() != 0).then(|| LoopNest::broadcasting(&operands[..=sources.len()])))
}

/// Not inlined, as its tiles would then be on the stack of every call.
#[inline(never)]
fn apply_planned(
    target: Sink<'_>,
    sources: &[Source<'_>],
    access: Access,
    cost: Cost,
    kernel: &Kernel<'_>,
) -> Result<(), ArrayError> {
    let Some(nest) = nest(&target, sources)? else { return Ok(()) };
    let size = target.layout.dtype().size();
    let widest = sources.iter().map(|source| source.layout.dtype().size()).fold(size, usize::max);
    let parts = threads::parts(target.layout.len(), cost);
    threads::split(&nest, target.bytes, size, parts, &|nest, out| {
        let mut tiles = [Tile::UNWRITTEN; OPERANDS];
        let held = [None; OPERANDS - 1];
        let mut feeder = Feeder { out, size, sources, access, kernel, tiles: &mut tiles, held };
        nest.for_each_block(&mut |block| feeder.feed(block, TILE_BYTES / widest));
    });
    Ok(())
}

/// One thread's share of an [`apply`].
struct Feeder<'a> {
    out: &'a mut [Byte],
    size: usize,
    sources: &'a [Source<'a>],
    access: Access,
    kernel: &'a Kernel<'a>,
    tiles: &'a mut [Tile; OPERANDS],
    /// The start and extent of what each source's tile holds. A broadcast source often needs the
    /// same patch again.
    held: [Option<(usize, (usize, usize))>; OPERANDS - 1],
}

impl Feeder<'_> {
    /// Cuts a block into patches, of at most `capacity` elements if any needs a tile.
    fn feed(&mut self, block: &Block, capacity: usize) {
        let grids = &block.grids[..=self.sources.len()];
        let (height, width) = if block.columns < SHORT_ROW {
            (capacity / block.columns, block.columns)
        } else if grids.iter().all(|grid| grid.column == 1) {
            return self.feed_rows(block);
        } else if grids.iter().any(|grid| grid.is_crosswise()) {
            let height = block.rows.min(capacity.isqrt() / 2);
            (height, capacity / height)
        } else {
            (1, capacity)
        };
        for row in (0..block.rows).step_by(height) {
            for column in (0..block.columns).step_by(width) {
                let extent = (height.min(block.rows - row), width.min(block.columns - column));
                self.feed_patch(block, (row, column), extent);
            }
        }
    }

    /// Hands over a block whose rows are contiguous in every operand.
    fn feed_rows(&mut self, &Block { rows, columns, grids: [to, ref from @ ..] }: &Block) {
        let mut inputs = Inputs::default();
        for row in 0..rows {
            for ((input, source), from) in inputs.iter_mut().zip(self.sources).zip(from) {
                *input = source.run(from.at(row, 0), columns);
            }
            let run = &mut self.out[to.at(row, 0) * self.size..][..columns * self.size];
            (self.kernel)(run, &inputs);
        }
    }

    #[inline(always)]
    fn feed_patch(&mut self, block: &Block, (row, column): (usize, usize), extent: (usize, usize)) {
        let (len, packed) = (extent.0 * extent.1, Grid::packed(extent.1));
        let [Tile(out_tile), tiles @ ..] = &mut *self.tiles;
        let mut inputs = Inputs::default();
        for (index, (source, Tile(tile))) in self.sources.iter().zip(tiles).enumerate() {
            let (from, size) =
                (block.grids[index + 1].moved(row, column), source.layout.dtype().size());
            inputs[index] = if from.is_run(extent) {
                source.run(from.start, len)
            } else {
                let wanted = Some((from.start, extent));
                if core::mem::replace(&mut self.held[index], wanted) != wanted {
                    grid::copy(size, extent, (tile, packed), (source.bytes, from));
                }
                &tile[..len * size]
            };
        }
        let to = block.grids[0].moved(row, column);
        let kernel = |run: &mut [Byte]| (self.kernel)(run, &inputs);
        with_run((self.out, to), self.size, extent, self.access, out_tile, kernel);
    }
}

/// Lends a patch of the target as one run: in place if it is one, or else in `tile`.
#[inline(always)]
fn with_run(
    (out, to): (&mut [Byte], Grid),
    size: usize,
    extent: (usize, usize),
    access: Access,
    tile: &mut [Byte],
    write: impl FnOnce(&mut [Byte]),
) {
    let (bytes, packed) = (extent.0 * extent.1 * size, Grid::packed(extent.1));
    if to.is_run(extent) {
        return write(&mut out[to.start * size..][..bytes]);
    }
    if access == Access::Update {
        grid::copy(size, extent, (tile, packed), (out, to));
    }
    write(&mut tile[..bytes]);
    grid::copy(size, extent, (out, to), (tile, packed));
}

/// Copies a broadcast source whose elements are the size of the target's.
pub(super) fn copy(target: Sink<'_>, source: Source<'_>) -> Result<(), ArrayError> {
    if source.layout.runs_with(target.layout) {
        let kernel: &Kernel<'_> = &|out, inputs| out.copy_from_slice(inputs[0]);
        return apply(target, &[source], Access::Write, Cost::Light, kernel);
    }
    copy_planned(target, source)
}

#[inline(never)]
fn copy_planned(target: Sink<'_>, source: Source<'_>) -> Result<(), ArrayError> {
    let Some(nest) = nest(&target, &[source])? else { return Ok(()) };
    let (size, parts) =
        (target.layout.dtype().size(), threads::parts(target.layout.len(), Cost::Light));
    threads::split(&nest, target.bytes, size, parts, &|nest, out| {
        nest.for_each_block(&mut |&Block { rows, columns, grids }| {
            grid::copy(size, (rows, columns), (out, grids[0]), (source.bytes, grids[1]));
        });
    });
    Ok(())
}

/// Updates runs that are consecutive in row-major sequence, given the place of each one's first.
pub(super) fn indexed(
    target: Sink<'_>,
    kernel: &(dyn Fn(usize, &mut [Byte]) + Sync),
) -> Result<(), ArrayError> {
    let Sink { bytes, offset, layout } = target;
    if layout.len() == 0 {
        return Ok(());
    }
    // An element's place is its position in a row-major array, so that is the second operand.
    let places: Layout = layout.to_dense(layout.dtype(), Order::RowMajor)?;
    let nest = LoopNest::broadcasting(&[(offset, layout), (0, &places)]);
    let size = layout.dtype().size();
    threads::split(&nest, bytes, size, threads::parts(layout.len(), Cost::Full), &|nest, out| {
        let mut tile = Tile::UNWRITTEN;
        nest.for_each_block(&mut |&block| {
            let block = if block.grids[1].column == 1 { block } else { block.transposed() };
            let [to, place, ..] = block.grids;
            let width = match (place.column, to.column) {
                (1, 1) => block.columns,
                (1, _) => TILE_BYTES / size,
                _ => 1,
            };
            for column in (0..block.columns).step_by(width) {
                let extent = (1, width.min(block.columns - column));
                for row in 0..block.rows {
                    let fill = |run: &mut [Byte]| kernel(place.at(row, column), run);
                    let patch = (&mut *out, to.moved(row, column));
                    with_run(patch, size, extent, Access::Update, &mut tile.0, fill);
                }
            }
        });
    });
    Ok(())
}

impl<'a> Source<'a> {
    /// The bytes of `len` elements from position `start`.
    #[inline(always)]
    fn run(&self, start: usize, len: usize) -> &'a [Byte] {
        let size = self.layout.dtype().size();
        &self.bytes[start * size..][..len * size]
    }
}
