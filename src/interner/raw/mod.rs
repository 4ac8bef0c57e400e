//! The algorithm, as one non-generic body over a borrowed [`Arena`]. `docs/algorithm.md` tells
//! the whole story; in short:
//!
//! - The *trie* finds a shape's leaf by hash, and never holds two leaves with equal words.
//! - There is one *seat* for each unit of capacity, and a leaf is live exactly while its seat
//!   names it. One compare-and-swap on a seat evicts the old shape and publishes the new.
//! - A leaf enters the trie carrying a *proposal* to take a seat. Whoever meets it can carry the
//!   proposal out, or see that it has failed, so nobody waits.
//! - A dead leaf is unlinked and then retired to the *pool*, where it waits out a grace period.
//!
//! Inlining is chosen for speed on hosts, and for flash and stack in firmware, which is what
//! `target_os = "none"` stands for. `.ci/run firmware` measures the latter.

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

#[cfg(feature = "std")]
pub use insert::Interned;
pub use insert::Refusal;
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

/// Calls `visit` on each cell once, from `start` round to just before it, until it answers. Gives
/// the answer and that cell's index.
#[inline]
fn search_ring<'c, T, R>(
    cells: &'c [T],
    start: u32,
    mut visit: impl FnMut(&'c T) -> Option<R>,
) -> Option<(u32, R)> {
    let (before, after) = cells.split_at_checked(start as usize).unwrap_or((&[], cells));
    let (mut part, mut wrapped) = (after, false);
    loop {
        for cell in part {
            if let Some(found) = visit(cell) {
                return Some((index_of(cell, cells), found));
            }
        }
        if wrapped {
            return None;
        }
        (part, wrapped) = (before, true);
    }
}

/// The index of one of `cells`, by its address, which spares a scan from counting as it goes.
#[inline]
fn index_of<T>(cell: &T, cells: &[T]) -> u32 {
    ((core::ptr::from_ref(cell).addr() - cells.as_ptr().addr()) / size_of::<T>()) as u32
}
