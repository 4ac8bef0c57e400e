//! What backs every storage under loom or shuttle.

use crate::interner::arena::{Arena, Layout, ModelMemory};

#[derive(Debug)]
pub struct Model {
    memory: ModelMemory,
    layout: Layout,
}

impl Model {
    pub fn new(layout: Layout) -> Self {
        Self { memory: ModelMemory::new(&layout), layout }
    }

    pub fn arena(&self) -> Arena<'_> {
        // SAFETY: the memory was made, zeroed, for this layout.
        unsafe { Arena::new(self.memory.block(), &self.layout) }
    }
}
