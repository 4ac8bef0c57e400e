//! Making interners, and interning.

use super::{
    boundary::{
        Id, In, Loan, Out, Outcome, call, fail, give,
        interners::{self, Backing, Destructor, Shapes, enter},
        offer, st_memory,
    },
    handles::{st_interner, st_shape},
    shapes::st_dtype,
    status::{ST_NOT_FOUND, st_status},
};
use crate::{
    Config, DType, Handle, InternError, Shape, Stale,
    interner::{Foreign, ValueLayout, with_dense},
};

/// The size of an interner.
#[repr(C)]
pub struct st_config {
    /// The number of shapes that can be live at once, from 1 to 2^23.
    pub capacity: usize,
    /// The highest rank that can be interned.
    pub max_rank: usize,
    /// The slots in which evicted shapes wait for readers; 0 for capacity / 16, but at least 32
    /// and at least 4 for each participant.
    pub reserve: usize,
    /// How many inserts and resolves at once get a cache line each; 0 for 8. More never fail.
    pub participants: usize,
}

impl From<&st_config> for Config {
    fn from(given: &st_config) -> Self {
        let config = Self::new(given.capacity, given.max_rank);
        let config = match given.participants {
            0 => config,
            participants => config.with_participants(participants),
        };
        if given.reserve == 0 { config } else { config.with_reserve(given.reserve) }
    }
}

/// The bytes of arena that a configuration needs, the same on every target. See `ST_ARENA_BYTES`.
#[unsafe(no_mangle)]
pub extern "C" fn st_config_bytes(config: In<st_config>, bytes: Out<usize>) -> st_status {
    give(bytes, || {
        let config = Config::from(config.get()?);
        config.validate()?;
        Ok(config.arena_bytes())
    })
}

/// The values of an interner that is not a map.
const NO_VALUES: ValueLayout = ValueLayout { size: 0, align: 0, is_copied: false };

pub(super) fn create_in(
    loan: Loan,
    config: &st_config,
    values: ValueLayout,
    destructor: Option<Destructor>,
) -> Outcome<st_interner> {
    // SAFETY: the header asks what `format` does, for as long as the loan lasts.
    let formatted = unsafe { Foreign::format(loan.bytes(), config.into(), values, destructor) }?;
    interners::insert(formatted, Backing::Lent(loan))
}

pub(super) fn attach(loan: Loan, values: ValueLayout) -> Outcome<st_interner> {
    // SAFETY: the header asks what `attach` does, for as long as the loan lasts.
    let attached = unsafe { Foreign::attach(loan.bytes(), values) }?;
    interners::insert(attached, Backing::Lent(loan))
}

#[cfg(feature = "alloc")]
pub(super) fn create(
    config: &st_config,
    values: ValueLayout,
    destructor: Option<Destructor>,
) -> Outcome<st_interner> {
    use core::ptr::NonNull;

    use crate::interner::{ArenaError, Lent};

    const CACHE_LINE: usize = 64;

    let config = Config::from(config);
    config.validate()?;
    let (bytes, align) = (Lent::bytes(config, values), values.align.max(CACHE_LINE));
    let mut block = alloc::vec::Vec::<u8>::new();
    let refused = ArenaError::OutOfMemory { needed: bytes as u64 };
    block.try_reserve_exact(bytes.saturating_add(align)).or(Err(refused))?;
    let padding = block.as_ptr().addr().wrapping_neg() % align;
    let start = NonNull::from(&mut block.spare_capacity_mut()[padding..]).cast();
    let memory = NonNull::slice_from_raw_parts(start, bytes);
    // SAFETY: the memory lies in the block, which the table keeps for as long as the interner.
    let formatted = unsafe { Foreign::format(memory, config, values, destructor) }?;
    interners::insert(formatted, Backing::Heap(block))
}

