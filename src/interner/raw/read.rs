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

impl<'a> Arena<'a> {
    /// The shape's handle, if a plain descent finds it live.
    #[inline(always)]
    pub fn hit(self, words: &[i64], hash: u32) -> Option<Handle> {
        // Relaxed, here and in `guess_leaf`: a link is only a guess, which `read_live` checks.
        let root = Link(self.root(hash).load(Relaxed));
        // A root is never marked, so a link that is a leaf's id is that leaf.
        let leaf = match self.leaf_in_range(root.0) {
            Some(leaf) => leaf,
            None => self.guess_leaf(root, hash)?,
        };
        self.read_live(
            leaf,
            true,
            #[inline(always)]
            || self.holds_words(leaf, words),
        )
    }

    #[inline(always)]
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
            self.read_live(leaf, mark, || leaf.handle() == handle && test(leaf)).is_some()
        })
    }

    /// The leaf's handle, if it is live and `test` accepts that same generation of it. `test`
    /// may see a mixture of generations, and its answer is then ignored.
    #[inline(always)]
    fn read_live(self, leaf: Leaf<'_>, mark: bool, test: impl FnOnce() -> bool) -> Option<Handle> {
        // Acquire: pairs with the store in `write`, so the seat cannot still show an earlier
        // generation of this leaf.
        let version = leaf.version().load(Acquire);
        let seat = self.seats().get(leaf.seat() as usize)?;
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
