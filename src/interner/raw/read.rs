//! Hits, without a pin and without a write.
//!
//! With no pin, any node may be reused under the reader. That can only send it to the wrong
//! leaf, or to none: whatever leaf it reaches, it checks that the leaf is live and holds the
//! wanted words within one generation. A miss here proves nothing, and a pinned search follows.

use super::{Link, Occupant};
use crate::interner::{
    Handle,
    arena::{Arena, Leaf},
    sync::{Acquire, Relaxed, fence},
};

impl Arena<'_> {
    /// The handle of the live shape with these words, if a plain descent finds it.
    #[inline(always)]
    pub fn hit(self, words: &[i64], hash: u32) -> Option<Handle> {
        // Relaxed, here and below: a link is only a guess, which `read_live` checks.
        let mut link = Link(self.root(hash).load(Relaxed));
        let mut tests = 0;
        while link.is_branch() {
            // Reused branches can form a cycle.
            if tests == Link::MAX_TESTS {
                return None;
            }
            link = Link(self.branch(link.id())[link.side(hash)?].load(Relaxed));
            tests += 1;
        }
        if link.id() == 0 {
            return None;
        }
        let leaf = self.leaf(link.id());
        self.read_live(
            leaf,
            true,
            #[inline(always)]
            || self.holds_words(leaf, words),
        )
    }

    /// Whether the handle is live and `test` accepts its leaf. With `mark`, counts as a use.
    #[inline]
    pub fn check(self, handle: Handle, mark: bool, test: impl FnOnce(Leaf<'_>) -> bool) -> bool {
        let leaf = self.leaf(handle.leaf());
        self.read_live(leaf, mark, || leaf.handle() == handle && test(leaf)).is_some()
    }

    /// The leaf's handle, if it is live and `test` accepts that same generation of it. `test`
    /// may see a mixture of generations, and its answer is then ignored.
    #[inline(always)]
    fn read_live(self, leaf: Leaf<'_>, mark: bool, test: impl FnOnce() -> bool) -> Option<Handle> {
        // Acquire: pairs with the store in `write`, so the seat cannot still show an earlier
        // generation of this leaf.
        let version = leaf.version().load(Acquire);
        let seat = self.seat(leaf.seat());
        // Acquire: pairs with the exchange in `replace`, so a leaf that is seated is whole.
        let occupant = Occupant(seat.load(Acquire));
        if !occupant.is(leaf) || !test() {
            return None;
        }
        let handle = leaf.handle_at(version);
        // Acquire: pairs with the fence in `write`. If anything above came from a later
        // generation, the load below sees a later version.
        fence(Acquire);
        if leaf.version().load(Relaxed) != version {
            return None;
        }
        if mark {
            occupant.mark_used(seat);
        }
        Some(handle)
    }
}
