//! A table of shared values that evicts to stay under a number of bytes.

use alloc::collections::VecDeque;
use core::mem;

use hashbrown::HashTable;

use crate::sync::Lock;

/// A cache's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CacheStats {
    /// The values held.
    pub entries: usize,
    /// The size of the values and of their table entries. It leaves out the table's spare capacity,
    /// and is never above the limit.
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
/// The lock is held only to look up and to insert. Values are made and freed outside it, as either
/// may run a user's code, and so is a larger table. `V::clone` and `is_wanted` must not allocate.
pub(crate) struct Bounded<V> {
    limit: usize,
    state: Lock<State<V>>,
}

struct State<V> {
    entries: Entries<V>,
    stats: CacheStats,
}

struct Entries<V> {
    table: HashTable<Entry<V>>,
    /// The ticket of each entry, in the sequence in which eviction comes to them.
    queue: VecDeque<Ticket>,
}

/// How one attempt to insert ended.
enum Attempt<V> {
    Kept,
    /// Another thread has inserted this value for the same key.
    Lost(V),
    /// This was taken out to make room.
    Evicted(V),
    /// The table must first grow to hold this many entries.
    Cramped(usize),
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
        let state = State { entries: Entries::new(), stats };
        Self { limit, state: Lock::new(state) }
    }

    /// The value with this hash that `is_wanted` accepts, or else the one that `make` gives along
    /// with its heap size. That is kept if it can be.
    pub fn get_or_make<E>(
        &self,
        hash: u64,
        is_wanted: impl Fn(&V) -> bool,
        make: impl FnOnce() -> Result<(V, usize), E>,
    ) -> Result<V, E> {
        if let Some(value) = self.state.with(|state| state.hit(hash, &is_wanted)) {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        let bytes = bytes.saturating_add(size_of::<Entry<V>>() + size_of::<Ticket>());

        let ticket = Ticket { hash, serial: self.note_miss() };
        let Some(room) = self.limit.checked_sub(bytes) else { return Ok(value) };
        loop {
            let entry = || Entry { ticket, bytes, used: false, value: value.clone() };
            match self.state.with(|state| state.try_insert(hash, &is_wanted, room, entry)) {
                Attempt::Kept => return Ok(value),
                Attempt::Lost(winner) => return Ok(winner),
                Attempt::Evicted(evicted) => drop(evicted),
                Attempt::Cramped(capacity) => {
                    // Without memory for a larger table, the value is simply not kept.
                    let Some(mut spare) = Entries::with_capacity(capacity) else {
                        return Ok(value);
                    };
                    self.state.with(|state| state.entries.move_into(&mut spare));
                }
            }
        }
    }

    /// Counts a value that was made, and gives the count.
    pub fn note_miss(&self) -> u64 {
        self.state.with(|state| {
            state.stats.misses += 1;
            state.stats.misses
        })
    }

    pub fn stats(&self) -> CacheStats {
        self.state.with(|state| CacheStats { entries: state.entries.table.len(), ..state.stats })
    }

    pub fn clear(&self) {
        let _freed = self.state.with(|state| {
            state.stats.bytes = 0;
            mem::replace(&mut state.entries, Entries::new())
        });
    }
}

impl<V: Clone> State<V> {
    fn hit(&mut self, hash: u64, is_wanted: impl Fn(&V) -> bool) -> Option<V> {
        let entry = self.entries.table.find_mut(hash, |entry| is_wanted(&entry.value))?;
        entry.used = true;
        self.stats.hits += 1;
        Some(entry.value.clone())
    }

    /// Inserts an entry if the others take at most `room` bytes, and the table need not grow.
    fn try_insert(
        &mut self,
        hash: u64,
        is_wanted: impl Fn(&V) -> bool,
        room: usize,
        entry: impl FnOnce() -> Entry<V>,
    ) -> Attempt<V> {
        if let Some(winner) = self.entries.table.find(hash, |entry| is_wanted(&entry.value)) {
            return Attempt::Lost(winner.value.clone());
        } else if let Some(evicted) = self.evict_if_above(room) {
            return Attempt::Evicted(evicted);
        } else if !self.entries.can_hold(self.entries.table.len() + 1) {
            return Attempt::Cramped(2 * self.entries.table.len() + 1);
        }
        let entry = entry();
        self.stats.bytes += entry.bytes;
        self.entries.queue.push_back(entry.ticket);
        self.entries.table.insert_unique(hash, entry, Entry::hash);
        Attempt::Kept
    }

    /// Takes out one value if more than `bytes` are held.
    fn evict_if_above(&mut self, bytes: usize) -> Option<V> {
        let Entries { table, queue } = &mut self.entries;
        while self.stats.bytes > bytes
            && let Some(ticket) = queue.pop_front()
            && let Ok(mut entry) = table.find_entry(ticket.hash, |it| it.ticket == ticket)
        {
            if mem::take(&mut entry.get_mut().used) {
                queue.push_back(ticket);
            } else {
                let (evicted, _) = entry.remove();
                self.stats.bytes -= evicted.bytes;
                self.stats.evictions += 1;
                return Some(evicted.value);
            }
        }
        None
    }
}

impl<V> Entry<V> {
    fn hash(&self) -> u64 {
        self.ticket.hash
    }
}

impl<V> Entries<V> {
    const fn new() -> Self {
        Self { table: HashTable::new(), queue: VecDeque::new() }
    }

    fn with_capacity(capacity: usize) -> Option<Self> {
        let mut entries = Self::new();
        entries.table.try_reserve(capacity, Entry::hash).ok()?;
        entries.queue.try_reserve_exact(capacity).ok()?;
        Some(entries)
    }

    fn can_hold(&self, len: usize) -> bool {
        len <= self.table.capacity().min(self.queue.capacity())
    }

    /// Moves the entries into `spare`, if that can hold one more, and gives `spare` the old
    /// allocation.
    fn move_into(&mut self, spare: &mut Self) {
        if spare.can_hold(self.table.len() + 1) {
            mem::swap(self, spare);
            self.queue.append(&mut spare.queue);
            for entry in spare.table.drain() {
                self.table.insert_unique(entry.hash(), entry, Entry::hash);
            }
        }
    }
}
