//! Statistics.

use super::{
    Epochs, Interner, ShapeHasher, Storage,
    arena::{Arena, Header},
    raw::Slot,
};

/// An interner's counts. They are exact at rest; while calls are under way each may lag a little.
///
/// Hits are not counted, because a hit writes nothing. Every shape ever stored is accounted for:
/// `misses` is `entries + evictions + cleared`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Stats {
    /// Live shapes, residents included.
    pub entries: usize,
    /// Live shapes that a phase or a hold keeps.
    pub residents: usize,
    /// The size of the live shapes' words, at 8 bytes each, as libnd4j counts it.
    pub bytes: u64,
    /// The highest `entries` ever reached. An insert that overlapped a removal may be left out.
    pub peak_entries: usize,
    /// The highest `bytes` ever reached, in the same sense.
    pub peak_bytes: u64,
    /// Shapes stored because they were not found.
    pub misses: u64,
    /// Shapes evicted, to make room or on request.
    pub evictions: u64,
    /// Shapes dropped by [`clear`](Interner::clear).
    pub cleared: u64,
    /// Slots that can take a shape now.
    pub free_slots: usize,
    /// Slots that wait out a grace period, or for a reader or a stalled call.
    pub retired_slots: usize,
}

impl Arena<'_> {
    pub(super) fn stats(self) -> Stats {
        let (misses, evictions) = self.misses_and_evictions();
        let entries = self.level(Header::Entries);
        let (mut free_slots, mut retired_slots) = (0, 0);
        for leaf in self.leaves() {
            match self.leaf_slot(leaf, false) {
                Slot::Free => free_slots += 1,
                Slot::Young | Slot::Named => retired_slots += 1,
                Slot::InUse => {}
            }
        }
        Stats {
            entries: entries as usize,
            residents: self.claimed_leaves().filter(|leaf| leaf.is_resident()).count(),
            bytes: 8 * u64::from(self.level(Header::Words)),
            peak_entries: self.level(Header::PeakEntries) as usize,
            peak_bytes: 8 * u64::from(self.level(Header::PeakWords)),
            misses,
            evictions,
            cleared: misses.saturating_sub(evictions + u64::from(entries)),
            free_slots,
            retired_slots,
        }
    }
}

impl<S: Storage, E: Epochs, H: ShapeHasher> Interner<S, E, H> {
    /// The interner's counts. Takes time in proportion to the capacity.
    pub fn stats(&self) -> Stats {
        self.arena().stats()
    }

    /// The number of live shapes, in constant time.
    pub fn len(&self) -> usize {
        self.arena().level(Header::Entries) as usize
    }

    /// Whether no shape is live.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
