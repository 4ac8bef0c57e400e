//! The trie: descending, linking a leaf, and unlinking one.
//!
//! A branch has two children and tests one bit of the hash. It appears where two leaves collide,
//! and goes when either child does. Removal needs no new node: it marks the branch's two links,
//! so that neither can change, and swings the link above to the survivor. Whoever meets a mark
//! finishes that removal.
//!
//! Every load of a link here is Acquire and pairs with the Release exchange that last changed it,
//! to see the node behind it whole.

use super::{Link, Pinned};
use crate::interner::{
    arena::Leaf,
    sync::{AcqRel, Acquire, AtomicU32, Relaxed, Release},
};

/// A link, and the value it was seen to hold.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    cell: &'a AtomicU32,
    pub link: Link,
}

impl<'a> Edge<'a> {
    #[inline]
    fn read(cell: &'a AtomicU32) -> Self {
        Self { cell, link: Link(cell.load(Acquire)) }
    }

    /// Release: publishes the node that `new` leads to, or the death of the leaf that it dooms.
    #[inline]
    fn swing(self, new: Link) -> bool {
        self.cell.compare_exchange(self.link.0, new.0, Release, Relaxed).is_ok()
    }
}

/// What a descent looks for.
#[derive(Clone, Copy)]
enum Target<'k> {
    Words(&'k [i64]),
    Leaf(u32),
}

/// Where a descent ended: at an unmarked link to a leaf or to nothing.
struct Spot<'a> {
    edge: Edge<'a>,
    /// The link to the branch that `edge` belongs to; `None` at a root.
    above: Option<Edge<'a>>,
    /// Whether the leaf there is the target, live or not.
    found: bool,
}

impl<'a> Pinned<'a> {
    #[inline(never)]
    fn descend(&self, hash: u32, target: Target<'_>) -> Spot<'a> {
        let is_target = |link: Link| match target {
            Target::Leaf(id) => link.id() == id,
            Target::Words(words) => link.id() != 0 && self.arena.leaf_holds(link.id(), words),
        };
        let root = self.arena.root(hash);
        let (mut edge, mut above) = (Edge::read(root), None);
        while edge.link.is_branch() {
            let children = self.arena.branch(edge.link.id());
            let side = edge.link.side(hash);
            let side =
                side.unwrap_or_else(|| usize::from(!is_target(Edge::read(&children[0]).link)));
            let child = Edge::read(&children[side & 1]);
            (edge, above) = if child.link.is_marked() {
                self.prune(edge);
                (Edge::read(root), None)
            } else {
                (child, Some(edge))
            };
        }
        Spot { edge, above, found: is_target(edge.link) }
    }

    /// As [`descend`](Self::descend) for these words, without a call if the root is empty.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn search(&self, words: &[i64], hash: u32) -> (Edge<'a>, bool) {
        let root = Edge::read(self.arena.root(hash));
        if root.link == Link::EMPTY {
            return (root, false);
        }
        let spot = self.descend(hash, Target::Words(words));
        (spot.edge, spot.found)
    }

    /// Whether a leaf with these words is in the trie, live or not.
    #[inline]
    pub fn is_linked(&self, words: &[i64], hash: u32) -> bool {
        self.search(words, hash).1
    }

    /// Puts a written leaf where a descent for its words ended; `false` if that link has changed.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn link(&self, edge: Edge<'_>, leaf: Leaf<'_>, hash: u32) -> bool {
        if edge.link == Link::EMPTY {
            edge.swing(Link::leaf(leaf.id))
        } else {
            self.split(edge, leaf, hash)
        }
    }

    #[inline(never)]
    fn split(&self, edge: Edge<'_>, leaf: Leaf<'_>, hash: u32) -> bool {
        let (old, new) = (edge.link, Link::leaf(leaf.id));
        let difference = hash ^ self.arena.leaf(old.id()).hash().load(Relaxed);
        let goes_left = Link::branch(0, difference).side(hash) == Some(0);
        let [left, right] = if goes_left { [new, old] } else { [old, new] };
        let branch = self.take_branch(leaf, left);
        // Relaxed: the swing below publishes the branch.
        self.arena.branch(branch)[1].store(right.0, Relaxed);
        let linked = edge.swing(Link::branch(branch, difference));
        if !linked {
            self.free_branch(branch);
        }
        linked
    }

    /// Sees to it that a dead leaf is out of the trie. Whoever takes it out retires it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn unlink(&self, leaf: Leaf<'_>) {
        let hash = leaf.hash().load(Relaxed);
        loop {
            let root = Edge::read(self.arena.root(hash));
            if root.link != Link::leaf(leaf.id) {
                if self.unlink_from_branch(leaf.id, hash) {
                    return;
                }
            } else if root.swing(Link::EMPTY) {
                return self.retire(leaf, 0);
            }
        }
    }

    /// `false` if the trie changed meanwhile.
    #[cfg_attr(not(target_os = "none"), inline(never))]
    fn unlink_from_branch(&self, leaf: u32, hash: u32) -> bool {
        let Spot { edge, above, found } = self.descend(hash, Target::Leaf(leaf));
        !found
            || above.is_some_and(|above| {
                edge.swing(Link(edge.link.0 | Link::DOOMED)) && self.prune(above) == Some(leaf)
            })
    }

    /// Replaces a branch that has a doomed child by its other child. Gives the leaf that went, or
    /// `None` if the link above had changed.
    fn prune(&self, above: Edge<'_>) -> Option<u32> {
        let [left, right] = self.arena.branch(above.link.id());
        let left = Edge::read(left);
        let (doomed, survivor) =
            if left.link.is_doomed() { (left, right) } else { (Edge::read(right), left.cell) };
        debug_assert!(doomed.link.is_doomed());
        // Release: whoever sees this mark also sees the doom that it answers.
        // Acquire: the survivor may be newer than any link that we have read.
        let survivor = Link(survivor.fetch_or(Link::FROZEN, AcqRel));
        // If the survivor is doomed too, it loses its mark, and its remover marks it again.
        above.swing(survivor.unmarked()).then(|| {
            self.retire(self.arena.leaf(doomed.link.id()), above.link.id());
            doomed.link.id()
        })
    }
}
