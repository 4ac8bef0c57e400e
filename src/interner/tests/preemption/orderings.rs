//! The same frozen calls, each as a thread of its own that only the interner orders after others.

use std::{rc::Rc, vec::Vec};

use super::{
    MAX_STEPS, Report, Schedule, move_on, play,
    scenes::{BASE, Scene},
    world::{
        Call::{self, *},
        World,
    },
};
use crate::interner::{
    CrossbeamEpochs, FixedEpochs,
    arena::{Arena, Header, Secret},
    epoch::sealed::Source,
    raw::Tally,
    sync::{
        AtomicU32, SeqCst,
        causality::{self, Discipline},
        fence,
        stepped::watch,
    },
    tests::tiny,
};

fn disciplines(arena: Arena<'_>, scene: Scene) -> impl Iterator<Item = (usize, Discipline)> {
    let shared = arena.lane(arena.shared_lane());
    let hints = [shared.hand(), shared.turn(), shared.cursor(), arena.header(Header::Hand)];
    let advice = (hints.into_iter())
        .chain([&arena.secrets()[Secret::Ready as usize]])
        .chain(arena.leaves().map(|leaf| leaf.proposal()))
        .map(|cell| (cell, Discipline::Advice));
    let versions = arena.leaves().map(|leaf| (leaf.version(), Discipline::Version));
    let residents = &arena.tallies(arena.first_group())[Tally::Resident as usize];
    let counters = (scene.name == TALLIED.name).then_some((residents, Discipline::Counter));
    let address = |cell: &AtomicU32| core::ptr::from_ref(cell).addr();
    advice.chain(versions).chain(counters).map(move |(cell, rule)| (address(cell), rule))
}

/// Freezes the calls at every step, runs `handler` on top, and makes more calls `afterwards`.
fn explore(scene: Scene, frozen: &[Call], handler: &'static [Call], afterwards: &[Call]) {
    let frozen: Vec<_> = frozen.iter().map(|&call| (call, 0)).collect();
    let mut schedule = Schedule { scene, frozen, handler };
    loop {
        let report = Report(&schedule);
        let world = Rc::new(World::<FixedEpochs>::new(Scene { history: &[], ..scene }));
        causality::start(disciplines(world.shapes.arena(), scene));
        scene.history.iter().for_each(|&call| world.make(call, None));
        play(&world, &Rc::new(schedule.clone()), 0);
        afterwards.iter().for_each(|&call| world.make(call, None));
        causality::stop();
        drop(report);
        if !move_on(&mut schedule, world.finish().depth) {
            return;
        }
    }
}

const TWO_SLOTS: Scene =
    Scene { name: "two slots", capacity: 1, reserve: 1, history: &[Value(0)], ..BASE };
const TALLIED: Scene =
    Scene { name: "tallied", capacity: 17, history: &[Intern(0), Hold(0)], ..BASE };

/// A lane orders all who take it, which hides what they would otherwise lack. So each scene is
/// played with none, too.
fn with_and_without_lanes(scene: Scene) -> [Scene; 2] {
    [scene, Scene { lanes: 0, ..scene }]
}

#[test]
fn readers_come_before_reuse() {
    const HANDLERS: [&[Call]; 5] = [
        &[Evict(0)],
        &[Intern(3)],
        &[Intern(3), Step, Step, Intern(4)],
        &[Intern(3), List, Intern(4), Step, Step],
        &[Value(3), ReadValue(3)],
    ];
    for scene in with_and_without_lanes(TWO_SLOTS) {
        for call in [List, Resolve(0), ReadValue(0), Intern(5), Value(5), Evict(0), Clear] {
            for handler in HANDLERS {
                explore(scene, &[call], handler, &[Step, Step, Value(6), Intern(7), List]);
                explore(scene, &[call], handler, &[Intern(6), Value(7)]);
            }
        }
    }
}

#[test]
fn makers_of_values_come_before_their_readers() {
    let scene = Scene { name: "no values", history: &[Intern(0), Intern(1)], ..BASE };
    for scene in with_and_without_lanes(scene) {
        for handler in [&[Value(0)][..], &[Value(1)], &[Value(0), Evict(0)], &[ReadValue(0)]] {
            explore(scene, &[Value(0)], handler, &[Value(1), Evict(0), Value(3)]);
        }
    }
}

#[test]
fn a_node_is_whole_for_whoever_finds_it() {
    const HANDLERS: [&[Call]; 5] =
        [&[Intern(3)], &[Intern(4)], &[Evict(0)], &[InternIn(3), List], &[Intern(3), Clear]];
    let roomy = Scene { name: "two shapes", capacity: 4, history: &[Intern(0), Intern(1)], ..BASE };
    for scene in [roomy, BASE].into_iter().flat_map(with_and_without_lanes) {
        for call in [Intern(3), Evict(0), Evict(1), Clear] {
            for handler in HANDLERS {
                explore(scene, &[call], handler, &[InternIn(3), InternIn(4), Open]);
            }
        }
    }
}

/// The evictor stalls before it drops the value, and the leaf gets another in the same place.
#[test]
fn a_dropper_that_comes_late_spares_the_next_value() {
    explore(TWO_SLOTS, &[Evict(0)], &[Value(3), Value(4)], &[]);
}

#[test]
fn a_count_of_residents_falls_before_it_rises() {
    explore(TALLIED, &[Release(0)], &[Hold(0)], &[]);
}

#[test]
fn a_phase_is_closed_before_its_place_is_opened_again() {
    explore(BASE, &[Close], &[Open], &[Close, Open, Close, Open]);
}

/// Crossbeam orders the guards before the thread that runs the deferred step. Its atomics are not
/// watched, so a write by that thread stands for what the guards did.
#[test]
fn crossbeam_passes_on_what_its_guards_did() {
    let shapes = tiny::<CrossbeamEpochs>(1, 1, 0);
    causality::start(core::iter::empty());
    watch(MAX_STEPS, None, || {
        causality::write_plain(1);
        assert!(shapes.epochs.lets_pass(shapes.arena().now().epoch()));
    });
    watch(MAX_STEPS, None, || {
        assert!(shapes.advance());
        causality::write_plain(1);
    });
    causality::stop();
}

#[test]
#[should_panic = "is not ordered after an earlier access"]
fn the_clocks_see_a_race_across_two_fences() {
    causality::start(core::iter::empty());
    for _ in 0..2 {
        watch(MAX_STEPS, None, || {
            fence(SeqCst);
            causality::write_plain(1);
            fence(SeqCst);
        });
    }
}
