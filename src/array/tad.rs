//! An array cut into its tensors along dimensions (TADs).

use alloc::vec::Vec;
use core::{fmt, iter::FusedIterator};

use portable_atomic_util::Arc;

use super::{
    Array, ArrayError, Backing, BackingMut, View, ViewMut,
    engine::Positions,
    layout::{Layout, check_size},
};
use crate::{
    DType, Shape,
    shape::{Tad, axes::AxisSet},
};

impl<S: Backing> Array<S> {
    /// The sub-arrays that span `axes`, cut as [`Shape::tad`] cuts them.
    ///
    /// ```
    /// let matrix = shapetrie::NdArray::from_slice(&[2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// let columns: Vec<String> = matrix.tads(&[0])?.map(|column| column.to_string()).collect();
    /// assert_eq!(columns, ["[1 4]", "[2 5]", "[3 6]"]);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If an axis is out of range.
    pub fn tads(&self, axes: &[i64]) -> Result<Tads<'_>, ArrayError> {
        let (layout, shifts) = self.layout().cut(axes)?;
        Ok(Tads { first: self.view().relaid(layout, 0), shifts })
    }

    /// Narrows the array to one sub-array of a pack that was made for its shape.
    ///
    /// # Errors
    /// If the pack is for another shape, or has no such sub-array.
    #[inline]
    pub fn tad(self, pack: &TadPack, index: usize) -> Result<Self, ArrayError> {
        if self.shape() != pack.0.whole.shape() {
            return Err(ArrayError::ForeignPack);
        }
        let missing = ArrayError::TadOutOfRange { index, count: pack.offsets().len() };
        let shift = *pack.offsets().get(index).ok_or(missing)?;
        Ok(self.relaid(pack.0.part.clone(), shift))
    }
}

impl<S: BackingMut> Array<S> {
    /// Lends each of the [`tads`](Self::tads) in turn to `visit`, with its index, until that fails.
    ///
    /// # Errors
    /// As [`tads`](Self::tads) and [`view_mut`](Self::view_mut), or whatever `visit` returns.
    pub fn try_for_each_tad<E: From<ArrayError>>(
        &mut self,
        axes: &[i64],
        mut visit: impl FnMut(usize, ViewMut<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut whole = self.view_mut()?;
        let (layout, shifts) = whole.layout().cut(axes)?;
        shifts.enumerate().try_for_each(|(index, shift)| {
            visit(index, whole.view_mut()?.relaid(layout.clone(), shift as isize as i64))
        })
    }
}

impl Layout {
    /// The layout of the sub-arrays, and their distances from the first, which wrap if negative.
    fn cut(&self, axes: &[i64]) -> Result<(Self, Positions), ArrayError> {
        let tad = self.shape().tad(axes)?;
        let outer = self.axes_outside(AxisSet::merging_repeats(axes, self.rank())?);
        Ok((Self::new(tad.shape())?, Positions::new(0, count(&tad)?, outer)))
    }
}

/// The number of sub-arrays. Only an array without elements can have more than a `usize` holds.
fn count(tad: &Tad) -> Result<usize, ArrayError> {
    let too_many = ArrayError::TooLarge { elements: tad.count() as u64, dtype: DType::I64 };
    usize::try_from(tad.count()).or(Err(too_many))
}

/// The iterator that [`Array::tads`] returns.
#[derive(Clone, Debug)]
pub struct Tads<'a> {
    first: View<'a>,
    shifts: Positions,
}

impl<'a> Iterator for Tads<'a> {
    type Item = View<'a>;

    #[inline]
    fn next(&mut self) -> Option<View<'a>> {
        let shift = self.shifts.next()? as isize as i64;
        Some(self.first.clone().relaid(self.first.layout().clone(), shift))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.shifts.size_hint()
    }
}

impl ExactSizeIterator for Tads<'_> {}
impl FusedIterator for Tads<'_> {}

/// A [`Tad`] with its offsets written out, for [`Array::tad`] to reach any sub-array at once.
/// Cloning copies nothing, and a pack depends on no interner or [cache](super::TadCache).
#[derive(Clone)]
pub struct TadPack(Arc<Pack>);

struct Pack {
    whole: Layout,
    part: Layout,
    offsets: Vec<i64>,
}

impl TadPack {
    /// The pack of [`Shape::tad`].
    ///
    /// # Errors
    /// If arrays cannot have that shape, an axis is out of range, or memory runs out.
    pub fn new(shape: &Shape, axes: &[i64]) -> Result<Self, ArrayError> {
        Self::of(Layout::new(shape)?, &shape.tad(axes)?)
    }

    /// The pack of [`Shape::tad_keeping_rank`].
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn keeping_rank(shape: &Shape, axes: &[i64]) -> Result<Self, ArrayError> {
        Self::of(Layout::new(shape)?, &shape.tad_keeping_rank(axes)?)
    }

    fn of(whole: Layout, tad: &Tad) -> Result<Self, ArrayError> {
        check_size(DType::I64, tad.count())?;
        let (mut offsets, count) = (Vec::new(), count(tad)?);
        let refused = ArrayError::OutOfMemory { bytes: count * size_of::<i64>() };
        offsets.try_reserve_exact(count).or(Err(refused))?;
        offsets.extend(tad.offsets());
        Ok(Self(Arc::new(Pack { whole, part: Layout::new(tad.shape())?, offsets })))
    }

    /// The shape of every sub-array.
    pub fn shape(&self) -> &Shape {
        self.0.part.shape()
    }

    /// The element offset of each sub-array from the first element of the whole.
    pub fn offsets(&self) -> &[i64] {
        &self.0.offsets
    }

    /// The heap memory that the pack holds.
    pub(super) fn bytes(&self) -> usize {
        let spilled = self.0.whole.heap_bytes() + self.0.part.heap_bytes();
        size_of::<Pack>() + spilled + size_of_val(self.offsets())
    }
}

impl fmt::Debug for TadPack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TadPack({} of {})", self.offsets().len(), self.shape())
    }
}