/// An empty interner in lent memory, which is aligned to 8 bytes and need not be initialised. Until
/// the loan ends, only interners that are attached to that memory may touch it.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_create_in(
    arena: In<st_memory>,
    config: In<st_config>,
    interner: Out<st_interner>,
) -> st_status {
    let loan = Loan::take(&arena);
    give(interner, || create_in(loan?, config.get()?, NO_VALUES, None))
}

/// Joins an arena that `st_interner_create_in` made, perhaps in another process or at another
/// address. The memory is lent on the same terms. Shapes and phases mean the same to all who join.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_attach(
    arena: In<st_memory>,
    interner: Out<st_interner>,
) -> st_status {
    let loan = Loan::take(&arena);
    give(interner, || attach(loan?, NO_VALUES))
}

/// An empty interner on the heap.
#[cfg(feature = "alloc")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_create(
    config: In<st_config>,
    interner: Out<st_interner>,
) -> st_status {
    give(interner, || create(config.get()?, NO_VALUES, None))
}

/// A new handle to the process-wide interner, which Rust code shares and which is never freed. The
/// first use makes it. `config` may be null, for 4096 shapes of any rank or for the interner as it
/// is; otherwise it must be the same each time.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_global(
    config: In<st_config>,
    interner: Out<st_interner>,
) -> st_status {
    give(interner, || {
        let global = match config.optional() {
            Some(config) => crate::interner::init_global(config.get()?.into())?,
            None => crate::global(),
        };
        interners::insert(Foreign::view_of(global), Backing::Global)
    })
}

/// Keys an interner's hash, so that nobody who does not know `key` can choose shapes that collide.
/// With the standard library each interner draws a random key by itself. Without it, call this with
/// a random number before the first shape or phase; after that it fails with `ST_BAD_PARAMS`.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_set_key(interner: st_interner, key: u64) -> st_status {
    call(|| Ok(enter(interner)?.set_key(key)?))
}

/// Words that are found are equal to valid ones, so only a miss has to check them.
#[inline(always)]
fn hit_or(
    interner: &Shapes,
    words: &In<i64>,
    miss: impl FnOnce(&Shape) -> Outcome<Handle>,
) -> Outcome<st_shape> {
    let hit = interner.find_words(words.words()?);
    hit.map_or_else(|| words.with_shape(miss), Ok).map(Handle::to_bits)
}

pub(super) fn interned(outcome: Result<Handle, InternError>) -> Outcome<st_shape> {
    Ok(outcome?.to_bits())
}

/// The handle of a shape. A new one is copied in, and at capacity evicts a cached one. Lock-free,
/// so an interrupt handler may call it. Fails with `ST_BAD_RANK`, `ST_FULL` or `ST_BUSY`.
#[unsafe(no_mangle)]
pub extern "C" fn st_try_intern(
    interner: st_interner,
    words: In<i64>,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        let interner = enter(interner)?;
        hit_or(
            &interner,
            &words,
            #[inline(always)]
            |shape| Ok(interner.try_insert_inline(shape)?.handle),
        )
    })
}

/// As `st_try_intern`, but retries `ST_BUSY` up to a deadline. While it retries it is not lock-free.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_intern(
    interner: st_interner,
    words: In<i64>,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        let interner = enter(interner)?;
        hit_or(&interner, &words, |shape| Ok(interner.intern(shape)?))
    })
}

/// As `st_try_intern`. `is_stored` gets whether this call stored the shape, which is true for exactly
/// one of the calls that give a handle.
#[unsafe(no_mangle)]
pub extern "C" fn st_try_insert(
    interner: st_interner,
    words: In<i64>,
    shape: Out<st_shape>,
    is_stored: Out<bool>,
) -> st_status {
    give(is_stored, || {
        shape.check()?;
        let (interner, mut stored) = (enter(interner)?, false);
        shape.write(hit_or(
            &interner,
            &words,
            #[inline(always)]
            |shape| {
                let interned = interner.try_insert_inline(shape)?;
                stored = interned.stored;
                Ok(interned.handle)
            },
        )?)?;
        Ok(stored)
    })
}

