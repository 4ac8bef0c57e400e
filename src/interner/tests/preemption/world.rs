//! An interner, with a record of what its calls have promised, against which each result is judged.

use core::cell::{Cell, RefCell};
use std::{sync::Arc, vec::Vec};

use super::{MAX_STEPS, scenes::Scene};
use crate::{
    ShapeBuf,
    interner::{
        ClaimError, Config, Epochs, EvictError, FixedEpochs, Guard, Handle, HeapShapeMap,
        HoldError, InternError, Phase, ValueRef,
        memory::sealed::Typed,
        raw::Slot,
        sync::{
            causality,
            stepped::{Interrupt, watch},
        },
        tests::{LowBits, shape, tiny},
    },
};

type Shapes<E> = HeapShapeMap<Payload, E, LowBits>;

/// The value of a shape.
pub struct Payload {
    n: i64,
    /// Stands for its address, which changes as it is moved into place. No cell's is odd.
    identity: usize,
    _share_in_the_count: Arc<()>,
}

impl Payload {
    pub fn read(&self) -> i64 {
        causality::read_plain(self.identity);
        self.n
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        causality::write_plain(self.identity);
    }
}

/// A call on shape `n`. One that takes a handle or a phase takes the latest that was issued.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Intern(i64),
    InternIn(i64),
    Claim(i64),
    Evict(i64),
    Get(i64),
    Resolve(i64),
    Hold(i64),
    Release(i64),
    Value(i64),
    ReadValue(i64),
    /// Reads every shape under a guard.
    List,
    /// One step of the epoch.
    Step,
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
    holds: Vec<Handle>,
    releases: Vec<Handle>,
    /// The handles of the shapes for which a call has made the value.
    valued: Vec<Handle>,
    /// The handles that a call was entitled to remove even with room to spare.
    targets: Vec<Handle>,
    clears: usize,
    cleared: usize,
    /// The calls under way and the guards held, each of which may pin.
    active: usize,
    most_active: usize,
    /// The arena before and after each call.
    sightings: Vec<Sighting>,
    outcome: Outcome,
}

struct Sighting {
    residents: Vec<Handle>,
    full: bool,
}

pub struct World<E: Epochs> {
    pub shapes: Shapes<E>,
    values: Arc<()>,
    payloads: Cell<usize>,
    scene: Scene,
    record: RefCell<Record>,
}

