//! An interner's statistics and contents.

use core::ffi::{c_char, c_void};

use super::{
    boundary::{Out, call, fail, give, interners::enter},
    handles::{st_interner, st_shape},
    interner::st_config,
    status::{ST_NULL_POINTER, st_status},
};
use crate::interner::Stats;

/// An interner's counts, exact at rest. Hits are not counted, because a hit writes nothing.
#[repr(C)]
pub struct st_stats {
    /// Its settings, with the defaults filled in.
    pub config: st_config,
    /// Live shapes, residents included.
    pub entries: usize,
    /// Live shapes that a phase or a hold keeps.
    pub residents: usize,
    /// The highest `entries` ever reached.
    pub peak_entries: usize,
    /// Slots that can take a shape now.
    pub free_slots: usize,
    /// Slots that wait for readers to finish.
    pub retired_slots: usize,
    /// The size of the live shapes' words.
    pub bytes: u64,
    /// The highest `bytes` ever reached.
    pub peak_bytes: u64,
    /// Shapes stored because they were not found.
    pub misses: u64,
    /// Shapes evicted, to make room or on request.
    pub evictions: u64,
    /// Shapes dropped by `st_interner_clear`.
    pub cleared: u64,
}

/// Counts. Takes time in proportion to the capacity.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_stats(interner: st_interner, stats: Out<st_stats>) -> st_status {
    give(stats, || {
        let interner = enter(interner)?;
        let (config, stats) = (interner.config(), interner.stats());
        let Stats { entries, residents, peak_entries, free_slots, retired_slots, .. } = stats;
        let Stats { bytes, peak_bytes, misses, evictions, cleared, .. } = stats;
        Ok(st_stats {
            config: st_config {
                capacity: config.capacity(),
                max_rank: config.max_rank(),
                reserve: config.reserve(),
                participants: config.participants(),
            },
            entries,
            residents,
            peak_entries,
            free_slots,
            retired_slots,
            bytes,
            peak_bytes,
            misses,
            evictions,
            cleared,
        })
    })
}

/// Is shown one shape, and returns whether to go on. `words` is the shape's address in the arena,
/// and may be read until the visit ends. It may call the library.
pub type st_visitor = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        shape: st_shape,
        words: *const i64,
        is_resident: bool,
    ) -> bool,
>;

/// Shows each live shape to `visitor`. No slot is reused meanwhile, so keep it short.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_visit(
    interner: st_interner,
    visitor: st_visitor,
    context: Out<c_void>,
) -> st_status {
    call(|| {
        let visitor = visitor.ok_or_else(|| fail(ST_NULL_POINTER, "the visitor is null"))?;
        for entry in enter(interner)?.pin().entries() {
            let (shape, words) = (entry.handle.to_bits(), entry.shape.words().as_ptr());
            // SAFETY: the caller gave this function for this context, and the guard holds the words.
            if !unsafe { visitor(context.as_ptr(), shape, words, entry.resident) } {
                break;
            }
        }
        Ok(())
    })
}

/// The counts, phases and trie as text, to a depth and a number of shapes. `SIZE_MAX` lifts either.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_dump(
    interner: st_interner,
    max_depth: usize,
    max_entries: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| {
        let interner = enter(interner)?;
        let guard = interner.pin();
        text.write_text(
            capacity,
            &length,
            guard.dump().max_depth(max_depth).max_entries(max_entries),
        )
    })
}

/// Checks that the arena is whole and has leaked nothing. No other call may be using it.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_audit(interner: st_interner) -> st_status {
    call(|| Ok(enter(interner)?.audit().map(drop)?))
}

/// From now on, keeps a backtrace of each new shape that is stored through this handle. Misses are
/// then slow and not lock-free.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_record_origins(interner: st_interner) -> st_status {
    call(|| enter(interner).map(|interner| interner.record_origins()))
}

/// That backtrace as text, or `ST_NOT_FOUND`.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_origin(
    interner: st_interner,
    shape: st_shape,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| {
        let absent = || fail(super::status::ST_NOT_FOUND, "the shape has no recorded origin");
        let (interner, shape) = (enter(interner)?, super::boundary::Id::shape(shape)?);
        let origin = interner.origin(shape);
        interner.contains(shape).then_some(()).ok_or(crate::Stale)?;
        text.write_text(capacity, &length, origin.ok_or_else(absent)?)
    })
}
