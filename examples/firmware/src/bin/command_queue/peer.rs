//! Stands in for the other processor. A request's id says which matrix it asks for.

use firmware::pattern::Dice;

use crate::{
    accelerator::{DATA, Sums},
    driver::Request,
};

const UINT8: i64 = 1 << 23 | 1 << 15;
const MATRICES: u32 = 60;

/// The dims, strides and offset of a dense matrix, one with gaps, or one that is upside down.
fn matrix(id: u32) -> ([i64; 2], [i64; 2], i64) {
    let (rows, columns) = (i64::from(id % 10 + 2), i64::from(id / 10 + 2));
    match id % 3 {
        0 => ([rows, columns], [columns, 1], 5),
        1 => ([rows, columns], [16, 2], 0),
        _ => ([rows, columns], [-16, 1], 200),
    }
}

/// A request, and whether it is malformed. A few matrices are asked for far more than the rest.
pub fn request(dice: &mut Dice) -> (Request, bool) {
    let choices = if dice.roll(4) == 0 { MATRICES } else { 4 };
    let id = dice.roll(choices);
    let ([rows, columns], [down, across], offset) = matrix(id);
    let ews = i64::from(down == columns);
    let mut request =
        Request { id, words: [2, rows, columns, down, across, UINT8, ews, 99], offset };
    match dice.roll(60) {
        // The empty flag, which would get any dims past a check of the size.
        0 => request.words[5] |= 1 << 3,
        1 => request.words[5] |= 1 << 45,
        2 => request.words[6] = 1000,
        3 => request.words[3] = i64::MAX / 2,
        4 => request.words[0] = 7,
        5 => request.offset = DATA.len() as i64 - 1,
        _ => return (request, false),
    }
    (request, true)
}

/// Fails unless these are the sums that the request asked for.
pub fn check(id: u32, sums: &Sums) {
    let ([rows, columns], [down, across], offset) = matrix(id);
    let element = |row, column| u32::from(DATA[(offset + row * down + column * across) as usize]);
    let expected =
        (0..rows).map(|row| (0..columns).map(|column| element(row, column)).sum::<u32>());
    assert!(expected.eq(sums.iter().copied()), "wrong sums for matrix {id}");
}
