//! Generation-tagged handles.

use core::{
    fmt,
    num::{NonZeroU32, NonZeroU64},
};

use super::arena::{ID_BITS, ID_MASK};

/// Names an interned shape. Within one interner, live shapes are equal exactly when their
/// handles are.
///
/// A handle is a slot number and that slot's generation. It holds no count, so it does not keep
/// its shape alive: it resolves to its own shape or to [`Stale`](super::Stale), until its slot
/// has been reused 2<sup>40</sup> times and the generation comes round again. Each interner's
/// generations start at a number of its own, so another's handle gives `Stale` too, but for a
/// chance of 2<sup>-40</sup>. Without `std` that number follows from the arena's address and its
/// [key](super::Interner::set_key), so give each chip a key of its own. Made-up bits give `Stale` or some live shape.
///
/// ```
/// assert_eq!(size_of::<Option<shapetrie::Handle>>(), 8);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Handle(NonZeroU64);

impl Handle {
    /// The width of the generation: 40, or 4 under `--cfg shapetrie_narrow_generation`, which
    /// lets a test reach the wrap.
    pub const GENERATION_BITS: u32 = if cfg!(shapetrie_narrow_generation) { 4 } else { 40 };

    /// `leaf` is never 0.
    #[inline]
    pub(super) fn new(leaf: u32, generation: u64) -> Self {
        let generation = generation & ((1 << Self::GENERATION_BITS) - 1);
        let leaf = NonZeroU32::new(leaf).unwrap_or(NonZeroU32::MIN);
        Self(NonZeroU64::from(leaf) | generation << ID_BITS)
    }

    pub(super) fn leaf(self) -> u32 {
        self.0.get() as u32 & ID_MASK
    }

    /// Whether these are the low 32 bits of the generation.
    #[inline]
    pub(super) fn has_version(self, version: u32) -> bool {
        let mask = (1_u64 << Self::GENERATION_BITS) - 1;
        (self.0.get() >> ID_BITS) as u32 == version & mask as u32
    }

    /// The number of the shape's slot, below [`Config::slots`](super::Config::slots). No two live
    /// shapes share one, so it can index a table of your own. A later shape gets the slot again,
    /// so keep the handle in the table too, and compare.
    #[inline]
    pub fn slot(self) -> usize {
        self.leaf().saturating_sub(1) as usize
    }

    /// The handle as a number, never 0, to pass through C or to another processor.
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The handle with these [bits](Self::to_bits); `None` for 0. Any bits are safe to use.
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(bits) => Some(Self(bits)),
            None => None,
        }
    }
}

/// The slot and the generation, as `12.3`.
impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.slot(), self.to_bits() >> ID_BITS)
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({self})")
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Handle {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Handle({=usize}.{=u64})", self.slot(), self.to_bits() >> ID_BITS);
    }
}

/// Forged handles: half of them any bits, half with a slot that a small interner has.
#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Handle {
    fn arbitrary(u: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(match u.arbitrary()? {
            true => Self(NonZeroU64::new(u.arbitrary()?).unwrap_or(NonZeroU64::MAX)),
            false => Self::new(u.int_in_range(1..=64)?, u.int_in_range(0..=15)?),
        })
    }
}
