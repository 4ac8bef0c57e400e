//! Constant buffers, TAD packs, and the counts of every cache.

use super::{
    arrays::st_array,
    boundary::{
        Id, In, Kind, Out, Outcome,
        array::{self, CArray},
        call, give,
        interners::{Lease, lease},
        objects, wrong_kind,
    },
    handles::{st_interner, st_object},
    shapes::st_dtype,
    status::st_status,
    views::give_view,
};
use crate::{
    DType,
    array::{CacheStats, ConstantCache, Element, TadCache, TadPack},
    graph::{Session, lifecycle::MetaGraph},
};

/// Vectors in which equal lists of values share memory. Threads may share it.
pub type st_constant_cache = u64;
/// TAD packs by the handle of their shape. Threads may share it.
pub type st_tad_cache = u64;
/// The shape and offsets of the sub-arrays that span some axes. It outlives its cache.
pub type st_tad_pack = u64;

objects::kinds!(Constants => ConstantCache, Tads => TadCache<Lease>, TadPack => TadPack);

/// An empty cache that holds at most `max_bytes`.
#[unsafe(no_mangle)]
pub extern "C" fn st_constant_cache_create(
    max_bytes: usize,
    cache: Out<st_constant_cache>,
) -> st_status {
    give(cache, || objects::insert(ConstantCache::new(max_bytes)))
}

fn constant<T: Element>(cache: u64, values: &[T], dtype: st_dtype) -> Outcome<st_array> {
    let vector = objects::get::<ConstantCache>(cache)?.get(values, DType::from_code(dtype)?)?;
    objects::insert(CArray::with_access(vector, false))
}

/// A read-only vector of these integers, converted to `dtype`. It outlives the cache.
#[unsafe(no_mangle)]
pub extern "C" fn st_constant_from_int64(
    cache: st_constant_cache,
    values: In<i64>,
    count: usize,
    dtype: st_dtype,
    array: Out<st_array>,
) -> st_status {
    give(array, || constant(cache, values.list(count)?, dtype))
}

/// The same for doubles.
#[unsafe(no_mangle)]
pub extern "C" fn st_constant_from_double(
    cache: st_constant_cache,
    values: In<f64>,
    count: usize,
    dtype: st_dtype,
    array: Out<st_array>,
) -> st_status {
    give(array, || constant(cache, values.list(count)?, dtype))
}

/// An empty cache that holds at most `max_bytes`, and keeps `interner` alive.
#[unsafe(no_mangle)]
pub extern "C" fn st_tad_cache_create(
    interner: st_interner,
    max_bytes: usize,
    cache: Out<st_tad_cache>,
) -> st_status {
    give(cache, || objects::insert(TadCache::new(lease(interner)?, max_bytes)))
}

/// The pack of an array's sub-arrays that span `axes`. With `keeps_rank`, the other axes stay in
/// their shape with dim 1.
#[unsafe(no_mangle)]
pub extern "C" fn st_tad_cache_pack(
    cache: st_tad_cache,
    array: st_array,
    axes: In<i64>,
    axis_count: usize,
    keeps_rank: bool,
    pack: Out<st_tad_pack>,
) -> st_status {
    give(pack, || {
        let (cache, array) = (objects::get::<TadCache<Lease>>(cache)?, array::get(array)?);
        objects::insert(match keeps_rank {
            true => cache.pack_keeping_rank(&**array, axes.list(axis_count)?),
            false => cache.pack(&**array, axes.list(axis_count)?),
        }?)
    })
}

/// A pack's contents. Each pointer is the pack's, and lasts until its handle is destroyed.
#[repr(C)]
pub struct st_tad_info {
    /// The shape of every sub-array.
    pub words: *const i64,
    /// The element offset of each from the first element of the whole.
    pub offsets: *const i64,
    /// The number of sub-arrays.
    pub count: usize,
}

/// Describes a pack.
#[unsafe(no_mangle)]
pub extern "C" fn st_tad_pack_inspect(pack: st_tad_pack, info: Out<st_tad_info>) -> st_status {
    give(info, || {
        let pack = objects::get::<TadPack>(pack)?;
        let (words, offsets) = (pack.shape().words().as_ptr(), pack.offsets());
        Ok(st_tad_info { words, offsets: offsets.as_ptr(), count: offsets.len() })
    })
}

/// A view of one sub-array of a pack that was made for the shape of `source`.
#[unsafe(no_mangle)]
pub extern "C" fn st_array_tad(
    source: st_array,
    pack: st_tad_pack,
    index: usize,
    view: Out<st_array>,
) -> st_status {
    give_view(source, view, |array| Ok(array.tad(&*objects::get::<TadPack>(pack)?, index)?))
}

/// A cache's counts.
#[repr(C)]
pub struct st_cache_counts {
    /// The values that it holds.
    pub entries: usize,
    /// Their bytes.
    pub bytes: usize,
    /// Lookups that found a value.
    pub hits: u64,
    /// Lookups that made one.
    pub misses: u64,
    /// Values dropped to make room.
    pub evictions: u64,
}

fn not_a_cache(kind: Kind) -> super::boundary::Failure {
    wrong_kind(kind, "st_constant_cache, st_tad_cache, st_session or st_meta")
}

/// The counts of a constant cache, a TAD cache, a session's plans or a meta graph's functions.
#[unsafe(no_mangle)]
pub extern "C" fn st_cache_stats(cache: st_object, counts: Out<st_cache_counts>) -> st_status {
    give(counts, || {
        let CacheStats { entries, bytes, hits, misses, evictions } = match Id::parse(cache)?.kind {
            Kind::Constants => objects::get::<ConstantCache>(cache)?.stats(),
            Kind::Tads => objects::get::<TadCache<Lease>>(cache)?.stats(),
            Kind::Session => objects::get::<Session>(cache)?.plan_stats(),
            Kind::Meta => objects::get::<MetaGraph>(cache)?.cache_stats(),
            kind => return Err(not_a_cache(kind)),
        };
        Ok(st_cache_counts { entries, bytes, hits, misses, evictions })
    })
}

/// Empties any of those caches.
#[unsafe(no_mangle)]
pub extern "C" fn st_cache_clear(cache: st_object) -> st_status {
    call(|| match Id::parse(cache)?.kind {
        Kind::Constants => objects::get::<ConstantCache>(cache).map(|it| it.clear()),
        Kind::Tads => objects::get::<TadCache<Lease>>(cache).map(|it| it.clear()),
        Kind::Session => objects::get::<Session>(cache).map(|it| it.clear_plans()),
        Kind::Meta => objects::get::<MetaGraph>(cache).map(|it| it.clear()),
        kind => Err(not_a_cache(kind)),
    })
}
