//! Epochs from a fixed table inside the arena.

use super::{Epochs, sealed::Source};
use crate::interner::{
    arena::Arena,
    raw::{Epoch, LanePin},
};

/// The default epoch source: the table of participants inside the arena. It needs no heap and no
/// registration, so it serves interrupt handlers and shared memory.
///
/// A guard borrows any free lane of the table for as long as it lasts. When all lanes are taken,
/// guards share two counters.
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedEpochs;

impl Epochs for FixedEpochs {}

impl Source for FixedEpochs {
    type Pin<'a> = LanePin<'a>;

    fn pin<'a>(&'a self, arena: Arena<'a>) -> LanePin<'a> {
        LanePin::new(arena)
    }

    fn lets_pass(&self, _: Epoch) -> bool {
        true
    }
}
