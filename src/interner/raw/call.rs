//! A call that changes the arena, and the nodes that it names.
//!
//! To rely on a node, a call names it, fences, and then checks that the node is still where it was
//! found. From then on the node is not reused until the name is taken back (I5).

use super::{Link, Occupant, lanes::free_lane};
use crate::interner::{
    Handle,
    arena::{Arena, Lane, Leaf},
    sync::{Acquire, Relaxed, Release, SeqCst, fence},
};

/// Why a call names a node. It has one name for each role, so that a stall holds back at most
/// three leaves (I9).
#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    /// The leaf that a search or a handle led to.
    Found,
    /// The leaf of the seat that a proposal is for.
    Replaced,
    /// The call's own new leaf.
    New,
    /// A descent names its branches with these two in turn.
    EvenBranch,
    OddBranch,
}

impl Role {
    pub(super) fn other_branch(self) -> Self {
        if let Self::EvenBranch = self { Self::OddBranch } else { Self::EvenBranch }
    }
}

/// One participant at work. It must not be leaked, and is never handed to a user.
#[derive(Debug)]
pub struct Call<'a> {
    pub(super) arena: Arena<'a>,
    /// The call's own lane, or else the shared one, which lends only its hints and its counter.
    pub(super) lane: Lane<'a>,
    pub(super) lane_number: u32,
    pub(super) has_own_lane: bool,
    /// The names of a call that has no lane of its own.
    counted: [Link; Lane::NAMES],
    /// The leaf whose shape this call has evicted, or 0.
    pub(super) evicted: u32,
}

impl<'a> Call<'a> {
    /// Never fails and never waits.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn begin(arena: Arena<'a>) -> Self {
        let own = arena.take_lane_for_call();
        let (lane_number, has_own_lane) = (own.unwrap_or(arena.shared_lane()), own.is_some());
        // No node has the id 0. These are not all alike, so that firmware needs no `memset`.
        let counted =
            [Link::EMPTY, Link::EMPTY, Link::EMPTY, Link::branch(0, 1), Link::branch(0, 1)];
        Self {
            arena,
            lane: arena.lane(lane_number),
            lane_number,
            has_own_lane,
            counted,
            evicted: 0,
        }
    }

    /// The leaf whose shape this call has evicted. No call evicts two.
    pub fn evicted(&self) -> Option<Leaf<'a>> {
        self.arena.leaf_in_range(self.evicted)
    }

    /// Names a node in place of the last one in this role. The caller fences before it checks.
    pub(super) fn name(&mut self, role: Role, node: Link) {
        if self.has_own_lane {
            // Release: pairs with the load in `is_named_in_a_lane`, which frees the earlier node.
            self.lane.names()[role as usize].store(node.0, Release);
        } else {
            self.count(role as usize, node);
        }
    }

    #[cold]
    fn count(&mut self, role: usize, node: Link) {
        if let Some(name) = self.counted.get_mut(role) {
            let earlier = core::mem::replace(name, node);
            self.arena.count_user(node, 1);
            self.arena.count_user(earlier, -1);
        }
    }

    /// Names a node. If it is then seen to be still in its place, the call can rely on it.
    pub(super) fn announce(&mut self, role: Role, node: Link) {
        self.name(role, node);
        // Pairs with the fence after the node's unlinking: whoever would reuse the node sees the
        // name, or the caller's check sees that the node has gone.
        fence(SeqCst);
    }

    /// Takes back every name.
    pub(super) fn forget_all(&mut self) {
        if self.has_own_lane {
            // Release: as in `name`, with one barrier for all.
            fence(Release);
            self.lane.names().iter().for_each(|name| name.store(Link::EMPTY.0, Relaxed));
        } else {
            (0..Lane::NAMES).for_each(|role| self.count(role, Link::EMPTY));
        }
    }

    /// The leaf of a live handle, which this call can rely on until it finds another.
    pub fn live_leaf(&mut self, handle: Handle) -> Option<Leaf<'a>> {
        let leaf = self.arena.leaf_in_range(handle.leaf())?;
        self.announce(Role::Found, Link::leaf(leaf.id));
        self.arena.seated_as(leaf, handle, false).then_some(leaf)
    }

    /// As [`live_leaf`](Self::live_leaf), for a shape that stays in a seat throughout.
    pub fn leaf_in_seat(&mut self, seat: u32) -> Option<Leaf<'a>> {
        let seat = self.arena.seat(seat);
        // Relaxed: a guess, which the second load checks.
        let leaf = self.arena.leaf(Occupant(seat.load(Relaxed)).leaf()?);
        self.announce(Role::Found, Link::leaf(leaf.id));
        // Acquire: pairs with the exchange in `replace`, to read the leaf.
        Occupant(seat.load(Acquire)).is(leaf).then_some(leaf)
    }
}

impl Drop for Call<'_> {
    #[cfg_attr(target_os = "none", inline(never))]
    fn drop(&mut self) {
        self.forget_all();
        if self.has_own_lane {
            free_lane(self.lane);
        }
    }
}
