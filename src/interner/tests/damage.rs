//! The audit can fail: each of its checks finds the damage that it is there for.

use super::{Shapes, put, tiny};
use crate::interner::{
    arena::{Arena, Header},
    raw::Link,
    sync::{AtomicU32, Relaxed},
};

/// Damages an arena in which leaves 4 and 1 hang from one branch, and leaves 2 and 3 are free.
#[track_caller]
fn assert_found(what: &str, damage: impl FnOnce(Arena<'_>)) {
    let shapes: Shapes = tiny(3, 1, 1);
    assert_eq!([put(&shapes, 2).leaf(), put(&shapes, 1).leaf()], [4, 1]);
    assert_eq!(shapes.audit().unwrap().branches.live, 1);
    damage(shapes.arena());
    assert_eq!(shapes.audit().unwrap_err().what, what);
}

fn children(arena: Arena<'_>) -> &[AtomicU32; 2] {
    arena.branch(Link(arena.root(0).load(Relaxed)).id())
}

fn copy(from: &AtomicU32, to: &AtomicU32) {
    to.store(from.load(Relaxed), Relaxed);
}

#[test]
fn a_leaked_or_doubly_owned_leaf() {
    let what = "free, live and retired leaves";
    assert_found(what, |arena| copy(arena.leaf(3).stamp(), arena.leaf(1).stamp()));
    assert_found(what, |arena| copy(arena.leaf(1).stamp(), arena.leaf(3).stamp()));
    assert_found("each leaf in one seat or one spare cell", |arena| {
        arena.spares()[0].store(1, Relaxed)
    });
}

#[test]
fn a_leaked_branch() {
    let what = "free, live and retired branches";
    assert_found(what, |arena| arena.branch(4)[0].store(Link::leaf(1).0, Relaxed));
}

#[test]
fn a_cycle() {
    assert_found("free, live and retired leaves", |arena| copy(arena.root(0), &children(arena)[1]));
}

#[test]
fn an_unfinished_removal() {
    assert_found("links left marked", |arena| {
        children(arena)[0].fetch_or(Link::DOOMED, Relaxed);
    });
    assert_found("leaves in the trie", |arena| arena.seat(0).store(0, Relaxed));
}

#[test]
fn a_shape_that_cannot_be_found() {
    let what = "seated shapes that a search finds";
    assert_found(what, |arena| {
        let [left, right] = children(arena);
        left.store(right.swap(left.load(Relaxed), Relaxed), Relaxed);
    });
    assert_found(what, |arena| arena.words(arena.leaf(4))[1].store(7, Relaxed));
    assert_found(what, |arena| copy(arena.leaf(1).place(), arena.leaf(4).place()));
}

#[test]
fn a_claim_of_no_open_phase() {
    assert_found("shapes held by no open phase's claim", |arena| {
        arena.leaf(1).claims().store(1, Relaxed);
    });
}

#[test]
fn wrong_statistics() {
    assert_found("entries in the statistics", |arena| {
        arena.header(Header::Entries).store(3, Relaxed);
    });
    assert_found("words in the statistics", |arena| arena.header(Header::Words).store(1, Relaxed));
}

#[test]
fn a_wrong_tally() {
    for (group, tally) in [(1, 0), (2, 1), (33, 1), (65, 0)] {
        let shapes: Shapes = tiny(1040, 1, 1);
        (0..100).for_each(|key| _ = put(&shapes, key));
        shapes.audit().unwrap();
        shapes.arena().tallies(group)[tally].fetch_add(1, Relaxed);
        assert_eq!(shapes.audit().unwrap_err().what, "groups of seats that are miscounted");
    }
}
