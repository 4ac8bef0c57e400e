//! The audit can fail: each of its checks finds the damage that it is there for.

use super::{Shapes, put, tiny};
use crate::interner::{
    arena::{Arena, Header},
    raw::Link,
    sync::{AtomicU32, Relaxed},
};

/// Damages an arena in which leaves 1 and 2 hang from one branch, and leaves 3 and 4 are free.
#[track_caller]
fn assert_found(what: &str, damage: impl FnOnce(Arena<'_>)) {
    let shapes: Shapes = tiny(3, 1, 1);
    assert_eq!([put(&shapes, 2).leaf(), put(&shapes, 1).leaf()], [1, 2]);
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
    assert_found(what, |arena| copy(&arena.pool()[0], &arena.pool()[3]));
    assert_found(what, |arena| copy(&arena.pool()[3], &arena.pool()[0]));
}

#[test]
fn a_leaked_or_doubly_owned_branch() {
    let what = "free, live and retired branches";
    assert_found(what, |arena| arena.branch(4)[0].store(Link::leaf(1).0, Relaxed));
    assert_found(what, |arena| arena.leaf(4).pruned().store(2, Relaxed));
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
    assert_found(what, |arena| arena.words(arena.leaf(1))[1].store(7, Relaxed));
    assert_found(what, |arena| copy(arena.leaf(1).place(), arena.leaf(2).place()));
}

#[test]
fn a_claim_of_no_open_phase() {
    assert_found("shapes held by no open phase's claim", |arena| {
        arena.leaf(1).phases().store(1, Relaxed);
    });
}

#[test]
fn wrong_statistics() {
    assert_found("entries in the statistics", |arena| {
        arena.header(Header::Entries).store(3, Relaxed);
    });
    assert_found("words in the statistics", |arena| arena.header(Header::Words).store(1, Relaxed));
}
