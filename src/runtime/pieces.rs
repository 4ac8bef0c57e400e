//! Lending out parts of one block of memory, some to write and the rest to read, in safe code.

use core::{mem, ops::Range};

use super::ImageError;
use crate::ir::MAX_OUTPUTS;

/// What is left of a block once a step's outputs and scratch have been taken from it.
pub(super) struct Pieces<'a> {
    /// Each piece, and where in the block it starts.
    left: [(usize, &'a mut [u8]); MAX_OUTPUTS + 2],
}

/// Where `range` of the block lies in a piece.
fn within((start, piece): &(usize, &mut [u8]), range: &Range<usize>) -> Option<Range<usize>> {
    let inner = range.start.checked_sub(*start)?..range.end.checked_sub(*start)?;
    (inner.end <= piece.len()).then_some(inner)
}

impl<'a> Pieces<'a> {
    pub fn new(block: &'a mut [u8]) -> Self {
        let mut left: [(usize, &mut [u8]); MAX_OUTPUTS + 2] = Default::default();
        left[0].1 = block;
        Self { left }
    }

    /// Takes a range to write. It may not overlap one that was taken before.
    pub fn take(&mut self, range: Range<usize>) -> Result<&'a mut [u8], ImageError> {
        if range.is_empty() {
            return Ok(&mut []);
        }
        let found = self.left.iter_mut().find_map(|piece| {
            let inner = within(piece, &range)?;
            let (front, after) = mem::take(&mut piece.1).split_at_mut_checked(inner.end)?;
            let (before, taken) = front.split_at_mut_checked(inner.start)?;
            piece.1 = before;
            Some((taken, after))
        });
        let (taken, after) = found.ok_or(ImageError::Damaged)?;
        let vacant = self.left.iter_mut().find(|piece| piece.1.is_empty());
        *vacant.ok_or(ImageError::Damaged)? = (range.end, after);
        Ok(taken)
    }

    /// A range to read. It may not overlap one that was taken.
    pub fn read(&self, range: Range<usize>) -> Result<&[u8], ImageError> {
        if range.is_empty() {
            return Ok(&[]);
        }
        let found = self.left.iter().find_map(|piece| piece.1.get(within(piece, &range)?));
        found.ok_or(ImageError::Damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::Pieces;

    #[test]
    fn what_is_taken_can_be_neither_taken_again_nor_read() {
        let mut block: [u8; 10] = core::array::from_fn(|index| index as u8);
        let mut pieces = Pieces::new(&mut block);
        assert_eq!(pieces.take(4..6).unwrap(), [4, 5]);
        assert_eq!(pieces.take(0..1).unwrap(), [0]);
        assert_eq!(pieces.take(7..8).unwrap(), [7]);
        for range in [3..5, 5..7, 0..10, 9..11] {
            assert!(pieces.read(range.clone()).is_err() && pieces.take(range).is_err());
        }
        assert_eq!(pieces.read(1..4).unwrap(), [1, 2, 3]);
        assert_eq!(pieces.read(6..7).unwrap(), [6]);
        assert_eq!(pieces.read(8..10).unwrap(), [8, 9]);
    }
}
