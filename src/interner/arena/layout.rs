//! Where each part of an arena lies. This is the format that processes share: a change here
//! needs a new [`VERSION`].
//!
//! ```text
//! header | secrets | phases | roots | tallies | seats | users | spares | branches | leaves | lanes
//! ```

use crate::{
    interner::{ArenaError, Config},
    shape::{MAX_RANK, word_count},
};

#[cfg(not(any(loom, shuttle)))]
pub const VERSION: u32 = 2;

/// The size of a cache line, to which the header's parts and the lanes are padded.
pub const LINE: usize = 64;
const CELL: usize = size_of::<u32>();
const WORD: usize = size_of::<i64>();

pub const HEADER_BYTES: usize = 4 * LINE;
pub const SECRET_CELLS: usize = Secret::Axes as usize + 2 * MAX_RANK;
pub const PHASES_AT: usize = HEADER_BYTES + (SECRET_CELLS * CELL).next_multiple_of(LINE);
pub const PHASES: usize = 16;
pub const PHASE_NAME_BYTES: usize = 24;
pub const PHASE_CELLS: usize = 2 + PHASE_NAME_BYTES / CELL;
pub const ROOTS_AT: usize = PHASES_AT + PHASES * PHASE_CELLS * CELL;
pub const LEAF_CELLS: usize = 6;
pub const LANE_BYTES: usize = LINE;
pub const LANE_CELLS: usize = 11;

/// The seats in a group, and the groups in a larger group, that one tally counts.
pub const GROUP: u32 = 16;
/// The most spare cells that a lane goes round.
const MAX_WINDOW: usize = 32;

/// More roots mean fewer branches on the way to a leaf; three keep a shape under 160 bytes. The
/// tallies take their cells from these.
const ROOTS_PER_SEAT: usize = 3;

/// The header, the secrets, the phase table and the lane that is shared beyond the participants.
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
/// A spare cell: paid for each unit of reserve.
pub const SPARE_BYTES: usize = CELL;
/// A leaf of rank 0, a branch and their count of users: paid for each unit of capacity or reserve.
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
    pub(super) first_group: u32,
    pub(super) groups: u32,
    pub(super) ring_mask: u32,
    pub(super) window_mask: u32,
    pub(super) leaf_words: usize,
    pub(super) leaf_bytes: usize,
    pub(super) tallies_at: usize,
    pub(super) seats_at: usize,
    pub(super) users_at: usize,
    pub(super) spares_at: usize,
    pub(super) branches_at: usize,
    pub(super) leaves_at: usize,
    pub(super) lanes_at: usize,
    bytes: usize,
}

impl Layout {
    pub const fn new(config: Config) -> Result<Self, ArenaError> {
        if let Err(error) = config.check_ranges() {
            return Err(error);
        }
        let (capacity, reserve) = (config.capacity(), config.reserve());
        let slots = capacity + reserve;
        let lane_bytes = (config.participants() + 1) * LANE_BYTES;
        let slot_bytes = SLOT_BYTES + config.max_rank() * AXIS_BYTES;
        let users_at = ROOTS_AT + capacity * SEAT_BYTES;
        let bytes = (users_at + reserve * SPARE_BYTES + lane_bytes) as u64
            + slots as u64 * slot_bytes as u64;
        let bytes = bytes.next_multiple_of(LINE as u64);
        if bytes > isize::MAX as u64 {
            return Err(ArenaError::OutOfMemory { needed: bytes });
        }

        // The groups form a complete tree in one array, with the smallest groups last.
        let smallest_groups = capacity.div_ceil(GROUP as usize);
        let (mut first_group, mut width) = (0, 1);
        while width < smallest_groups {
            (first_group, width) = (first_group + width, width * GROUP as usize);
        }
        let groups = first_group + smallest_groups;
        let roots = capacity * ROOTS_PER_SEAT - 2 * groups;

        let ring = 1 << reserve.ilog2();
        // Half of the ring at most, so that two lanes can each keep their own leaves in turn.
        let window = if ring > MAX_WINDOW { MAX_WINDOW } else { ring.div_ceil(2) };
        let spares_at = users_at + slots * CELL;
        // An odd number of cells leaves at least 4 bytes of padding, which this moves forward.
        let branches_at = (spares_at + reserve * SPARE_BYTES).next_multiple_of(WORD);
        Ok(Self {
            config,
            slots: slots as u32,
            roots: roots as u32,
            first_group: first_group as u32,
            groups: groups as u32,
            ring_mask: ring as u32 - 1,
            window_mask: window as u32 - 1,
            leaf_words: word_count(config.max_rank()),
            leaf_bytes: leaf_bytes(config.max_rank()),
            tallies_at: ROOTS_AT + roots * CELL,
            seats_at: users_at - capacity * CELL,
            users_at,
            spares_at,
            branches_at,
            leaves_at: branches_at + slots * 2 * CELL,
            lanes_at: bytes as usize - lane_bytes,
            bytes: bytes as usize,
        })
    }

    #[cfg(not(any(loom, shuttle)))]
    pub const fn config(&self) -> Config {
        self.config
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

impl Config {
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
}

/// The header's cells, by position. Those that are written at different times lie in different
/// cache lines.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(any(loom, shuttle, not(feature = "interner-std")), allow(dead_code))]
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
    /// The size and the alignment of a value, which is 0 if the arena has no values.
    ValueBytes,
    ValueAlign,
    /// How long `intern` retries, in milliseconds plus one; 0 for the default.
    Deadline,
    /// 1 if the values are copied, and never borrowed.
    ValuesAreCopied,

    Epoch = 16,
    /// The guards beyond the participant table that hold an even epoch.
    EvenGuards,
    OddGuards,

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
    /// Counts the times that a shape has ceased to be resident, and wraps.
    Releases,

    /// The first seat of the next run that the clock hands to a lane.
    Hand = 48,
}

/// The random numbers that make an arena unlike any other, by position. Each is written once.
#[derive(Clone, Copy, Debug)]
pub enum Secret {
    /// Not 0 once all the others are there.
    Ready,
    /// Where the generations of leaves and phases start. Handles show it, so it is no secret.
    SaltLow,
    SaltHigh,
    /// The key of the hash: where its sum starts, and then a weight for each word.
    SeedLow,
    SeedHigh,
    Options,
    Ews,
    /// The weights of a dim and of a stride, for each axis.
    Axes,
}
