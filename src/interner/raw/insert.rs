//! Finding or inserting a shape, for a caller whose hit has failed.

use super::{
    Attachments, Call, Cause, Claim, Link, Shortage, Tally, books::Change, call::Role,
    seat::Proposal, trie::Edge,
};
use crate::{
    Shape,
    interner::{
        Handle,
        sync::{SeqCst, fence},
    },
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
    pub fn intern(
        &mut self,
        shape: &Shape,
        hash: u32,
        phase: Option<Claim>,
        attached: Option<&dyn Attachments>,
    ) -> Result<Interned, Setback> {
        let (arena, (edge, found)) = (self.arena, self.search(shape.words(), hash));
        if found {
            return self.adopt(edge, phase);
        }
        // The leaf comes first, so that nothing is evicted for a shape with no slot.
        let candidate = self.find_spare(attached).map_err(Setback::Shortage)?;
        let chosen = self.choose_seat().ok_or(Setback::AllResident)?;
        // Taking the leaf is the fence for this name.
        self.name(Role::Replaced, chosen.replaces.node());
        let mut spare = self.try_take(candidate, attached).ok_or(Setback::Overtaken)?;
        let proposal @ Proposal { seat, replaces } =
            self.confirm(chosen).ok_or(Setback::Overtaken)?;

        let (leaf, old) = (spare.leaf, arena.leaf(replaces.kept_leaf(seat)));
        arena.write(leaf, shape, hash, seat);
        leaf.propose(proposal, phase.map_or(0, Claim::bits));
        // Linking the leaf publishes this name to whoever retires it.
        self.name(Role::New, Link::leaf(leaf.id));
        let leaves = replaces.leaf().map_or(0, |_| arena.word_count(old));
        let change = Change { seat, leaves, enters: shape.words().len() };
        self.book_attempt(change);
        let linked = arena.link(edge, leaf, hash);
        let seated = matches!(linked, Ok(true)) && self.settle_own(leaf, proposal, phase.is_some());
        self.book_outcome(change, seated, Cause::Evicted);
        let handle = leaf.handle();
        // What is left to do concerns the leaf that goes into the spare cell, which we own.
        self.forget_all();

        if !seated {
            match linked {
                Ok(true) => self.unlink(leaf),
                _ => leaf.mark_unseen(),
            }
            return Err(linked.map_or_else(Setback::Shortage, |_| Setback::Overtaken));
        }
        if phase.is_some() {
            arena.add_to_tally(Tally::Resident, seat, 1);
        }
        let was_vacated = leaves == 0 && !replaces.is_unwritten();
        if was_vacated {
            // Pairs with the fence of whoever named the vacancy's leaf, as an unlinking's does.
            fence(SeqCst);
        }
        if old.is_in_use() {
            self.unlink(old);
        }
        self.evicted = replaces.leaf().unwrap_or(0);
        spare.trade_for(old, was_vacated);
        Ok(Interned { handle, stored: true })
    }

    /// The handle of the leaf that a search found, made live and resident if need be. If the leaf
    /// is dead, gets it out of the way.
    #[cold]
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
