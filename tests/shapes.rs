//! Shapes as values: exact words, typed errors, and seeded checks of the laws.

#[path = "support/shape_laws.rs"]
mod shape_laws;

use std::collections::HashSet;

use shapetrie::{
    DType::{self, F32},
    Flags,
    Order::{ColumnMajor, RowMajor},
    ShapeBuf, ShapeError,
    shape::{Descriptor, SmallShapeBuf},
};

fn dense(dims: &[i64]) -> ShapeBuf {
    ShapeBuf::new(F32, dims).unwrap()
}

#[test]
fn random_shapes_obey_the_laws() {
    let rng = &mut fastrand::Rng::with_seed(2);
    let number = |rng: &mut fastrand::Rng, small: std::ops::Range<i64>| match rng.u8(..40) {
        0 => rng.i64(..) >> rng.u32(..40),
        1 => rng.choice([i64::MIN, i64::MAX, 0]).unwrap(),
        _ => rng.i64(small),
    };
    let mut valid = 0;
    for _ in 0..30_000 {
        let rank = rng.usize(..6);
        let dims: Vec<_> = (0..rank).map(|_| number(rng, 1..4)).collect();
        let strides: Vec<_> = (0..rank).map(|_| number(rng, -3..7)).collect();
        let axes: Vec<_> = (0..rng.usize(..=rank)).map(|_| number(rng, -2..5)).collect();
        let dtype = *rng.choice(DType::ALL).unwrap();
        let order = rng.choice([RowMajor, ColumnMajor]).unwrap();
        for shape in [ShapeBuf::dense(F32, order, &dims), ShapeBuf::strided(F32, &dims, &strides)]
            .iter()
            .flatten()
        {
            shape_laws::check(shape, &axes, rng.usize(..8), dtype);
            valid += 1;
        }
    }
    assert!(valid > 40_000);
}

#[test]
fn real_views_are_accepted() {
    for (dims, strides, ews, order) in [
        ([3, 2], [1, 3], 1, ColumnMajor),
        ([4, 3], [0, 1], 0, RowMajor),
        ([2, 3], [-3, -1], -1, RowMajor),
        ([1, 6], [512, 2], 2, RowMajor),
    ] {
        let view = ShapeBuf::strided(F32, &dims, &strides).unwrap();
        assert_eq!((view.strides(), view.ews(), view.order()), (&strides[..], ews, order));
    }
}

#[test]
fn empty_shapes_stay_empty() {
    let empty = dense(&[2, 0, 3]);
    assert_eq!(empty.words(), [3, 2, 0, 3, 0, 0, 0, 8200, 0, 99]);
    assert_eq!(empty.clone().without_flags(Flags::EMPTY), empty);
    assert!(empty.sub_array(&[0, 2]).unwrap().is_empty());
    assert_eq!(empty.tad(&[0]).unwrap().offsets().count(), 0);
    assert_eq!((ShapeBuf::empty(F32).len(), ShapeBuf::empty(F32).is_scalar()), (0, false));
    assert_eq!(dense(&[2, 3]).with_flags(Flags::EMPTY).words(), [2, 2, 3, 3, 1, 8200, 1, 99]);
    let padded = Descriptor::padded(F32, RowMajor, &[2, 0], &[1, 1]).unwrap();
    assert_eq!((padded.flags(), padded.alloc_len()), (Flags::EMPTY, 0));
}

#[test]
fn every_spelling_of_a_shape_reads_as_one() {
    let read = |words: &[i64]| ShapeBuf::from_words(words).unwrap();
    for words in [&[0, 0, 1, 8192, 1, 99][..], &[0, 0, 0, 8192, 1, 99], &[0, 8193, 1, 102]] {
        assert_eq!(read(words), ShapeBuf::scalar(F32));
    }
    assert_eq!(read(&[1, 0, 1, 8192, 1, 99]).words(), [1, 0, 1, 8200, 1, 99]);
    assert_eq!(read(&[0, 1 << 20 | 8192, 1, 99]).cast(F32), ShapeBuf::scalar(F32));
}

