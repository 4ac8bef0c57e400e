//! The test of "lock-free": a call is frozen at each of its atomic operations in turn, and others
//! run to completion on top of it, as an interrupt handler would.

mod deaths;
mod orderings;
mod scenes;
mod world;

use std::{boxed::Box, eprintln, println, rc::Rc, thread, vec::Vec};

use crate::interner::{CrossbeamEpochs, Epochs, FixedEpochs, sync::stepped::Interrupt};
use scenes::{SCENES, Scene};
use world::{
    Call::{self, *},
    World,
};

/// The most atomic operations that any call may take, frozen or interrupting.
const MAX_STEPS: usize = 600;

/// Shapes 0 and 1 are live in most scenes, and 3 and 4 in none.
const CALLS: [Call; 20] = [
    Intern(0),
    Intern(3),
    Intern(4),
    InternIn(0),
    InternIn(3),
    Claim(0),
    Evict(0),
    Evict(1),
    Get(0),
    Get(3),
    Resolve(0),
    Hold(0),
    Release(1),
    Value(0),
    Value(3),
    ReadValue(1),
    Reclaim,
    Open,
    Close,
    Clear,
];

/// Handlers of several calls, which bring a cell back to a value that the frozen call has seen.
const SEQUENCES: [&[Call]; 10] = [
    // Goes round every slot.
    &[Intern(4), Intern(5), Intern(6), Intern(7), Intern(3), Intern(8), Intern(9), Intern(0)],
    // Brings a seat's leaf back to it, live and then vacated.
    &[Clear, Intern(4), Clear, Intern(3), Clear, Intern(5), Clear, Intern(3), Evict(3)],
    &[Value(0), Evict(0), Value(4), Value(3), Value(5), Value(0)],
    &[Clear, Reclaim, Intern(3), Intern(0)],
    &[Reclaim, Intern(4), Intern(3), Clear],
    &[Intern(3), Evict(3), Reclaim, Intern(3)],
    &[Close, Open, InternIn(0), InternIn(3)],
    &[Claim(0), Close, Intern(4), Intern(0)],
    &[Close, Intern(4), Open, InternIn(4)],
    // A completion that starts the next transfer.
    &[Release(0), Hold(1)],
];

/// One run: each frozen call is interrupted, at its step, by the next, and the last by `handler`.
#[derive(Clone, Debug)]
struct Schedule {
    scene: Scene,
    frozen: Vec<(Call, usize)>,
    handler: &'static [Call],
}

/// Says which run failed.
struct Report<'a>(&'a Schedule);

impl Drop for Report<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("in {:?}", self.0);
        }
    }
}

#[derive(Debug, Default)]
struct Tally {
    runs: usize,
    most_steps: usize,
    busy: usize,
}

fn play<E: Epochs>(world: &Rc<World<E>>, schedule: &Rc<Schedule>, depth: usize) {
    world.reach(depth);
    match schedule.frozen.get(depth) {
        Some(&(call, at)) => {
            let (inner, schedule) = (world.clone(), schedule.clone());
            let handler = Box::new(move || play(&inner, &schedule, depth + 1));
            world.make(call, Some(Interrupt { at, handler }));
        }
        None => schedule.handler.iter().for_each(|&call| world.make(call, None)),
    }
}

/// Runs the schedule with every choice of steps at which to freeze its calls.
fn explore<E: Epochs>(mut schedule: Schedule, tally: &mut Tally) {
    loop {
        let report = Report(&schedule);
        let world = Rc::new(World::<E>::new(schedule.scene));
        let guard = schedule.scene.stalled_reader.then(|| world.stall());
        play(&world, &Rc::new(schedule.clone()), 0);
        drop(guard);
        let outcome = world.finish();
        drop(report);

        tally.most_steps = tally.most_steps.max(outcome.most_steps);
        tally.busy += outcome.busy;
        tally.runs += usize::from(outcome.depth == schedule.frozen.len());
        if !move_on(&mut schedule, outcome.depth) {
            return;
        }
    }
}

/// Goes to the next choice of steps, after a run that froze `depth` calls; `false` after the last.
fn move_on(schedule: &mut Schedule, depth: usize) -> bool {
    // The call at `depth`, if any, ended before its interrupt, so the one beneath moves on.
    let Some(moves) = depth.checked_sub(1) else { return false };
    schedule.frozen[moves].1 += 1;
    schedule.frozen[moves + 1..].iter_mut().for_each(|(_, at)| *at = 0);
    true
}

fn one_frozen<E: Epochs>() -> Tally {
    let mut tally = Tally::default();
    for scene in SCENES {
        for call in CALLS {
            for handler in CALLS.chunks(1).chain(SEQUENCES) {
                explore::<E>(Schedule { scene, frozen: [(call, 0)].into(), handler }, &mut tally);
            }
        }
    }
    tally
}

fn assert_exercised(tally: &Tally) {
    println!("{tally:?}");
    assert!(tally.runs > 100_000 && tally.busy > 0, "too little was tried: {tally:?}");
}

#[test]
fn one_frozen_call_blocks_nothing_with_fixed_epochs() {
    assert_exercised(&one_frozen::<FixedEpochs>());
}

#[test]
fn one_frozen_call_blocks_nothing_with_crossbeam_epochs() {
    assert_exercised(&one_frozen::<CrossbeamEpochs>());
}

/// A helper is frozen too, in the middle of the work that it took over.
#[test]
fn two_frozen_calls_block_nothing() {
    const PAIRS: [[Call; 2]; 9] = [
        [Intern(3), Intern(3)],
        [Intern(3), Intern(4)],
        [Evict(0), Evict(1)],
        [Evict(0), InternIn(0)],
        [Intern(3), Claim(0)],
        [InternIn(3), Close],
        [Close, Intern(3)],
        [Value(0), Value(0)],
        [Evict(0), Value(0)],
    ];
    const HANDLERS: [&[Call]; 3] = [&[Intern(3), Intern(0)], SEQUENCES[4], SEQUENCES[6]];

    let mut tally = Tally::default();
    for scene in SCENES.into_iter().filter(|scene| scene.nested) {
        for pair in PAIRS {
            for handler in HANDLERS {
                let frozen = pair.map(|call| (call, 0)).into();
                explore::<FixedEpochs>(Schedule { scene, frozen, handler }, &mut tally);
            }
        }
    }
    assert_exercised(&tally);
}
