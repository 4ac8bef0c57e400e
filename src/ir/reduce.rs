//! Ops that go along some axes of their input: reductions, searches and running sums.

use core::cmp::Ordering;

use bytemuck::Pod;

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    elementwise::{like_input, whole},
    operand::{count, push},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Float, Number,
        spread::Statistic,
        terms::{Fibre, Terms, place_of_extreme},
        walk::Walk,
    },
};

parameters! {
    /// What a [`Reduce`] makes of the elements along its axes.
    pub enum Reduction {
        /// Their sum, whose error does not grow with their number. Integers wrap.
        Sum = 0,
        /// Their product.
        Product = 1,
        /// The greatest, or NaN if one is. Of none, it is the least value of the dtype.
        Max = 2,
        /// The least, likewise.
        Min = 3,
        /// Their mean, which is NaN of none. This and the next five take floats.
        Mean = 4,
        /// The mean of the squares of their distances from that.
        Variance = 5,
        /// The sum of those squares over one less than their number, or over 1.
        SampleVariance = 6,
        /// The root of the variance.
        Deviation = 7,
        /// The root of the sample variance.
        SampleDeviation = 8,
        /// The root of the sum of their squares.
        Norm = 9,
        /// How many bools are true, as an `i64`.
        Count = 10,
        /// The place of the first greatest element or NaN, as an `i64`. Places are counted in
        /// row-major sequence along the axes.
        ArgMax = 11,
        /// The place of the first least element or NaN.
        ArgMin = 12,
        /// The place of the last greatest element or NaN.
        LastArgMax = 13,
        /// The place of the last least element or NaN.
        LastArgMin = 14,
    }
}

parameters! {
    /// One result from all the elements along some axes of the input.
    pub struct Reduce {
        /// What is made of them.
        pub kind: Reduction,
        /// Bit `n` is set to reduce axis `n`.
        pub axes: u32,
        /// Those of them that stay, with a dim of 1.
        pub kept: u32,
    }
}

parameters! {
    /// The way through a sequence.
    pub enum Direction {
        /// From its start.
        Forward = 0,
        /// From its end.
        Backward = 1,
    }
}

parameters! {
    /// What a [`Scan`] keeps up.
    pub enum Accumulation {
        /// A sum, whose error does not grow with its length.
        Sum = 0,
        /// A product.
        Product = 1,
    }
}

parameters! {
    /// Whether an element counts at its own place in a [`Scan`].
    pub enum Bound {
        /// It does.
        Inclusive = 0,
        /// It counts from the next place on.
        Exclusive = 1,
    }
}

parameters! {
    /// A running sum or product, in row-major sequence along some axes of the input.
    pub struct Scan {
        /// Which of the two.
        pub kind: Accumulation,
        /// Bit `n` is set to go along axis `n`.
        pub axes: u32,
        /// The end that it starts from.
        pub direction: Direction,
        /// Whether each element is in its own result.
        pub bound: Bound,
    }
}

fn has(axes: u32, axis: usize) -> bool {
    axes.wrapping_shr(axis as u32) & 1 == 1
}

/// The one input, which must have all these axes.
fn input_with<'f, 'a>(inputs: &'f [Operand<'a>], axes: u32) -> Result<&'f Operand<'a>, OpFault> {
    let [x] = inputs else { return Err(OpFault::Malformed) };
    axes.checked_ilog2().map_or(Ok(x), |last| x.dim(last).map(|_| x))
}

