//! Layouts that are worked out before there is any memory to lay them over.

use super::{
    ArrayError, Window,
    engine::Existing,
    layout::{Layout, check_size, count_elements},
};
use crate::{DType, Order};

impl Window {
    /// All of a row-major array.
    pub(crate) fn dense(dtype: DType, dims: &[i64]) -> Result<Self, ArrayError> {
        Layout::dense(dtype, Order::RowMajor, dims).map(Self::whole)
    }

    /// Other dims and strides from `shift` elements further on. They may overlap, but must reach
    /// no element that this window does not.
    pub(crate) fn restrided(
        self,
        shift: i64,
        dims: &[i64],
        strides: &[i64],
    ) -> Result<Self, ArrayError> {
        check_size(self.dtype(), count_elements(dims)?)?;
        let layout = Layout::derive(dims.len(), self.layout().kind(), |own_dims, own_strides| {
            own_dims.copy_from_slice(dims);
            own_strides.copy_from_slice(strides);
        });
        Ok(self.relaid(layout, shift))
    }

    /// All of an array with this layout. One that is empty without a zero dim becomes `[0]`.
    pub(crate) fn of(layout: &Layout) -> Self {
        match layout.kind().hollow.then(|| Self::dense(layout.dtype(), &[0])) {
            Some(Ok(vector)) => vector,
            _ => Self::whole(layout.clone()),
        }
    }
}

impl Existing<'_> {
    /// The elements that `window` picks, moved on by `shift`.
    #[inline]
    pub(crate) fn through<'b>(
        &'b mut self,
        window: &'b Window,
        shift: isize,
    ) -> Result<Existing<'b>, ArrayError> {
        self.relaid(window.offset().wrapping_add_signed(shift), window.layout())
    }
}