#[test]
fn bad_input_gets_a_typed_error() {
    use ShapeError::*;
    let words = |words: &[i64]| ShapeBuf::from_words(words);
    let cube = dense(&[2, 1, 4]);
    for (outcome, expected) in [
        (ShapeBuf::new(F32, &[1; 33]), RankTooLarge { rank: 33, max: 32 }),
        (ShapeBuf::new(F32, &[2, -1]), NegativeDim { axis: 1, dim: -1 }),
        (ShapeBuf::new(F32, &[1 << 32, 0, 1 << 31]), TooManyElements { axis: 2 }),
        (ShapeBuf::strided(F32, &[2, 2], &[1]), StrideCount { rank: 2, strides: 1 }),
        (ShapeBuf::strided(F32, &[2], &[i64::MIN]), OffsetOverflow { axis: 0 }),
        (words(&[]), WordCount { expected: 4, found: 0 }),
        (words(&[1, 2, 1, 8192, 1, 99, 0]), WordCount { expected: 6, found: 7 }),
        (words(&[-1, 8192, 1, 99]), BadRankWord { word: -1 }),
        (words(&[0, 0, 0, 0]), NoDType { options: 0 }),
        (words(&[0, 1 << 23, 1, 99]), NoDType { options: 1 << 23 }),
        (words(&[0, 8192, 1, 120]), UnknownOrder { word: 120 }),
        (words(&[0, 0, 2, 8192, 1, 99]), BadScalarWord { index: 2, word: 2 }),
        (cube.sub_array(&[-4]), AxisOutOfRange { axis: -4, rank: 3 }),
        (cube.sub_array(&[2, -1]), RepeatedAxis { axis: 2 }),
        (cube.remove_unit_axes(&[1, 2]), NotUnitAxis { axis: 2, dim: 4 }),
        (cube.broadcast_to_rank(2, &[]), BroadcastMismatch { rank: 3, places: 2 }),
        (cube.broadcast_to_rank(4, &[0]), BroadcastMismatch { rank: 3, places: 1 }),
        (cube.broadcast_to_rank(4, &[0, 3, 2]), UnsortedAxis { axis: 2 }),
        (cube.broadcast_to_rank(33, &[]), RankTooLarge { rank: 33, max: 32 }),
    ] {
        assert_eq!(outcome, Err(expected));
    }
    assert_eq!(SmallShapeBuf::new(F32, &[1; 5]), Err(RankTooLarge { rank: 5, max: 4 }));
    assert_eq!(Flags::copy_offset(11), Err(CopyOffsetOutOfRange { input: 11 }));
    assert_eq!(DType::from_code(2), Err(UnknownDTypeCode { code: 2 }));
    let padded = Descriptor::padded(F32, RowMajor, &[2, 3], &[0, -1]);
    assert_eq!(padded, Err(NegativePadding { axis: 1, padding: -1 }));
}

#[test]
fn the_strict_reader_refuses_words_that_contradict_themselves() {
    use ShapeError::*;
    for (words, expected) in [
        (&[2, 2, 3, 3, 1, 8200, 1, 99][..], EmptyWithElements),
        (&[2, 2, 3, 4, 1, 8192, 1, 99], WrongEws { ews: 1, expected: 0 }),
        (&[2, 2, 3, 3, 1, 8192, 1, 102], WrongEws { ews: 1, expected: 0 }),
        (&[2, 2, 3, 3, 1, 8192, -1, 99], WrongEws { ews: -1, expected: 1 }),
        (&[1, 9, 0, 8192, 1, 99], WrongEws { ews: 1, expected: 0 }),
        (&[0, 8192 | 1 << 14, 1, 99], UnknownOptions { bits: 1 << 14 }),
        (&[0, 0, 1, 8192 | 1 << 23, 1, 99], UnknownOptions { bits: 1 << 23 }),
        (&[0, 8194, 1, 99], NotPlainData { kind: "sparse" }),
        (&[0, 8192 | 1 << 9, 1, 99], NotPlainData { kind: "complex" }),
        (&[0, 1 << 20, 1, 99], NotPlainData { kind: "string" }),
        (&[1, 1 << 61, 0, 8192, 0, 99], TooManyBytes { elements: 1 << 61, size: 4 }),
        (&[1, 2, -(1 << 61), 8192, 0, 99], TooManyBytes { elements: (1 << 61) + 1, size: 4 }),
    ] {
        assert_eq!(ShapeBuf::from_strict_words(words), Err(expected));
        assert_eq!(ShapeBuf::from_words(words).unwrap().byte_range(0, usize::MAX), Err(expected));
    }
    for bit in [0, 5, 6, 7, 8, 21].into_iter().chain(38..64) {
        let refused = SmallShapeBuf::from_strict_words(&[0, 8192 | 1 << bit, 1, 99]);
        assert_eq!(refused, Err(UnknownOptions { bits: 1 << bit }));
    }
}

