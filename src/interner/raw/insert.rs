//! Finding or inserting a shape, for a caller whose hit has failed.

use super::{
    Attachments, Call, Cause, Claim, Link, Patience, Shortage, Slot, Tally, books::Change,
    call::Role, seat::Proposal, trie::Edge,
};
use crate::{
    Shape,
    interner::{Handle, arena::Leaf},
};

/// A shape's handle, and whether this call stored the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Interned {
    /// The shape's handle.
    pub handle: Handle,
    /// Of all the calls that give one handle, exactly one says `true`.
    pub stored: bool,
}

/// Why one attempt did not give a handle.
#[derive(Clone, Copy, Debug)]
pub enum Setback {
    /// Another participant's exchange came first, or the attempt cleared a dead leaf away.
    Overtaken,
    /// The lane's next leaf still waits for the epoch, which is cheaper to move than a search is.
    Unripe,
    Shortage(Shortage),
    AllResident,
}

impl Call<'_> {
    /// The live shape with these words. Unlike a miss in `hit`, `None` is exact.
    pub fn find(&mut self, words: &[i64], hash: u32, mark: bool) -> Option<Handle> {
        let (edge, found) = self.search(words, hash);
        let leaf = found.then(|| self.arena.leaf(edge.link.id()))?;
        Some(leaf.handle()).filter(|&handle| self.arena.seated_as(leaf, handle, mark))
    }

    /// Whether a leaf with these words is in the trie, live or not.
    pub fn is_linked(&mut self, words: &[i64], hash: u32) -> bool {
        self.search(words, hash).1
    }

    /// One attempt to find or insert a shape that fits a leaf, and to give it a phase's claim.
    ///
    /// A frame of its own would take a miss from C past its limit of stack on a board.
    #[cfg_attr(target_os = "none", inline(always))]
    pub fn intern(
        &mut self,
        shape: &Shape,
        hash: u32,
        phase: Option<Claim>,
        attached: Option<&dyn Attachments>,
        patience: Patience,
    ) -> Result<Interned, Setback> {
        let next @ (_, slot) = self.next_spare(attached);
        if (slot, patience) == (Slot::Young, Patience::FirstAttempt) {
            return Err(Setback::Unripe);
        }
        let (edge, found) = self.search(shape.words(), hash);
        if found {
            return self.adopt(edge, phase);
        }
        // The leaf comes first, so that nothing is evicted for a shape with no slot.
        let candidate = self.find_spare(next, attached).map_err(Setback::Shortage)?;
        self.count_turn();
        let chosen = self.choose_seat(patience).ok_or(Setback::AllResident)?;
        // Taking the leaf is the fence for this name.
        self.name(Role::Replaced, chosen.replaces.node());
        let mut spare = self.try_take(candidate, attached).ok_or(Setback::Overtaken)?;
        let proposal = self.confirm(chosen).ok_or(Setback::Overtaken)?;

        let (leaf, replaces) = (spare.leaf, proposal.replaces);
        self.arena.write(leaf, shape, hash, proposal.seat);
        let handle = leaf.handle();
        let seated = self.publish(leaf, edge, proposal, phase);
        // What is left to do concerns the leaf that goes into the spare cell, which we own.
        self.forget_all();
        let mut loser = leaf;
        if seated.is_ok() {
            let was_vacated = replaces.leaf().is_none() && !replaces.is_unwritten();
            loser = self.arena.leaf(replaces.kept_leaf(proposal.seat));
            self.evicted = replaces.leaf().unwrap_or(0);
            spare.trade_for(loser, was_vacated);
        }
        if loser.is_in_use() {
            self.unlink(loser);
        }
        seated.map(|()| Interned { handle, stored: true })
    }

    /// Links a written leaf where the search ended, and carries out its proposal.
    #[cfg_attr(target_os = "none", inline(never))]
    fn publish(
        &mut self,
        leaf: Leaf<'_>,
        edge: Edge<'_>,
        proposal @ Proposal { seat, replaces }: Proposal,
        phase: Option<Claim>,
    ) -> Result<(), Setback> {
        let arena = self.arena;
        leaf.propose(proposal, phase.map_or(0, Claim::bits));
        // Linking the leaf publishes this name to whoever retires it.
        self.name(Role::New, Link::leaf(leaf.id));
        let leaves = replaces.leaf().map_or(0, |id| arena.word_count(arena.leaf(id)));
        let change = Change { seat, leaves, enters: arena.word_count(leaf) };
        self.book_attempt(change);
        let linked = arena.link(edge, leaf);
        let seated = matches!(linked, Ok(true)) && self.settle_own(leaf, proposal, phase.is_some());
        self.book_outcome(change, seated, Cause::Evicted);
        if seated && phase.is_some() {
            arena.add_to_tally(Tally::Resident, seat, 1);
        }
        if !matches!(linked, Ok(true)) {
            leaf.mark_unseen();
        }
        linked.map_err(Setback::Shortage)?;
        seated.then_some(()).ok_or(Setback::Overtaken)
    }

    /// The handle of the leaf that a search found, made live and resident if need be. If the leaf
    /// is dead, gets it out of the way.
    #[inline(always)]
    fn adopt(&mut self, edge: Edge<'_>, phase: Option<Claim>) -> Result<Interned, Setback> {
        let leaf = self.arena.leaf(edge.link.id());
        let handle = leaf.handle();
        if self.settle(leaf)
            && self.arena.seated_as(leaf, handle, true)
            && phase.is_none_or(|phase| self.claim(leaf, phase).is_ok())
        {
            return Ok(Interned { handle, stored: false });
        }
        self.unlink(leaf);
        Err(Setback::Overtaken)
    }
}
