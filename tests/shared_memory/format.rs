//! Version 1 of the shared format, as numbers. Separately built programs rely on them, so if one
//! must change, raise `VERSION` in `src/interner/arena/layout.rs` with it.

use std::fs;

use shapetrie::{
    Config, DType, ShapeBuf,
    interner::{ShapeHasher, WordHasher},
};

use crate::{Mapping, arena_file, shape};

#[test]
fn hashes() {
    let shapes = [
        ShapeBuf::scalar(DType::F32),
        ShapeBuf::new(DType::I8, &[1, 12, 77, 64]).unwrap(),
        ShapeBuf::strided(DType::F64, &[3, 1 << 33], &[-(1 << 33), 1]).unwrap(),
        ShapeBuf::new(DType::Bool, &[2; 32]).unwrap(),
    ];
    let hashes = shapes.map(|shape| WordHasher::hash(&shape));
    assert_eq!(hashes, [1_081_159_167, 829_873_544, 946_014_758, 1_823_826_688]);
}

#[test]
fn sizes() {
    let tiny = Config::new(1, 0).with_reserve(2).with_participants(0);
    let configs = [tiny, crate::CONFIG, Config::new(256, 4), Config::new(1024, 32)];
    assert_eq!(configs.map(Config::arena_bytes), [1216, 12_928, 44_608, 649_920]);
}

/// A short history that leaves a mark in every part of the arena.
#[test]
#[cfg(target_endian = "little")]
fn offsets_and_encodings() {
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    // SAFETY: the file is new.
    let shapes = unsafe { mapping.format() };
    let phase = shapes.open_phase("boot").unwrap();
    let resident = shapes.try_intern_in(phase, &shape(0)).unwrap();
    shapes.try_intern(&shape(596)).unwrap();
    shapes.evict(shapes.try_intern(&shape(4)).unwrap()).unwrap();
    assert!(shapes.reclaim());
    assert_eq!(shapes.audit().unwrap().depth, 1, "the first two shapes share a root");
    let _pin = shapes.pin();
    assert_eq!((phase.to_bits(), resident.to_bits()), (1 << 32, 1 << 24 | 1));

    let bytes = fs::read(&file).unwrap();
    let cells = bytes.as_chunks().0.iter().map(|&cell| u32::from_le_bytes(cell));
    let found = (0..).step_by(4).zip(cells).filter(|&(_, cell)| cell != 0);
    let found: Vec<_> = found.map(|(offset, cell)| format!("{offset} {cell:#x}")).collect();
    let expected = include_str!("format.txt").lines().filter(|line| !line.starts_with('#'));
    assert_eq!(found, expected.collect::<Vec<_>>());
}
