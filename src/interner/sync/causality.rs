//! Vector clocks for the unit tests, which find the accesses that the orderings leave unordered.
//!
//! Loom lets any two `SeqCst` fences synchronise, which hides a missing `Acquire` or `Release`
//! behind the next fence. This follows the language: only a release that is read synchronises.
//! Loads still see the latest store, so what a stale load would do is left to loom.

use core::{
    cell::RefCell,
    sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst},
};
use std::{collections::BTreeMap, vec::Vec};

/// The most calls in one run. Each is a thread of its own, which starts knowing nothing.
const THREADS: usize = 32;

/// How far each thread is known to have come.
#[derive(Clone, Copy, Default)]
struct Clock([u16; THREADS]);

impl Clock {
    fn join(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(time, other)| *time = other.max(*time));
    }

    fn covers(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(&time, other)| time >= other)
    }
}

/// What is asked of the accesses to a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Discipline {
    /// Each store comes after the last.
    #[default]
    Owned,
    /// The same, and acquiring the cell starts a hit, whose loads of words may race.
    Version,
    /// Each read-modify-write comes after the last.
    Counter,
    /// Nothing.
    Advice,
}

#[derive(Default)]
struct Place {
    discipline: Discipline,
    /// What acquiring its latest value gives.
    published: Clock,
    written: Clock,
    read: Clock,
}

#[derive(Default)]
struct Thread {
    id: usize,
    known: Clock,
    /// What an acquire fence would add.
    seen: Clock,
    /// What was known at the last release fence.
    fenced: Clock,
    is_in_a_hit: bool,
}

#[derive(Default)]
struct Run {
    places: BTreeMap<usize, Place>,
    /// The running thread, after those that it has interrupted.
    stack: Vec<Thread>,
    started: usize,
}

std::thread_local!(static RUN: RefCell<Option<Run>> = const { RefCell::new(None) });

/// Starts checking, with these addresses not [`Owned`](Discipline::Owned).
pub fn start(disciplines: impl Iterator<Item = (usize, Discipline)>) {
    let places = disciplines.map(|(at, discipline)| (at, Place { discipline, ..Place::default() }));
    RUN.set(Some(Run { places: places.collect(), ..Run::default() }));
}

pub fn stop() {
    RUN.set(None);
}

/// Runs `call` as a new thread.
pub fn as_a_thread<T>(call: impl FnOnce() -> T) -> T {
    RUN.with_borrow_mut(|run| {
        if let Some(run) = run {
            run.stack.push(Thread { id: run.started, ..Thread::default() });
            run.started += 1;
        }
    });
    let result = call();
    RUN.with_borrow_mut(|run| run.as_mut().map(|run| run.stack.pop()));
    result
}

/// Takes one step of the running thread, if a run is being checked. `step` says whether all is well.
fn access(at: usize, what: &str, step: impl FnOnce(&mut Thread, &mut Place) -> bool) {
    let is_ordered = RUN.with_borrow_mut(|run| {
        let run = run.as_mut()?;
        let thread = run.stack.last_mut()?;
        thread.known.0[thread.id] += 1;
        Some(step(thread, run.places.entry(at).or_default()))
    });
    if is_ordered == Some(false) {
        // The calls that unwind are not judged.
        stop();
        panic!("{what} is not ordered after an earlier access");
    }
}

impl Thread {
    fn acquire(&mut self, place: &Place, order: Ordering) {
        let acquires = matches!(order, Acquire | AcqRel | SeqCst);
        self.is_in_a_hit |= acquires && place.discipline == Discipline::Version;
        if acquires { &mut self.known } else { &mut self.seen }.join(&place.published);
    }

    fn released(&self, order: Ordering) -> &Clock {
        if matches!(order, Release | AcqRel | SeqCst) { &self.known } else { &self.fenced }
    }

    fn write(&self, place: &mut Place) -> bool {
        let is_ordered = self.known.covers(&place.written) && self.known.covers(&place.read);
        place.written = Clock::default();
        place.written.0[self.id] = self.known.0[self.id];
        is_ordered
    }

    fn read(&self, place: &mut Place) -> bool {
        place.read.0[self.id] = self.known.0[self.id];
        self.known.covers(&place.written)
    }
}

pub fn load(at: usize, order: Ordering) {
    access(at, "a load", |thread, place| {
        thread.acquire(place, order);
        true
    });
}

pub fn store(at: usize, order: Ordering) {
    access(at, "a store", |thread, place| {
        place.published = *thread.released(order);
        place.discipline == Discipline::Advice || thread.write(place)
    });
}

pub fn modify(at: usize, order: Ordering) {
    access(at, "a change of a count", |thread, place| {
        thread.acquire(place, order);
        place.published.join(thread.released(order));
        place.discipline != Discipline::Counter || thread.write(place)
    });
}

pub fn fence(order: Ordering) {
    access(0, "a fence", |thread, _| {
        if order != Release {
            thread.known.join(&{ thread.seen });
        }
        if order != Acquire {
            thread.fenced = thread.known;
        }
        // Whoever relies on a leaf has named it, or pinned, since its last hit.
        thread.is_in_a_hit &= order != SeqCst;
        true
    });
}

pub fn read_word(at: usize) {
    access(at, "a read of a word", |thread, place| thread.is_in_a_hit || thread.read(place));
}

pub fn read_plain(at: usize) {
    access(at, "a read of a value", |thread, place| thread.read(place));
}

pub fn write_plain(at: usize) {
    access(at, "a write of a word or a value", |thread, place| thread.write(place));
}
