//! Conversion to and from the `ndarray` crate, without copying elements.

use alloc::vec::Vec;

use ndarray::{
    ArrayView, ArrayViewD, ArrayViewMut, ArrayViewMutD, Axis, Dimension, IxDyn, ShapeBuilder,
    StrideShape,
};

use super::{
    Array, ArrayError, Backing, Element, NdArray, View, ViewMut,
    layout::{Layout, check_rank},
};
use crate::{ShapeBuf, shape::MAX_RANK};

fn layout_of<T: Element>(dims: &[usize], strides: &[isize]) -> Result<Layout, ArrayError> {
    check_rank(dims.len())?;
    let axes = dims.iter().zip(strides).map(|(&dim, &stride)| (dim as i64, stride as i64));
    let (dims, strides): (heapless::Vec<_, MAX_RANK>, heapless::Vec<_, MAX_RANK>) = axes.unzip();
    Layout::new(&ShapeBuf::strided(T::DTYPE, &dims, &strides)?)
}

/// Where the first element is, counted from the lowest.
fn offset_in_span(layout: &Layout) -> usize {
    if layout.len() == 0 { 0 } else { layout.reach_back() as usize }
}

/// Takes over the allocation, whatever the strides.
impl<T: Element, D: Dimension> TryFrom<ndarray::Array<T, D>> for NdArray {
    type Error = ArrayError;

    fn try_from(array: ndarray::Array<T, D>) -> Result<Self, ArrayError> {
        let layout = layout_of::<T>(array.shape(), array.strides())?;
        let (elements, offset) = array.into_raw_vec_and_offset();
        Self::sharing(layout, elements.into(), offset.unwrap_or(0))
    }
}

/// The view may be permuted, reversed or broadcast. One with gaps is
/// [refused](ArrayError::NotContiguous), as someone else may be writing in them: convert the whole
/// array and slice the result.
///
/// ```
/// use shapetrie::array::View;
///
/// let matrix = ndarray::array![[1_i32, 2], [3, 4]];
/// let ours = View::try_from(matrix.t())?;
/// assert_eq!(ours.to_vec::<i32>()?, [1, 3, 2, 4]);
///
/// let theirs = ndarray::ArrayViewD::<i32>::try_from(ours)?;
/// assert_eq!(theirs.as_ptr(), matrix.as_ptr());
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for View<'a> {
    type Error = ArrayError;

    fn try_from(mut view: ArrayView<'a, T, D>) -> Result<Self, ArrayError> {
        let layout = layout_of::<T>(view.shape(), view.strides())?;
        if layout.len() == 0 {
            return Self::checked(layout, &[], 0);
        }
        for (axis, _) in layout.strides().iter().enumerate().filter(|&(_, &stride)| stride == 0) {
            view.collapse_axis(Axis(axis), 0);
        }
        let memory = view.to_slice_memory_order().ok_or(ArrayError::NotContiguous)?;
        let offset = offset_in_span(&layout);
        Self::checked(layout, bytemuck::cast_slice(memory), offset)
    }
}

/// As for a [`View`].
impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for ViewMut<'a> {
    type Error = ArrayError;

    fn try_from(view: ArrayViewMut<'a, T, D>) -> Result<Self, ArrayError> {
        let layout = layout_of::<T>(view.shape(), view.strides())?;
        let memory = match layout.len() {
            0 => &mut [],
            _ => view.into_slice_memory_order().ok_or(ArrayError::NotContiguous)?,
        };
        let offset = offset_in_span(&layout);
        Self::over(layout, memory, offset)
    }
}

/// An array's layout as `ndarray` takes it, and the position of its lowest element.
fn stride_shape(array: &Array<impl Backing>) -> Result<(StrideShape<IxDyn>, usize), ArrayError> {
    let dims = array.dims().iter().map(|&dim| usize::try_from(dim).or(Err(ArrayError::Empty)));
    let dims = IxDyn(&dims.collect::<Result<Vec<_>, _>>()?);
    if array.is_empty() {
        return Ok((dims.into(), 0));
    }
    // The stride of a unit axis can be anything, and `ndarray` would check it.
    let strides =
        array.layout().axes().map(|(dim, stride)| if dim > 1 { stride as usize } else { 0 });
    let lowest = array.offset() - offset_in_span(array.layout());
    Ok((dims.strides(IxDyn(&strides.collect::<Vec<_>>())), lowest))
}

/// Works for any strides. It fails if `T` is not the view's type, or for an
/// [empty](ArrayError::Empty) array that `ndarray` cannot express: one without a zero dim.
impl<'a, T: Element> TryFrom<View<'a>> for ArrayViewD<'a, T> {
    type Error = ArrayError;

    fn try_from(view: View<'a>) -> Result<Self, ArrayError> {
        let ((shape, lowest), span) = (stride_shape(&view)?, view.shape().span() as usize);
        Self::from_shape(shape, &view.into_memory()?[lowest..][..span]).or(Err(ArrayError::Empty))
    }
}

/// As from a [`View`].
impl<'a, T: Element> TryFrom<ViewMut<'a>> for ArrayViewMutD<'a, T> {
    type Error = ArrayError;

    fn try_from(view: ViewMut<'a>) -> Result<Self, ArrayError> {
        let ((shape, lowest), span) = (stride_shape(&view)?, view.shape().span() as usize);
        let memory = &mut view.into_memory()?[lowest..][..span];
        Self::from_shape(shape, memory).or(Err(ArrayError::Empty))
    }
}
