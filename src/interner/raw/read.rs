//! Hits, which name nothing and write nothing.
//!
//! Any node may be reused under such a reader. That can only send it to the wrong leaf, or to
//! none: whatever leaf it reaches, it checks that the leaf is live and holds the wanted shape
//! within one generation. A miss here proves nothing, and the search of a [`Call`](super::Call)
//! follows.

use super::{Link, Occupant};
use crate::interner::{
    Handle,
    arena::{Arena, Leaf},
    sync::{Acquire, Relaxed, fence},
};

impl<'a> Arena<'a> {
    /// The handle of the live leaf that a plain descent finds, if `test` accepts the leaf.
    #[inline(always)]
    pub fn hit(self, hash: u32, test: impl FnOnce(Leaf<'_>) -> bool) -> Option<Handle> {
        // Relaxed, here and in `guess_leaf`: a link is only a guess, which `read_live` checks.
        let root = Link(self.root(hash).load(Relaxed));
        // A root is never marked, so a link that is a leaf's id is that leaf.
        let leaf = match self.leaf_in_range(root.0) {
            Some(leaf) => leaf,
            None => self.guess_leaf(root, hash)?,
        };
        self.read_live(leaf, true, test)
    }

    #[inline]
    fn guess_leaf(self, mut link: Link, hash: u32) -> Option<Leaf<'a>> {
        // Bounded, because reused branches can form a cycle.
        for _ in 0..Link::MAX_TESTS {
            if !link.is_branch() {
                break;
            }
            link = Link(self.branch(link.id())[link.side(hash)?].load(Relaxed));
        }
        self.leaf_in_range(link.unmarked().0)
    }

    /// Whether the handle is live and `test` accepts its leaf. With `mark`, counts as a use.
    #[inline]
    pub fn check(self, handle: Handle, mark: bool, test: impl FnOnce(Leaf<'_>) -> bool) -> bool {
        self.leaf_in_range(handle.leaf()).is_some_and(|leaf| {
            self.read_live(leaf, mark, |leaf| leaf.handle() == handle && test(leaf)).is_some()
        })
    }

    /// The leaf's handle, if it is live and `test` accepts that same generation of it. `test`
    /// may see a mixture of generations, and its answer is then ignored.
    #[inline(always)]
    fn read_live(
        self,
        leaf: Leaf<'_>,
        mark: bool,
        test: impl FnOnce(Leaf<'_>) -> bool,
    ) -> Option<Handle> {
        // Acquire: pairs with the fence in `try_take`, so the seat cannot still show an earlier
        // generation of this leaf.
        let version = leaf.version().load(Acquire);
        let seat = self.seats().get(leaf.seat() as usize)?;
        // Acquire: pairs with the exchange in `replace`, so a leaf that is seated is whole.
        let occupant = Occupant(seat.load(Acquire));
        if !occupant.is(leaf) || !test(leaf) {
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

    /// Whether a leaf that the caller has named, or reads under a pin, is live with this handle.
    /// With `mark`, counts as a use.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub(super) fn seated_as(self, leaf: Leaf<'_>, handle: Handle, mark: bool) -> bool {
        let seat = self.seat(leaf.seat());
        // Acquire: pairs with the exchange in `replace`. The generation is read after this, when
        // the name or the pin keeps it from changing.
        let occupant = Occupant(seat.load(Acquire));
        let is_seated = occupant.is(leaf) && leaf.handle() == handle;
        if is_seated && mark {
            occupant.mark_used(seat);
        }
        is_seated
    }

    /// Whether the leaf is in its seat, in whichever generation.
    pub fn is_live(self, leaf: Leaf<'_>) -> bool {
        // Relaxed: nothing is read on the strength of this, and callers fence where order matters.
        Occupant(self.seat(leaf.seat()).load(Relaxed)).is(leaf)
    }
}
