//! An array at a glance.

use alloc::vec::Vec;

use super::values::scalars;
use crate::{
    Order,
    array::{Array, Backing, Element, Scalar, View},
    match_dtype,
};

/// The range, mean and first values of an array. NaNs are counted, and left out of the rest.
///
/// ```
/// use shapetrie::{NdArray, array::Scalar, npy::Summary};
///
/// let summary = Summary::of(&NdArray::from_slice(&[3], &[1.0, f64::NAN, 4.0])?);
/// assert_eq!((summary.max, summary.mean, summary.nans), (Some(Scalar::Double(4.0)), Some(2.5), 1));
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The least value, if there is any.
    pub min: Option<Scalar>,
    /// The greatest value, if there is any.
    pub max: Option<Scalar>,
    /// The mean, if there is any value. With both infinities among them it is NaN.
    pub mean: Option<f64>,
    /// The number of NaNs.
    pub nans: usize,
    /// Up to [`FIRST`](Self::FIRST) elements, in row-major sequence.
    pub first: Vec<Scalar>,
}

impl Summary {
    /// How many of the first elements are kept.
    pub const FIRST: usize = 8;

    /// Summarises an array in one pass.
    pub fn of(array: &Array<impl Backing>) -> Self {
        Self::of_view(array.view())
    }

    fn of_view(array: View<'_>) -> Self {
        let first = scalars(&array).take(Self::FIRST).collect();
        let along_memory =
            if array.is_contiguous(Order::ColumnMajor) { array.transpose() } else { array };
        let summary = match_dtype!(along_memory.dtype(), T => {
            along_memory.iter::<T>().ok().map(Self::of_values)
        }, _ => None);
        Self { first, ..summary.unwrap_or_default() }
    }

    fn of_values<T: Element>(values: impl ExactSizeIterator<Item = T>) -> Self {
        /// Small enough that no sum of finite values overflows once they are scaled by it.
        const SCALE: f64 = 1.0 / (1_u128 << 64) as f64;

        let len = values.len();
        let mut numbers = values.filter(|value| !value.cast::<f64>().is_nan()).peekable();
        let Some(&start) = numbers.peek() else { return Self { nans: len, ..Self::default() } };
        let (mut min, mut max, mut count, mut sum, mut scaled) = (start, start, 0, 0_f64, 0_f64);
        for value in numbers {
            min = if value < min { value } else { min };
            max = if value > max { value } else { max };
            count += 1;
            sum += value.cast::<f64>();
            scaled += value.cast::<f64>() * SCALE;
        }
        let mean = if sum.is_finite() { sum / count as f64 } else { scaled / count as f64 / SCALE };
        let [min, max] = [min, max].map(|bound| Some(Scalar::of(bound)));
        Self { min, max, mean: Some(mean), nans: len - count, first: Vec::new() }
    }
}
