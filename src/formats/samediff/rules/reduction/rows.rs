//! Laying a tensor out so that some of its axes make up its rows.

use alloc::vec::Vec;

use crate::{
    ops::{OpError, Tensor},
    shape::axes::AxisSet,
};

/// A view whose chosen axes come last. Read densely, each row is what one result is made from.
pub(crate) struct Rows {
    pub tensor: Tensor,
    /// The length of a row, which means nothing if the tensor is empty.
    pub width: usize,
    /// For each axis of the view, the one that it was.
    order: Vec<i64>,
}

impl Rows {
    pub fn new(x: &Tensor, axes: AxisSet) -> Result<Self, OpError> {
        let side = |is_chosen| (0..x.rank()).filter(move |&axis| axes.contains(axis) == is_chosen);
        let order: Vec<i64> = side(false).chain(side(true)).map(|axis| axis as i64).collect();
        let width = side(true).map(|axis| x.dims()[axis] as usize).fold(1, usize::wrapping_mul);
        Ok(Self { tensor: x.permute(&order)?, width, order })
    }

    /// Gives a result that has the view's dims the original order of axes.
    pub fn restore(&self, result: &Tensor) -> Result<Tensor, OpError> {
        let mut back = self.order.clone();
        (0..).zip(&self.order).for_each(|(place, &axis)| back[axis as usize] = place);
        result.permute(&back)
    }
}
