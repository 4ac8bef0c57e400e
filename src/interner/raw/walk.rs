//! Visiting the whole trie, without recursion.

use super::{Link, Pinned};
use crate::interner::sync::Acquire;

/// A link met on a [`Walk`].
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub root: usize,
    /// The number of branches above.
    pub depth: usize,
    pub link: Link,
}

/// Every non-empty link, depth first and left before right.
#[derive(Debug)]
pub struct Walk<'a> {
    pinned: Pinned<'a>,
    next_root: usize,
    /// A right child for each test on the path, and the two children of one chain.
    waiting: heapless::Vec<Visit, { Link::MAX_TESTS + 2 }>,
}

impl<'a> Walk<'a> {
    pub fn new(pinned: Pinned<'a>) -> Self {
        Self { pinned, next_root: 0, waiting: heapless::Vec::new() }
    }
}

impl Iterator for Walk<'_> {
    type Item = Visit;

    fn next(&mut self) -> Option<Visit> {
        // Acquire, here and below: pairs with the exchange that set the link, as in a descent.
        let visit = self.waiting.pop().or_else(|| {
            let roots = self.pinned.arena().roots().iter().enumerate().skip(self.next_root);
            roots
                .map(|(root, cell)| Visit { root, depth: 0, link: Link(cell.load(Acquire)) })
                .find(|visit| visit.link != Link::EMPTY)
        })?;
        self.next_root = visit.root + 1;
        if visit.link.is_branch() {
            for cell in self.pinned.arena().branch(visit.link.id()).iter().rev() {
                let child =
                    Visit { depth: visit.depth + 1, link: Link(cell.load(Acquire)), ..visit };
                // Only a trie that changes during the walk can seem deeper, or lead to a branch
                // that has been retired; then part is skipped.
                if child.link.retired_at().is_none() {
                    let _ = self.waiting.push(child);
                }
            }
        }
        Some(visit)
    }
}
