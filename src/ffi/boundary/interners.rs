//! The interners that C has handles to. Their table is static, so that it needs no heap.

use core::{ffi::c_void, ops::Deref, ptr::NonNull};

use super::{
    Id, Kind, Loan, Outcome, fail,
    table::{Key, Table, User},
};
use crate::{
    ffi::status::ST_FULL,
    interner::{
        DropValue, Foreign, Interner,
        habit::{Habit, Lines},
    },
};

const SLOTS: usize = if cfg!(target_os = "none") { 4 } else { 256 };
/// The calls at once that get a cache line to themselves.
const LINES: usize = if cfg!(target_os = "none") { 4 } else { 256 };

static TABLE: Table<Entry, SLOTS, LINES> = Table::new();

/// The one type of all the interners in the table.
pub type Shapes = Interner<Foreign<Destructor>>;

/// The caller's function for dropping a value, with its context.
pub struct Destructor {
    pub function: unsafe extern "C" fn(context: *mut c_void, value: *mut c_void),
    pub context: *mut c_void,
}

// SAFETY: the header says that the function runs on any thread.
unsafe impl Send for Destructor {}
// SAFETY: as above.
unsafe impl Sync for Destructor {}

impl DropValue for Destructor {
    unsafe fn drop_value(&self, place: NonNull<u8>) {
        // SAFETY: the caller gave this function for this context, to be called once on each value.
        super::run_callback(|| unsafe { (self.function)(self.context, place.as_ptr().cast()) });
    }
}

/// What keeps an arena's bytes valid.
#[expect(dead_code, reason = "held only to be dropped")]
pub enum Backing {
    Lent(Loan),
    #[cfg(feature = "alloc")]
    Heap(alloc::vec::Vec<u8>),
    #[cfg(feature = "std")]
    Global,
}

/// The interner comes first, so that its values are dropped while its memory is there.
struct Entry {
    shapes: Shapes,
    _backing: Backing,
}

/// Keeps an interner alive, even once it is destroyed.
pub struct Lease(User<'static, Entry, SLOTS, LINES>);

impl Deref for Lease {
    type Target = Shapes;

    #[inline]
    fn deref(&self) -> &Shapes {
        &self.0.shapes
    }
}

/// `backing` keeps the interner's memory valid.
pub fn insert(shapes: Shapes, backing: Backing) -> Outcome<u64> {
    let full = || fail(ST_FULL, format_args!("all {SLOTS} interner handles are in use"));
    let Key { index, stamp } =
        TABLE.insert(Entry { shapes, _backing: backing }).ok_or_else(full)?;
    Ok(Id { kind: Kind::Interner, index, stamp }.to_bits())
}

fn key(id: Id) -> Key {
    Key { index: id.index, stamp: id.stamp }
}

/// The interner, for the length of one call.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn enter(handle: u64) -> Outcome<Lease> {
    let id = Id::of_kind(handle, Kind::Interner)?;
    TABLE.enter(key(id), Habit::of_caller(Lines::Calls)).map(Lease).ok_or_else(|| id.stale())
}

/// The interner, for an object that keeps it.
#[cfg_attr(not(feature = "alloc"), allow(dead_code, reason = "such objects need a heap"))]
pub fn lease(handle: u64) -> Outcome<Lease> {
    let id = Id::of_kind(handle, Kind::Interner)?;
    TABLE.lease(key(id)).map(Lease).ok_or_else(|| id.stale())
}

pub fn destroy(id: Id) -> Outcome {
    TABLE.destroy(key(id)).then_some(()).ok_or_else(|| id.stale())
}

pub fn destroy_all() {
    TABLE.destroy_all();
}

pub fn live() -> usize {
    TABLE.count()
}
