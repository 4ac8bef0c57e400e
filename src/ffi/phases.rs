//! Phases, holds, and the addresses of resident shapes.

use core::ffi::c_char;

use super::{
    boundary::{Id, In, Out, call, give, interners::enter, offer},
    handles::{st_interner, st_phase, st_shape},
    interner::interned,
    status::st_status,
};
use crate::{
    Phase,
    interner::{Hold, PhaseError},
};

/// The number of phases that an interner can have open.
pub const ST_MAX_PHASES: usize = 16;
/// The most bytes in a phase's name.
pub const ST_MAX_PHASE_NAME: usize = 24;
/// The most holds that one shape can have at once.
pub const ST_MAX_HOLDS: usize = 32767;

const _: () = assert!(ST_MAX_HOLDS == Hold::MAX_PER_SHAPE);
const _: () = assert!(ST_MAX_PHASES == Phase::MAX_OPEN && ST_MAX_PHASE_NAME == Phase::MAX_NAME_LEN);

/// Opens a phase: a scope whose shapes are resident, and so keep their handles and addresses.
#[unsafe(no_mangle)]
pub extern "C" fn st_phase_open(
    interner: st_interner,
    name: In<c_char>,
    phase: Out<st_phase>,
) -> st_status {
    give(phase, || Ok(Id::of_phase(enter(interner)?.open_phase(name.text()?)?)))
}

/// Closes a phase. The shapes that no other phase holds can be evicted again.
#[unsafe(no_mangle)]
pub extern "C" fn st_phase_close(interner: st_interner, phase: st_phase) -> st_status {
    call(|| Ok(enter(interner)?.close_phase(Id::phase(phase)?)?))
}

/// The name of an open phase.
#[unsafe(no_mangle)]
pub extern "C" fn st_phase_name(
    interner: st_interner,
    phase: st_phase,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| {
        let name = enter(interner)?.phase_name(Id::phase(phase)?).ok_or(PhaseError::Closed)?;
        text.write_text(capacity, &length, name)
    })
}

/// Lists the open phases.
#[unsafe(no_mangle)]
pub extern "C" fn st_interner_phases(
    interner: st_interner,
    phases: Out<st_phase>,
    capacity: usize,
    count: Out<usize>,
) -> st_status {
    call(|| {
        let mut open = [0; ST_MAX_PHASES];
        let interner = enter(interner)?;
        let places = open.iter_mut().zip(interner.phases());
        let len = places.fold(0, |len, (place, phase)| {
            *place = Id::of_phase(phase);
            len + 1
        });
        phases.write_list(capacity, &count, len, open)
    })
}

/// As `st_try_intern`, and the shape is resident until `phase` closes. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_try_intern_in(
    interner: st_interner,
    phase: st_phase,
    words: In<i64>,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        let (interner, phase) = (enter(interner)?, Id::phase(phase)?);
        words.with_shape(|shape| interned(interner.try_intern_in(phase, shape)))
    })
}

/// As `st_intern`, and the shape is resident until `phase` closes.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn st_intern_in(
    interner: st_interner,
    phase: st_phase,
    words: In<i64>,
    shape: Out<st_shape>,
) -> st_status {
    give(shape, || {
        let (interner, phase) = (enter(interner)?, Id::phase(phase)?);
        words.with_shape(|shape| interned(interner.intern_in(phase, shape)))
    })
}

/// Makes a live shape resident until `phase` closes. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_phase_claim(
    interner: st_interner,
    phase: st_phase,
    shape: st_shape,
) -> st_status {
    call(|| Ok(enter(interner)?.claim(Id::phase(phase)?, Id::shape(shape)?)?))
}

/// Makes a live shape resident until `st_shape_release`, as for one transfer. `address`, which may be
/// null, gets where a device that sees the arena at `base` finds its words. Holds are counted, and
/// take no phase. Lock-free, and looks at no other shape.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_hold(
    interner: st_interner,
    shape: st_shape,
    base: u64,
    address: Out<u64>,
) -> st_status {
    offer(address, || {
        let interner = enter(interner)?;
        let hold = interner.hold(Id::shape(shape)?)?;
        let address = hold.device_address(base)?;
        let _released_by_the_caller = hold.keep();
        Ok(address)
    })
}

/// Ends one hold, from any thread, handler or peer, or fails with `ST_RESIDENCY` if the shape has
/// none. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_shape_release(interner: st_interner, shape: st_shape) -> st_status {
    call(|| Ok(enter(interner)?.release(Id::shape(shape)?)?))
}

/// Points at the words of a resident shape, or fails with `ST_RESIDENCY`. They are the interner's,
/// and last until it is destroyed or no phase or hold keeps the shape any more.
#[unsafe(no_mangle)]
pub extern "C" fn st_resident_words(
    interner: st_interner,
    shape: st_shape,
    words: Out<*const i64>,
) -> st_status {
    give(words, || {
        let (interner, shape) = (enter(interner)?, Id::shape(shape)?);
        // Only a resident shape has an address.
        interner.device_address(shape, 0)?;
        Ok(interner.resolve(shape)?.words().as_ptr())
    })
}

/// Where a device that sees the arena at `base` finds those words: libnd4j's "special" pointer.
#[unsafe(no_mangle)]
pub extern "C" fn st_resident_device_address(
    interner: st_interner,
    shape: st_shape,
    base: u64,
    address: Out<u64>,
) -> st_status {
    give(address, || Ok(enter(interner)?.device_address(Id::shape(shape)?, base)?))
}
