//! Calls that are frozen at some step and never resume, as those of a killed peer.

#![expect(unsafe_code)]

use std::{
    boxed::Box,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    println,
    rc::Rc,
    vec::Vec,
};

use super::{
    CALLS,
    scenes::{SCENES, Scene},
    world::{Call, World},
};
use crate::interner::{
    Config, FixedEpochs, InternError, ValueRef, raw::Slot, sync::stepped::Interrupt,
};

/// Unwinds the frozen calls once the run has been judged, and carries the slots that they cost.
struct Judged(usize);

/// Freezes each call at its step, on top of the one before, and judges what they leave. `None` if
/// one ended before its step.
fn run(scene: Scene, frozen: &[(Call, usize)]) -> Option<usize> {
    fn freeze(world: &Rc<World<FixedEpochs>>, mut calls: Vec<(Call, usize)>, stalls: usize) {
        let Some((call, at)) = calls.pop() else { resume_unwind(Box::new(judge(world, stalls))) };
        let inner = world.clone();
        let handler = Box::new(move || freeze(&inner, calls, stalls));
        world.make(call, Some(Interrupt { at, handler }));
        resume_unwind(Box::new(()));
    }

    let reserve = Config::SLOTS_PER_STALL * frozen.len() + 1;
    let world = Rc::new(World::new(Scene { reserve, ..scene }));
    let ending = catch_unwind(AssertUnwindSafe(|| freeze(&world, frozen.into(), frozen.len())));
    match ending.unwrap_err().downcast::<Judged>() {
        Ok(judged) => Some(judged.0),
        Err(ended_early) if ended_early.is::<()>() => None,
        Err(_) => panic!("with {frozen:?} frozen in {scene:?}"),
    }
}

fn judge(world: &World<FixedEpochs>, stalls: usize) -> Judged {
    let (shapes, arena) = (&world.shapes, world.shapes.arena());
    for n in (0..10 * shapes.config().capacity() as i64).flat_map(|n| [n % 5, 10 + n]) {
        match shapes.try_intern(&world.shape(n)) {
            Ok(handle) => assert_eq!(*shapes.resolve(handle).unwrap(), world.shape(n)),
            Err(InternError::Full { .. }) => assert!(world.open_phases_fill_it()),
            Err(error) => panic!("{error}"),
        }
    }
    shapes.reclaim();
    let free = arena.spare_leaves().filter(|&leaf| arena.leaf_slot(leaf, true) == Slot::Free);
    let lost = shapes.config().reserve() - free.count();
    assert!(lost <= stalls * Config::SLOTS_PER_STALL);

    let live = || -> Vec<_> {
        let guard = shapes.pin();
        let value = |handle| shapes.value(handle).map(|value| value.read());
        guard.entries().map(|it| (it.handle, it.shape.to_buf(), value(it.handle))).collect()
    };
    let (before, open): (_, Vec<_>) = (live(), shapes.phases().collect());
    // SAFETY: the frozen calls never resume. Unwinding them only stores to cells, of an arena that
    // is not used again.
    unsafe { shapes.repair() };
    let leaves = shapes.audit().unwrap().leaves;
    assert_eq!((leaves.live, leaves.retired), (before.len(), 0));
    assert_eq!((live(), shapes.phases().collect()), (before, open));

    // Each shape gets a place of its own for its value.
    for n in 100..120 {
        let shape = world.shape(n);
        let made = shapes.get_or_insert_with(&shape, |_| world.payload(n));
        assert!(made.is_ok_and(|value| ValueRef::is_new(&value)) || world.open_phases_fill_it());
        let is_own = |shape: &_, value: Option<i64>| value.is_none_or(|n| world.shape(n) == *shape);
        assert!(live().iter().all(|(_, shape, value)| is_own(shape, *value)));
    }
    shapes.audit().unwrap();
    Judged(lost)
}

fn scenes() -> impl Iterator<Item = Scene> {
    SCENES.into_iter().filter(|scene| !scene.stalled_reader)
}

#[test]
fn a_call_that_never_resumes_costs_three_slots_until_a_repair() {
    let mut lost = Vec::new();
    for (scene, call) in scenes().flat_map(|scene| CALLS.map(|call| (scene, call))) {
        lost.extend((0..).map_while(|at| run(scene, &[(call, at)])));
    }
    println!("{} runs", lost.len());
    assert!(lost.len() > 10_000, "too little was tried");
    assert_eq!(lost.into_iter().max(), Some(Config::SLOTS_PER_STALL));
}

#[test]
fn several_calls_that_never_resume_cost_three_slots_each() {
    let (mut rng, mut runs) = (fastrand::Rng::with_seed(1), 0);
    for scene in scenes().flat_map(|scene| [scene; 1500]) {
        let calls = (0..rng.usize(2..5)).map(|_| (rng.choice(CALLS).unwrap(), rng.usize(..60)));
        runs += usize::from(run(scene, &calls.collect::<Vec<_>>()).is_some());
    }
    println!("{runs} runs");
    assert!(runs > 1000, "too little was tried");
}
