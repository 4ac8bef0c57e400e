//! Version 2 of the shared format, as numbers. Separately built programs rely on them, so if one
//! must change, raise `VERSION` in `src/interner/arena/layout.rs` with it.

use std::{
    fs,
    io::{Seek, SeekFrom, Write},
};

use shapetrie::{
    Config, DType, ShapeBuf,
    interner::{Hold, ShapeHasher, WordHasher},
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
    assert_eq!(hashes, [1_815_617_225, 3_221_807_601, 1_408_579_653, 2_553_799_703]);
}

#[test]
fn sizes() {
    let tiny = Config::new(1, 0).with_reserve(2).with_participants(0);
    let configs = [tiny, crate::CONFIG, Config::new(256, 4), Config::new(1024, 32)];
    assert_eq!(configs.map(Config::arena_bytes), [1408, 12_928, 43_904, 649_344]);
}

/// A short history that leaves a mark in every part of the arena.
#[test]
#[cfg(target_endian = "little")]
fn offsets_and_encodings() {
    let file = arena_file();
    let mapping = Mapping::of(file.path());
    // SAFETY: the file is new.
    let shapes = unsafe { mapping.format() };
    // The salt is drawn at random unless it is there.
    let mut salted = fs::File::options().write(true).open(&file).unwrap();
    salted
        .seek(SeekFrom::Start(260))
        .and_then(|_| salted.write_all(&[7, 0, 0, 0, 0, 0, 0, 9]))
        .unwrap();
    shapes.set_key(1).unwrap();
    let phase = shapes.open_phase("boot").unwrap();
    let resident = shapes.try_intern_in(phase, &shape(0)).unwrap();
    shapes.hold(shapes.try_intern(&shape(764)).unwrap()).map(Hold::keep).unwrap();
    shapes.evict(shapes.try_intern(&shape(4)).unwrap()).unwrap();
    assert!(shapes.reclaim());
    assert_eq!(shapes.audit().unwrap().depth, 1, "the first two shapes share a root");
    let _pin = shapes.pin();
    assert_eq!((phase.to_bits(), resident.to_bits()), (8 << 32, 9 << 56 | 7 << 24 | 65));

    let bytes = fs::read(&file).unwrap();
    let cells = bytes.as_chunks().0.iter().map(|&cell| u32::from_le_bytes(cell));
    let found = (0..).step_by(4).zip(cells).filter(|&(_, cell)| cell != 0);
    let found: Vec<_> = found.map(|(offset, cell)| format!("{offset} {cell:#x}")).collect();
    let expected = include_str!("format.txt").lines().filter(|line| !line.starts_with('#'));
    assert_eq!(found, expected.collect::<Vec<_>>());
}
