//! A plain model of the interner's contract, checked against the real one call by call. The
//! seeded tests and the fuzzer both drive it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use shapetrie::{
    Handle, HeapShapeMap, InternError, Phase, Shape, ShapeBuf, Stale,
    interner::{
        ClaimError, Epochs, EvictError, Guard, HoldError, PhaseError, Resolved, ShapeHasher,
        ValueRef,
    },
};

/// A copy of the shape that it belongs to, and a share in the count of values.
pub type Value = (ShapeBuf, Arc<()>);

/// One call. Handles and phases may be live, stale or forged.
#[derive(Debug)]
pub enum Call<'a> {
    Intern(&'a Shape, Option<Phase>),
    Get(&'a Shape),
    Resolve(Handle),
    Evict(Handle),
    Claim(Phase, Handle),
    Open,
    Close(Phase),
    Clear,
    Reclaim,
    Hold(Handle),
    Release(Handle),
    /// Gets or makes the shape's value, and borrows it until a `LetGo`.
    Value(&'a Shape),
    /// Borrows the handle's shape, if it is live, until a `LetGo`.
    Borrow(Handle),
    /// Takes a guard, until a `LetGo`.
    Pin,
    LetGo,
    /// Leaks every borrow, and repairs the arena.
    Repair,
}

struct Live {
    shape: ShapeBuf,
    phases: Vec<Phase>,
    holds: usize,
    has_value: bool,
}

impl Live {
    fn is_resident(&self) -> bool {
        !self.phases.is_empty() || self.holds > 0
    }
}

/// A borrow, with the shape that it must keep showing.
enum Borrow<'a, E: Epochs> {
    Shape(Resolved<'a, E>, Handle, ShapeBuf),
    Value(ValueRef<'a, Value>, ShapeBuf),
    Guard { _held: Guard<'a, E> },
}

impl<E: Epochs> Borrow<'_, E> {
    /// `None` for a guard.
    fn handle(&self) -> Option<Handle> {
        match self {
            Self::Shape(_, handle, _) => Some(*handle),
            Self::Value(value, _) => Some(ValueRef::handle(value)),
            Self::Guard { .. } => None,
        }
    }
}

pub struct Reference<'a, E: Epochs, H> {
    real: &'a HeapShapeMap<Value, E, H>,
    live: BTreeMap<Handle, Live>,
    open: Vec<Phase>,
    borrows: Vec<Borrow<'a, E>>,
    /// The most borrows that there have been at once since the values were last all accounted for.
    most_borrows: usize,
    values: Arc<()>,
    /// Every handle and phase issued so far, for drivers to choose from.
    pub handles: Vec<Handle>,
    pub phases: Vec<Phase>,
    evictions: u64,
    peaks: (usize, u64),
}

impl<'a, E: Epochs, H: ShapeHasher> Reference<'a, E, H> {
    pub fn new(real: &'a HeapShapeMap<Value, E, H>) -> Self {
        let (live, open, borrows, values, handles, phases) = Default::default();
        let (most_borrows, evictions, peaks) = Default::default();
        Self { real, live, open, borrows, most_borrows, values, handles, phases, evictions, peaks }
    }

    /// Makes the call, checks its result, and audits the arena.
    pub fn apply(&mut self, call: &Call<'_>) {
        match *call {
            Call::Intern(shape, phase) => _ = self.intern(shape, phase),
            Call::Get(shape) => assert_eq!(self.real.get(shape), self.find(shape)),
            Call::Resolve(handle) => {
                let expected = self.live.get(&handle).map(|live| live.shape.clone());
                assert_eq!(self.real.contains(handle), expected.is_some());
                assert_eq!(
                    self.real.resolve(handle).map(|shape| shape.to_buf()),
                    expected.ok_or(Stale)
                );
            }
            Call::Evict(handle) => {
                let expected = match self.live.get(&handle) {
                    None => Err(Stale.into()),
                    Some(live) if live.is_resident() => Err(EvictError::Resident),
                    Some(_) => Ok(()),
                };
                assert_eq!(self.real.evict(handle), expected);
                if expected.is_ok() {
                    self.live.remove(&handle);
                    self.evictions += 1;
                }
            }
            Call::Claim(phase, handle) => {
                let expected = match self.live.get_mut(&handle) {
                    _ if !self.open.contains(&phase) => Err(ClaimError::PhaseClosed),
                    None => Err(Stale.into()),
                    Some(live) => {
                        live.phases.push(phase);
                        Ok(())
                    }
                };
                assert_eq!(self.real.claim(phase, handle), expected);
            }
            Call::Open => match self.real.open_phase("model") {
                Ok(phase) => {
                    assert!(!self.phases.contains(&phase));
                    self.open.push(phase);
                    self.phases.push(phase);
                }
                Err(error) => assert_eq!(error, PhaseError::TooMany { max: self.open.len() }),
            },
            Call::Close(phase) => {
                assert_eq!(self.real.close_phase(phase).is_ok(), self.open.contains(&phase));
                self.open.retain(|&open| open != phase);
                self.live.values_mut().for_each(|live| live.phases.retain(|&held| held != phase));
            }
            Call::Clear => {
                let cached = self.live.extract_if(.., |_, live| !live.is_resident()).count();
                assert_eq!(self.real.clear(), cached);
            }
            Call::Reclaim => {
                let reclaimed = self.real.reclaim();
                let (is_pinned, held_back) = self.held_back();
                assert!(if is_pinned { !reclaimed } else { reclaimed || held_back > 0 });
                assert!(is_pinned || self.real.stats().retired_slots == held_back);
            }
            Call::Hold(handle) => {
                let expected = self.live.get_mut(&handle).map(|live| live.holds += 1);
                assert_eq!(self.real.hold(handle).map(|it| _ = it.keep()).ok(), expected);
            }
            Call::Release(handle) => {
                let expected = match self.live.get_mut(&handle) {
                    None => Err(Stale.into()),
                    Some(live) => live
                        .holds
                        .checked_sub(1)
                        .map(|it| live.holds = it)
                        .ok_or(HoldError::NotHeld),
                };
                assert_eq!(self.real.release(handle), expected);
            }
            Call::Value(shape) => self.value(shape),
            Call::Borrow(handle) => {
                let shape = self.live.get(&handle).map(|live| live.shape.clone());
                let borrowed = self.real.resolve(handle).ok().zip(shape);
                self.borrows.extend(borrowed.map(|(it, shape)| Borrow::Shape(it, handle, shape)));
            }
            Call::Pin => self.borrows.push(Borrow::Guard { _held: self.real.pin() }),
            Call::LetGo => drop(self.borrows.pop()),
            Call::Repair => {
                // Crossbeam's guards lie outside the arena, where no repair reaches.
                self.borrows
                    .drain(..)
                    .filter(|it| it.handle().is_some())
                    .for_each(std::mem::forget);
                // SAFETY: nobody else has the interner, and no borrow is left.
                #[expect(unsafe_code)]
                unsafe {
                    self.real.repair()
                };
                self.most_borrows = 0;
                assert_eq!(self.real.stats().retired_slots, 0);
            }
        }
        self.compare();
    }

    fn find(&self, shape: &Shape) -> Option<Handle> {
        self.live.iter().find(|(_, live)| live.shape == *shape).map(|(&handle, _)| handle)
    }

    /// Whether there is a guard, and how many dead shapes are borrowed.
    fn held_back(&self) -> (bool, usize) {
        let handles = self.borrows.iter().filter_map(Borrow::handle);
        let dead: BTreeSet<_> = handles.filter(|it| !self.live.contains_key(it)).collect();
        (self.borrows.iter().any(|borrow| borrow.handle().is_none()), dead.len())
    }

    fn may_be_busy(&self) -> bool {
        let (is_pinned, held_back) = self.held_back();
        is_pinned || held_back >= self.real.config().reserve()
    }

    fn value(&mut self, shape: &Shape) {
        let Ok(handle) = self.intern(shape, None) else { return };
        let had_one = self.live[&handle].has_value;
        assert_eq!(self.real.value(handle).is_some(), had_one);
        match self.real.get_or_insert_with(shape, |shape| (shape.to_buf(), self.values.clone())) {
            Ok(value) => {
                assert_eq!(
                    (ValueRef::handle(&value), ValueRef::is_new(&value)),
                    (handle, !had_one)
                );
                self.live.get_mut(&handle).unwrap().has_value = true;
                self.borrows.push(Borrow::Value(value, shape.to_buf()));
            }
            Err(error) => assert!(!had_one && self.may_be_busy(), "{error}"),
        }
    }

    fn intern(&mut self, shape: &Shape, phase: Option<Phase>) -> Result<Handle, InternError> {
        let config = self.real.config();
        let (capacity, rank, max) = (config.capacity(), shape.rank(), config.max_rank());
        let outcome = match phase {
            Some(phase) => self.real.try_intern_in(phase, shape),
            None => self.real.try_intern(shape),
        };
        let residents = self.live.values().filter(|live| live.is_resident()).count();
        let expected = match self.find(shape) {
            _ if phase.is_some_and(|phase| !self.open.contains(&phase)) => {
                Err(InternError::PhaseClosed)
            }
            Some(handle) => Ok(handle),
            None if rank > max => Err(InternError::RankTooLarge { rank, max }),
            None if residents == capacity => {
                Err(InternError::Full { needed: capacity + 1, available: capacity })
            }
            None if outcome.is_err() && self.may_be_busy() => {
                Err(InternError::Busy { reserve: config.reserve() })
            }
            None => Ok(self.store(shape, outcome.unwrap())),
        };
        assert_eq!(outcome, expected);
        if let Ok(handle) = outcome {
            self.live.get_mut(&handle).unwrap().phases.extend(phase);
        }
        outcome
    }

    /// Follows the interner's choice of victim, which may be any one cached shape.
    fn store(&mut self, shape: &Shape, handle: Handle) -> Handle {
        let at_capacity = self.live.len() == self.real.config().capacity();
        let victims: Vec<_> =
            self.live.extract_if(.., |&handle, _| !self.real.contains(handle)).collect();
        assert_eq!(victims.len(), usize::from(at_capacity));
        assert!(victims.iter().all(|(_, victim)| !victim.is_resident()));
        assert!(!self.handles.contains(&handle));
        self.evictions += u64::from(at_capacity);
        self.handles.push(handle);
        self.live.insert(
            handle,
            Live { shape: shape.to_buf(), phases: Vec::new(), holds: 0, has_value: false },
        );
        handle
    }

    fn compare(&mut self) {
        self.real.audit().unwrap();
        let guard = self.real.pin();
        let found: BTreeMap<_, _> =
            guard.entries().map(|entry| (entry.handle, (entry.shape, entry.resident))).collect();
        let expected =
            self.live.iter().map(|(&handle, live)| (handle, (&*live.shape, live.is_resident())));
        assert_eq!(found, expected.collect());
        self.compare_values();

        let bytes = self.live.values().map(|live| size_of_val(live.shape.words()) as u64).sum();
        self.peaks = (self.peaks.0.max(self.live.len()), self.peaks.1.max(bytes));
        let stats = self.real.stats();
        assert_eq!((stats.entries, stats.bytes), (self.live.len(), bytes));
        assert_eq!((stats.peak_entries, stats.peak_bytes), self.peaks);
        assert_eq!((stats.misses, stats.evictions), (self.handles.len() as u64, self.evictions));
    }

    fn compare_values(&mut self) {
        let valued = self.live.iter().filter(|(_, live)| live.has_value);
        let mut owners: BTreeSet<_> = valued.map(|(&handle, _)| handle).collect();
        for borrow in &self.borrows {
            match borrow {
                Borrow::Shape(resolved, _, shape) => assert_eq!(**resolved, *shape),
                Borrow::Value(value, shape) => {
                    assert_eq!((&value.0, ValueRef::shape(value)), (shape, &**shape));
                    owners.insert(ValueRef::handle(value));
                }
                Borrow::Guard { .. } => {}
            }
        }
        // A resolved shape that has no lane is taken for a reader of the value.
        self.most_borrows = self.most_borrows.max(self.borrows.len());
        let may_linger = self.most_borrows > self.real.config().participants();
        let alive = Arc::strong_count(&self.values) - 1;
        assert!(alive == owners.len() || may_linger && alive > owners.len());
    }
}
