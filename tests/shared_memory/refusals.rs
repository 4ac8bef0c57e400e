//! Each way in which attaching is refused.

use std::{fs, ptr::NonNull};

use shapetrie::{
    BufferInterner, Config, Shape,
    interner::{ArenaError, ShapeHasher, WordHasher},
};

use crate::{CONFIG, Mapping, arena_file};

const BYTES: usize = CONFIG.arena_bytes();

// Header cells, whose places `format.rs` pins.
const MAGIC: usize = 0;
const VERSION: usize = 1;
const CAPACITY: usize = 2;
const MAX_RANK: usize = 3;
const RESERVE: usize = 4;
const PARTICIPANTS: usize = 5;
const LINES: usize = 6;

/// Formats an arena, edits its bytes, and attaches to the result.
fn attach_after<H: ShapeHasher>(edit: impl FnOnce(&mut Vec<u8>)) -> Result<Config, ArenaError> {
    let file = arena_file();
    // SAFETY: the file is new.
    unsafe { Mapping::of(file.path()).format() };
    let mut bytes = fs::read(&file).unwrap();
    edit(&mut bytes);
    fs::write(&file, bytes).unwrap();
    Mapping::of(file.path()).attach::<H>().map(|shapes| shapes.config())
}

fn attach_with_cell(cell: usize, value: u32) -> Result<Config, ArenaError> {
    attach_after::<WordHasher>(|bytes| bytes.as_chunks_mut().0[cell] = value.to_ne_bytes())
}

#[test]
fn an_intact_arena_is_accepted_with_or_without_room_to_spare() {
    assert_eq!(attach_after::<WordHasher>(|_| ()), Ok(CONFIG));
    assert_eq!(attach_after::<WordHasher>(|bytes| bytes.extend([0xff; 100])), Ok(CONFIG));
}

#[test]
fn a_missing_or_byte_swapped_magic_number() {
    for found in [0, u32::from_be_bytes(*b"SHPT")] {
        assert_eq!(attach_with_cell(MAGIC, found), Err(ArenaError::NotFormatted { found }));
    }
}

#[test]
fn another_version() {
    let refusal = attach_with_cell(VERSION, 99);
    assert!(matches!(refusal, Err(ArenaError::Version { found: 99, .. })), "{refusal:?}");
}

#[test]
fn settings_that_disagree_with_the_size() {
    let like = |config: Config| config.with_reserve(16).with_participants(2);
    for (cell, value, implied) in [
        (CAPACITY, 32, like(Config::new(32, 4))),
        (MAX_RANK, 3, like(Config::new(64, 3))),
        (RESERVE, 8, CONFIG.with_reserve(8)),
        (PARTICIPANTS, 3, CONFIG.with_participants(3)),
    ] {
        let (found, expected) = (BYTES as u64, implied.arena_bytes() as u64);
        assert_eq!(attach_with_cell(cell, value), Err(ArenaError::Geometry { found, expected }));
    }
    let expected = BYTES as u64;
    assert_eq!(attach_with_cell(LINES, 1), Err(ArenaError::Geometry { found: 64, expected }));
}

#[test]
fn settings_out_of_range() {
    for (cell, value) in [(CAPACITY, 0), (MAX_RANK, 33), (RESERVE, 0), (PARTICIPANTS, u32::MAX)] {
        let refusal = attach_with_cell(cell, value);
        assert!(matches!(refusal, Err(ArenaError::OutOfRange { .. })), "{refusal:?}");
    }
}

#[test]
fn another_hasher() {
    struct Flipped;
    impl ShapeHasher for Flipped {
        fn hash(shape: &Shape) -> u32 {
            !WordHasher::hash(shape)
        }
    }
    assert_eq!(attach_after::<Flipped>(|_| ()), Err(ArenaError::Hasher));
}

#[test]
fn a_mapping_shorter_than_the_arena_or_its_header() {
    let cut_to = |len| attach_after::<WordHasher>(|bytes| bytes.truncate(len));
    let available = BYTES - 1;
    assert_eq!(cut_to(available), Err(ArenaError::TooSmall { needed: BYTES, available }));
    assert!(matches!(cut_to(8), Err(ArenaError::TooSmall { available: 8, .. })));
}

#[test]
fn a_misaligned_address() {
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    for available in [1, 2, 4] {
        // SAFETY: the range lies inside the mapping, whose zeros are no magic number.
        let refusal = unsafe {
            let start = mapping.memory().cast::<u8>().add(available);
            <BufferInterner>::attach(NonNull::slice_from_raw_parts(start, BYTES - available))
        };
        assert_eq!(refusal.err(), Some(ArenaError::Misaligned { needed: 8, available }));
    }
}
