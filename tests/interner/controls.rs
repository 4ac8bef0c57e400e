//! Faults made on purpose, which `.ci/run sanitizers` requires each sanitizer to report. They are
//! undefined behaviour, so nothing else runs them.

#![expect(unsafe_code)]

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use shapetrie::HeapInterner;

use crate::{interner, shape};

fn escaped_word(shapes: &HeapInterner) -> *const i64 {
    &raw const shapes.resolve(shapes.intern(&shape(0)).unwrap()).unwrap().dims()[0]
}

#[test]
#[ignore = "a control for ThreadSanitizer"]
fn a_borrow_that_outlives_its_guard() {
    let (shapes, read): (HeapInterner, _) = (interner(1, 1), AtomicBool::new(false));
    let word = escaped_word(&shapes);
    thread::scope(|scope| {
        scope.spawn(|| {
            // Relaxed, so that the read comes first without happening before the reuse.
            while !read.load(Relaxed) {
                thread::yield_now();
            }
            (1..4).for_each(|n| _ = shapes.intern(&shape(n)).unwrap());
        });
        // SAFETY: none; the guard is gone, so this races with the slot's reuse.
        assert_eq!(unsafe { word.read() }, 1);
        read.store(true, Relaxed);
    });
}

#[test]
#[ignore = "a control for AddressSanitizer"]
fn a_borrow_that_outlives_its_arena() {
    let word = escaped_word(&interner(1, 1));
    // SAFETY: none; the arena has been freed.
    assert_eq!(unsafe { word.read() }, 1);
}