#[test]
fn the_strict_reader_takes_what_this_crate_builds() {
    let flags = Flags::VIEW | Flags::QUANTIZED | Flags::NEEDS_COPY | Flags::ALL_COPY_OFFSETS;
    for shape in [
        ShapeBuf::empty(F32),
        dense(&[2, 0, 3]),
        dense(&[1; 32]).with_flags(flags).with_dtype(DType::U16),
        ShapeBuf::dense(F32, ColumnMajor, &[2, 1, 3]).unwrap(),
        ShapeBuf::strided(F32, &[2, 3], &[-3, -1]).unwrap(),
        dense(&[3]).broadcast_to_rank(3, &[1]).unwrap(),
        Descriptor::padded(F32, RowMajor, &[1, 3], &[1, 2]).unwrap().to_buf(),
    ] {
        assert_eq!(ShapeBuf::from_strict_words(shape.words()), Ok(shape));
    }
    assert_eq!(ShapeBuf::from_strict_words(&[0, 0, 1, 8192, 1, 99]), Ok(ShapeBuf::scalar(F32)));
}

#[test]
fn a_byte_range_stays_inside_its_buffer() {
    let mixed = ShapeBuf::strided(F32, &[2, 3], &[-4, 1]).unwrap();
    assert_eq!(mixed.byte_range(5, 32), Ok(4..32));
    assert_eq!(dense(&[4, 0]).byte_range(-7, 0), Ok(0..0));
    for (offset, buffer_bytes) in [(5, 31), (3, 99), (i64::MIN, 99), (i64::MAX, usize::MAX)] {
        let outside = ShapeError::OutsideBuffer { offset, buffer_bytes };
        assert_eq!(mixed.byte_range(offset, buffer_bytes), Err(outside));
    }
}

#[test]
fn rank_32_works_throughout() {
    let deep = dense(&[2; 32]);
    let reversed: Vec<_> = (0..32).rev().collect();
    assert_eq!(deep.sub_array(&reversed), ShapeBuf::dense(F32, ColumnMajor, &[2; 32]));
    assert!(deep.tad(&reversed[..31]).unwrap().offsets().eq([0, 1 << 31]));
    assert_eq!(dense(&[5]).broadcast_to_rank(32, &[31]).unwrap().dims()[30..], [1, 5]);
}

#[test]
fn shapes_sort_by_flags_rank_dtype_ews_order_dims_and_strides() {
    let with = |order, dims: &[i64], strides: &[i64], ews| {
        Descriptor::new(F32, order, dims, strides, ews).unwrap()
    };
    let ascending = [
        with(RowMajor, &[9], &[1], 1),
        Descriptor::from(dense(&[9, 9]).with_dtype(DType::Bool)),
        with(ColumnMajor, &[9, 9], &[9, 9], 0),
        with(RowMajor, &[2, 9], &[9, 9], 1),
        with(RowMajor, &[3, 1], &[1, 9], 1),
        with(RowMajor, &[3, 1], &[2, 0], 1),
        with(ColumnMajor, &[1, 1], &[1, 1], 1),
        Descriptor::from(ShapeBuf::empty(DType::Bool)),
    ];
    assert!(ascending.is_sorted_by(|a, b| a < b));
    let set: HashSet<_> = ascending.iter().cloned().collect();
    assert!(ascending.into_iter().all(|descriptor| set.contains(&descriptor.with_offset(5))));
}

#[test]
fn text_forms_name_every_part() {
    let flagged = dense(&[2, 3])
        .with_flags(Flags::VIEW | Flags::copy_offset(10).unwrap() | Flags::from_options(1 << 40));
    assert_eq!(
        flagged.to_string(),
        "float32[2, 3] strides [3, 1] order c ews 1 view|copy-offset-10|bit-40"
    );
    let crossed = Descriptor::new(F32, ColumnMajor, &[3, 6], &[1, 2], 0).unwrap().with_offset(4);
    assert_eq!(crossed.validate().unwrap_err().to_string(), "incorrect strides and ews");
    assert_eq!(crossed.to_string(), "float32[3, 6] strides [1, 2] order f ews 0 at offset 4 of 13");
    assert!(DType::ALL.iter().all(|&dtype| dtype.name().parse() == Ok(dtype)));
}

#[test]
fn descriptor_codes_read_as_in_libnd4j() {
    use shapetrie::shape::{Defects, Descriptor};

    let texts = [0, 3, 5, 8].map(|code| Defects::from_code(code).to_string());
    assert_eq!(texts, ["OK", "incorrect strides and ews", "Invalid empty", "Unknown error"]);
    assert!((0..20).all(|code| Defects::from_code(code).code() == code));
    let found = Descriptor::validate_parts(shapetrie::Order::RowMajor, &[1; 33], &[], 1);
    assert_eq!(found.unwrap_err().to_string(), "incorrect strides and rank");
}
