//! The table of every object but interners.
//!
//! Its lock is held only to look up, add or take out an entry. A call keeps a share of each object
//! that it uses, so destroying one meanwhile is safe, and nothing is allocated or freed under the lock.

use alloc::{boxed::Box, vec::Vec};
use core::{any::Any, marker::PhantomData, mem, ops::Deref};

use portable_atomic_util::Arc;
use spin::mutex::SpinMutex;

use super::{Id, In, Kind, Outcome, fail};
use crate::{
    ffi::status::{ST_FULL, ST_IN_USE, ST_OUT_OF_MEMORY},
    sync::Lock,
};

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

struct Seat {
    stamp: u32,
    occupant: Occupant,
}

enum Occupant {
    Object(Kind, Erased),
    /// The vacant seats form a list.
    Nobody {
        next: Option<usize>,
    },
}

struct Table {
    seats: Vec<Seat>,
    first_vacant: Option<usize>,
    live: usize,
}

static TABLE: Lock<Table> = Lock::new(Table { seats: Vec::new(), first_vacant: None, live: 0 });

impl Table {
    fn find(&self, id: Id) -> Option<&Erased> {
        match &self.seats.get(id.index).filter(|seat| seat.stamp == id.stamp)?.occupant {
            Occupant::Object(kind, object) if *kind == id.kind => Some(object),
            _ => None,
        }
    }

    /// Seats an object, or gives the number of seats if there is no room for another.
    fn seat(&mut self, kind: Kind, object: &Erased) -> Result<Id, usize> {
        let index = self.first_vacant.unwrap_or(self.seats.len());
        if index == self.seats.capacity().min(Id::LIMIT) {
            return Err(index);
        } else if index == self.seats.len() {
            self.seats.push(Seat { stamp: 0, occupant: Occupant::Nobody { next: None } });
        }
        let seat = &mut self.seats[index];
        if let Occupant::Nobody { next } = seat.occupant {
            self.first_vacant = next;
        }
        seat.occupant = Occupant::Object(kind, object.clone());
        self.live += 1;
        Ok(Id { kind, index, stamp: seat.stamp })
    }

    /// Moves the seats into `spare`, if that is larger, and gives `spare` the old allocation.
    fn move_into(&mut self, spare: &mut Vec<Seat>) {
        if spare.capacity() > self.seats.capacity() {
            spare.append(&mut self.seats);
            mem::swap(spare, &mut self.seats);
        }
    }

    fn vacate(&mut self, index: usize) -> Option<Erased> {
        let seat = &mut self.seats[index];
        let Occupant::Object(_, object) = &seat.occupant else { return None };
        let object = object.clone();
        seat.occupant = Occupant::Nobody { next: self.first_vacant };
        self.live -= 1;
        // A seat whose stamps have run out is not used again, so no handle is ever issued twice.
        if let Some(stamp) = seat.stamp.checked_add(1) {
            seat.stamp = stamp;
            self.first_vacant = Some(index);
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
    loop {
        match TABLE.with(|table| table.seat(kind, object)) {
            Ok(id) => return Ok(id.to_bits()),
            Err(Id::LIMIT) => {
                return Err(fail(ST_FULL, format_args!("all {} handles are in use", Id::LIMIT)));
            }
            Err(seats) => {
                let mut spare = Vec::new();
                let refused = |_| fail(ST_OUT_OF_MEMORY, "the table of handles cannot grow");
                spare.try_reserve_exact((2 * seats).max(4)).map_err(refused)?;
                TABLE.with(|table| table.move_into(&mut spare));
            }
        }
    }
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
    TABLE.with(|table| table.find(id).cloned()).ok_or_else(|| id.stale())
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
    let object = TABLE.with(|table| table.find(id).is_some().then(|| table.vacate(id.index))?);
    object.map(drop).ok_or_else(|| id.stale())
}

pub fn destroy_all() {
    for index in 0..TABLE.with(|table| table.seats.len()) {
        drop(TABLE.with(|table| table.vacate(index)));
    }
}

pub fn live() -> usize {
    TABLE.with(|table| table.live)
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
