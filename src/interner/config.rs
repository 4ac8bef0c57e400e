//! The size of an arena.

use core::hash::{Hash, Hasher};

use super::ArenaError;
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
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Config {
    capacity: usize,
    max_rank: usize,
    reserve: usize,
    participants: usize,
    /// Whether the reserve was set, and so no longer follows the participants.
    is_reserve_chosen: bool,
}

impl PartialEq for Config {
    fn eq(&self, other: &Self) -> bool {
        self.settings() == other.settings()
    }
}

impl Eq for Config {}

impl Hash for Config {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.settings().hash(state);
    }
}

impl Config {
    /// The largest capacity.
    pub const MAX_CAPACITY: usize = 1 << 23;
    /// The largest reserve.
    pub const MAX_RESERVE: usize = 1 << 22;
    /// The largest participant table.
    pub const MAX_PARTICIPANTS: usize = 1024;

    /// The most slots that one stalled call holds back. A resolved shape, or a value that is being
    /// read, holds back one.
    pub const SLOTS_PER_STALL: usize = 3;

    /// Room for `capacity` live shapes of rank up to `max_rank`, with 8 participants.
    ///
    /// The reserve is a sixteenth of the capacity, but at least 32, and at least 4 for each
    /// participant. So all the participants can stall at once, and leave slots for others.
    pub const fn new(capacity: usize, max_rank: usize) -> Self {
        Self { capacity, max_rank, reserve: 0, participants: 0, is_reserve_chosen: false }
            .with_participants(8)
    }

    /// Sets the number of slots beyond the capacity. Evicted shapes wait in them until nobody can
    /// still see them. It must be above [`SLOTS_PER_STALL`](Self::SLOTS_PER_STALL) for each call
    /// that can be stalled at once, and is also about how many shapes can be inserted while a
    /// [guard](super::Guard) is held.
    #[must_use]
    pub const fn with_reserve(self, reserve: usize) -> Self {
        Self { reserve, is_reserve_chosen: true, ..self }
    }

    /// Sets how many calls, resolved shapes and guards at once get a cache line to themselves. Any
    /// number beyond that write to shared lines, which is slower but never fails. Unless the
    /// reserve is set too, it grows to suit.
    #[must_use]
    pub const fn with_participants(self, participants: usize) -> Self {
        const fn max(a: usize, b: usize) -> usize {
            if a > b { a } else { b }
        }
        let for_stalls = participants.saturating_mul(Self::SLOTS_PER_STALL + 1);
        let default = max(max(self.capacity / 16, 32), for_stalls);
        let reserve = if self.is_reserve_chosen { self.reserve } else { default };
        Self { participants, reserve, ..self }
    }

    fn settings(self) -> [usize; 4] {
        [self.capacity, self.max_rank, self.reserve, self.participants]
    }

    /// The capacity plus the reserve: every [`Handle::slot`](super::Handle::slot) is below this.
    pub const fn slots(self) -> usize {
        self.capacity.saturating_add(self.reserve)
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

    pub(super) const fn check_ranges(self) -> Result<(), ArenaError> {
        let (setting, value, min, max) = match self {
            Self { capacity: value, .. } if value == 0 || value > Self::MAX_CAPACITY => {
                ("capacity", value, 1, Self::MAX_CAPACITY)
            }
            Self { max_rank: value, .. } if value > MAX_RANK => ("max rank", value, 0, MAX_RANK),
            Self { participants: value, .. } if value > Self::MAX_PARTICIPANTS => {
                ("participants", value, 0, Self::MAX_PARTICIPANTS)
            }
            Self { reserve: value, .. } if value == 0 || value > Self::MAX_RESERVE => {
                ("reserve", value, 1, Self::MAX_RESERVE)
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
