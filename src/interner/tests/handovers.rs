//! Nodes that change hands in ways which take more than nested calls to reach.
//!
//! Most need a leaf to go round and come back to the place where a stalled call has seen it. The
//! tests with vector clocks go straight to the step that must then give the order.

use core::{cell::Cell, mem::forget};
use std::{boxed::Box, rc::Rc};

use super::{Shapes, put, shape, tiny};
use crate::interner::{
    Handle,
    arena::Leaf,
    raw::{Call, Link, Occupant, Proposal, Reader, Reading, Slot},
    sync::{
        Relaxed,
        causality::{self, Discipline},
        stepped::{Interrupt, watch},
    },
};

const MAX_STEPS: usize = 1000;
/// Has another root than the small keys.
const FAR: i64 = 1 << 31 | 1;

fn thread<T>(call: impl FnOnce() -> T) -> T {
    watch(MAX_STEPS, None, call).0
}

fn interrupt(at: usize, shapes: &Rc<Shapes>, handler: impl FnOnce(&Shapes) + 'static) -> Interrupt {
    let shapes = shapes.clone();
    Interrupt { at, handler: Box::new(move || handler(&shapes)) }
}

/// Runs a scene for each step, until its call takes no more steps than that.
fn at_each_step(mut scene: impl FnMut(usize) -> usize) {
    let steps = (0..).take_while(|&at| scene(at) > at).count();
    assert!(steps > 1, "the call was hardly interrupted");
}

fn at_each_two_steps(mut scene: impl FnMut(usize, usize) -> usize) {
    at_each_step(|first| {
        let mut runs = (first + 1..).map(|second| (second, scene(first, second)));
        runs.find(|&(second, steps)| steps <= second).unwrap().1
    });
}

/// An interner whose calls start from lane 0, and are judged by the clocks from now on.
fn judged(capacity: usize, reserve: usize, lanes: usize) -> Rc<Shapes> {
    drop(tiny::<crate::interner::FixedEpochs>(1, 1, 1).pin());
    let shapes: Shapes = tiny(capacity, reserve, lanes);
    let versions = shapes.arena().leaves().map(|leaf| (leaf.version(), Discipline::Version));
    // A test may take a lane outside its threads.
    let names = shapes.arena().lanes().flat_map(|lane| lane.names());
    let cells = versions.chain(names.map(|name| (name, Discipline::Advice)));
    causality::start(cells.map(|(cell, rule)| (core::ptr::from_ref(cell).addr(), rule)));
    Rc::new(shapes)
}

fn leaf_of(shapes: &Shapes, handle: Handle) -> Leaf<'_> {
    shapes.arena().leaf(handle.leaf())
}

/// What reuse does next, if the leaf is free.
fn overwrite_if_free(shapes: &Shapes, handle: Handle) -> bool {
    let (arena, leaf) = (shapes.arena(), leaf_of(shapes, handle));
    let is_free = arena.leaf_slot(leaf, false) == Slot::Free;
    if is_free {
        arena.words(leaf)[0].store(0, Relaxed);
    }
    is_free
}

#[test]
fn a_free_leaf_comes_after_the_guards_that_saw_it() {
    let shapes = judged(1, 1, 0);
    let handle = put(&shapes, 1);
    thread(|| assert!(shapes.pin().resolve(handle).is_ok()));
    shapes.evict(handle).unwrap();
    thread(|| assert!(shapes.reclaim()));
    assert!(thread(|| overwrite_if_free(&shapes, handle)));
}

#[test]
fn a_free_leaf_comes_after_the_readers_that_the_epoch_passed() {
    for lanes in [0, 2] {
        at_each_step(|at| {
            let shapes = judged(1, 1, lanes);
            let handle = put(&shapes, 1);
            let retire = interrupt(at, &shapes, move |s| _ = (s.evict(handle), s.reclaim()));
            let read = || shapes.resolve(handle).map(|shape| shape.rank());
            let (_, steps) = watch(MAX_STEPS, Some(retire), read);
            assert_eq!(thread(|| overwrite_if_free(&shapes, handle)), at < steps);
            steps
        });
    }
}

#[test]
fn an_unread_value_comes_after_its_readers() {
    let shapes = judged(1, 1, 1);
    let (arena, handle) = (shapes.arena(), put(&shapes, 1));
    thread(|| {
        let _reader = Reader::new(arena, handle, Reading::ShapeAndValue, |_| ()).unwrap();
        causality::read_plain(1);
    });
    thread(|| {
        assert!(!arena.has_value_readers(handle.leaf()));
        causality::write_plain(1);
    });
}