/// The walks through a dense input: over the other axes, and along these.
pub(super) fn walks(inputs: &[Operand<'_>], axes: u32) -> Result<[Walk<1>; 2], OpFault> {
    let dims = input_with(inputs, axes)?.dims;
    let (mut across, mut along) = (Walk::new(), Walk::new());
    for (axis, &dim) in dims.iter().enumerate() {
        let step = count(dims.get(axis + 1..).unwrap_or_default());
        if has(axes, axis) { &mut along } else { &mut across }.nest(dim as usize, [step]);
    }
    Ok([whole(across)?, whole(along)?])
}

impl Reduction {
    pub(crate) fn statistic(self) -> Option<Statistic> {
        let is_corrected = matches!(self, Self::SampleVariance | Self::SampleDeviation);
        Some(match self {
            Self::Mean => Statistic::Mean,
            Self::Variance | Self::SampleVariance => Statistic::Variance { is_corrected },
            Self::Deviation | Self::SampleDeviation => Statistic::Deviation { is_corrected },
            Self::Norm => Statistic::Norm,
            _ => return None,
        })
    }

    /// The end that it looks for, and whether the last of equal elements wins.
    fn search(self) -> Option<(Ordering, bool)> {
        let takes_last = matches!(self, Self::LastArgMax | Self::LastArgMin);
        match self {
            Self::ArgMax | Self::LastArgMax => Some((Ordering::Greater, takes_last)),
            Self::ArgMin | Self::LastArgMin => Some((Ordering::Less, takes_last)),
            _ => None,
        }
    }
}

impl Reduce {
    /// The op that keeps all the reduced axes, or none.
    pub const fn new(kind: Reduction, axes: u32, keeps_axes: bool) -> Self {
        Self { kind, axes, kept: if keeps_axes { axes } else { 0 } }
    }

    #[inline(always)]
    fn each<A: Pod, T: Pod>(
        &self,
        frame: Frame<'_, '_>,
        reduce: impl Fn(Fibre<'_, A>) -> T,
    ) -> Result<(), OpFault> {
        let ([across, along], x) = (walks(frame.inputs, self.axes)?, frame.input::<A>(0)?);
        for (index, y) in frame.output()?.iter_mut().enumerate() {
            let [start] = across.at([0], index);
            *y = reduce(Fibre { memory: x.get(start..).unwrap_or_default(), walk: &along });
        }
        Ok(())
    }

    pub(super) fn run_sum<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.each::<T, T>(frame, |terms| terms.total(|x| x))
    }

    pub(super) fn run_product<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.each::<T, T>(frame, |terms| terms.reduce(T::ONE, T::times))
    }

    pub(super) fn run_max<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.each::<T, T>(frame, |terms| terms.reduce(T::LOWEST, T::larger))
    }

    pub(super) fn run_min<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.each::<T, T>(frame, |terms| terms.reduce(T::HIGHEST, T::smaller))
    }

    pub(super) fn run_count(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.each::<u8, i64>(frame, |terms| terms.reduce(0, |count, x| count + i64::from(x != 0)))
    }

    pub(super) fn run_statistic<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let statistic = self.kind.statistic().ok_or(OpFault::Malformed)?;
        self.each::<T, T>(frame, |terms| statistic.of(terms))
    }

    pub(super) fn run_search<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let (beyond, takes_last) = self.kind.search().ok_or(OpFault::Malformed)?;
        self.each::<T, i64>(frame, |terms| place_of_extreme(terms, beyond, takes_last) as i64)
    }
}

impl Operation for Reduce {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let x = input_with(inputs, self.axes)?;
        for (axis, &dim) in x.dims.iter().enumerate() {
            match (has(self.axes, axis), has(self.kept, axis)) {
                (false, _) => push(dims, &[dim])?,
                (true, true) => push(dims, &[1])?,
                (true, false) => {}
            }
        }
        match self.kind.search() {
            Some(_) if x.dims.contains(&0) && !dims.contains(&0) => {
                Err(OpFault::Shapes("an element to find along the axes"))
            }
            None if self.kind != Reduction::Count => Ok(x.dtype),
            _ => Ok(DType::I64),
        }
    }
}

impl Scan {
    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let ([across, along], x) = (walks(frame.inputs, self.axes)?, frame.input::<T>(0)?);
        let (y, len) = (frame.output::<T>()?, along.len());
        let is_sum = self.kind == Accumulation::Sum;
        for index in 0..across.len() {
            let start = across.at([0], index);
            let (mut total, mut lost) = (if is_sum { T::ZERO } else { T::ONE }, T::ZERO);
            for turn in 0..len {
                let place =
                    if self.direction == Direction::Forward { turn } else { len - 1 - turn };
                let ([at], before) = (along.at(start, place), total);
                let (&x, y) = x.get(at).zip(y.get_mut(at)).ok_or(OpFault::Malformed)?;
                match is_sum {
                    true => lost = lost.plus(x).carry_into(&mut total),
                    false => total = total.times(x),
                }
                *y = if self.bound == Bound::Exclusive { before } else { total };
            }
        }
        Ok(())
    }
}

impl Operation for Scan {
    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        input_with(inputs, self.axes)?;
        like_input(inputs, dims)
    }
}
