//! Shape-info words, valid and damaged, and every shape derived from them.

#![no_main]

#[path = "../../tests/support/shape_laws.rs"]
mod shape_laws;

use libfuzzer_sys::fuzz_target;
use shapetrie::{DType, Order, ShapeBuf, shape::Descriptor};

#[derive(arbitrary::Arbitrary, Debug)]
struct Input {
    start: Descriptor,
    /// Words to overwrite, by position; a position past the end adds a word.
    damage: Vec<(u8, i64)>,
    keep: Option<u8>,
    axes: Vec<i8>,
    wild_axis: Option<i64>,
    rank: u8,
    dtype: DType,
}

fuzz_target!(|input: Input| {
    let mut words = input.start.words().to_vec();
    for &(position, word) in &input.damage {
        match words.get_mut(usize::from(position)) {
            Some(old) => *old = word,
            None => words.push(word),
        }
    }
    words.truncate(input.keep.map_or(usize::MAX, usize::from));
    let axes: Vec<_> =
        input.axes.iter().map(|&axis| i64::from(axis)).chain(input.wild_axis).collect();

    match ShapeBuf::from_words(&words) {
        Ok(shape) => {
            shape_laws::check(&shape, &axes, input.rank.into(), input.dtype);
            assert_eq!(shape.cmp(&input.start.to_buf()).is_eq(), shape == *input.start);
        }
        Err(_) => assert_ne!(words, input.start.words()),
    }
    let (dims, strides) = words.split_at(words.len() / 2);
    let verdict = Descriptor::validate_parts(Order::RowMajor, dims, strides, 1);
    assert!(dims.len() == strides.len() || verdict.is_err_and(|defects| defects.strides));
});
