//! An arena inside the interner's own value.

use core::fmt;

use super::{Storage, sealed::Memory};
use crate::interner::{
    Config, FixedEpochs, Interner, WordHasher,
    arena::{Arena, Layout},
};

/// An interner for a `static`: `const`, all zero bytes, so that it lands in `.bss`, and usable at
/// once. The parameters are those of a [`Config`]. With more than 8 participants, give a reserve
/// of 4 for each, as `Config` would.
///
/// ```
/// use shapetrie::StaticInterner;
///
/// // 1024 shapes of rank up to 4.
/// static SHAPES: StaticInterner<1024, 4> = StaticInterner::new();
/// // 16 shapes of rank up to 2, a reserve of 4, and 2 participants.
/// static TINY: StaticInterner<16, 2, 4, 2> = StaticInterner::new();
///
/// assert_eq!(TINY.config().arena_bytes(), 3584);
/// ```
///
/// Parameters out of range do not compile:
///
/// ```compile_fail,E0080
/// static SHAPES: shapetrie::StaticInterner<16, 33> = shapetrie::StaticInterner::new();
/// ```
///
/// The whole arena is in the value, so make only a tiny one on the stack.
pub type StaticInterner<
    const CAPACITY: usize,
    const MAX_RANK: usize,
    const RESERVE: usize = 32,
    const PARTICIPANTS: usize = 8,
    H = WordHasher,
> = Interner<Inline<CAPACITY, MAX_RANK, RESERVE, PARTICIPANTS>, FixedEpochs, H>;

/// The storage of a [`StaticInterner`].
pub struct Inline<
    const CAPACITY: usize,
    const MAX_RANK: usize,
    const RESERVE: usize,
    const PARTICIPANTS: usize,
>(
    #[cfg(not(any(loom, shuttle)))] bytes::Bytes<CAPACITY, MAX_RANK, RESERVE, PARTICIPANTS>,
    #[cfg(any(loom, shuttle))] super::model::Model,
);

#[cfg(not(any(loom, shuttle)))]
mod bytes {
    use core::cell::UnsafeCell;

    use crate::interner::arena::layout::{
        AXIS_BYTES, FIXED_BYTES, LANE_BYTES, OVERHANG_BYTES, SEAT_BYTES, SLOT_BYTES, SPARE_BYTES,
    };

    type Slots<const N: usize, const RANK: usize> =
        ([[u8; SLOT_BYTES]; N], [[[u8; AXIS_BYTES]; RANK]; N]);
    type Rest<const C: usize, const P: usize> =
        ([u8; FIXED_BYTES + OVERHANG_BYTES], [[u8; SEAT_BYTES]; C], [[u8; LANE_BYTES]; P]);

    /// As many bytes as the arena uses. Stable Rust cannot compute an array's length from const
    /// parameters, so this spells the sum as nested arrays; they do not say where anything lies.
    pub type Used<const C: usize, const RANK: usize, const R: usize, const P: usize> =
        (Slots<C, RANK>, Slots<R, RANK>, [[u8; SPARE_BYTES]; R], Rest<C, P>);

    #[repr(align(64))]
    pub struct Bytes<const C: usize, const RANK: usize, const R: usize, const P: usize>(
        pub UnsafeCell<Used<C, RANK, R, P>>,
    );

    // SAFETY: the bytes are reached only through an `Arena`, which is `Sync`.
    unsafe impl<const C: usize, const RANK: usize, const R: usize, const P: usize> Sync
        for Bytes<C, RANK, R, P>
    {
    }
}

impl<const C: usize, const RANK: usize, const R: usize, const P: usize> Inline<C, RANK, R, P> {
    const LAYOUT: Layout =
        match Layout::new(Config::new(C, RANK).with_reserve(R).with_participants(P)) {
            Ok(layout) => layout,
            Err(_) => panic!("a StaticInterner parameter is out of range; see Config"),
        };

    #[cfg(not(any(loom, shuttle)))]
    pub(super) const fn new() -> Self {
        const { assert!(size_of::<bytes::Used<C, RANK, R, P>>() >= Self::LAYOUT.used_bytes()) };
        // SAFETY: the storage is nothing but bytes.
        unsafe { core::mem::zeroed() }
    }

    #[cfg(any(loom, shuttle))]
    pub(super) fn new() -> Self {
        Self(super::model::Model::new(Self::LAYOUT))
    }
}

impl<const C: usize, const RANK: usize, const R: usize, const P: usize, H>
    StaticInterner<C, RANK, R, P, H>
{
    /// An empty interner.
    #[cfg(not(any(loom, shuttle)))]
    pub const fn new() -> Self {
        Self::from_parts(Inline::new(), FixedEpochs)
    }

    /// An empty interner. A model checker's atomics cannot be made in a `const fn`.
    #[cfg(any(loom, shuttle))]
    pub fn new() -> Self {
        Self::from_parts(Inline::new(), FixedEpochs)
    }
}

impl<const C: usize, const RANK: usize, const R: usize, const P: usize, H> Default
    for StaticInterner<C, RANK, R, P, H>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<const C: usize, const RANK: usize, const R: usize, const P: usize> Storage
    for Inline<C, RANK, R, P>
{
}

impl<const C: usize, const RANK: usize, const R: usize, const P: usize> Memory
    for Inline<C, RANK, R, P>
{
    const HAS_CONSTANT_LAYOUT: bool = true;

    #[cfg(not(any(loom, shuttle)))]
    fn arena(&self) -> Arena<'_> {
        let block = crate::interner::arena::Block::new(core::ptr::NonNull::from(&self.0.0).cast());
        // SAFETY: `new` checked the size and zeroed the bytes. They are aligned to 64, and all
        // that the layout uses lie in the `UnsafeCell`.
        unsafe { Arena::new(block, &Self::LAYOUT) }
    }

    #[cfg(any(loom, shuttle))]
    fn arena(&self) -> Arena<'_> {
        self.0.arena()
    }
}

impl<const C: usize, const RANK: usize, const R: usize, const P: usize> fmt::Debug
    for Inline<C, RANK, R, P>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Inline").field(&self.arena().config()).finish()
    }
}
