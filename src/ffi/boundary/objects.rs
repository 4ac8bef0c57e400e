//! The table of every object but interners.
//!
//! Its lock is held only to look up, add or take out an entry. A call keeps a share of each object
//! that it uses, so destroying one meanwhile is safe, and no object is ever dropped under the lock.

use alloc::{boxed::Box, vec::Vec};
use core::{
    any::Any,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use portable_atomic_util::Arc;
use spin::mutex::SpinMutex;

use super::{Id, In, Kind, Outcome, fail};
use crate::ffi::status::{ST_FULL, ST_IN_USE};

/// What a handle of one kind names.
pub trait Object: Any + Send + Sync {
    const KIND: Kind;
}

/// Gives types their kinds.
macro_rules! kinds {
    ($($kind:ident => $type:ty),* $(,)?) => {$(
        impl $crate::ffi::boundary::objects::Object for $type {
            const KIND: $crate::ffi::boundary::Kind = $crate::ffi::boundary::Kind::$kind;
        }
    )*};
}
pub(crate) use kinds;

type Erased = Arc<Box<dyn Any + Send + Sync>>;

#[derive(Default)]
struct Seat {
    stamp: u32,
    occupant: Option<(Kind, Erased)>,
}

struct Table {
    seats: Vec<Seat>,
    vacant: Vec<usize>,
    live: usize,
}

fn table() -> impl DerefMut<Target = Table> {
    const EMPTY: Table = Table { seats: Vec::new(), vacant: Vec::new(), live: 0 };
    core::cfg_select! {
        feature = "std" => {
            static TABLE: std::sync::Mutex<Table> = std::sync::Mutex::new(EMPTY);
            TABLE.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
        }
        _ => {
            static TABLE: SpinMutex<Table> = SpinMutex::new(EMPTY);
            TABLE.lock()
        }
    }
}

impl Table {
    fn find(&self, id: Id) -> Option<&Erased> {
        let seat = self.seats.get(id.index).filter(|seat| seat.stamp == id.stamp)?;
        seat.occupant.as_ref().filter(|(kind, _)| *kind == id.kind).map(|(_, object)| object)
    }

    fn vacate(&mut self, index: usize) -> Option<Erased> {
        let seat = &mut self.seats[index];
        let (_, object) = seat.occupant.take()?;
        self.live -= 1;
        // A seat whose stamps have run out is not used again, so no handle is ever issued twice.
        if let Some(stamp) = seat.stamp.checked_add(1) {
            seat.stamp = stamp;
            self.vacant.push(index);
        }
        Some(object)
    }
}

/// A share of an object.
pub struct Ref<T> {
    object: Erased,
    kind: PhantomData<T>,
}

impl<T: Object> Ref<T> {
    pub fn new(object: T) -> Self {
        Self { object: Arc::new(Box::new(object)), kind: PhantomData }
    }

    /// A new handle to the object.
    pub fn issue(&self) -> Outcome<u64> {
        issue(T::KIND, &self.object)
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        Self { object: self.object.clone(), kind: PhantomData }
    }
}

impl<T: Object> Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        (**self.object).downcast_ref().expect("each kind has one type")
    }
}

fn issue(kind: Kind, object: &Erased) -> Outcome<u64> {
    let mut table = table();
    let index = table.vacant.pop().unwrap_or(table.seats.len());
    if index == Id::LIMIT {
        return Err(fail(ST_FULL, format_args!("all {} handles are in use", Id::LIMIT)));
    } else if index == table.seats.len() {
        table.seats.push(Seat::default());
    }
    table.live += 1;
    let seat = &mut table.seats[index];
    seat.occupant = Some((kind, object.clone()));
    Ok(Id { kind, index, stamp: seat.stamp }.to_bits())
}

pub fn insert<T: Object>(object: T) -> Outcome<u64> {
    Ref::new(object).issue()
}

/// A handle for each object, or for none.
pub fn insert_all<T: Object>(objects: impl Iterator<Item = T>) -> Outcome<Vec<u64>> {
    let mut handles = Vec::new();
    match objects.map(insert).try_for_each(|handle| handle.map(|handle| handles.push(handle))) {
        Ok(()) => Ok(handles),
        Err(failure) => {
            handles.into_iter().try_for_each(|handle| destroy(Id::parse(handle)?))?;
            Err(failure)
        }
    }
}

fn find(handle: u64, kind: Kind) -> Outcome<Erased> {
    let id = Id::of_kind(handle, kind)?;
    table().find(id).cloned().ok_or_else(|| id.stale())
}

pub fn get<T: Object>(handle: u64) -> Outcome<Ref<T>> {
    Ok(Ref { object: find(handle, T::KIND)?, kind: PhantomData })
}

pub fn cloned<T: Object + Clone>(handle: u64) -> Outcome<T> {
    get::<T>(handle).map(|object| T::clone(&object))
}

pub fn get_all<T: Object>(handles: &In<u64>, count: usize) -> Outcome<Vec<Ref<T>>> {
    handles.list(count)?.iter().map(|&handle| get(handle)).collect()
}

pub fn destroy(id: Id) -> Outcome {
    let object = {
        let mut table = table();
        if table.find(id).is_some() { table.vacate(id.index) } else { None }
    };
    object.map(drop).ok_or_else(|| id.stale())
}

pub fn destroy_all() {
    let seats = table().seats.len();
    for index in 0..seats {
        let object = table().vacate(index);
        drop(object);
    }
}

pub fn live() -> usize {
    table().live
}

/// An object that calls change. A second call is refused rather than kept waiting.
pub struct Exclusive<T>(SpinMutex<T>);

pub fn insert_exclusive<T>(object: T) -> Outcome<u64>
where
    Exclusive<T>: Object,
{
    insert(Exclusive(SpinMutex::new(object)))
}

pub fn with<T, R>(handle: u64, body: impl FnOnce(&mut T) -> Outcome<R>) -> Outcome<R>
where
    Exclusive<T>: Object,
{
    let (object, name) = (get::<Exclusive<T>>(handle)?, Exclusive::<T>::KIND.name());
    let in_use = || fail(ST_IN_USE, format_args!("another call is using the {name}"));
    let mut entered = object.0.try_lock().ok_or_else(in_use)?;
    body(&mut entered)
}
