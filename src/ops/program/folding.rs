//! Bounding the folded constants that a plan keeps.
//!
//! A step whose reads are all known runs while planning, and the plan keeps its result if a later
//! step reads it. An unrolled loop could so keep one for every turn. Once a plan keeps more than its
//! allowance, a step with a large result stays a step, and its result shares the workspace.

use super::{Program, Tensor};

/// A result up to this size is always folded, since shapes and conditions are made from such.
const SMALL_BYTES: usize = 256;

/// The allowance of each outermost loop.
const LOOP_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Folding {
    /// The bytes of the folded constants that the steps so far read.
    kept: usize,
    /// The same count at the start of the outermost loop, or `None` outside all loops.
    before_loop: Option<usize>,
    /// Whether results go to the graph's shared constants, which have a bound of their own.
    pub is_shared: bool,
}

impl Folding {
    pub fn note_kept(&mut self, read: &Tensor) {
        self.kept = self.kept.saturating_add(read.held().map_or(0, |held| held.claim_folded()));
    }
}

impl Program<'_> {
    /// Says whether the steps that follow are within a loop.
    pub(crate) fn set_in_loop(&mut self, is_in_loop: bool) {
        let Folding { kept, before_loop, .. } = &mut self.folding;
        *before_loop = is_in_loop.then(|| before_loop.unwrap_or(*kept));
    }

    /// Whether a step with known reads may run now, given the size of its largest result.
    pub(super) fn may_fold(&self, largest: Option<usize>) -> bool {
        let Folding { kept, before_loop, is_shared } = self.folding;
        let allowance = self.setting.derived.map_or(usize::MAX, |derived| derived.limit());
        self.generator.is_some()
            || is_shared
            || largest.is_none_or(|bytes| bytes <= SMALL_BYTES)
            || kept <= allowance && before_loop.is_none_or(|before| kept - before <= LOOP_BYTES)
    }
}