impl<E: Epochs> World<E> {
    pub fn new(scene: Scene) -> Self {
        // A table of one sends this thread back to lane 0, so that no run depends on the last.
        drop(tiny::<FixedEpochs>(1, 1, 1).pin());
        let config = Config::new(scene.capacity, 2).with_reserve(scene.reserve);
        let shapes = Shapes::with_config(config.with_participants(scene.lanes)).unwrap();
        let (values, payloads) = Default::default();
        let world = Self { shapes, values, payloads, scene, record: RefCell::default() };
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

    pub fn shape(&self, n: i64) -> ShapeBuf {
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

    pub fn open_phases_fill_it(&self) -> bool {
        let arena = self.shapes.arena();
        let held =
            arena.claimed_leaves().filter(|leaf| leaf.claimed_by() & arena.standing_claims() != 0);
        held.count() == self.scene.capacity
    }

    /// Looks at the arena without changing it, and gives the number of the sighting.
    fn sight(&self) -> usize {
        let mut record = self.record.borrow_mut();
        let handles = record.issued.iter().map(|&(handle, _)| handle);
        let residents = handles.filter(|&handle| self.shapes.is_resident(handle)).collect();
        let held = self.shapes.arena().claimed_leaves().filter(|leaf| leaf.is_resident());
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
        record.most_active = record.most_active.max(record.active);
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
            Call::Hold(n) => {
                let handle = self.handle(n);
                match self.stepped(interrupt, |s| s.hold(handle).map(|hold| hold.keep())) {
                    Ok(held) => self.record.borrow_mut().holds.push(held),
                    Err(error) => assert!(!shapes.contains(handle), "{error}"),
                }
            }
            Call::Release(n) => {
                let handle = self.handle(n);
                match self.stepped(interrupt, |s| s.release(handle)) {
                    Ok(()) => self.record.borrow_mut().releases.push(handle),
                    Err(HoldError::Stale(_)) => assert!(!shapes.contains(handle)),
                    Err(error) => assert_eq!(error, HoldError::NotHeld),
                }
            }
            Call::Value(n) => {
                let (shape, known, alone) = (self.shape(n), self.handle(n), interrupt.is_none());
                let get = |s: &Shapes<E>| {
                    let value = s.get_or_insert_with(&shape, |_| self.payload(n))?;
                    Ok((ValueRef::handle(&value), ValueRef::is_new(&value), value.read()))
                };
                match self.stepped(interrupt, get) {
                    Ok((handle, is_new, found)) => {
                        assert_eq!(found, n);
                        self.issue(handle, n);
                        let valued = &mut self.record.borrow_mut().valued;
                        assert!(!(is_new && valued.contains(&handle)), "two values for a shape");
                        valued.extend(is_new.then_some(handle));
                    }
                    // Making a value takes a spare slot even if the shape is there.
                    Err(InternError::Busy { .. }) if shapes.get(&shape).is_some() => {
                        assert!(self.record.borrow().active > 0, "busy behind nobody");
                    }
                    Err(error) => self.judge_refusal(error, known, None, start, alone),
                }
            }
            Call::ReadValue(n) => {
                let handle = self.handle(n);
                let had_one = self.record.borrow().valued.contains(&handle);
                match self.stepped(interrupt, |s| s.value(handle).map(|value| value.read())) {
                    Some(found) => assert_eq!(found, n),
                    None => assert!(!(had_one && shapes.contains(handle)), "lost a value"),
                }
            }
            Call::List => {
                let listed = self.stepped(interrupt, |s| s.pin().entries().count());
                assert!(listed <= self.scene.capacity);
            }
            Call::Step => {
                let stepped = self.stepped(interrupt, |s| s.advance());
                assert!(stepped || self.record.borrow().active > 0, "held back by nobody");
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
            Err(error) => self.judge_refusal(error, known, phase, start, alone),
        }
    }

    fn judge_refusal(
        &self,
        error: InternError,
        known: Handle,
        phase: Option<Phase>,
        start: usize,
        alone: bool,
    ) {
        match error {
            InternError::Busy { .. } => {
                let arena = self.shapes.arena();
                let mut free =
                    arena.spare_leaves().filter(|&it| arena.leaf_slot(it, true) == Slot::Free);
                let values = self.shapes.storage.value_table();
                let has_leaf = free.any(|leaf| !values.is_busy(leaf));
                let has_branch = arena.leaves().any(|it| arena.branch_slot(it.id).0 == Slot::Free);
                assert!(!(has_leaf && has_branch), "busy with a slot free");
                assert!(self.record.borrow().active > 0, "busy behind nobody");
                assert!(!self.shapes.contains(known), "busy on a hit");
                assert!(!alone || !self.open_phases_fill_it(), "busy when full");
                self.record.borrow_mut().outcome.busy += 1;
            }
            InternError::Full { .. } => {
                assert!(self.sighted(start, |seen| seen.full));
                assert!(!alone || self.open_phases_fill_it(), "full of a closed phase's shapes");
            }
            InternError::PhaseClosed => assert!(!self.is_open(phase.unwrap())),
            error => panic!("{error}"),
        }
    }

    fn issue(&self, handle: Handle, n: i64) {
        let issued = &mut self.record.borrow_mut().issued;
        assert!(issued.iter().all(|&other| other.0 != handle || other.1 == n), "two shapes merged");
        issued.push((handle, n));
    }

    pub fn payload(&self, n: i64) -> Payload {
        let identity = 2 * self.payloads.replace(self.payloads.get() + 1) + 1;
        causality::write_plain(identity);
        Payload { n, identity, _share_in_the_count: self.values.clone() }
    }

    fn values_alive(&self) -> usize {
        Arc::strong_count(&self.values) - 1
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
            let count = |list: &[Handle]| list.iter().filter(|&&it| it == handle).count();
            let holds = count(&record.holds).checked_sub(count(&record.releases)).unwrap();
            assert_eq!(shapes.is_resident(handle), held || holds > 0);
            if let Ok(shape) = shapes.resolve(handle) {
                assert_eq!(shape.words(), self.shape(n).words());
                assert_eq!(shapes.get(&shape), Some(handle));
            } else if room_to_spare {
                assert!(record.clears > 0 || record.targets.contains(&handle), "lost a shape");
            }
        }

        let valued = record.valued.iter().filter(|&&handle| shapes.contains(handle)).count();
        // Those without a lane do not say what they read, and so put off the dropping of a value.
        if record.most_active <= self.scene.lanes {
            assert_eq!(self.values_alive(), valued, "a value outlived its shape, or died before");
        }
        assert!(self.values_alive() >= valued);

        assert!(shapes.reclaim(), "a pin outlived its call");
        assert_eq!(shapes.stats().free_slots + stats.entries, shapes.arena().slots() as usize);
        let has_room = shapes.try_intern(&self.shape(100)).is_ok();
        assert_eq!(has_room, stats.residents < self.scene.capacity);
        record.outcome
    }
}
