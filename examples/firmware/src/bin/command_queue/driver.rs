//! From an untrusted request to a command, and back.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use shapetrie::{
    DType, Handle, Shape, StaticShapeMap,
    interner::{HoldError, ValueRef},
    shape::{SmallShapeBuf, word_count},
};

use crate::accelerator::{Command, DATA, MAX_ROWS, QUEUE_LEN, TILE_BYTES, Tiling};

/// Each command holds two shapes. The rest is a cache.
pub const CAPACITY: usize = 2 * QUEUE_LEN + 16;

/// A participant for each of the three priorities, and one for a borrowed value. The reserve has
/// four slots for each, so no interrupted call can make another `Busy`.
pub static SHAPES: StaticShapeMap<Tiling, CAPACITY, 2, 16, 4> = StaticShapeMap::new();

static TILINGS_MADE: AtomicU32 = AtomicU32::new(0);

/// A request, as it was copied out of the mailbox. Any of it may be wrong.
pub struct Request {
    pub id: u32,
    pub words: [i64; word_count(2)],
    /// Where the matrix starts in the shared buffer, in elements.
    pub offset: i64,
}

pub enum Refusal {
    Malformed,
    /// Try again after a completion.
    NoRoom,
}

pub fn prepare(request: &Request) -> Result<Command, Refusal> {
    // After these two, the accelerator can trust every word, and stays inside the buffer.
    let matrix = SmallShapeBuf::from_strict_words(&request.words).or(Err(Refusal::Malformed))?;
    matrix.byte_range(request.offset, DATA.len()).or(Err(Refusal::Malformed))?;
    let (DType::U8, &[rows @ 1..=MAX_ROWS, 1..=TILE_BYTES]) = (matrix.dtype(), matrix.dims())
    else {
        return Err(Refusal::Malformed);
    };
    hold_shapes(request, &matrix, rows).ok_or(Refusal::NoRoom)
}

/// If this gives up half way, dropping the first hold releases it.
fn hold_shapes(request: &Request, matrix: &Shape, rows: i64) -> Option<Command> {
    let tiling = SHAPES.get_or_insert_with(matrix, plan_tiles).ok()?;
    let input = SHAPES.hold(ValueRef::handle(&tiling)).ok()?;
    let output = SHAPES.hold(SHAPES.try_intern_dims(DType::U32, &[rows]).ok()?).ok()?;

    // The arena is at the start of the static, and this device sees memory as the core does.
    let base = (&raw const SHAPES).expose_provenance() as u64;
    Some(Command {
        id: request.id,
        input_words: input.device_address(base).ok()?,
        output_words: output.device_address(base).ok()?,
        offset: request.offset,
        tiling: *tiling,
        tags: [input.keep().to_bits(), output.keep().to_bits()],
    })
}

/// Runs once for each shape, for as long as the shape stays in the map.
fn plan_tiles(matrix: &Shape) -> Tiling {
    TILINGS_MADE.fetch_add(1, Relaxed);
    let [rows, columns] = [0, 1].map(|axis| matrix.dims()[axis] as u32);
    let rows_per_tile = TILE_BYTES as u32 / columns;
    Tiling { rows_per_tile, tiles: rows.div_ceil(rows_per_tile) }
}

/// Releases the shapes of a command, by the tags that the accelerator has handed back.
pub fn complete(tags: [u64; 2]) -> Result<(), HoldError> {
    tags.into_iter().filter_map(Handle::from_bits).try_for_each(|handle| SHAPES.release(handle))
}

pub fn tilings_made() -> u32 {
    TILINGS_MADE.load(Relaxed)
}
