//! Writing the arena image that `script` describes.

use anyhow::Result;
use shapetrie::BufferInterner;

use crate::{
    memory::Region,
    script::{self, CONFIG},
};

#[expect(unsafe_code)]
pub fn build() -> Result<Vec<u8>> {
    let mut memory = Region::<{ CONFIG.arena_bytes() }>::zeroed();
    // SAFETY: the region is ours, and the interner is gone before its bytes are read.
    let note = script::prepare(&unsafe { BufferInterner::format(memory.as_ptr(), CONFIG) }?);
    let before = *memory.bytes();
    // SAFETY: as above, and it holds the arena that was just formatted.
    script::carry_on(&unsafe { BufferInterner::attach(memory.as_ptr()) }?, &note);
    Ok([&before, note.as_flattened(), memory.bytes()].concat())
}
