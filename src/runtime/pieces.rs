//! Lending out parts of one block of memory, some to write and the rest to read, in safe code.

use core::{mem, ops::Range};

use crate::ir::MAX_OUTPUTS;

/// Each output, and the scratch, cuts a piece in two.
const MAX_PIECES: usize = MAX_OUTPUTS + 2;

/// A part of a block, and where in the block it starts.
pub(super) type Piece<'a> = (usize, &'a [u8]);

/// What is left of a block once a step's outputs and scratch have been taken from it.
pub(super) struct Pieces<'a>([(usize, &'a mut [u8]); MAX_PIECES]);

/// Where `range` of the block lies in a piece.
#[inline(always)]
fn within((start, piece): Piece<'_>, range: &Range<usize>) -> Option<Range<usize>> {
    let inner = range.start.checked_sub(start)?..range.end.wrapping_sub(start);
    piece.get(inner.clone()).map(|_| inner)
}

/// A range of the block, if one of the pieces holds it.
pub(super) fn read<'a>(pieces: &[Piece<'a>], range: Range<usize>) -> Option<&'a [u8]> {
    if range.is_empty() {
        return Some(&[]);
    }
    pieces.iter().find_map(|&piece| piece.1.get(within(piece, &range)?))
}

impl<'a> Pieces<'a> {
    #[inline(always)]
    pub fn new(block: &'a mut [u8]) -> Self {
        Self([(0, block), (0, &mut []), (0, &mut []), (0, &mut []), (0, &mut [])])
    }

    /// Takes a range to write. It may not overlap one that was taken before.
    pub fn take(&mut self, range: Range<usize>) -> Option<&'a mut [u8]> {
        if range.is_empty() {
            return Some(&mut []);
        }
        let (taken, after) = self.0.iter_mut().find_map(|(start, piece)| {
            let inner = within((*start, piece), &range)?;
            let (front, after) = mem::take(piece).split_at_mut_checked(inner.end)?;
            let taken;
            (*piece, taken) = front.split_at_mut_checked(inner.start)?;
            Some((taken, after))
        })?;
        *self.0.iter_mut().find(|piece| piece.1.is_empty())? = (range.end, after);
        Some(taken)
    }

    /// What has not been taken, to [`read`].
    #[inline(always)]
    pub fn rest(self) -> [Piece<'a>; MAX_PIECES] {
        let [a, b, c, d, e] = self.0;
        [(a.0, a.1), (b.0, b.1), (c.0, c.1), (d.0, d.1), (e.0, e.1)]
    }
}

#[cfg(test)]
mod tests {
    use super::{Pieces, read};

    #[test]
    fn what_is_taken_can_be_neither_taken_again_nor_read() {
        let mut block: [u8; 10] = core::array::from_fn(|index| index as u8);
        let mut pieces = Pieces::new(&mut block);
        assert_eq!(pieces.take(4..6).unwrap(), [4, 5]);
        assert_eq!(pieces.take(0..1).unwrap(), [0]);
        assert_eq!(pieces.take(7..8).unwrap(), [7]);
        let refused = [3..5, 5..7, 0..10, 9..11];
        assert!(refused.iter().all(|range| pieces.take(range.clone()).is_none()));
        let rest = pieces.rest();
        assert!(refused.into_iter().all(|range| read(&rest, range).is_none()));
        assert_eq!(read(&rest, 1..4).unwrap(), [1, 2, 3]);
        assert_eq!(read(&rest, 6..7).unwrap(), [6]);
        assert_eq!(read(&rest, 8..10).unwrap(), [8, 9]);
    }
}
