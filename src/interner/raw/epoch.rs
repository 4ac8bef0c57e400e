//! The epoch, and what it says of a retired node.

use crate::interner::{
    arena::{Arena, Header},
    sync::Acquire,
};

/// A 29-bit count that wraps, kept above three bits that its holder may use as a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch(u32);

impl Epoch {
    pub const TAG_BITS: u32 = 3;
    const STEP: u32 = 1 << Self::TAG_BITS;

    /// The steps that a retired node waits. Its stamp was read after it left the trie, so the second
    /// step looked at the lanes when nobody new could reach the node any more (I6).
    pub const GRACE: u32 = 2;

    pub fn untag(cell: u32) -> Self {
        Self(cell & !(Self::STEP - 1))
    }

    pub fn tag_of(cell: u32) -> u32 {
        cell & (Self::STEP - 1)
    }

    pub fn tag(self, tag: u32) -> u32 {
        self.0 | tag
    }

    pub fn count(self) -> u32 {
        self.0 >> Self::TAG_BITS
    }

    /// The epoch with the low 29 bits of `count`.
    pub fn from_count(count: u32) -> Self {
        Self(count << Self::TAG_BITS)
    }

    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(Self::STEP))
    }

    /// Whether `cell` has this tag, under an epoch that is fewer than [`GRACE`](Self::GRACE) steps
    /// before this one. After a wrap a very old epoch looks recent again for two steps, which is
    /// the safe mistake.
    pub fn is_shortly_after(self, cell: u32, tag: u32) -> bool {
        // Another tag leaves low bits, which the rotation makes high.
        self.tag(tag).wrapping_sub(cell).rotate_right(Self::TAG_BITS) < Self::GRACE
    }
}

/// The arena's epoch, with what the step into it saw.
#[derive(Clone, Copy, Debug)]
pub struct Now(pub(super) u32);

impl Now {
    /// The tag of an epoch that began while some lane lagged behind.
    pub(super) const PASSED_A_LANE: u32 = 1;

    pub fn epoch(self) -> Epoch {
        Epoch::untag(self.0)
    }

    /// Whether a lane may still name a node whose grace is over (I7).
    pub fn has_laggards(self) -> bool {
        self.0 & Self::PASSED_A_LANE != 0
    }
}

impl Arena<'_> {
    #[inline]
    pub fn now(self) -> Now {
        // Acquire: pairs with the exchange in `advance`, to come after all that its scan saw end.
        Now(self.header(Header::Epoch).load(Acquire))
    }
}
