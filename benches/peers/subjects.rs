//! Get-or-insert of an 8-byte id or a 32-byte value, for shapetrie and each peer.
//!
//! Peers look first and insert only on a miss, which is their fastest form. Their ids come from a
//! counter of the calling thread, so that they pay for no shared one.

use std::{cell::Cell, hash::BuildHasher, sync::Mutex};

use shapetrie::{Config, HeapInterner, HeapShapeMap, Shape, interner::Copied};

use crate::{dims::Dims, keys::Keying};

pub trait Subject<R: Copy>: Sync + 'static {
    const NAME: &'static str;
    const SETUP: &'static str = "";

    fn new(config: Config) -> Self;
    /// Gets or inserts what is stored for the request, and reads all of it.
    fn get(&self, request: R) -> u64;

    #[inline(never)]
    fn run(&self, requests: &[R]) -> u64 {
        requests.iter().fold(0, |sum, &request| sum.wrapping_add(self.get(request)))
    }
}

/// What a peer stores for each shape.
pub trait Stored: Copy + Send + Sync + 'static {
    fn make() -> Self;
    fn read(&self) -> u64;
}

pub type Id = u64;
pub type Value = [u64; 4];

impl Stored for Id {
    fn make() -> Self {
        thread_local!(static LAST: Cell<u64> = const { Cell::new(0) });
        LAST.replace(LAST.get() + 1)
    }

    #[inline(always)]
    fn read(&self) -> u64 {
        *self
    }
}

impl Stored for Value {
    fn make() -> Self {
        [(); 4].map(|()| Id::make())
    }

    #[inline(always)]
    fn read(&self) -> u64 {
        self.iter().fold(0, |sum, word| sum ^ word)
    }
}

const VALID: &str = "a valid configuration";
const ROOM: &str = "no resident and no guard";

impl Subject<&'static Shape> for HeapInterner {
    const NAME: &'static str = "shapetrie";

    fn new(config: Config) -> Self {
        HeapInterner::new(config).expect(VALID)
    }

    #[inline(always)]
    fn get(&self, shape: &Shape) -> u64 {
        self.intern(shape).expect(ROOM).to_bits()
    }
}

impl Subject<Dims> for HeapInterner {
    const NAME: &'static str = "shapetrie";

    fn new(config: Config) -> Self {
        HeapInterner::new(config).expect(VALID)
    }

    #[inline(always)]
    fn get(&self, Dims { dtype, dims }: Dims) -> u64 {
        self.intern_dims(dtype, dims).expect(ROOM).to_bits()
    }
}

impl Subject<&'static Shape> for HeapShapeMap<Copied<Value>> {
    const NAME: &'static str = "shapetrie";

    fn new(config: Config) -> Self {
        HeapShapeMap::new(config).expect(VALID)
    }

    #[inline(always)]
    fn get(&self, shape: &Shape) -> u64 {
        self.copy_or_insert_with(shape, |_| Value::make()).expect(ROOM).read()
    }
}

impl Subject<&'static Shape> for HeapShapeMap<Value> {
    const NAME: &'static str = "shapetrie";

    fn new(config: Config) -> Self {
        HeapShapeMap::new(config).expect(VALID)
    }

    #[inline(always)]
    fn get(&self, shape: &Shape) -> u64 {
        self.get_or_insert_with(shape, |_| Value::make()).expect(ROOM).read()
    }
}

pub struct Papaya<K: Keying, V: Stored>(papaya::HashMap<K::Key, V, K::Hasher>);

impl<K: Keying, V: Stored> Subject<K::Request> for Papaya<K, V> {
    const NAME: &'static str = "papaya";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        Self(papaya::HashMap::with_capacity_and_hasher(2 * config.capacity(), K::Hasher::default()))
    }

    #[inline(always)]
    fn get(&self, request: K::Request) -> u64 {
        K::with_probe(request, |probe| {
            let map = self.0.pin();
            map.get(probe).unwrap_or_else(|| map.get_or_insert_with(K::key(probe), V::make)).read()
        })
    }
}

pub struct DashMap<K: Keying, V: Stored>(dashmap::DashMap<K::Key, V, K::Hasher>);

