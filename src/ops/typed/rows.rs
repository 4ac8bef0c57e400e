//! Laying a tensor out so that some of its axes make up its rows.

use alloc::vec::Vec;

use crate::{
    ops::{OpError, Program, Tensor},
    shape::axes::AxisSet,
};

/// A tensor whose chosen axes have been moved to the end.
pub(crate) struct Rows {
    pub tensor: Tensor,
    /// Where the chosen axes are now.
    pub axes: AxisSet,
    /// For each axis of the tensor, the one that it was.
    order: Vec<usize>,
}

impl Rows {
    pub fn new(program: &mut Program<'_>, x: &Tensor, axes: AxisSet) -> Result<Self, OpError> {
        let side = |is_chosen| (0..x.rank()).filter(move |&axis| axes.contains(axis) == is_chosen);
        let order: Vec<usize> = side(false).chain(side(true)).collect();
        let tensor = program.permute(x, order.iter().copied())?;
        let last = (x.rank() - axes.len()..x.rank()).fold(0, |bits, axis| bits | 1 << axis);
        Ok(Self { tensor, axes: AxisSet::from_bits(last), order })
    }

    /// Gives a result that has the tensor's dims the original order of axes.
    pub fn restore(&self, program: &mut Program<'_>, result: &Tensor) -> Result<Tensor, OpError> {
        let mut back = self.order.clone();
        self.order.iter().enumerate().for_each(|(place, &axis)| back[axis] = place);
        program.permute(result, back)
    }
}
