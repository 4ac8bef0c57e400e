//! Making interners, and interning.

use super::{
    boundary::{
        Id, In, Loan, Out, Outcome, call, fail, give,
        interners::{self, Backing, lease},
        offer, st_memory,
    },
    handles::{st_interner, st_shape},
    status::{ST_NOT_FOUND, st_status},
};
use crate::{BufferInterner, Config, Handle, InternError, Shape};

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

/// An empty interner in lent memory, which is aligned to 8 bytes and need not be initialised. Until
/// the loan ends, only interners that are attached to that memory may touch it.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_create_in(
    arena: In<st_memory>,
    config: In<st_config>,
    interner: Out<st_interner>,
) -> st_status {
    let loan = Loan::take(&arena);
    give(interner, || {
        let loan = loan?;
        // SAFETY: the header asks what `format` does, for as long as the loan lasts.
        let formatted = unsafe { BufferInterner::format(loan.bytes(), config.get()?.into()) }?;
        interners::insert(formatted, Backing::Lent(loan))
    })
}

/// Joins an arena that `st_interner_create_in` made, perhaps in another process or at another
/// address. The memory is lent on the same terms. Shapes and phases mean the same to all who join.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_attach(
    arena: In<st_memory>,
    interner: Out<st_interner>,
) -> st_status {
    let loan = Loan::take(&arena);
    give(interner, || {
        let loan = loan?;
        // SAFETY: the header asks what `attach` does, for as long as the loan lasts.
        let attached = unsafe { BufferInterner::attach(loan.bytes()) }?;
        interners::insert(attached, Backing::Lent(loan))
    })
}

/// An empty interner on the heap.
#[cfg(feature = "alloc")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_create(
    config: In<st_config>,
    interner: Out<st_interner>,
) -> st_status {
    give(interner, || {
        let heap = alloc::boxed::Box::new(crate::HeapInterner::new(config.get()?.into())?);
        // SAFETY: the table drops the view before the interner that it is of.
        interners::insert(unsafe { heap.unbound_view() }, Backing::Heap(heap))
    })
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
        // SAFETY: that interner lasts for ever.
        interners::insert(unsafe { global.unbound_view() }, Backing::Global)
    })
}

/// Words that are found are equal to valid ones, so only a miss has to check them.
#[inline(always)]
fn hit_or(
    interner: &BufferInterner<'_>,
    words: &In<i64>,
    miss: impl FnOnce(&Shape) -> Outcome<Handle>,
) -> Outcome<st_shape> {
    #[inline(never)]
    fn checked(words: &In<i64>, miss: impl FnOnce(&Shape) -> Outcome<Handle>) -> Outcome<Handle> {
        miss(&words.shape()?)
    }

    let hit = interner.hit_words(words.words()?);
    hit.map_or_else(|| checked(words, miss), Ok).map(Handle::to_bits)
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
        let interner = lease(interner)?;
        hit_or(&interner, &words, |shape| Ok(interner.try_intern(shape)?))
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
        let interner = lease(interner)?;
        hit_or(&interner, &words, |shape| Ok(interner.intern(shape)?))
    })
}

/// Sets how long `st_intern` retries: 10 seconds at first.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_set_deadline(interner: st_interner, milliseconds: u32) -> st_status {
    let deadline = core::time::Duration::from_millis(milliseconds.into());
    call(|| lease(interner).map(|interner| interner.set_retry_deadline(deadline)))
}

/// The handle of a shape that is interned, or `ST_NOT_FOUND`. Inserts nothing. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_lookup(
    interner: st_interner,
    words: In<i64>,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        let interner = lease(interner)?;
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
    call(|| words.write_shape(capacity, &lease(interner)?.resolve(Id::shape(shape)?)?))
}

/// Puts off a shape's eviction, or fails with `ST_STALE_HANDLE`. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_touch(interner: st_interner, shape: st_shape) -> st_status {
    call(|| Ok(lease(interner)?.touch(Id::shape(shape)?).then_some(()).ok_or(crate::Stale)?))
}

/// Evicts one shape now, unless it is resident. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_evict(interner: st_interner, shape: st_shape) -> st_status {
    call(|| Ok(lease(interner)?.evict(Id::shape(shape)?)?))
}

/// Drops every shape that is not resident. `cleared`, which may be null, gets their number.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_clear(interner: st_interner, cleared: Out<usize>) -> st_status {
    offer(cleared, || Ok(lease(interner)?.clear()))
}

/// Frees the slots of evicted shapes now rather than when they are needed. `is_done`, which may be
/// null, gets false if a reader holds some back.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_reclaim(interner: st_interner, is_done: Out<bool>) -> st_status {
    offer(is_done, || Ok(lease(interner)?.reclaim()))
}