impl<K: Keying, V: Stored> Subject<K::Request> for DashMap<K, V> {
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
    fn get(&self, request: K::Request) -> u64 {
        K::with_probe(request, |probe| {
            let found = self.0.get(probe).map(|stored| stored.read());
            found.unwrap_or_else(|| self.0.entry(K::key(probe)).or_insert_with(V::make).read())
        })
    }
}

/// scc's read-optimised map, whose reads take no lock.
pub struct Scc<K: Keying, V: Stored>(scc::HashIndex<K::Key, V, K::Hasher>);

impl<K: Keying, V: Stored> Subject<K::Request> for Scc<K, V> {
    const NAME: &'static str = "scc";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        Self(scc::HashIndex::with_capacity_and_hasher(2 * config.capacity(), K::Hasher::default()))
    }

    #[inline(always)]
    fn get(&self, request: K::Request) -> u64 {
        K::with_probe(request, |probe| {
            let found = self.0.peek_with(probe, |_, stored| stored.read());
            found.unwrap_or_else(|| {
                self.0.entry_sync(K::key(probe)).or_insert_with(V::make).get().read()
            })
        })
    }
}

pub struct QuickCache<K: Keying, V: Stored>(
    quick_cache::sync::Cache<K::Key, V, quick_cache::UnitWeighter, K::Hasher>,
);

impl<K: Keying, V: Stored> Subject<K::Request> for QuickCache<K, V> {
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
    fn get(&self, request: K::Request) -> u64 {
        K::with_probe(request, |probe| {
            self.0
                .get(probe)
                .unwrap_or_else(|| {
                    let stored = V::make();
                    self.0.insert(K::key(probe), stored);
                    stored
                })
                .read()
        })
    }
}

type Table<K, V> = hashbrown::HashMap<<K as Keying>::Key, V, <K as Keying>::Hasher>;

#[inline(always)]
fn in_table<K: Keying, V: Stored>(table: &mut Table<K, V>, probe: &K::Probe) -> u64 {
    let found = table.get(probe).map(V::read);
    found.unwrap_or_else(|| table.entry(K::key(probe)).or_insert_with(V::make).read())
}

/// A plain map for one thread. The lock is taken once for a whole run, not for each call.
pub struct Hashbrown<K: Keying, V: Stored>(Mutex<Table<K, V>>);

impl<K: Keying, V: Stored> Subject<K::Request> for Hashbrown<K, V> {
    const NAME: &'static str = "hashbrown";
    const SETUP: &'static str = K::NAME;

    fn new(config: Config) -> Self {
        Self(Mutex::new(Table::<K, V>::with_capacity_and_hasher(
            2 * config.capacity(),
            K::Hasher::default(),
        )))
    }

    fn get(&self, request: K::Request) -> u64 {
        self.run(&[request])
    }

    #[inline(never)]
    fn run(&self, requests: &[K::Request]) -> u64 {
        let table = &mut self.0.lock().expect("no run panics");
        requests.iter().fold(0, |sum, &request| {
            sum.wrapping_add(K::with_probe(request, |probe| in_table::<K, V>(table, probe)))
        })
    }
}

/// 256 maps behind a mutex each, as many as libnd4j has stripes.
pub struct Striped<K: Keying, V: Stored>(Vec<Stripe<K, V>>);

#[repr(align(64))]
struct Stripe<K: Keying, V>(Mutex<Table<K, V>>);

impl<K: Keying, V: Stored> Subject<K::Request> for Striped<K, V> {
    const NAME: &'static str = "mutex stripes";
    const SETUP: &'static str = K::NAME;

    fn new(_: Config) -> Self {
        Self((0..256).map(|_| Stripe(Mutex::default())).collect())
    }

    #[inline(always)]
    fn get(&self, request: K::Request) -> u64 {
        K::with_probe(request, |probe| {
            let stripe = &self.0[usize::from((K::Hasher::default().hash_one(probe) >> 40) as u8)];
            in_table::<K, V>(&mut stripe.0.lock().expect("no call panics"), probe)
        })
    }
}
