//! The algorithm, as one non-generic body over a borrowed [`Arena`]. `docs/algorithm.md` tells
//! the whole story; in short:
//!
//! - The *trie* finds a shape's leaf by hash, and never holds two leaves with equal words.
//! - There is one *seat* for each unit of capacity, and a leaf is live exactly while its seat
//!   names it. One compare-and-swap on a seat evicts the old shape and publishes the new.
//! - A leaf enters the trie carrying a *proposal* to take a seat. Whoever meets it can carry the
//!   proposal out, or see that it has failed, so nobody waits.
//! - A dead leaf is unlinked and then retired to the *pool*, where it waits out a grace period.

mod clock;
mod insert;
mod leaf;
mod link;
mod pool;
mod read;
mod residency;
mod seat;
mod tally;
mod trie;
mod walk;

pub use insert::{Interned, Refusal};
pub use link::Link;
pub use pool::Slot;
pub use seat::{Cause, Occupant};
pub use walk::Walk;

use super::{
    arena::{Arena, Lane},
    epoch::Epoch,
};

/// An arena, with proof that its user is pinned: no node that it reaches is reused meanwhile.
#[derive(Clone, Copy, Debug)]
pub struct Pinned<'a> {
    pub arena: Arena<'a>,
    /// The epoch just after pinning. The global one stays within one step of it.
    pub epoch: Epoch,
    pub lane: Lane<'a>,
    /// Whether other pins use the lane too.
    pub shared: bool,
}

/// Calls `visit` on each cell once, from `start` round to just before it, until it answers.
#[inline]
fn search_ring<T, R>(
    cells: &[T],
    start: u32,
    mut visit: impl FnMut(u32, &T) -> Option<R>,
) -> Option<R> {
    let (before, after) = cells.split_at_checked(start as usize).unwrap_or((&[], cells));
    let (mut part, mut index, mut wrapped) = (after, before.len() as u32, false);
    loop {
        for cell in part {
            if let Some(found) = visit(index, cell) {
                return Some(found);
            }
            index += 1;
        }
        if wrapped {
            return None;
        }
        (part, index, wrapped) = (before, 0, true);
    }
}
