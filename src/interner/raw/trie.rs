//! The trie: descending, linking a leaf, and unlinking one.
//!
//! A branch has two children and tests one bit of the hash. It appears where two leaves collide,
//! and goes when either child does. Removal needs no new node: it marks the branch's two links,
//! so that neither can change, and swings the link above to the survivor. Whoever meets a mark
//! finishes that removal.
//!
//! A descent names each node before it looks inside. An unmarked link lies in a root, or in a
//! branch that is still in the trie, so finding it unchanged proves that its node is too (I5).
//!
//! A descent can lose the name of the branch in which the link above its place lies, and then still
//! swing that link to finish a removal. That is safe: a new branch is never put above an old one,
//! so a branch that has been reused cannot hold a link to the one that is still named (I2).

use super::{Call, Link, Shortage, call::Role};
use crate::interner::{
    arena::{Arena, Leaf},
    sync::{AcqRel, Acquire, AtomicU32, Relaxed, Release, exchange_and_fence},
};

/// A link, and the value it was seen to hold.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    cell: &'a AtomicU32,
    pub link: Link,
}

impl<'a> Edge<'a> {
    fn read(cell: &'a AtomicU32) -> Self {
        // Acquire: pairs with the exchange that last changed the link, to see its node whole.
        Self { cell, link: Link(cell.load(Acquire)) }
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn swing(self, new: Link) -> bool {
        // Release: publishes the node that `new` leads to, or the death of the leaf that it dooms.
        self.cell.compare_exchange(self.link.0, new.0, Release, Relaxed).is_ok()
    }

    /// Swings the link past nodes that are to be retired. The fence pairs with the one after each
    /// naming or pinning, and comes before their stamp is read (I6).
    fn cut(self, new: Link) -> bool {
        exchange_and_fence(self.cell, self.link.0, new.0)
    }
}

/// What a descent looks for.
#[derive(Clone, Copy)]
enum Sought<'k> {
    Words(&'k [i64]),
    Leaf(u32),
}

/// Where a descent ended: at an unmarked link to a leaf or to nothing.
struct Spot<'a> {
    edge: Edge<'a>,
    /// The link to the branch that `edge` belongs to; `None` at a root.
    above: Option<Edge<'a>>,
    /// Whether the leaf there is the one sought, live or not.
    found: bool,
}

impl<'a> Call<'a> {
    /// Names the node that an edge leads to; `false` if the link has changed meanwhile.
    fn follow(&mut self, role: Role, edge: Edge<'_>) -> bool {
        self.announce(role, edge.link.node());
        Edge::read(edge.cell).link == edge.link
    }

    /// Leaves the last branch named and, when it seeks words, the leaf too.
    fn descend(&mut self, hash: u32, sought: Sought<'_>) -> Spot<'a> {
        let (arena, root) = (self.arena, self.arena.root(hash));
        let (mut cell, mut above, mut role) = (root, None, Role::EvenBranch);
        // The right link of a chain, while its left one is looked at.
        let mut rest = None;
        loop {
            let edge = Edge::read(cell);
            if let Some(above) = above.take_if(|_| edge.link.is_marked()) {
                arena.prune(above);
                (cell, rest) = (root, None);
            } else if edge.link.is_branch() {
                if self.follow(role, edge) {
                    let (children, side) = (arena.branch(edge.link.id()), edge.link.side(hash));
                    (cell, above) = (&children[side.unwrap_or(0) & 1], Some(edge));
                    rest = side.is_none().then_some(&children[1]);
                    role = role.other_branch();
                }
            } else {
                let found = match sought {
                    Sought::Leaf(id) => edge.link.id() == id,
                    Sought::Words(_) if edge.link == Link::EMPTY => false,
                    Sought::Words(_) if !self.follow(Role::Found, edge) => continue,
                    Sought::Words(words) => arena.holds_words(arena.leaf(edge.link.id()), words),
                };
                match rest.take() {
                    Some(right) if !found => cell = right,
                    _ => return Spot { edge, above, found },
                }
            }
        }
    }

    /// Where these words belong, and whether a leaf that holds them is there, live or not.
    pub(super) fn search(&mut self, words: &[i64], hash: u32) -> (Edge<'a>, bool) {
        let root = Edge::read(self.arena.root(hash));
        if root.link == Link::EMPTY {
            return (root, false);
        }
        let spot = self.descend(hash, Sought::Words(words));
        (spot.edge, spot.found)
    }

    /// Where a leaf belongs that is not in the trie, and whose words no leaf there has.
    pub(super) fn place_for(&mut self, leaf: Leaf<'_>, hash: u32) -> Edge<'a> {
        self.descend(hash, Sought::Leaf(leaf.id)).edge
    }

    /// Sees to it that a dead leaf, which the caller names or owns, is out of the trie. Whoever
    /// takes it out retires it.
    pub(super) fn unlink(&mut self, leaf: Leaf<'_>) {
        let (arena, hash) = (self.arena, leaf.hash().load(Relaxed));
        loop {
            let root = Edge::read(arena.root(hash));
            if root.link == Link::leaf(leaf.id) {
                if root.cut(Link::EMPTY) {
                    return arena.retire(leaf, None);
                }
                continue;
            }
            let Spot { edge, above, found } = self.descend(hash, Sought::Leaf(leaf.id));
            let is_pruned = |above| {
                edge.swing(Link(edge.link.0 | Link::DOOMED)) && arena.prune(above) == Some(leaf.id)
            };
            if !found || above.is_some_and(is_pruned) {
                return;
            }
        }
    }
}

impl Arena<'_> {
    /// Puts a written leaf where a search for its words ended; `false` if that link has changed.
    pub(super) fn link(self, edge: Edge<'_>, leaf: Leaf<'_>) -> Result<bool, Shortage> {
        let (old, new) = (edge.link, Link::leaf(leaf.id));
        if old == Link::EMPTY {
            return Ok(edge.swing(new));
        }
        let hash = leaf.hash().load(Relaxed);
        let difference = hash ^ self.leaf(old.id()).hash().load(Relaxed);
        let goes_left = Link::branch(0, difference).side(hash) == Some(0);
        let [left, right] = if goes_left { [new, old] } else { [old, new] };
        let branch = self.take_branch(leaf, left)?;
        // Relaxed: the swing below publishes the branch.
        self.branch(branch)[1].store(right.0, Relaxed);
        let linked = edge.swing(Link::branch(branch, difference));
        if !linked {
            self.give_back_branch(branch);
        }
        Ok(linked)
    }

    /// Replaces a named branch that has a doomed child by its other child. Gives the leaf that
    /// went, or `None` if the link above had changed, as it has if the branch is retired already.
    fn prune(self, above: Edge<'_>) -> Option<u32> {
        let [left, right] = self.branch(above.link.id());
        let left = Edge::read(left);
        let (doomed, survivor) =
            if left.link.is_doomed() { (left, right) } else { (Edge::read(right), left.cell) };
        debug_assert!(doomed.link.is_doomed());
        // Release: whoever sees this mark also sees the doom that it answers.
        // Acquire: the survivor may be newer than any link that we have read.
        let survivor = Link(survivor.fetch_or(Link::FROZEN, AcqRel));
        // If the survivor is doomed too, it loses its mark, and its remover marks it again.
        above.cut(survivor.unmarked()).then(|| {
            self.retire(self.leaf(doomed.link.id()), Some(above.link.id()));
            doomed.link.id()
        })
    }
}
