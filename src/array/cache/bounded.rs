//! A table of shared values that evicts to stay under a number of bytes.

use alloc::collections::VecDeque;

use hashbrown::HashTable;
use spin::mutex::SpinMutex;

/// A cache's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CacheStats {
    /// The values held.
    pub entries: usize,
    /// Their size with their table entries, but not the table's spare room. Never above the limit.
    pub bytes: usize,
    /// Requests answered from the cache.
    pub hits: u64,
    /// Requests for which a value was made, whether or not it could be kept.
    pub misses: u64,
    /// Values dropped to make room.
    pub evictions: u64,
}

/// Evicts by second chance: oldest first, but a value used since it was last passed over stays.
///
/// The lock is held only to look up and to insert, never while a value is made or freed, as
/// either may run a user's code. It spins, so an interrupt handler must not share a cache with the
/// code it interrupts.
pub(crate) struct Bounded<V> {
    limit: usize,
    state: SpinMutex<State<V>>,
}

struct State<V> {
    table: HashTable<Entry<V>>,
    /// The ticket of each entry, in the sequence in which eviction comes to them.
    queue: VecDeque<Ticket>,
    stats: CacheStats,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Ticket {
    hash: u64,
    /// The number of the miss that made the entry, which tells equal hashes apart.
    serial: u64,
}

struct Entry<V> {
    ticket: Ticket,
    bytes: usize,
    used: bool,
    value: V,
}

impl<V: Clone> Bounded<V> {
    pub const fn new(limit: usize) -> Self {
        let stats = CacheStats { entries: 0, bytes: 0, hits: 0, misses: 0, evictions: 0 };
        let state = State { table: HashTable::new(), queue: VecDeque::new(), stats };
        Self { limit, state: SpinMutex::new(state) }
    }

    /// The value with this hash that `is_wanted` accepts, or else the one that `make` gives along
    /// with its heap size. That is kept if it can be.
    pub fn get_or_make<E>(
        &self,
        hash: u64,
        is_wanted: impl Fn(&V) -> bool,
        make: impl FnOnce() -> Result<(V, usize), E>,
    ) -> Result<V, E> {
        if let Some(value) = self.state.lock().hit(hash, &is_wanted) {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        let bytes = bytes.saturating_add(size_of::<Entry<V>>() + size_of::<Ticket>());

        let mut state = self.state.lock();
        state.stats.misses += 1;
        let ticket = Ticket { hash, serial: state.stats.misses };
        let Some(room) = self.limit.checked_sub(bytes) else { return Ok(value) };
        loop {
            if let Some(winner) = state.table.find(hash, |entry| is_wanted(&entry.value)) {
                return Ok(winner.value.clone());
            }
            let Some(evicted) = state.evict_if_above(room) else { break };
            drop(state);
            drop(evicted);
            state = self.state.lock();
        }
        state.try_insert(Entry { ticket, bytes, used: false, value: value.clone() });
        Ok(value)
    }

    /// Counts a value that was made without a key.
    pub fn note_miss(&self) {
        self.state.lock().stats.misses += 1;
    }

    pub fn stats(&self) -> CacheStats {
        let state = self.state.lock();
        CacheStats { entries: state.table.len(), ..state.stats }
    }

    pub fn clear(&self) {
        let mut state = self.state.lock();
        state.stats.bytes = 0;
        let _freed = (core::mem::take(&mut state.table), core::mem::take(&mut state.queue));
        drop(state);
    }
}

impl<V: Clone> State<V> {
    fn hit(&mut self, hash: u64, is_wanted: impl Fn(&V) -> bool) -> Option<V> {
        let entry = self.table.find_mut(hash, |entry| is_wanted(&entry.value))?;
        entry.used = true;
        self.stats.hits += 1;
        Some(entry.value.clone())
    }

    /// Takes out one value if more than `bytes` are held.
    fn evict_if_above(&mut self, bytes: usize) -> Option<V> {
        while self.stats.bytes > bytes
            && let Some(ticket) = self.queue.pop_front()
            && let Ok(mut entry) = self.table.find_entry(ticket.hash, |it| it.ticket == ticket)
        {
            if core::mem::take(&mut entry.get_mut().used) {
                self.queue.push_back(ticket);
            } else {
                let (evicted, _) = entry.remove();
                self.stats.bytes -= evicted.bytes;
                self.stats.evictions += 1;
                return Some(evicted.value);
            }
        }
        None
    }

    /// Without memory for the table to grow, the entry is simply not kept.
    fn try_insert(&mut self, entry: Entry<V>) {
        let hash_of = |entry: &Entry<V>| entry.ticket.hash;
        if self.table.try_reserve(1, hash_of).is_ok() && self.queue.try_reserve(1).is_ok() {
            self.stats.bytes += entry.bytes;
            self.queue.push_back(entry.ticket);
            self.table.insert_unique(entry.ticket.hash, entry, hash_of);
        }
    }
}
