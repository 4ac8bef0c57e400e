//! Adding, summing and counting.

use core::marker::PhantomData;

use half::{bf16, f16};

use super::{
    Array, ArrayError, Backing, BackingMut, Element, NdArray,
    engine::{self, Cost, Existing, Reducer, Sink, Source, Written},
    layout::Layout,
};
use crate::{
    Order, match_dtype,
    shape::{MAX_RANK, axes::AxisSet},
};

/// An element that arithmetic is defined for.
pub(crate) trait Addend: Element {
    /// The type in which it is computed: `f32` for the half types, and otherwise the type itself.
    type Wide: Addend;

    /// The sum, which wraps if it is an integer.
    fn plus(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($type:ty),* as $wide:ty: |$a:ident, $b:ident| $plus:expr) => {$(
        impl Addend for $type {
            type Wide = $wide;

            #[inline(always)]
            fn plus(self, $b: Self) -> Self {
                let $a = self;
                $plus
            }
        }
    )*};
}

numbers!(i8, i16, i32, i64, u8, u16, u32, u64 as Self: |a, b| a.wrapping_add(b));
numbers!(f32, f64 as Self: |a, b| a + b);
numbers!(f16, bf16 as f32: |a, b| (a.cast::<f32>() + b.cast::<f32>()).cast());

impl<S: Backing> Array<S> {
    /// The sum of two arrays of one numeric dtype, both broadcast. Integers wrap.
    ///
    /// ```
    /// # use shapetrie::NdArray;
    /// let column = NdArray::from_slice(&[2, 1], &[10, 20])?;
    /// let row = NdArray::from_slice(&[3], &[1, 2, 3])?;
    /// assert_eq!(column.add(&row)?.to_string(), "[[11 12 13]\n [21 22 23]]");
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If the dtypes differ or are bool, the dims do not broadcast, or memory runs out.
    #[inline]
    pub fn add(&self, other: &Array<impl Backing>) -> Result<NdArray, ArrayError> {
        added([self.source(), other.source()])
    }

    /// As [`add`](Self::add), into an array that both are broadcast to.
    ///
    /// # Errors
    /// As [`add`](Self::add).
    #[inline]
    pub fn add_into(
        &self,
        other: &Array<impl Backing>,
        output: &mut Array<impl BackingMut>,
    ) -> Result<(), ArrayError> {
        add(output.target()?.into(), [self.source(), other.source()]).map(drop)
    }

    /// The sums along `axes`, which are dropped. They keep the dtype: integers wrap, and the half
    /// types are summed as `f32`. The number of threads does not change the result.
    ///
    /// ```
    /// let matrix = shapetrie::NdArray::from_slice(&[2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(matrix.sum_axes(&[-1])?.as_slice::<i32>()?, [6, 15]);
    /// assert_eq!(matrix.sum_axes(&[0, 1])?.get::<i32>(&[])?, 21);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If an axis is out of range or repeated, the dtype is bool, or memory runs out.
    pub fn sum_axes(&self, axes: &[i64]) -> Result<NdArray, ArrayError> {
        let axes = AxisSet::distinct(axes, self.rank())?;
        let dims: heapless::Vec<i64, MAX_RANK> =
            self.layout().axes_outside(axes).map(|(dim, _)| dim).collect();
        let mut sums = NdArray::zeros(self.dtype(), &dims)?;
        sum(sums.target()?, self.source(), axes)?;
        Ok(sums)
    }

    /// As [`sum_axes`](Self::sum_axes), into an array of the result's dtype and dims.
    ///
    /// # Errors
    /// As [`sum_axes`](Self::sum_axes), or if `output` does not match.
    pub fn sum_axes_into(
        &self,
        axes: &[i64],
        output: &mut Array<impl BackingMut>,
    ) -> Result<(), ArrayError> {
        sum(output.target()?, self.source(), AxisSet::distinct(axes, self.rank())?)
    }

    /// How many elements have an absolute value of at least `threshold`, which is first converted
    /// to their dtype. NaN never counts.
    ///
    /// # Errors
    /// [`ArrayError::UnsupportedDType`] unless the elements are floats.
    #[inline]
    pub fn count_at_least(&self, threshold: f32) -> Result<usize, ArrayError> {
        count_at_least(self.source(), threshold)
    }

