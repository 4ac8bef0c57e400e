//! An interner, with a record of what its calls have promised, against which each result is judged.

use core::cell::RefCell;
use std::vec::Vec;

use super::{MAX_STEPS, scenes::Scene};
use crate::{
    ShapeBuf,
    interner::{
        ClaimError, Epochs, EvictError, FixedEpochs, Guard, Handle, InternError, Phase,
        sync::stepped::{Interrupt, watch},
        tests::{Shapes, shape, tiny},
    },
};

/// A call on shape `n`. One that takes a handle or a phase takes the latest that was issued.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Intern(i64),
    InternIn(i64),
    Claim(i64),
    Evict(i64),
    Get(i64),
    Resolve(i64),
    Reclaim,
    Open,
    Close,
    Clear,
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// How many calls were frozen at once.
    pub depth: usize,
    pub most_steps: usize,
    pub busy: usize,
}

#[derive(Default)]
struct Record {
    issued: Vec<(Handle, i64)>,
    opened: Vec<Phase>,
    closed: Vec<Phase>,
    claims: Vec<(Phase, Handle)>,
    /// The handles that a call was entitled to remove even with room to spare.
    targets: Vec<Handle>,
    clears: usize,
    cleared: usize,
    /// The calls under way and the guards held, each of which may pin.
    active: usize,
    /// The arena before and after each call.
    sightings: Vec<Sighting>,
    outcome: Outcome,
}

struct Sighting {
    residents: Vec<Handle>,
    full: bool,
}

pub struct World<E: Epochs> {
    shapes: Shapes<E>,
    scene: &'static Scene,
    record: RefCell<Record>,
}

impl<E: Epochs> World<E> {
    pub fn new(scene: &'static Scene) -> Self {
        // A table of one sends this thread back to lane 0, so that no run depends on the last.
        drop(tiny::<FixedEpochs>(1, 1, 1).pin());
        let shapes = tiny(scene.capacity, scene.reserve, scene.lanes);
        let world = Self { shapes, scene, record: RefCell::default() };
        world.record.borrow_mut().opened.push(world.shapes.open_phase("first").unwrap());
        scene.history.iter().for_each(|&call| world.make(call, None));
        world
    }

