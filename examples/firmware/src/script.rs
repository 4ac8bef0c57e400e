//! Work that the host and a board both do on one arena image, and must agree on to the byte.
//!
//! The image file holds the arena after [`prepare`], the [`Note`] that it returned, and the arena
//! after [`carry_on`].

use shapetrie::{BufferInterner, Config, Handle, Phase};

use crate::pattern::{Dice, shape};

pub const CONFIG: Config = Config::new(24, 4).with_reserve(7).with_participants(2);

const KEYS: usize = 20;
const RESIDENTS: usize = 6;
const PHASE_NAME: &str = "loaded by the host";

/// The bits of a phase, and of the handle of each shape from key 0 on; little-endian.
pub type Note = [[u8; 8]; 1 + KEYS];

/// Fills an empty arena, with enough history that the handles' generations differ.
pub fn prepare(shapes: &BufferInterner) -> Note {
    churn(shapes, Dice(1));
    shapes.clear();
    let phase = shapes.open_phase(PHASE_NAME).expect("no phase is open");
    let mut note = [phase.to_bits().to_le_bytes(); _];
    for (key, bits) in note[1..].iter_mut().enumerate() {
        let handle = match &shape(key as u32) {
            shape if key < RESIDENTS => shapes.try_intern_in(phase, shape),
            shape => shapes.try_intern(shape),
        };
        *bits = handle.expect("there is room").to_bits().to_le_bytes();
    }
    note
}

/// Checks all that the note says, then closes its phase and evicts its shapes.
pub fn carry_on(shapes: &BufferInterner, [phase, handles @ ..]: &Note) {
    let phase = Phase::from_bits(u64::from_le_bytes(*phase)).expect("a phase");
    assert_eq!(shapes.phase_name(phase).as_deref(), Some(PHASE_NAME));
    for (key, bits) in handles.iter().enumerate() {
        let handle = Handle::from_bits(u64::from_le_bytes(*bits)).expect("a handle");
        let shape = shape(key as u32);
        assert_eq!(*shapes.resolve(handle).expect("the handle is live"), shape);
        assert_eq!(shapes.try_intern(&shape), Ok(handle));
        assert_eq!(shapes.is_resident(handle), key < RESIDENTS);
    }
    churn(shapes, Dice(2));
    shapes.close_phase(phase).expect("the phase is open");
    churn(shapes, Dice(3));
    shapes.audit().expect("the arena is whole");
}

fn churn(shapes: &BufferInterner, mut dice: Dice) {
    for _ in 0..500 {
        shapes.try_intern(&shape(dice.roll(100))).expect("nothing is pinned");
    }
}
