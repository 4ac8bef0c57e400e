//! The 32-bit links of the trie.

use super::Epoch;
use crate::interner::arena::{ID_BITS, ID_MASK};

/// Nothing, a leaf or a branch.
///
/// ```text
///  31       30       29       28..24   23..0
///  doomed   frozen   branch   test     leaf or branch id, 0 for nothing
/// ```
///
/// A link to a branch says which bit of the hash that branch tests. A *doomed* link leads to a
/// dead leaf and a *frozen* link is its sibling; a marked link never changes its target again.
///
/// No link to a branch is ever doomed. That pattern is left in a branch that has been retired,
/// with the epoch in its other bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(pub u32);

const BRANCH: u32 = 1 << 29;
/// In place of a hash bit: a chain, for shapes that the hash does not tell apart. Its left child
/// is always one leaf, and every other shape goes right.
const CHAIN: u32 = 31;
const RETIRED: u32 = Link::DOOMED | Link::FROZEN | BRANCH;

impl Link {
    pub const EMPTY: Self = Self(0);
    pub const FROZEN: u32 = 1 << 30;
    pub const DOOMED: u32 = 1 << 31;
    /// No path tests a bit twice, so none has more branches than this, chains apart.
    pub const MAX_TESTS: usize = CHAIN as usize;

    pub fn leaf(id: u32) -> Self {
        Self(id)
    }

    /// The node alone, without the test: what a call names.
    pub fn node(self) -> Self {
        Self(self.0 & (BRANCH | ID_MASK))
    }

    /// A link to a branch that separates two hashes, on the lowest bit in which they differ.
    pub fn branch(id: u32, difference: u32) -> Self {
        Self(BRANCH | difference.trailing_zeros().min(CHAIN) << ID_BITS | id)
    }

    /// What the left link of a branch becomes when the branch is retired.
    pub fn retired(epoch: Epoch) -> Self {
        Self(RETIRED | epoch.count())
    }

    /// When the branch with this left link was retired, if it was.
    pub fn retired_at(self) -> Option<Epoch> {
        (self.0 & RETIRED == RETIRED).then(|| Epoch::from_count(self.0))
    }

    pub fn id(self) -> u32 {
        self.0 & ID_MASK
    }

    pub fn is_branch(self) -> bool {
        self.0 & BRANCH != 0
    }

    /// The hash bit that this branch tests; `None` for a chain.
    #[inline]
    pub fn test(self) -> Option<u32> {
        Some(self.0 >> ID_BITS & CHAIN).filter(|&bit| bit != CHAIN)
    }

    /// The child of this branch that `hash` leads to; `None` for a chain.
    #[inline]
    pub fn side(self, hash: u32) -> Option<usize> {
        self.test().map(|bit| (hash >> bit & 1) as usize)
    }

    pub fn is_doomed(self) -> bool {
        self.0 & Self::DOOMED != 0
    }

    pub fn is_marked(self) -> bool {
        self != self.unmarked()
    }

    pub fn unmarked(self) -> Self {
        Self(self.0 & !(Self::FROZEN | Self::DOOMED))
    }
}
