//! Where each part of an arena lies. This is the format that processes share: a change here
//! needs a new [`VERSION`].
//!
//! ```text
//! header | phase table | roots | seats | pool | branches | leaves | padding | lanes
//! ```

use crate::{
    interner::{ArenaError, Config, Phase},
    shape::word_count,
};

#[cfg(not(any(loom, shuttle)))]
pub const VERSION: u32 = 1;

/// The size of a cache line, to which the header's parts and the lanes are padded.
pub const LINE: usize = 64;
const CELL: usize = size_of::<u32>();
const WORD: usize = size_of::<i64>();

pub const HEADER_BYTES: usize = 4 * LINE;
pub const PHASE_CELLS: usize = 2 + Phase::MAX_NAME_LEN / CELL;
pub const LEAF_CELLS: usize = 6;
/// The most recent victims that a lane remembers.
pub const RECENT: usize = 32;
pub const LANE_CELLS: usize = 5 + RECENT;
pub const LANE_BYTES: usize = (LANE_CELLS * CELL).next_multiple_of(LINE);
pub const ROOTS_AT: usize = HEADER_BYTES + Phase::MAX_OPEN * PHASE_CELLS * CELL;

/// More roots mean fewer branches on the way to a leaf; three keep a shape under 160 bytes.
const ROOTS_PER_SEAT: usize = 3;

/// The header, the phase table and the lane that is shared beyond the participant table.
#[cfg(not(any(loom, shuttle)))]
pub const FIXED_BYTES: usize = ROOTS_AT + LANE_BYTES;
/// The end of the last lane's line, which no cell reaches.
#[cfg(not(any(loom, shuttle)))]
const UNUSED_BYTES: usize = LANE_BYTES - LANE_CELLS * CELL;
/// The most by which the padding before the lanes can push a cell past the sum of the parts.
#[cfg(not(any(loom, shuttle)))]
pub const OVERHANG_BYTES: usize = LINE - CELL - UNUSED_BYTES;
/// A seat and its roots: paid for each unit of capacity.
pub const SEAT_BYTES: usize = (1 + ROOTS_PER_SEAT) * CELL;
/// A leaf of rank 0, a branch and a pool cell: paid for each unit of capacity or reserve.
pub const SLOT_BYTES: usize = leaf_bytes(0) + 3 * CELL;
/// A dim and a stride: paid in each slot for each unit of rank.
pub const AXIS_BYTES: usize = 2 * WORD;

const fn leaf_bytes(max_rank: usize) -> usize {
    LEAF_CELLS * CELL + word_count(max_rank) * WORD
}

/// The counts and byte offsets that follow from a valid [`Config`]. No count is 0, but for
/// `participants`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub(super) config: Config,
    pub(super) slots: u32,
    pub(super) roots: u32,
    pub(super) recent_mask: u32,
    pub(super) leaf_words: usize,
    pub(super) leaf_bytes: usize,
    pub(super) leaves_at: usize,
    pub(super) branches_at: usize,
    pub(super) pool_at: usize,
    pub(super) seats_at: usize,
    pub(super) lanes_at: usize,
    bytes: usize,
}

impl Layout {
    pub const fn new(config: Config) -> Result<Self, ArenaError> {
        if let Err(error) = config.check_ranges() {
            return Err(error);
        }
        let (capacity, slots) = (config.capacity(), config.capacity() + config.reserve());
        let lane_bytes = (config.participants() + 1) * LANE_BYTES;
        let slot_bytes = SLOT_BYTES + config.max_rank() * AXIS_BYTES;
        let pool_at = ROOTS_AT + capacity * SEAT_BYTES;
        let bytes = (pool_at + lane_bytes) as u64 + slots as u64 * slot_bytes as u64;
        let bytes = bytes.next_multiple_of(LINE as u64);
        if bytes > isize::MAX as u64 {
            return Err(ArenaError::OutOfMemory { needed: bytes });
        }
        // An odd number of slots leaves at least 4 bytes of padding, which this moves forward.
        let branches_at = (pool_at + slots * CELL).next_multiple_of(WORD);
        Ok(Self {
            config,
            slots: slots as u32,
            roots: (capacity * ROOTS_PER_SEAT) as u32,
            // Half the reserve, so that two lanes can each keep their own leaves in turn.
            recent_mask: ((1 << config.reserve().ilog2().saturating_sub(1)) - 1)
                & (RECENT as u32 - 1),
            leaf_words: word_count(config.max_rank()),
            leaf_bytes: leaf_bytes(config.max_rank()),
            seats_at: pool_at - capacity * CELL,
            pool_at,
            branches_at,
            leaves_at: branches_at + slots * 2 * CELL,
            lanes_at: bytes as usize - lane_bytes,
            bytes: bytes as usize,
        })
    }

    pub const fn bytes(&self) -> usize {
        self.bytes
    }

    /// Where the last cell ends.
    #[cfg(not(any(loom, shuttle)))]
    pub const fn used_bytes(&self) -> usize {
        self.bytes - UNUSED_BYTES
    }
}

/// The header's cells, by position. Those that are written at different times lie in different
/// cache lines.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(any(loom, shuttle, not(feature = "std")), allow(dead_code))]
pub enum Header {
    // Written once, when shared memory is formatted.
    Magic,
    Version,
    Capacity,
    MaxRank,
    Reserve,
    Participants,
    Lines,
    HasherPrint,
    /// How long `intern` retries, in milliseconds plus one; 0 for the default.
    Deadline,

    Epoch = 16,
    /// The pins beyond the participant table that hold an even epoch.
    EvenOverflow,
    OddOverflow,

    Entries = 32,
    PeakEntries,
    Words,
    PeakWords,
    /// Counts the shapes that took a vacant seat.
    FillsLow,
    FillsHigh,
    /// Counts the shapes evicted with none to replace them.
    RemovalsLow,
    RemovalsHigh,

    /// The first seat of the next run that the clock hands to a lane.
    Hand = 48,
    /// Counts vacated seats, to make each vacancy distinct.
    Ticket,
}
