//! One participant's random calls on an interner that others use too, with every answer checked.

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use shapetrie::{
    Handle, InternError, Interner, Phase,
    interner::{EvictError, Stats, Storage},
};

use crate::pattern::{Dice, shape};

/// The kinds of call that a [`Churn`] makes.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Intern,
    Resolve,
    Evict,
    Reclaim,
    Clear,
    ClosePhase,
}

impl Call {
    pub const ALL: [Self; 6] =
        [Self::Intern, Self::Resolve, Self::Evict, Self::Reclaim, Self::Clear, Self::ClosePhase];
}

/// Shows which call a participant is inside. `Relaxed`: it guards no data.
pub struct Activity(AtomicU8);

impl Activity {
    const IDLE: u8 = u8::MAX;

    pub const fn idle() -> Self {
        Self(AtomicU8::new(Self::IDLE))
    }

    pub fn current(&self) -> Option<Call> {
        Call::ALL.get(usize::from(self.0.load(Relaxed))).copied()
    }

    fn during<T>(&self, call: Call, run: impl FnOnce() -> T) -> T {
        self.0.store(call as u8, Relaxed);
        let result = core::hint::black_box(run)();
        self.0.store(Self::IDLE, Relaxed);
        result
    }
}

/// A handle, and the key of the shape that it was issued for.
type Issued = (Handle, u32);

pub struct Churn<'a, S> {
    shapes: &'a Interner<S>,
    activity: &'a Activity,
    dice: Dice,
    /// Earlier handles, many of which go stale.
    kept: [Option<Issued>; 16],
    resident: Option<(Phase, Issued)>,
    /// The inserts that were told to try again.
    pub busy: u32,
}

impl<'a, S: Storage> Churn<'a, S> {
    pub const fn new(shapes: &'a Interner<S>, activity: &'a Activity, seed: u32) -> Self {
        Self { shapes, activity, dice: Dice(seed), kept: [None; _], resident: None, busy: 0 }
    }

    /// Interns a shape, checks it and an earlier one, and now and then makes a rarer call.
    pub fn step(&mut self) {
        let (shapes, activity) = (self.shapes, self.activity);
        let issued = self.intern(None);
        let place = self.dice.roll(self.kept.len() as u32) as usize;
        let Some(earlier) = core::mem::replace(&mut self.kept[place], issued) else { return };
        self.check(earlier);

        let capacity = shapes.config().capacity() as u32;
        if self.dice.roll(8 * capacity) == 0 {
            activity.during(Call::Clear, || shapes.clear());
        }
        match self.dice.roll(32) {
            0 | 1 => match activity.during(Call::Evict, || shapes.evict(earlier.0)) {
                Err(EvictError::Resident) => {}
                _ => assert!(!shapes.contains(earlier.0), "an evicted handle is live"),
            },
            2 | 3 => _ = activity.during(Call::Reclaim, || shapes.reclaim()),
            4 => self.next_phase(),
            _ => {}
        }
    }

    /// All participants draw from the same keys, three for each unit of capacity.
    fn intern(&mut self, phase: Option<Phase>) -> Option<Issued> {
        let key = self.dice.roll(3 * self.shapes.config().capacity() as u32);
        let shape = shape(key);
        let result = self.activity.during(Call::Intern, || match phase {
            Some(phase) => self.shapes.try_intern_in(phase, &shape),
            None => self.shapes.try_intern(&shape),
        });
        if let Err(InternError::Busy { .. }) = result {
            self.busy += 1;
            return None;
        }
        let issued = (result.expect("few shapes are resident"), key);
        self.check(issued);
        Some(issued)
    }

    /// A handle gives its own shape or none, and while it is live it is that shape's only handle.
    fn check(&self, (handle, key): Issued) {
        let shape = shape(key);
        let found = self.shapes.get(&shape);
        // A handle never comes back to life, so one that is live here was live during `get`.
        match self.activity.during(Call::Resolve, || self.shapes.resolve(handle)) {
            Ok(resolved) => {
                assert_eq!(*resolved, shape, "{handle} resolves to another shape");
                assert_eq!(found, Some(handle), "a live shape is not found by its words");
            }
            Err(_) => assert!(!self.shapes.contains(handle), "a live handle does not resolve"),
        }
    }

    /// Checks that the resident has outlived all since it was interned, and makes another.
    fn next_phase(&mut self) {
        if let Some((phase, issued)) = self.resident.take() {
            assert!(self.shapes.is_resident(issued.0), "a resident was evicted");
            self.check(issued);
            self.close(phase);
        }
        let phase = self.shapes.open_phase("churn").expect("each participant has one phase");
        match self.intern(Some(phase)) {
            Some(issued) => self.resident = Some((phase, issued)),
            None => self.close(phase),
        }
    }

    fn close(&self, phase: Phase) {
        let closed = self.activity.during(Call::ClosePhase, || self.shapes.close_phase(phase));
        closed.expect("only its opener closes a phase");
    }
}

/// Whether more than 100 times the capacity has been evicted.
pub fn is_well_churned<S: Storage>(shapes: &Interner<S>) -> bool {
    shapes.stats().evictions > 100 * shapes.config().capacity() as u64
}

/// Checks, once every participant has stopped, that the arena is whole and nothing has leaked.
pub fn audit<S: Storage>(shapes: &Interner<S>) -> Stats {
    assert!(shapes.reclaim(), "a pin was left behind");
    let census = shapes.audit().expect("the arena is whole");
    assert_eq!((census.leaves.retired, census.branches.retired), (0, 0));
    shapes.stats()
}
