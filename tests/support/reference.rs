//! A plain model of the interner's contract, checked against the real one call by call. The
//! seeded tests and the fuzzer both drive it.

use std::collections::BTreeMap;

use shapetrie::{
    Handle, HeapInterner, InternError, Phase, Shape, ShapeBuf, Stale,
    interner::{ClaimError, Epochs, EvictError, PhaseError, Resolved, ShapeHasher},
};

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
    /// Borrows the handle's shape, if it is live, until an `Unpin`.
    Pin(Handle),
    Unpin,
}

struct Live {
    shape: ShapeBuf,
    phases: Vec<Phase>,
}

pub struct Reference<'a, E: Epochs, H> {
    real: &'a HeapInterner<E, H>,
    live: BTreeMap<Handle, Live>,
    open: Vec<Phase>,
    /// Shapes that are borrowed in place, each with the value it must keep.
    readers: Vec<(Resolved<'a, E>, ShapeBuf)>,
    /// Every handle and phase issued so far, for drivers to choose from.
    pub handles: Vec<Handle>,
    pub phases: Vec<Phase>,
    evictions: u64,
    peaks: (usize, u64),
}

impl<'a, E: Epochs, H: ShapeHasher> Reference<'a, E, H> {
    pub fn new(real: &'a HeapInterner<E, H>) -> Self {
        let (live, open, readers, handles, phases) = Default::default();
        Self { real, live, open, readers, handles, phases, evictions: 0, peaks: (0, 0) }
    }

    /// Makes the call, checks its result, and audits the arena.
    pub fn apply(&mut self, call: &Call<'_>) {
        match *call {
            Call::Intern(shape, phase) => self.intern(shape, phase),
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
                    Some(live) if !live.phases.is_empty() => Err(EvictError::Resident),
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
                let cached = self.live.extract_if(.., |_, live| live.phases.is_empty()).count();
                assert_eq!(self.real.clear(), cached);
            }
            Call::Reclaim => {
                assert_eq!(self.real.reclaim(), self.readers.is_empty());
                assert!(!self.readers.is_empty() || self.real.stats().retired_slots == 0);
            }
            Call::Pin(handle) => {
                let value = self.live.get(&handle).map(|live| live.shape.clone());
                self.readers.extend(self.real.resolve(handle).ok().zip(value));
            }
            Call::Unpin => drop(self.readers.pop()),
        }
        self.compare();
    }

    fn find(&self, shape: &Shape) -> Option<Handle> {
        self.live.iter().find(|(_, live)| live.shape == *shape).map(|(&handle, _)| handle)
    }

    fn intern(&mut self, shape: &Shape, phase: Option<Phase>) {
        let config = self.real.config();
        let (capacity, rank, max) = (config.capacity(), shape.rank(), config.max_rank());
        let outcome = match phase {
            Some(phase) => self.real.try_intern_in(phase, shape),
            None => self.real.try_intern(shape),
        };
        let residents = self.live.values().filter(|live| !live.phases.is_empty()).count();
        let expected = match self.find(shape) {
            _ if phase.is_some_and(|phase| !self.open.contains(&phase)) => {
                Err(InternError::PhaseClosed)
            }
            Some(handle) => Ok(handle),
            None if rank > max => Err(InternError::RankTooLarge { rank, max }),
            None if residents == capacity => {
                Err(InternError::Full { needed: capacity + 1, available: capacity })
            }
            None if !self.readers.is_empty()
                && outcome.is_err()
                && self.real.stats().free_slots == 0 =>
            {
                Err(InternError::Busy { reserve: config.reserve() })
            }
            None => Ok(self.store(shape, outcome.unwrap())),
        };
        assert_eq!(outcome, expected);
        if let Ok(handle) = outcome {
            self.live.get_mut(&handle).unwrap().phases.extend(phase);
        }
    }

    /// Follows the interner's choice of victim, which may be any one cached shape.
    fn store(&mut self, shape: &Shape, handle: Handle) -> Handle {
        let at_capacity = self.live.len() == self.real.config().capacity();
        let victims: Vec<_> =
            self.live.extract_if(.., |&handle, _| !self.real.contains(handle)).collect();
        assert_eq!(victims.len(), usize::from(at_capacity));
        assert!(victims.iter().all(|(_, victim)| victim.phases.is_empty()));
        assert!(!self.handles.contains(&handle));
        self.evictions += u64::from(at_capacity);
        self.handles.push(handle);
        self.live.insert(handle, Live { shape: shape.to_buf(), phases: Vec::new() });
        handle
    }

    fn compare(&mut self) {
        self.real.audit().unwrap();
        let guard = self.real.pin();
        let found: BTreeMap<_, _> =
            guard.entries().map(|entry| (entry.handle, (entry.shape, entry.resident))).collect();
        let expected = self
            .live
            .iter()
            .map(|(&handle, live)| (handle, (&*live.shape, !live.phases.is_empty())));
        assert_eq!(found, expected.collect());
        for (borrowed, value) in &self.readers {
            assert_eq!(**borrowed, *value);
        }

        let bytes = self.live.values().map(|live| size_of_val(live.shape.words()) as u64).sum();
        self.peaks = (self.peaks.0.max(self.live.len()), self.peaks.1.max(bytes));
        let stats = self.real.stats();
        assert_eq!((stats.entries, stats.bytes), (self.live.len(), bytes));
        assert_eq!((stats.peak_entries, stats.peak_bytes), self.peaks);
        assert_eq!((stats.misses, stats.evictions), (self.handles.len() as u64, self.evictions));
    }
}