/// As `st_try_intern`, for the dense row-major shape with these dims. A hit reads only the dims.
#[unsafe(no_mangle)]
pub extern "C" fn st_try_intern_dims(
    interner: st_interner,
    dtype: st_dtype,
    dims: In<i64>,
    rank: usize,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        // Rust's own call would put a frame more on a board's stack.
        let (interner, dtype, dims) =
            (enter(interner)?, DType::from_code(dtype)?, dims.list(rank)?);
        match interner.find_dims(dtype, dims) {
            Some(handle) => Ok(handle.to_bits()),
            None => with_dense(
                dtype,
                dims,
                #[inline(always)]
                |shape| Ok(interner.try_insert_inline(shape)?.handle.to_bits()),
            ),
        }
    })
}

/// As `st_try_intern_dims`, retried as `st_intern` is.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_intern_dims(
    interner: st_interner,
    dtype: st_dtype,
    dims: In<i64>,
    rank: usize,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        Ok(enter(interner)?.intern_dims(DType::from_code(dtype)?, dims.list(rank)?)?.to_bits())
    })
}

/// Sets how long `st_intern` retries: 10 seconds at first.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_set_deadline(interner: st_interner, milliseconds: u32) -> st_status {
    let deadline = core::time::Duration::from_millis(milliseconds.into());
    call(|| enter(interner).map(|interner| interner.set_retry_deadline(deadline)))
}

/// The handle of a shape that is interned, or `ST_NOT_FOUND`. Inserts nothing. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_lookup(
    interner: st_interner,
    words: In<i64>,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        let interner = enter(interner)?;
        let absent = || fail(ST_NOT_FOUND, "the shape is not interned");
        hit_or(&interner, &words, |shape| interner.get(shape).ok_or_else(absent))
    })
}

/// Copies out the words of an interned shape, or fails with `ST_STALE_HANDLE`. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_resolve(
    interner: st_interner,
    shape: st_shape,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    call(|| words.write_shape(capacity, &enter(interner)?.resolve(Id::shape(shape)?)?))
}

/// Puts off a shape's eviction, or fails with `ST_STALE_HANDLE`. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_touch(interner: st_interner, shape: st_shape) -> st_status {
    call(|| Ok(enter(interner)?.touch(Id::shape(shape)?).then_some(()).ok_or(Stale)?))
}

/// The number of a live shape's slot, below the capacity plus the reserve: see `ST_SLOTS`. No two
/// live shapes share one, so it can index a table of your own. A later shape gets the slot again, so
/// keep the handle in that table too, and compare. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_slot(
    interner: st_interner,
    shape: st_shape,
    slot: Out<usize>,
) -> st_status {
    give(slot, || {
        let (interner, shape) = (enter(interner)?, Id::shape(shape)?);
        Ok(interner.contains(shape).then(|| shape.slot()).ok_or(Stale)?)
    })
}

/// Evicts one shape now, unless it is resident. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_evict(interner: st_interner, shape: st_shape) -> st_status {
    call(|| Ok(enter(interner)?.evict(Id::shape(shape)?)?))
}

/// Drops every shape that is not resident. `cleared`, which may be null, gets their number.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_clear(interner: st_interner, cleared: Out<usize>) -> st_status {
    offer(cleared, || Ok(enter(interner)?.clear()))
}

/// Frees the slots of evicted shapes now rather than when they are needed. `is_done`, which may be
/// null, gets false if a reader holds some back.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_reclaim(interner: st_interner, is_done: Out<bool>) -> st_status {
    offer(is_done, || Ok(enter(interner)?.reclaim()))
}

/// Takes back the slots of a peer that died in the middle of a call. Live shapes keep their handles,
/// addresses and values, and open phases and holds stay. Until this returns nobody else, in any
/// process or handler, may be in a call on the arena, and no call that was under way may resume.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_repair(interner: st_interner) -> st_status {
    // SAFETY: the header asks what `repair` does, and C borrows nothing beyond a call.
    call(|| enter(interner).map(|interner| unsafe { interner.repair() }))
}