    /// libnd4j's `estimateThreshold`: [`count_at_least`](Self::count_at_least) over `count`
    /// consecutive buffer elements from the array's [`offset`](Self::offset), ignoring its dims
    /// and strides.
    ///
    /// ```
    /// let gradient = shapetrie::NdArray::from_slice(&[4], &[0.1_f32, -0.5, f32::NAN, 2.0])?;
    /// assert_eq!(gradient.estimate_threshold(3, 0.5)?, 1);
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// Unless the elements are floats and the buffer has that many.
    pub fn estimate_threshold(&self, count: usize, threshold: f32) -> Result<usize, ArrayError> {
        let len = self.buffer_bytes().len() / self.dtype().size();
        if count > len - self.offset() {
            return Err(ArrayError::out_of_bounds(self.offset(), count, len));
        }
        if count == self.len() && self.layout().is_packed() {
            return self.count_at_least(threshold);
        }
        let run = Layout::dense(self.dtype(), Order::RowMajor, &[count as i64])?;
        self.view().relaid(run, 0).count_at_least(threshold)
    }
}

impl<S: BackingMut> Array<S> {
    /// Adds a broadcast array to this one.
    ///
    /// # Errors
    /// As [`add`](Self::add).
    #[inline]
    pub fn add_assign(&mut self, other: &Array<impl Backing>) -> Result<(), ArrayError> {
        add_assign(self.target()?, other.source())
    }
}

// These are not generic over storage, so each kernel is compiled once, in this crate.

fn added(sources: [Source<'_>; 2]) -> Result<NdArray, ArrayError> {
    let [left, right] = sources.map(|source| source.layout());
    NdArray::written_by(left.joined(right, left.dtype())?, |target| add(target, sources))
}

fn add(target: Sink<'_>, sources: [Source<'_>; 2]) -> Result<Written, ArrayError> {
    let dtype = sources[0].layout().dtype();
    match_dtype!(dtype, number T => engine::zip(target, sources, Cost::Light, T::plus),
        _ => Err(ArrayError::UnsupportedDType { dtype }))
}

fn add_assign(target: Existing<'_>, source: Source<'_>) -> Result<(), ArrayError> {
    let dtype = target.layout().dtype();
    match_dtype!(dtype, number T => engine::update(target, source, Cost::Light, T::plus),
        _ => Err(ArrayError::UnsupportedDType { dtype }))
}

fn sum(target: Existing<'_>, source: Source<'_>, axes: AxisSet) -> Result<(), ArrayError> {
    let dtype = source.layout().dtype();
    match_dtype!(dtype,
        number T => engine::reduce(target, source, axes, Cost::Light, &Sum::<T>(PhantomData)),
        _ => Err(ArrayError::UnsupportedDType { dtype }))
}

fn count_at_least(source: Source<'_>, threshold: f32) -> Result<usize, ArrayError> {
    let dtype = source.layout().dtype();
    match_dtype!(dtype, float T => {
        type Wide = <T as Addend>::Wide;
        let threshold: Wide = threshold.cast::<T>().cast();
        engine::count(source, Cost::Light, move |x: T| x.cast::<Wide>().abs() >= threshold)
    }, _ => Err(ArrayError::UnsupportedDType { dtype }))
}

struct Sum<T>(PhantomData<T>);

impl<T: Addend> Reducer for Sum<T> {
    type Input = T;
    type Partial = T::Wide;
    type Output = T;

    #[inline(always)]
    fn identity(&self) -> T::Wide {
        T::Wide::default()
    }

    #[inline(always)]
    fn lift(&self, element: T) -> T::Wide {
        element.cast()
    }

    #[inline(always)]
    fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
        left.plus(right)
    }

    #[inline(always)]
    fn finish(&self, partial: T::Wide) -> T {
        partial.cast()
    }

    #[inline(always)]
    fn carry(&self, total: &mut T::Wide, partial: T::Wide) -> T::Wide {
        let before = core::mem::replace(total, total.plus(partial));
        match_dtype!(T::Wide::DTYPE, float F => {
            let lost = partial.cast::<F>() - (total.cast::<F>() - before.cast::<F>());
            if lost.is_finite() { lost.cast() } else { self.identity() }
        }, _ => self.identity())
    }
}
