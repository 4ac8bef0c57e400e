//! Get-or-insert, returning an 8-byte id, for shapetrie and each peer.
//!
//! Peers look first and insert only on a miss, which is their fastest form. Their ids come from a
//! counter of the calling thread, so that they pay for no shared one.

use std::{cell::Cell, hash::BuildHasher, sync::Mutex};

use shapetrie::{Config, HeapInterner, Shape};

use crate::keys::Keying;

pub trait Subject: Sync + 'static {
    const NAME: &'static str;
    const SETUP: &'static str = "";

    fn new(config: Config) -> Self;
    fn id(&self, shape: &Shape) -> u64;

    #[inline(never)]
    fn run(&self, shapes: &[&Shape]) -> u64 {
        shapes.iter().fold(0, |sum, shape| sum.wrapping_add(self.id(shape)))
    }
}

fn next_id() -> u64 {
    thread_local!(static LAST: Cell<u64> = const { Cell::new(0) });
    LAST.replace(LAST.get() + 1)
}

impl Subject for HeapInterner {
    const NAME: &'static str = "shapetrie";

    fn new(config: Config) -> Self {
        HeapInterner::new(config).expect("a valid configuration")
    }

    #[inline(always)]
    fn id(&self, shape: &Shape) -> u64 {
        self.intern(shape).expect("no resident and no guard").to_bits()
    }
}

pub struct Papaya<K: Keying>(papaya::HashMap<K::Key, u64, K::Hasher>);

impl<K: Keying> Subject for Papaya<K> {
    const NAME: &'static str = "papaya";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        Self(papaya::HashMap::with_capacity_and_hasher(2 * config.capacity(), K::Hasher::default()))
    }

    #[inline(always)]
    fn id(&self, shape: &Shape) -> u64 {
        K::with_probe(shape, |probe| {
            let map = self.0.pin();
            *map.get(probe).unwrap_or_else(|| map.get_or_insert_with(K::key(probe), next_id))
        })
    }
}

pub struct DashMap<K: Keying>(dashmap::DashMap<K::Key, u64, K::Hasher>);

impl<K: Keying> Subject for DashMap<K> {
    const NAME: &'static str = "dashmap";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        let capacity = 2 * config.capacity();
        Self(dashmap::DashMap::with_capacity_and_hasher_and_shard_amount(
            capacity,
            K::Hasher::default(),
            64,
        ))
    }

    #[inline(always)]
    fn id(&self, shape: &Shape) -> u64 {
        K::with_probe(shape, |probe| {
            let found = self.0.get(probe).map(|id| *id);
            found.unwrap_or_else(|| *self.0.entry(K::key(probe)).or_insert_with(next_id))
        })
    }
}

/// scc's read-optimised map, whose reads take no lock.
pub struct Scc<K: Keying>(scc::HashIndex<K::Key, u64, K::Hasher>);

impl<K: Keying> Subject for Scc<K> {
    const NAME: &'static str = "scc";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        Self(scc::HashIndex::with_capacity_and_hasher(2 * config.capacity(), K::Hasher::default()))
    }

    #[inline(always)]
    fn id(&self, shape: &Shape) -> u64 {
        K::with_probe(shape, |probe| {
            let found = self.0.peek_with(probe, |_, id| *id);
            found.unwrap_or_else(|| *self.0.entry_sync(K::key(probe)).or_insert_with(next_id).get())
        })
    }
}

pub struct QuickCache<K: Keying>(
    quick_cache::sync::Cache<K::Key, u64, quick_cache::UnitWeighter, K::Hasher>,
);

impl<K: Keying> Subject for QuickCache<K> {
    const NAME: &'static str = "quick_cache";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        let (items, weigher) = (config.capacity(), quick_cache::UnitWeighter);
        let cache = quick_cache::sync::Cache::with(
            items,
            items as u64,
            weigher,
            K::Hasher::default(),
            Default::default(),
        );
        cache.reserve(items);
        Self(cache)
    }

    #[inline(always)]
    fn id(&self, shape: &Shape) -> u64 {
        K::with_probe(shape, |probe| {
            self.0.get(probe).unwrap_or_else(|| {
                let id = next_id();
                self.0.insert(K::key(probe), id);
                id
            })
        })
    }
}

type Table<K> = hashbrown::HashMap<<K as Keying>::Key, u64, <K as Keying>::Hasher>;

#[inline(always)]
fn table_id<K: Keying>(table: &mut Table<K>, probe: &K::Probe) -> u64 {
    table.get(probe).copied().unwrap_or_else(|| *table.entry(K::key(probe)).or_insert_with(next_id))
}

/// A plain map for one thread. The lock is taken once for a whole run, not for each call.
pub struct Hashbrown<K: Keying>(Mutex<Table<K>>);

impl<K: Keying> Subject for Hashbrown<K> {
    const NAME: &'static str = "hashbrown";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        Self(Mutex::new(Table::<K>::with_capacity_and_hasher(
            2 * config.capacity(),
            K::Hasher::default(),
        )))
    }

    fn id(&self, shape: &Shape) -> u64 {
        self.run(&[shape])
    }

    #[inline(never)]
    fn run(&self, shapes: &[&Shape]) -> u64 {
        let table = &mut self.0.lock().expect("no run panics");
        shapes.iter().fold(0, |sum, shape| {
            sum.wrapping_add(K::with_probe(shape, |probe| table_id::<K>(table, probe)))
        })
    }
}

/// 256 maps behind a mutex each, as many as libnd4j has stripes.
pub struct Striped<K: Keying>(Vec<Stripe<K>>);

#[repr(align(64))]
struct Stripe<K: Keying>(Mutex<Table<K>>);

impl<K: Keying> Subject for Striped<K> {
    const NAME: &'static str = "mutex stripes";
    const SETUP: &'static str = K::NAME;

    fn new(_: Config) -> Self {
        Self((0..256).map(|_| Stripe(Mutex::default())).collect())
    }

    #[inline(always)]
    fn id(&self, shape: &Shape) -> u64 {
        K::with_probe(shape, |probe| {
            let stripe = &self.0[usize::from((K::Hasher::default().hash_one(probe) >> 40) as u8)];
            table_id::<K>(&mut stripe.0.lock().expect("no call panics"), probe)
        })
    }
}
