//! Tensors along dimensions: a shape cut into equal sub-arrays.

use core::iter::FusedIterator;

use super::{PerAxis, Shape, ShapeBuf, ShapeError, axes::AxisSet, gather};

/// The sub-arrays that span some axes of a shape: the shape they share, and where each starts.
///
/// ```
/// # use shapetrie::{DType, ShapeBuf};
/// let matrix = ShapeBuf::new(DType::F32, &[2, 3])?;
/// let columns = matrix.tad(&[0])?;
/// assert_eq!((columns.shape().dims(), columns.shape().strides()), (&[2][..], &[3][..]));
/// assert!(columns.offsets().eq([0, 1, 2]));
/// # Ok::<(), shapetrie::ShapeError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tad {
    shape: ShapeBuf,
    outer_dims: PerAxis,
    outer_strides: PerAxis,
}

impl Shape {
    /// Cuts the shape into the sub-arrays that span `axes`, in which sequence and repeats do not
    /// matter. Listing every axis, or none, gives one sub-array: the shape itself.
    ///
    /// # Errors
    /// [`ShapeError::AxisOutOfRange`] if an axis is.
    pub fn tad(&self, axes: &[i64]) -> Result<Tad, ShapeError> {
        Tad::new(self, axes, false)
    }

    /// As [`tad`](Self::tad), but the other axes stay in the sub-arrays' shape, with dim 1.
    ///
    /// # Errors
    /// [`ShapeError::AxisOutOfRange`] if an axis is.
    pub fn tad_keeping_rank(&self, axes: &[i64]) -> Result<Tad, ShapeError> {
        Tad::new(self, axes, true)
    }
}

impl Tad {
    fn new(whole: &Shape, axes: &[i64], keep_rank: bool) -> Result<Self, ShapeError> {
        let inner = AxisSet::merging_repeats(axes, whole.rank())?;
        if inner.len() == 0 || inner.len() == whole.rank() {
            let (outer_dims, outer_strides) = Default::default();
            return Ok(Self { shape: whole.to_buf(), outer_dims, outer_strides });
        }
        let numbered = whole.axes().enumerate();
        let kept = numbered.clone().filter_map(|(axis, (dim, stride))| {
            if inner.contains(axis) {
                Some((dim, stride))
            } else {
                keep_rank.then_some((1, stride))
            }
        });
        let outer = numbered.filter(|&(axis, _)| !inner.contains(axis)).map(|(_, axis)| axis);
        let outer_dims = gather(outer.clone().map(|(dim, _)| dim));
        let outer_strides = gather(outer.map(|(_, stride)| stride));
        Ok(Self { shape: whole.with_axes(kept).normalized(), outer_dims, outer_strides })
    }

    /// The shape of every sub-array.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The number of sub-arrays.
    pub fn count(&self) -> i64 {
        self.outer_dims.iter().product()
    }

    /// The element offset of each sub-array, with the other axes counted in row-major sequence.
    pub fn offsets(&self) -> TadOffsets<'_> {
        let coordinates = gather(self.outer_dims.iter().map(|_| 0));
        TadOffsets { tad: self, coordinates, offset: 0, remaining: self.count() }
    }
}

/// The iterator that [`Tad::offsets`] returns.
#[derive(Clone, Debug)]
pub struct TadOffsets<'a> {
    tad: &'a Tad,
    coordinates: PerAxis,
    offset: i64,
    remaining: i64,
}

impl Iterator for TadOffsets<'_> {
    type Item = i64;

    fn next(&mut self) -> Option<i64> {
        if self.remaining == 0 {
            return None;
        }
        self.remaining -= 1;
        let offset = self.offset;
        let axes = self.tad.outer_dims.iter().zip(&self.tad.outer_strides);
        for (coordinate, (&dim, &stride)) in self.coordinates.iter_mut().zip(axes).rev() {
            if *coordinate + 1 < dim {
                *coordinate += 1;
                self.offset += stride;
                break;
            }
            self.offset -= core::mem::take(coordinate) * stride;
        }
        Some(offset)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let exact = usize::try_from(self.remaining).ok();
        (exact.unwrap_or(usize::MAX), exact)
    }
}

impl FusedIterator for TadOffsets<'_> {}
