//! The size of an arena.

use super::{ArenaError, arena::Layout};
use crate::shape::MAX_RANK;

/// How many shapes an arena holds, and so how many bytes it takes.
///
/// ```
/// use shapetrie::Config;
///
/// const CONFIG: Config = Config::new(1024, 4);
/// const BYTES: usize = CONFIG.arena_bytes();
/// assert!(BYTES <= 160 * 1024);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Config {
    capacity: usize,
    max_rank: usize,
    reserve: usize,
    participants: usize,
}

impl Config {
    /// The largest capacity.
    pub const MAX_CAPACITY: usize = 1 << 23;
    /// The largest reserve.
    pub const MAX_RESERVE: usize = 1 << 22;
    /// The largest participant table.
    pub const MAX_PARTICIPANTS: usize = 1024;

    /// Room for `capacity` live shapes of rank up to `max_rank`, with a reserve of a sixteenth of
    /// the capacity (32 at least) and 8 participants.
    pub const fn new(capacity: usize, max_rank: usize) -> Self {
        let reserve = if capacity / 16 > 32 { capacity / 16 } else { 32 };
        Self { capacity, max_rank, reserve, participants: 8 }
    }

    /// Sets the number of slots beyond the capacity. Evicted shapes wait in them until no reader
    /// can still see them, so this is about how many shapes can be inserted while one stalls.
    #[must_use]
    pub const fn with_reserve(self, reserve: usize) -> Self {
        Self { reserve, ..self }
    }

    /// Sets how many guards and inserts at once get a cache line to themselves. Any number beyond
    /// that share one, which is slower but never fails.
    #[must_use]
    pub const fn with_participants(self, participants: usize) -> Self {
        Self { participants, ..self }
    }

    /// The number of shapes that can be live, or resident, at once.
    pub const fn capacity(self) -> usize {
        self.capacity
    }

    /// The highest rank that can be interned.
    pub const fn max_rank(self) -> usize {
        self.max_rank
    }

    /// See [`with_reserve`](Self::with_reserve).
    pub const fn reserve(self) -> usize {
        self.reserve
    }

    /// See [`with_participants`](Self::with_participants).
    pub const fn participants(self) -> usize {
        self.participants
    }

    /// The size of the arena, the same on every target; `usize::MAX` if the configuration is
    /// [invalid](Self::validate).
    pub const fn arena_bytes(self) -> usize {
        match Layout::new(self) {
            Ok(layout) => layout.bytes(),
            Err(_) => usize::MAX,
        }
    }

    /// Checks the configuration, as every constructor does.
    ///
    /// # Errors
    /// If a setting is out of range, or the arena would not fit the address space.
    pub const fn validate(self) -> Result<(), ArenaError> {
        match Layout::new(self) {
            Ok(_) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) const fn check_ranges(self) -> Result<(), ArenaError> {
        let (setting, value, min, max) = match self {
            Self { capacity: value, .. } if value == 0 || value > Self::MAX_CAPACITY => {
                ("capacity", value, 1, Self::MAX_CAPACITY)
            }
            Self { max_rank: value, .. } if value > MAX_RANK => ("max rank", value, 0, MAX_RANK),
            Self { reserve: value, .. } if value == 0 || value > Self::MAX_RESERVE => {
                ("reserve", value, 1, Self::MAX_RESERVE)
            }
            Self { participants: value, .. } if value > Self::MAX_PARTICIPANTS => {
                ("participants", value, 0, Self::MAX_PARTICIPANTS)
            }
            _ => return Ok(()),
        };
        Err(ArenaError::OutOfRange { setting, value, min, max })
    }
}

/// Valid configurations, tiny so that a few operations fill them.
#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Config {
    fn arbitrary(u: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::new(u.int_in_range(1..=32)?, u.int_in_range(0..=MAX_RANK)?)
            .with_reserve(u.int_in_range(1..=8)?)
            .with_participants(u.int_in_range(0..=3)?))
    }
}