#[test]
fn a_confirmed_victim_is_whole() {
    at_each_step(|at| {
        let shapes = judged(1, 32, 2);
        let confirm = interrupt(at, &shapes, |s| {
            let arena = s.arena();
            let (call, replaces) = (Call::begin(arena), Occupant(arena.seat(0).load(Relaxed)));
            thread(|| {
                call.confirm(Proposal { seat: 0, replaces }).unwrap();
                replaces.leaf().inspect(|&id| assert_eq!(arena.word_count(arena.leaf(id)), 6));
            });
        });
        // The owner and whoever confirms may both note the outcome.
        let proposals = shapes.arena().leaves().map(|leaf| core::ptr::from_ref(leaf.proposal()));
        causality::start(proposals.map(|cell| (cell.addr(), Discipline::Advice)));
        watch(MAX_STEPS, Some(confirm), || put(&shapes, 1)).1
    });
}

#[test]
fn a_branch_that_was_given_back_changes_hands() {
    fn take_and_give_back(shapes: &Shapes) {
        let arena = shapes.arena();
        let branch = arena.take_branch(arena.leaf(1), Link::leaf(1)).unwrap();
        arena.branch(branch)[1].store(2, Relaxed);
        arena.give_back_branch(branch);
    }
    at_each_step(|at| {
        let shapes = judged(1, 1, 0);
        let other = interrupt(at, &shapes, |s| thread(|| take_and_give_back(s)));
        watch(MAX_STEPS, Some(other), || take_and_give_back(&shapes)).1
    });
}

/// Shape 4 joins the sibling of shape 1 during its removal, and is then found through the new link.
#[test]
fn a_removal_passes_on_a_survivor_that_it_has_not_seen() {
    at_each_two_steps(|first, second| {
        // With a run of seats of its own, the insert leaves the vacancy and its leaf alone.
        let shapes = judged(32, 32, 3);
        let gone = put(&shapes, 1);
        put(&shapes, 2);
        let join = interrupt(first, &shapes, |s| _ = thread(|| put(s, 4)));
        let find = interrupt(second, &shapes, |s| {
            // Not judged, since even a failed try for a lane would order this after the last call.
            let mut call = Call::begin(s.arena());
            assert!(thread(|| call.find(shape(4).words(), 4, false)).is_some());
        });
        watch(MAX_STEPS, [join, find], || shapes.evict(gone).unwrap()).1
    });
}

#[test]
fn a_leaf_that_came_back_to_its_cell_is_looked_at_again() {
    at_each_step(|at| {
        let (shapes, borrowed) = (Rc::new(tiny(1, 1, 3)), Rc::new(Cell::new(None)));
        put(&shapes, 1);
        shapes.reclaim();
        let note = borrowed.clone();
        let go_round = interrupt(at, &shapes, move |s| {
            let Ok(handle) = s.try_intern(&shape(FAR)) else { return };
            forget(s.resolve(handle));
            note.set(Some(handle.slot()));
            let _ = s.try_intern(&shape(3));
        });
        let (outcome, steps) = watch(MAX_STEPS, Some(go_round), || shapes.try_intern(&shape(5)));
        assert!(outcome.ok().is_none_or(|handle| Some(handle.slot()) != borrowed.get()));
        steps
    });
}

/// The leaf's grace is long over, and the epoch has not passed the call (I8).
#[test]
fn a_leaf_that_was_named_in_a_vacancy_is_not_reused() {
    let shapes: Shapes = tiny(1, 1, 2);
    let vacated = put(&shapes, 1);
    assert!(shapes.evict(vacated).is_ok() && shapes.reclaim());
    let mut call = Call::begin(shapes.arena());
    assert!(call.live_leaf(vacated).is_none());
    put(&shapes, 2);
    assert!(shapes.try_intern(&shape(3)).is_err());
    drop(call);
    assert_eq!(put(&shapes, 3).slot(), vacated.slot());
}

/// The call loses the seat. Before it has unlinked its leaf, its victim's leaf is back in that seat.
#[test]
fn a_proposal_that_has_failed_is_not_carried_out_later() {
    at_each_two_steps(|first, second| {
        let shapes = Rc::new(tiny(1, 4, 2));
        let victim = put(&shapes, FAR);
        let overtake = interrupt(first, &shapes, |s| _ = put(s, FAR + 2));
        let bring_back = interrupt(second, &shapes, move |s| {
            if (2..8).any(|n| put(s, FAR + 2 * n).slot() == victim.slot()) {
                put(s, 1);
            }
        });
        let (_, steps) = watch(MAX_STEPS, [overtake, bring_back], || put(&shapes, 1));
        shapes.audit().unwrap();
        steps
    });
}

#[test]
fn calls_without_a_lane_lose_no_count() {
    at_each_step(|at| {
        let shapes = Rc::new(tiny(1, 4, 0));
        put(&shapes, 1);
        let other = interrupt(at, &shapes, |s| _ = put(s, FAR));
        let (_, steps) = watch(MAX_STEPS, Some(other), || put(&shapes, 3));
        assert_eq!(shapes.stats().misses, 2 + u64::from(at < steps));
        steps
    });
}
