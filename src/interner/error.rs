//! What can go wrong, one small type for each kind of call.

use thiserror::Error;

use crate::ShapeError;

/// Why a shape could not be interned. None of these damages the interner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum InternError {
    /// The interner's slots are too small for this shape.
    #[error("rank {rank} is above this interner's limit of {max}")]
    RankTooLarge {
        /// The shape's rank.
        rank: usize,
        /// The interner's [`max_rank`](super::Config::max_rank).
        max: usize,
    },
    /// Every live shape is resident, so none can be evicted. Close a phase, release a hold or
    /// raise the capacity.
    #[error("resident shapes fill the arena: {needed} places needed, {available} available")]
    Full {
        /// The residents, and this shape.
        needed: usize,
        /// The capacity.
        available: usize,
    },
    /// Every spare slot waits for a [guard](super::Guard), or for more stalled calls and resolved
    /// shapes than the reserve was made for. Try again when one has ended.
    #[error("all {reserve} reserve slots wait on a pinned reader; try again once it unpins")]
    Busy {
        /// The size of the reserve.
        reserve: usize,
    },
    /// The phase to intern in is not open.
    #[error("the phase is closed")]
    PhaseClosed,
}

/// The handle's shape has been evicted or cleared, or this interner never issued the handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("the handle is stale: its shape is no longer interned")]
pub struct Stale;

/// Why one handle could not be derived from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DeriveError {
    /// The source handle is stale.
    #[error(transparent)]
    Stale(#[from] Stale),
    /// The derivation failed.
    #[error(transparent)]
    Shape(#[from] ShapeError),
    /// The derived shape could not be interned.
    #[error(transparent)]
    Intern(#[from] InternError),
}

/// Why a shape could not be interned from its dims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DimsError {
    /// No shape has these dims.
    #[error(transparent)]
    Shape(#[from] ShapeError),
    /// The shape could not be interned.
    #[error(transparent)]
    Intern(#[from] InternError),
}

/// Why a shape could not be held, or a hold released.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum HoldError {
    /// The handle is stale.
    #[error(transparent)]
    Stale(#[from] Stale),
    /// The shape has as many holds as can be counted.
    #[error("the shape has {max} holds already")]
    TooMany {
        /// [`Hold::MAX_PER_SHAPE`](super::Hold::MAX_PER_SHAPE).
        max: usize,
    },
    /// There is no hold to release.
    #[error("the shape is not held")]
    NotHeld,
}

/// The interner's hash has a key already: one was set before, or the interner has been used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("the interner has its key already; set it before the first shape or phase")]
pub struct AlreadyKeyed;

/// Why a handle could not be made resident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ClaimError {
    /// The handle is stale.
    #[error(transparent)]
    Stale(#[from] Stale),
    /// The phase is not open.
    #[error("the phase is closed")]
    PhaseClosed,
}

/// Why a shape was not evicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum EvictError {
    /// It is gone already.
    #[error(transparent)]
    Stale(#[from] Stale),
    /// An open phase, or a hold, keeps it.
    #[error("the shape is resident: an open phase or a hold keeps it")]
    Resident,
}

/// Why a handle has no device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum AddressError {
    /// The handle is stale.
    #[error(transparent)]
    Stale(#[from] Stale),
    /// Neither a phase nor a hold keeps the shape, so its words could be overwritten at any time.
    #[error("the shape is not resident, so its address is not stable")]
    NotResident,
    /// The shape's words would lie beyond the end of the 64-bit address space.
    #[error("the arena does not fit the address space at base {base:#x}")]
    BaseTooHigh {
        /// The base address given.
        base: u64,
    },
}

/// Why a phase could not be opened or closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PhaseError {
    /// Every phase is open or still closing.
    #[error("all {max} phases are in use")]
    TooMany {
        /// [`Phase::MAX_OPEN`](super::Phase::MAX_OPEN).
        max: usize,
    },
    /// The name does not fit the arena's phase table.
    #[error("a phase name has at most {max} bytes, not {len}")]
    NameTooLong {
        /// The name's length in bytes.
        len: usize,
        /// [`Phase::MAX_NAME_LEN`](super::Phase::MAX_NAME_LEN).
        max: usize,
    },
    /// The phase is not open.
    #[error("the phase is closed")]
    Closed,
}

/// Why an arena could not be made or attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ArenaError {
    /// A [`Config`](super::Config) setting is outside its limits.
    #[error("{setting} must be from {min} to {max}, not {value}")]
    OutOfRange {
        /// Which setting.
        setting: &'static str,
        /// Its value.
        value: usize,
        /// The least allowed.
        min: usize,
        /// The most allowed.
        max: usize,
    },
    /// The arena is larger than the allocator, or the address space, can give.
    #[error("cannot get {needed} bytes for the arena")]
    OutOfMemory {
        /// The arena's size.
        needed: u64,
    },
    /// The buffer is shorter than the arena.
    #[error("the arena needs {needed} bytes, but the buffer has {available}")]
    TooSmall {
        /// The arena's size.
        needed: usize,
        /// The buffer's size.
        available: usize,
    },
    /// The buffer's address is not a multiple of `needed`.
    #[error("the arena needs an alignment of {needed} bytes, but the buffer has {available}")]
    Misaligned {
        /// The alignment an arena needs.
        needed: usize,
        /// The largest power of two that divides the buffer's address.
        available: usize,
    },
    /// The memory does not hold an arena, or its formatting has not finished.
    #[error("the memory starts with {found:#010x}, not with an arena's magic number")]
    NotFormatted {
        /// What stands in place of the magic number.
        found: u32,
    },
    /// The arena was formatted by a version of this crate with another layout.
    #[error("the arena has layout version {found}, but this build reads version {supported}")]
    Version {
        /// The arena's version.
        found: u32,
        /// This build's version.
        supported: u32,
    },
    /// The size in the arena's header does not follow from the settings there.
    #[error("the arena's header gives its size as {found} bytes, but its settings make {expected}")]
    Geometry {
        /// The size in the header.
        found: u64,
        /// The size that the header's settings imply.
        expected: u64,
    },
    /// The arena was formatted with another [`ShapeHasher`](super::ShapeHasher).
    #[error("the arena was formatted with another hasher")]
    Hasher,
    /// The arena was formatted for values of another size or alignment, or for none.
    #[error("the arena's values are {found}, but this side's are {expected}")]
    Values {
        /// What the arena's header says.
        found: ValueLayout,
        /// What this side asked for.
        expected: ValueLayout,
    },
    /// The process-wide interner exists already.
    #[error("the process-wide interner exists already, with another configuration")]
    AlreadyInitialized,
}

/// What peers must agree on about an arena's values, as [`ArenaError::Values`] reports them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ValueLayout {
    /// The bytes of each value.
    pub size: usize,
    /// Their alignment, or 0 for an arena without values.
    pub align: usize,
    /// Whether they are [`Copied`](super::Copied), and so are written in another way.
    pub is_copied: bool,
}

impl core::fmt::Display for ValueLayout {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.align {
            0 => f.write_str("absent"),
            _ if self.is_copied => write!(f, "{} bytes that are copied", self.size),
            align => write!(f, "{} bytes aligned to {align}", self.size),
        }
    }
}