    pub fn stall(&self) -> Guard<'_, E> {
        self.record.borrow_mut().active += 1;
        self.shapes.pin()
    }

    pub fn reach(&self, depth: usize) {
        self.record.borrow_mut().outcome.depth = depth;
    }

    fn shape(&self, n: i64) -> ShapeBuf {
        shape(1 + n * self.scene.stride)
    }

    /// Forged if the shape has had none.
    fn handle(&self, n: i64) -> Handle {
        let latest = self.record.borrow().issued.iter().rfind(|issued| issued.1 == n).copied();
        latest.map_or(Handle::from_bits(u64::MAX).unwrap(), |(handle, _)| handle)
    }

    fn is_open(&self, phase: Phase) -> bool {
        self.shapes.phases().any(|open| open == phase)
    }

    fn open_phases_fill_it(&self) -> bool {
        let open = self.shapes.phases().fold(0, |bits, phase| bits | phase.bit());
        let held = self.shapes.arena().claimed_leaves().filter(|leaf| leaf.holders() & open != 0);
        held.count() == self.scene.capacity
    }

    /// Looks at the arena without changing it, and gives the number of the sighting.
    fn sight(&self) -> usize {
        let mut record = self.record.borrow_mut();
        let handles = record.issued.iter().map(|&(handle, _)| handle);
        let residents = handles.filter(|&handle| self.shapes.is_resident(handle)).collect();
        let held = self.shapes.arena().claimed_leaves().filter(|leaf| leaf.holders() != 0);
        record.sightings.push(Sighting { residents, full: held.count() == self.scene.capacity });
        record.sightings.len() - 1
    }

    fn sighted(&self, since: usize, test: impl Fn(&Sighting) -> bool) -> bool {
        self.record.borrow().sightings[since..].iter().any(test)
    }

    fn stepped<T>(&self, interrupt: Option<Interrupt>, call: impl FnOnce(&Shapes<E>) -> T) -> T {
        self.record.borrow_mut().active += 1;
        let (result, steps) = watch(MAX_STEPS, interrupt, || call(&self.shapes));
        self.sight();
        let mut record = self.record.borrow_mut();
        record.active -= 1;
        record.outcome.most_steps = record.outcome.most_steps.max(steps);
        result
    }

    /// Makes a call within the step limit, and checks that the arena justifies its result.
    pub fn make(&self, call: Call, interrupt: Option<Interrupt>) {
        let (shapes, start) = (&self.shapes, self.sight());
        let phase = *self.record.borrow().opened.last().unwrap();
        let was_resident = |handle| self.sighted(start, |seen| seen.residents.contains(&handle));
        match call {
            Call::Intern(n) => self.intern(n, None, start, interrupt),
            Call::InternIn(n) => self.intern(n, Some(phase), start, interrupt),
            Call::Claim(n) => {
                let handle = self.handle(n);
                match self.stepped(interrupt, |s| s.claim(phase, handle)) {
                    Ok(()) => self.record.borrow_mut().claims.push((phase, handle)),
                    Err(ClaimError::Stale(_)) => assert!(!shapes.contains(handle)),
                    Err(ClaimError::PhaseClosed) => assert!(!self.is_open(phase)),
                }
            }
            Call::Evict(n) => {
                let handle = self.handle(n);
                self.record.borrow_mut().targets.push(handle);
                match self.stepped(interrupt, |s| s.evict(handle)) {
                    Ok(()) | Err(EvictError::Stale(_)) => assert!(!shapes.contains(handle)),
                    Err(EvictError::Resident) => assert!(was_resident(handle)),
                }
            }
            Call::Get(n) => {
                let known = self.handle(n);
                match self.stepped(interrupt, |s| s.get(&self.shape(n))) {
                    Some(handle) => self.issue(handle, n),
                    None => assert!(!shapes.contains(known), "a live shape was not found"),
                }
            }
            Call::Resolve(n) => {
                let handle = self.handle(n);
                match self.stepped(interrupt, |s| s.resolve(handle).map(|shape| shape.to_buf())) {
                    Ok(shape) => assert_eq!(shape.words(), self.shape(n).words()),
                    Err(_) => assert!(!shapes.contains(handle)),
                }
            }
            Call::Reclaim => {
                let reclaimed = self.stepped(interrupt, |s| s.reclaim());
                assert!(reclaimed || self.record.borrow().active > 0, "held back by nobody");
            }
            Call::Open => {
                let opened = self.stepped(interrupt, |s| s.open_phase("next")).unwrap();
                assert_eq!(shapes.phase_name(opened).as_deref(), Some("next"));
                assert!(!self.record.borrow().opened.contains(&opened));
                self.record.borrow_mut().opened.push(opened);
            }
            Call::Close => {
                if self.stepped(interrupt, |s| s.close_phase(phase)).is_ok() {
                    assert!(!self.record.borrow().closed.contains(&phase), "closed twice");
                    self.record.borrow_mut().closed.push(phase);
                }
                assert!(!self.is_open(phase));
            }
            Call::Clear => {
                let earlier = self.record.borrow().issued.clone();
                let cleared = self.stepped(interrupt, |s| s.clear());
                assert!(earlier.iter().all(|&(h, _)| !shapes.contains(h) || was_resident(h)));
                let mut record = self.record.borrow_mut();
                record.clears += 1;
                record.cleared += cleared;
            }
        }
    }

    fn intern(&self, n: i64, phase: Option<Phase>, start: usize, interrupt: Option<Interrupt>) {
        let (shape, known, alone) = (self.shape(n), self.handle(n), interrupt.is_none());
        let outcome = self.stepped(interrupt, |s| match phase {
            Some(phase) => s.try_intern_in(phase, &shape),
            None => s.try_intern(&shape),
        });
        match outcome {
            Ok(handle) => {
                assert!(!alone || self.shapes.contains(handle), "stale on return");
                self.issue(handle, n);
                self.record.borrow_mut().claims.extend(phase.map(|phase| (phase, handle)));
            }
            Err(InternError::Busy { .. }) => {
                assert_eq!(self.shapes.stats().free_slots, 0, "busy with a slot free");
                assert!(self.record.borrow().active > 0, "busy behind nobody");
                assert!(!self.shapes.contains(known), "busy on a hit");
                assert!(!alone || !self.open_phases_fill_it(), "busy when full");
                self.record.borrow_mut().outcome.busy += 1;
            }
            Err(InternError::Full { .. }) => {
                assert!(self.sighted(start, |seen| seen.full));
                assert!(!alone || self.open_phases_fill_it(), "full of a closed phase's shapes");
            }
            Err(InternError::PhaseClosed) => assert!(!self.is_open(phase.unwrap())),
            Err(error) => panic!("{error}"),
        }
    }

    fn issue(&self, handle: Handle, n: i64) {
        let issued = &mut self.record.borrow_mut().issued;
        assert!(issued.iter().all(|&other| other.0 != handle || other.1 == n), "two shapes merged");
        issued.push((handle, n));
    }

    /// Audits the arena, now at rest, and holds it to every promise on record.
    pub fn finish(&self) -> Outcome {
        let (shapes, record) = (&self.shapes, self.record.borrow());
        shapes.audit().unwrap();
        let stats = shapes.stats();
        assert_eq!(stats.cleared, record.cleared as u64);

        let room_to_spare = stats.misses <= self.scene.capacity as u64;
        for &(handle, n) in &record.issued {
            let mut claims = record.claims.iter().filter(|claim| claim.1 == handle);
            let held = claims.any(|(phase, _)| !record.closed.contains(phase));
            assert_eq!(shapes.is_resident(handle), held);
            if let Ok(shape) = shapes.resolve(handle) {
                assert_eq!(shape.words(), self.shape(n).words());
                assert_eq!(shapes.get(&shape), Some(handle));
            } else if room_to_spare {
                assert!(record.clears > 0 || record.targets.contains(&handle), "lost a shape");
            }
        }

        assert!(shapes.reclaim(), "a pin outlived its call");
        assert_eq!(shapes.stats().free_slots + stats.entries, shapes.arena().slots() as usize);
        let has_room = shapes.try_intern(&self.shape(100)).is_ok();
        assert_eq!(has_room, stats.residents < self.scene.capacity);
        record.outcome
    }
}
