//! Positions in row-major sequence, one at a time.

use crate::shape::MAX_RANK;

/// Where each element of some axes is, in row-major sequence.
#[derive(Clone, Debug)]
pub(crate) struct Positions {
    /// Innermost first.
    wheels: heapless::Vec<Wheel, MAX_RANK>,
    position: usize,
    remaining: usize,
}

#[derive(Clone, Debug)]
struct Wheel {
    at: usize,
    len: usize,
    step: isize,
}

impl Positions {
    /// The first `count` positions from `start` along `axes`, given as dim and stride.
    pub fn new(
        start: usize,
        count: usize,
        axes: impl DoubleEndedIterator<Item = (i64, i64)>,
    ) -> Self {
        let turning = axes.rev().filter(|&(dim, _)| dim > 1);
        let wheels =
            turning.map(|(dim, step)| Wheel { at: 0, len: dim as usize, step: step as isize });
        Self { wheels: wheels.collect(), position: start, remaining: count }
    }
}

impl Iterator for Positions {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.remaining = self.remaining.checked_sub(1)?;
        let current = self.position;
        for wheel in &mut self.wheels {
            if wheel.at + 1 < wheel.len {
                wheel.at += 1;
                self.position = self.position.wrapping_add_signed(wheel.step);
                break;
            }
            let back = wheel.step.wrapping_mul(core::mem::take(&mut wheel.at) as isize);
            self.position = self.position.wrapping_sub(back as usize);
        }
        Some(current)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}
