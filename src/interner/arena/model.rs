//! An arena's memory under loom or shuttle, whose atomics are objects and not bytes.

use core::cell::UnsafeCell;
use std::boxed::Box;

use super::Layout;
use crate::interner::sync::{AtomicU32, Word};

/// A cell for every 4 bytes of the real arena and a word for every 8 of its leaves, so that the
/// real offsets serve.
#[derive(Debug)]
pub struct ModelMemory {
    cells: Box<[AtomicU32]>,
    words: Box<[Word]>,
    /// Plain copies of the words, for guards to borrow.
    lent: Box<[UnsafeCell<i64>]>,
    leaves_at: usize,
}

// SAFETY: a model runs one thread at a time, and `lend` alone writes the copies.
unsafe impl Sync for ModelMemory {}

impl ModelMemory {
    pub fn new(layout: &Layout) -> Self {
        let words = 0..(layout.lanes_at - layout.leaves_at) / 8;
        Self {
            cells: (0..layout.bytes() / 4).map(|_| AtomicU32::new(0)).collect(),
            words: words.clone().map(|_| Word::new(0)).collect(),
            lent: words.map(|_| UnsafeCell::new(0)).collect(),
            leaves_at: layout.leaves_at,
        }
    }

    pub fn block(&self) -> Block<'_> {
        Block(self, 0)
    }
}

/// The model's twin of the real `Block`, with the same safety rules.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a>(&'a ModelMemory, usize);

impl<'a> Block<'a> {
    pub unsafe fn skip(self, bytes: usize) -> Self {
        Self(self.0, self.1 + bytes)
    }

    pub unsafe fn cells(self, at: usize, len: usize) -> &'a [AtomicU32] {
        &self.0.cells[(self.1 + at) / 4..][..len]
    }

    pub unsafe fn words(self, at: usize, len: usize) -> &'a [Word] {
        &self.0.words[(self.1 + at - self.0.leaves_at) / 8..][..len]
    }

    pub unsafe fn lend(self, at: usize, len: usize) -> &'a [i64] {
        let copies = &self.0.lent[(self.1 + at - self.0.leaves_at) / 8..][..len];
        // SAFETY: the caller promises that no store races with these reads. Loom checks just
        // that: it fails the model unless each store is ordered before or after an `unsync_load`.
        // A copy changes only when its slot was reused, so no earlier borrow of it is left.
        unsafe {
            for (word, copy) in self.words(at, len).iter().zip(copies) {
                #[cfg(loom)]
                let word = word.unsync_load();
                #[cfg(not(loom))]
                let word = word.load(crate::interner::sync::Relaxed);
                if *copy.get() != word {
                    *copy.get() = word;
                }
            }
            core::slice::from_raw_parts(copies.as_ptr().cast(), len)
        }
    }
}
